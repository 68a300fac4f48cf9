package fabric

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/subnet"
)

// readTopology reads a topology file that no scenario comes with, so the options say how it is routed.
func (f *Fabric) readTopology(name string, r io.Reader, options Options) error {
	conf, err := readConf(options.OpenSM)
	if err != nil {
		return err
	}
	t, err := dump.ReadTopologyWithLMC(name, r, uint8(conf.Routing.LMC.Value))
	if err != nil {
		return err
	}
	f.topology, f.warnings = t, t.Warnings
	lmc, _ := subnet.KnownLMC(t)
	if err := subnet.AssignLIDs(t, lmc); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	engine, adaptive := subnet.ParseEngine(cmp.Or(options.Routing, string(subnet.Auto)))
	policy := subnet.Policy{Engine: engine}
	if adaptive {
		policy.AdaptiveSLs = math.MaxUint16
	}
	for _, root := range options.Roots {
		node, err := find(t, root, sim.NodeID(len(t.Switches)), "switch")
		if err != nil {
			return err
		}
		policy.Roots = append(policy.Roots, int(node))
	}
	if options.OpenSM != "" {
		return f.configure(conf, options.OpenSM, policy.Roots)
	}
	f.routeBy(policy)
	return nil
}

func (f *Fabric) routeBy(policy subnet.Policy) {
	f.routes = sync.OnceValues(func() (subnet.Tables, error) { return subnet.Route(f.topology, policy) })
}

// readConf reads an opensm.conf. With no path, it returns one that sets nothing.
func readConf(path string) (*opensm.Conf, error) {
	if path == "" {
		return &opensm.Conf{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name an opensm.conf", err)
	}
	defer func() { _ = file.Close() }()
	kind, in := filekind.Peek(file, filekind.Options)
	conf, err := opensm.ReadConf(path, in)
	if problem, remedy := kind.Misfit(filekind.Options); err != nil && problem != "" {
		return nil, fmt.Errorf("%s: %s; %s", path, problem, remedy)
	}
	return conf, err
}

// configure routes the fabric as OpenSM would with the opensm.conf at path.
func (f *Fabric) configure(conf *opensm.Conf, path string, roots []int) (err error) {
	var renumbered []string
	if conf.Routing.LMC.Given() {
		if renumbered, err = conf.AssignLIDs(f.topology); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	choice, err := conf.Choose(f.topology, roots)
	if err != nil {
		return err
	}
	f.warnings, f.files = slices.Concat(f.warnings, conf.Warnings, renumbered, choice.Warnings), slices.Concat([]string{path}, choice.Files)
	if choice.LFTs != "" {
		return f.readTables([]string{choice.LFTs})
	}
	f.routeBy(choice.Policy)
	return nil
}
