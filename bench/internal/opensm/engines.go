package opensm

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
)

// Choice is how OpenSM would route a fabric.
type Choice struct {
	subnet.Policy        // whose engine is "" if there are tables
	LFTs          string // the path of those tables

	Files    []string // that were read, or are to be
	Warnings []string
}

// A chooser tries the engines in turn.
type chooser struct {
	*Conf
	Choice
	fabric *topology.Topology
	roots  []int
}

// errUnfit marks the reason for which OpenSM passes over an engine.
var errUnfit = errors.New("does not take this fabric")

// Choose returns the first engine of routing_engine that takes a fabric, or else minhop, as OpenSM
// does. The fabric's LIDs must be assigned. Any roots take the place of root_guid_file.
func (c *Conf) Choose(t *topology.Topology, roots []int) (Choice, error) {
	ch, list := &chooser{Conf: c, fabric: t, roots: roots}, c.Routing.Engines
	names := slices.DeleteFunc(slices.Clone(list.Value), func(name string) bool { return name == "no_fallback" })
	if len(names) == len(list.Value) {
		names = append(names, string(subnet.MinHop))
	}
	var passed []string
	for _, name := range names {
		err := ch.try(name)
		switch {
		case errors.Is(err, errUnfit):
			passed = append(passed, fmt.Sprintf("%s %v", quantity.Quote(name), err))
			continue
		case err != nil:
			return Choice{}, err
		case passed != nil:
			ch.warn(list.Line, "OpenSM falls back to %s, and so does the model: %s", name, strings.Join(passed, ", and "))
		}
		return ch.Choice, nil
	}
	return Choice{}, fmt.Errorf("%s: OpenSM would not bring this fabric up, because of no_fallback: %s; change routing_engine, or set fabric.routing",
		c.At(list.Line), strings.Join(passed, ", and "))
}

func (ch *chooser) warn(line int, format string, args ...any) {
	if text := ch.At(line) + ": " + fmt.Sprintf(format, args...); !slices.Contains(ch.Choice.Warnings, text) {
		ch.Choice.Warnings = append(ch.Choice.Warnings, text)
	}
}

// try makes an engine the choice, unless it fails.
func (ch *chooser) try(name string) (err error) {
	engine, adaptive := subnet.ParseEngine(name)
	policy := subnet.Policy{Engine: engine}
	switch {
	case engine == subnet.MinHop:
	case engine == subnet.UpDn:
		policy, err = ch.upDn(adaptive)
	case engine == subnet.FTree:
		policy, err = ch.fatTree(adaptive)
	case name == "file" && ch.Routing.LFTsFile.Given():
		policy.Engine = ""
		ch.LFTs, err = ch.find(ch.Routing.LFTsFile)
	case name == "file":
		err = fmt.Errorf("%w (no lfts_file is set)", errUnfit)
	case subnet.Engine(name).Unmodelled():
		err = fmt.Errorf("%s: the model has no routing engine %s; give the fabric's own tables as fabric.lfts, or set fabric.routing", ch.At(ch.Routing.Engines.Line), name)
	default:
		err = fmt.Errorf("%w (OpenSM has no engine of that name)", errUnfit)
	}
	if adaptive {
		policy.AdaptiveSLs = uint16(ch.Routing.AdaptiveSLs.Value)
	}
	ch.Policy = policy
	return err
}

// upDn is updn. The adaptive form is the default of NVIDIA's version of OpenSM, which is taken to find the roots of any tree.
func (ch *chooser) upDn(adaptive bool) (subnet.Policy, error) {
	roots, err := ch.listedRoots()
	_, tree := ch.fabric.Levels()
	switch {
	case err != nil:
		return subnet.Policy{}, err
	case roots == nil && ch.Routing.RootGUIDFile.Given():
		return subnet.Policy{}, fmt.Errorf("%w (root_guid_file lists none of its switches)", errUnfit)
	case roots == nil && adaptive && tree:
		return subnet.Policy{Engine: subnet.UpDn}, nil
	case roots == nil:
		if roots = subnet.OpenSMRoots(ch.fabric); roots == nil {
			return subnet.Policy{}, fmt.Errorf("%w (it finds no roots, and no root_guid_file is set)", errUnfit)
		}
	}
	return subnet.Policy{Engine: subnet.UpDn, Roots: roots, Literal: !ch.Routing.ConnectRoots.Value || !hasHosts(ch.fabric, roots)}, nil
}

// hasHosts reports whether a host is cabled to one of some switches.
func hasHosts(t *topology.Topology, switches []int) bool {
	return slices.ContainsFunc(t.Cables, func(c topology.Cable) bool {
		return !t.IsSwitch(c.Ends[1].Node) && slices.Contains(switches, int(c.Ends[0].Node))
	})
}

// fatTree is ftree. Only NVIDIA's version of OpenSM has the adaptive form, and that one knows aggregation nodes from compute nodes.
func (ch *chooser) fatTree(adaptive bool) (subnet.Policy, error) {
	roots, errRoots := ch.listedRoots()
	compute, errCompute := ch.guids(ch.Routing.CNGUIDFile)
	io, errIO := ch.guids(ch.Routing.IOGUIDFile)
	if err := errors.Join(errRoots, errCompute, errIO); err != nil {
		return subnet.Policy{}, err
	}
	if compute != nil && len(compute) == 0 || io != nil && len(io) == 0 {
		return subnet.Policy{}, fmt.Errorf("%w (cn_guid_file or io_guid_file is empty)", errUnfit)
	}
	fabric := *ch.fabric
	if adaptive {
		fabric.Switches = slices.Clone(fabric.Switches)
		for s := range fabric.Switches {
			fabric.Switches[s].Aggregation = nil
		}
	}
	err := subnet.CheckOpenSMFatTree(&fabric, roots, func(port topology.GUID) bool { return compute[port] || compute == nil && !io[port] })
	if err != nil {
		return subnet.Policy{}, fmt.Errorf("%w (%w)", errUnfit, err)
	}
	if roots == nil {
		roots = subnet.FatTreeRoots(&fabric)
		return subnet.Policy{Engine: subnet.FTree, Roots: roots, Literal: roots != nil}, nil
	}
	// Paths to I/O nodes may go down and up again.
	reverses := len(io) > 0 && ch.Routing.MaxReverseHops.Value > 0
	return subnet.Policy{Engine: subnet.FTree, Roots: roots, Literal: !reverses}, nil
}

// listedRoots returns the roots that were given or that root_guid_file lists, or nil.
func (ch *chooser) listedRoots() ([]int, error) {
	if ch.roots != nil {
		return ch.roots, nil
	}
	file := ch.Routing.RootGUIDFile
	listed, err := ch.guids(file)
	var roots []int
	for s, sw := range ch.fabric.Switches {
		if listed[sw.GUID] {
			roots = append(roots, s)
		}
	}
	if unknown := len(listed) - len(roots); unknown > 0 && roots != nil {
		ch.warn(file.Line, "%d of the %d GUIDs in root_guid_file are no switch of this fabric, and OpenSM ignores them", unknown, len(listed))
	}
	return roots, err
}

func (ch *chooser) find(file Setting[string]) (string, error) {
	path, err := ch.Find(file)
	if err == nil && !slices.Contains(ch.Files, path) {
		ch.Files = append(ch.Files, path)
	}
	return path, err
}

// guids returns the list that a setting names, or nil if it names none.
func (ch *chooser) guids(file Setting[string]) (map[topology.GUID]bool, error) {
	if !file.Given() {
		return nil, nil
	}
	path, err := ch.find(file)
	if err != nil {
		return nil, err
	}
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	list, err := ReadGUIDs(path, in)
	set := map[topology.GUID]bool{}
	for _, entry := range list {
		set[entry.GUID] = true
	}
	return set, err
}

// AssignLIDs gives out LIDs at the file's lmc. A fabric that has LIDs at another LMC gets new ones, and a warning says so.
func (c *Conf) AssignLIDs(t *topology.Topology) (warnings []string, err error) {
	lmc := c.Routing.LMC
	if had, known := subnet.KnownLMC(t); known && int(had) != lmc.Value {
		subnet.ForgetLIDs(t)
		warnings = []string{fmt.Sprintf("%s: lmc is %d, but the hosts of %s have LMC %d, so all LIDs are given out afresh", c.At(lmc.Line), lmc.Value, t.File, had)}
	}
	return warnings, subnet.AssignLIDs(t, uint8(lmc.Value))
}
