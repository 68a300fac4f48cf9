package scenario

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/schema"
)

// Version is the format that this release writes, and that a scenario has unless it says otherwise.
const Version = 2

// Format returns all the keys of a scenario.
var Format = sync.OnceValue(func() *schema.Format {
	var s Scenario
	s.loadPreset(DefaultPreset)
	f := schema.NewFormat(s.keys())
	f.Implied, f.Echoes = impliedEntries, []string{"chips."}
	for _, tier := range Tiers {
		f.Echoes = append(f.Echoes, "tiers."+string(tier)+".")
	}
	return f
})

// Source is a scenario as it was written, with any overrides. It never changes.
type Source struct {
	root *document.Node
	dir  string // that its paths are relative to; empty for the working directory
}

// Parse reads the text of a scenario. name is for messages.
func Parse(name string, data []byte) (Source, error) {
	root, err := document.Parse(name, data)
	if (err != nil || !slices.ContainsFunc(root.Children, isSection)) && !Recognise(name, data) {
		if problem, remedy := filekind.Of(data, filekind.Topology).Misfit(filekind.Scenario); problem != "" {
			return Source{}, &document.Error{File: name, Problem: problem, Remedy: remedy}
		}
	}
	return Source{root: root}, err
}

// In returns the source with its paths relative to a folder.
func (s Source) In(dir string) Source {
	s.dir = dir
	return s
}

// With returns the source after each KEY=VALUE in turn.
func (s Source) With(sets ...string) (_ Source, err error) {
	for _, set := range sets {
		s.root, err = Format().Set(s.root, set)
		if err != nil {
			return Source{}, err
		}
	}
	return s, nil
}

// Keys lists the dotted keys that With takes for this source.
func (s Source) Keys() []string { return Format().Paths(s.root) }

// NamedFiles lists the files that the source names as inputs, even if it is not valid. It opens none of them.
func (s Source) NamedFiles() (paths []string) {
	fileKeys := Format().FileKeys()
	var visit func(n *document.Node)
	visit = func(n *document.Node) {
		switch {
		case n.Kind != document.Scalar || !fileKeys[n.Key]:
		case filepath.IsAbs(n.Text):
			paths = append(paths, n.Text)
		default:
			paths = append(paths, filepath.Join(s.dir, n.Text))
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	visit(s.root)
	return paths
}

// ReadNetwork reads only the switches, cables and hosts. Its error is a *document.Error.
func (s Source) ReadNetwork() (_ *Scenario, err error) {
	defer schema.Recover(&err)
	reading := &schema.Reading{Format: Format(), Dir: s.dir}
	root := schema.Value{Node: s.root, At: s.root.At, Reading: reading}
	schema.Keys{versionKey(&reading.Version)}.Read(root) // first, because a later version's keys would only look unknown
	if root.Has(document.Blank) {
		root.Warn("it is empty, so every key has its default", "check that this is the file you meant")
	}
	Format().Check(root)

	sc := &Scenario{Settings: Settings{Version: reading.Version}, Where: root, used: schema.Usage{}}
	sc.Fabric.read(root.Get("fabric"))
	sc.ReadChip(sc.Fabric.Topology.preset())
	sc.readLayers()
	return sc, nil
}

// Read reads the whole scenario. Its error is a *document.Error.
func (s Source) Read() (_ *Scenario, err error) {
	defer schema.Recover(&err)
	sc, err := s.ReadNetwork()
	if err != nil {
		return nil, err
	}
	root := sc.Where
	sc.Traffic = readTraffic(root)
	sc.Reliable = readReliable(root.Get("reliable"), sc.Fabric.Adapts)
	sc.Packets = readPackets(root.Get(PacketsName), sc.Traffic)
	sc.Collectives = readCollectives(root.Get("collectives"), sc.Traffic, len(sc.Packets) > 0)
	sc.Workloads = readWorkloads(root.Get("workloads"), sc)
	jobs := len(sc.Collectives) + len(sc.Workloads)
	if jobs == 0 && sc.Host.Adapter.Ideal() {
		sc.Host.Adapter.Preset = auto // which then means the same, and stays out of the filled-in JSON
	}
	sc.Run.read(root.Get("run"), sc.Traffic, len(sc.Packets)+jobs > 0)
	sc.Managers.keys(nil).Read(root.Get("subnet_manager"))
	sc.Events = schema.Entries(root.Get("events"), readEvent)
	sc.Cost = readCost(root.Get("cost"))
	sc.Probes = schema.Entries(root.Get("probes"), readProbe)
	return sc, nil
}

func versionKey(version *int) *schema.Key {
	kind := schema.Count(1, Version).ReadBy(func(v schema.Value) int {
		n := schema.Count[int64](math.MinInt64, math.MaxInt64).Read(v)
		if n < 1 || n > Version {
			v.Fail(fmt.Sprintf("this ibchip reads versions 1 to %d, not %d", Version, n), fmt.Sprintf("write version: %d, or use a newer ibchip", Version))
		}
		return int(n)
	})
	return schema.Of("version", version, kind, "The version of this format; see [Version 1](#version-1)").Default(fmt.Sprint(Version))
}

// refuseBlank fails on a list that has its key and nothing after it.
func refuseBlank(list schema.Value, remedy string) {
	if list.Has(document.Blank) {
		list.Fail("it has no entries", remedy)
	}
}

// firstKey finds the key with which a text begins, after any comments and punctuation.
var firstKey = regexp.MustCompile(`^(?:[\s{\x{feff}]|---|(?:#|//|` + "```" + `).*\n)*["']?(\w+)["']?\s*:`)

// isSection reports whether a key at the top marks a scenario. Results and manifests have a version too.
func isSection(n *document.Node) bool { return n.Key != "version" && Format().Has(n.Key) }

// Recognise reports whether a file is meant as a scenario. It need not be a valid one: a draft is someone's work too.
func Recognise(name string, data []byte) bool {
	if len(data) == 0 || len(data) > document.MaxSize {
		return false
	}
	namedYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
	root, err := document.Parse(name, data)
	switch {
	case err != nil:
		m := firstKey.FindSubmatch(data)
		return m != nil && (namedYAML || Format().Has(string(m[1])))
	case root.Kind == document.Blank:
		return namedYAML
	case root.Kind != document.Mapping || root.Child("scenario") != nil: // a result holds its scenario
		return false
	}
	return namedYAML ||
		slices.ContainsFunc(root.Children, isSection) ||
		!slices.ContainsFunc(root.Children, func(n *document.Node) bool { return n.Key != "version" })
}
