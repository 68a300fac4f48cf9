// Package fabric answers questions about a fabric without simulating it: what it
// is made of, which way a packet goes, and whether its routes can deadlock.
// docs/reference/fabrics.md describes the topologies, the routing engines and the files.
package fabric

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// fromFile stands for the engine of tables that were read.
const fromFile = "file"

// Options says where a fabric's routes come from.
type Options struct {
	// LFTs is the paths of forwarding tables: files as OpenSM, ibdiagnet, dump_fts or ibroute wrote them, or folders of such files.
	LFTs []string
	// Routing is auto (the default), minhop, updn or ftree, with ar_ in front for adaptive routing.
	// Roots is the top switches, by name or GUID. Both are for a topology file without LFTs.
	Routing string
	Roots   []string
	// OpenSM is the path of an opensm.conf, which decides the LMC and the routing of a topology file in place of Routing.
	OpenSM string
	// Sets is KEY=VALUE overrides for a scenario.
	Sets []string
}

// Fabric is a topology with its addresses and routes. Goroutines may share it.
type Fabric struct {
	topology *topology.Topology
	// routes works on first use, so that a fabric which cannot be routed can still be described.
	routes   func() (subnet.Tables, error)
	warnings []string
	files    []string
}

// Load reads a scenario or a topology file, told apart by content. Paths in a
// scenario are relative to it.
func Load(path string, options Options) (*Fabric, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; name a scenario or a topology file", err)
	}
	defer func() { _ = file.Close() }()
	return read(path, filepath.Dir(path), file, options)
}

// Read is Load for a stream. name stands for it in messages, and paths in it
// are relative to the working directory.
func Read(name string, r io.Reader, options Options) (*Fabric, error) {
	return read(name, ".", r, options)
}

func read(name, dir string, r io.Reader, options Options) (*Fabric, error) {
	chosen := options.Routing != "" || len(options.Roots) > 0 || options.OpenSM != ""
	switch {
	case options.OpenSM != "" && len(options.LFTs) > 0:
		return nil, errors.New("a file of tables leaves an opensm.conf no routes to choose; give the tables alone, or name both in a scenario, as fabric.lfts and fabric.opensm")
	case chosen && len(options.LFTs) > 0:
		return nil, errors.New("a file of tables leaves no routing or roots to choose; give one or the other")
	case options.Routing != "" && options.OpenSM != "":
		return nil, errors.New("an opensm.conf leaves no routing to choose; give one or the other")
	}
	kind, in := filekind.Peek(r, filekind.Topology)
	head, _ := in.Peek(in.Buffered()) // it is there already
	// Another tool's file goes to the reader of topologies too, which says what it is.
	bare := kind.Role == filekind.Topology || kind != filekind.Unknown && !scenario.Recognise(name, head)
	f := &Fabric{}
	var err error
	switch {
	case kind.Role == filekind.Topology && len(options.Sets) > 0:
		err = fmt.Errorf("%s is a topology file, which has no keys to set; name it in a scenario, as fabric.file", name)
	case bare:
		err = f.readTopology(name, in, options)
	case chosen:
		err = fmt.Errorf("%s is a scenario, which chooses its own routes; set its fabric.routing and fabric.roots, or fabric.opensm, instead", name)
	default:
		err = f.readScenario(name, dir, in, options)
	}
	switch {
	case err != nil:
	case len(options.LFTs) > 0:
		err = f.readTables(options.LFTs)
	case chosen: // a choice that cannot work is refused even if no route is asked for
		_, err = f.routes()
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Fabric) readScenario(name, dir string, r io.Reader, options Options) error {
	data, err := io.ReadAll(io.LimitReader(r, document.MaxSize+1)) // enough for Parse to refuse it
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	if err := checkIsScenario(name, data, len(options.Sets) > 0); err != nil {
		return err
	}
	source, err := scenario.Parse(name, data)
	if err != nil {
		return err
	}
	if source, err = source.In(dir).With(options.Sets...); err != nil {
		return err
	}
	resolved, warnings, err := plan.Subnet(source, len(options.LFTs) == 0)
	if err != nil {
		return err
	}
	f.topology, f.warnings, f.files = resolved.Layout, warnings, resolved.Files()
	tables := subnet.Tables{Engine: resolved.Policy.Engine, LFTs: resolved.Tables, Adaptive: resolved.Adaptive}
	if resolved.Adapts && len(options.LFTs) > 0 {
		f.warnings = append(f.warnings, "fabric.adaptive is left out, since tables from a file give one port for each LID")
	}
	if resolved.Topology == scenario.Single {
		tables.Engine = subnet.MinHop
	}
	f.routes = func() (subnet.Tables, error) { return tables, nil }
	return nil
}

func (f *Fabric) readTables(paths []string) error {
	read, err := dump.LoadLFTs(f.topology, paths...)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; name OpenSM's opensm-lfts.dump, or the output of dump_fts", err)
	}
	if err != nil {
		return err
	}
	f.warnings, f.files = slices.Concat(f.warnings, read.Warnings), slices.Concat(f.files, read.Files)
	f.routes = func() (subnet.Tables, error) { return subnet.Tables{LFTs: read.LFTs}, nil }
	return nil
}

// Warnings lists what was skipped or assumed in reading, one line each.
func (f *Fabric) Warnings() []string { return append([]string{}, f.warnings...) }

// Files lists the other files that were read: those that a scenario names for its fabric, and Options.LFTs.
func (f *Fabric) Files() []string { return slices.Clone(f.files) }
