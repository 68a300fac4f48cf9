package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/opensm"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/units"
)

// Topology names a way to join switches and hosts.
type Topology string

// The topologies.
const (
	Single       Topology = "single" // one switch, with host h on port h+1
	FatTree      Topology = "fat-tree"
	Director     Topology = "director"
	SuperPODA100 Topology = "superpod-a100"
	SuperPODH100 Topology = "superpod-h100"
	Ring         Topology = "ring"
	Explicit     Topology = "explicit" // implied by a list of switches
	Imported     Topology = "file"     // implied by the key file
)

var (
	topologies = []Topology{Single, FatTree, Director, SuperPODA100, SuperPODH100, Ring, Explicit, Imported}
	// products is the topologies that are built from one known chip.
	products = map[Topology]string{Director: "qdr36", SuperPODA100: "hdr40", SuperPODH100: "ndr64"}
)

func (t Topology) preset() string { return cmp.Or(products[t], DefaultPreset) }

// AsConfigured is the routing that leaves the engine to the scenario's opensm.conf.
const AsConfigured subnet.Engine = "opensm"

// Fabric is the fabric section. A number that is 0 leaves the choice to the topology, and a plan fills it in.
type Fabric struct {
	Topology Topology
	Hosts    int

	Levels, Parallel int // of a fat tree
	Oversubscription float64
	Split            bool
	Units, Servers   int // of a SuperPOD
	RingSize         int
	Switches         []Switch // of an explicit fabric
	Cables           []Cable
	File             string // of an imported one

	LMC         uint8
	Adapts      bool
	AdaptiveSLs uint16        // bit n lets SL n choose its ports; 0 unless the fabric adapts
	LFTs        string        // a file or folder of tables
	Routing     subnet.Engine // "" if the tables come from that file, and for Single
	Roots       []int

	Partitions  Partitions
	PartEnforce opensm.Enforcement // "" unless the scenario says
	OpenSM      string
	SL2VL       string                   // OpenSM's dump of the tables
	OnlyQoS     bool                     // nothing else is taken from that file
	Routes      map[units.LID]units.Port // Single: laid over the forwarding table
	Groups      map[units.LID][]int      // the hosts of each declared multicast LID

	written struct{ switches, cables, roots any }
}

func (f *Fabric) keys(n *Names) schema.Keys {
	const (
		maxUnits = 1000
		maxNodes = int(units.MaxUnicastLID)
	)
	in := func(some ...Topology) (string, func() bool) {
		return "topology " + alternatives(some), func() bool { return slices.Contains(some, f.Topology) }
	}
	several := topologies[1:]
	routed := func(k *schema.Key) *schema.Key {
		return k.Only(in(several...)).Conflicts("lfts", "lfts already gives the tables", "remove one of them, or set it to null")
	}
	return schema.Keys{
		schema.Of("topology", &f.Topology, schema.Choice(topologies...), "The shape").Otherwise("`single`, or as `switches` or `file` implies"),
		schema.Of("hosts", &f.Hosts, schema.Count(2, maxNodes), "The other ports have no cable").
			Otherwise("As many as fit; on a ring, one a switch").Only(in(Single, FatTree, Ring)),
		schema.Of("levels", &f.Levels, schema.Count(2, 3), "Tiers of switches").Otherwise("The fewest that hold the hosts").Only(in(FatTree)),
		schema.Of("oversubscription", &f.Oversubscription, ratio(), "The most that a leaf's bandwidth to hosts exceeds that to spines, as in `2` or `5:3`").
			Default("1").Only(in(FatTree)),
		schema.Of("parallel", &f.Parallel, schema.Count(1, sim.MaxPorts), "Cables between two joined switches").Default("1").Only(in(FatTree)),
		schema.Of("split", &f.Split, schema.Flag, "Each host port becomes two, as with HDR100, with half the width, buffers and port pool each").Only(in(FatTree)),
		schema.Of("units", &f.Units, schema.Count(1, maxUnits), "Units of 20 (A100) or 32 (H100) servers, with 8 hosts a server").
			Otherwise("7 for A100, 4 for H100").Only(in(SuperPODA100, SuperPODH100)),
		schema.Of("servers", &f.Servers, schema.Count(1, maxUnits*32), "Servers in all; only the last unit may be short").Otherwise("32 a unit").Only(in(SuperPODH100)),
		f.switchesKey(schema.Count(2, maxNodes)).Otherwise("5 on a ring").Only(in(Ring, Explicit)),
		schema.Of("cables", &f.Cables, cables, "The cables between switches: each is two ends, or keys").Otherwise("None").Only(in(Explicit)).Verbatim(&f.written.cables),
		schema.Of("file", &f.File, fabricFile, "A [topology file](fabric-files.md#topology), such as the output of `ibnetdiscover`").Otherwise("None").Only(in(Imported)),
		schema.Of("lmc", &f.LMC, schema.Count[uint8](0, subnet.MaxLMC), "Each host has 2^lmc LIDs. Connections take them in turn and keep theirs, so packets stay in order").
			Only(in(several...)),
		schema.Of("adaptive", &f.Adapts, schema.Flag, "Switches [choose among equal ports](adaptive-routing.md) by queue depth. Not with `lfts`").
			Shown(func() bool { return f.Topology != Single }),
		schema.Of("adaptive_sls", &f.AdaptiveSLs, bitSet[uint16](ServiceLevels, "SLs", "use SLs from 0 to 15, as in 0-2,5, or all"),
			"The SLs that may choose, as in `0-2,5`. The others keep to the tables").Default("all").Shown(func() bool { return f.Adapts }),
		schema.Of("lfts", &f.LFTs, fabricFile, "A file or folder of [forwarding tables](fabric-files.md#forwarding-tables), such as `opensm-lfts.dump`, in place of `routing`").
			Otherwise("None").Only(in(several...)).Optional(),
		routed(schema.Of("routing", &f.Routing, engine(),
			"The [routing engine](fabrics.md#routing), which is refused if it cannot route the fabric. `minhop` can deadlock. `ar_` turns on `adaptive` too")).
			Otherwise("`opensm` with that key; else `ftree` on trees, directors and SuperPODs, `auto` for a `file`, and otherwise `updn`").Version1("updn").Optional(),
		routed(schema.Of("roots", &f.Roots, n.switchSet(), "The top switches, by name or pattern")).Otherwise("Found from the cabling").
			Only("routing updn or ftree", func() bool { return !strings.HasSuffix(string(f.Routing), string(subnet.MinHop)) }).Verbatim(&f.written.roots),
		schema.Of("partitions", &f.Partitions, n.partitions(), "A `partitions.conf`, or a list of [partitions](scenario.md#partitions)").Otherwise("None").Optional(),
		schema.Of("part_enforce", &f.PartEnforce, schema.Choice(opensm.Enforcements...), "The directions in which switch ports that face hosts check P_Keys").
			Otherwise("`both`, or as `opensm` says").Shown(func() bool { return f.PartEnforce != "" }),
		schema.Of("opensm", &f.OpenSM, fabricFile, "An [`opensm.conf`](fabric-files.md#opensmconf), for all that the scenario does not set itself").Otherwise("None").Optional(),
		schema.Of("sl2vl", &f.SL2VL, fabricFile, "An [`opensm-sl2vl.dump`](scenario.md#sl-to-vl-by-input), for the ports whose `sl2vl` the scenario does not set itself").
			Otherwise("None").Optional().Only(in(several...)),
		schema.Of("opensm_keys", &f.OnlyQoS, schema.Either("all", "qos"), "With `qos`, that file gives only `max_op_vls` and the tables of adapters and switches").
			Default("all").Version1("qos").Optional().Shown(func() bool { return f.OpenSM != "" }),
		schema.Of("routes", &f.Routes, n.routes(), "Unicast LIDs with their ports, laid over the table: `{100: 2, 102: none}`. Port 0 is the switch itself, and a port may be uncabled").
			Otherwise("None").Only(in(Single)),
		schema.Of("groups", &f.Groups, n.groups(), "Multicast LIDs with their hosts, for `packets`: `{0xC000: 1-3}`").Otherwise("None"),
	}
}

var fabricFile = schema.File("give a path, relative to the scenario")

func (f *Fabric) read(v schema.Value) {
	f.Topology = Single
	switch {
	case v.Get("file").Given():
		f.Topology = Imported
	case v.Get("cables").Given(), v.Get("switches").Has(document.List):
		f.Topology = Explicit
	}
	f.keys(nil).Read(v)
	switch {
	case f.Topology == Imported && f.File == "":
		fabricFile.Read(v.Get("file").Part(""))
	case f.Topology == Explicit && f.Switches == nil:
		readSwitches(v.Get("switches"))
	case f.Topology == SuperPODA100 && f.Units == 0:
		f.Units = 7
	}
	f.settleRouting(v)
	if f.Routing != AsConfigured || v.Get("adaptive").Given() {
		f.checkAdaptive(v.Get("adaptive"), v.Get("adaptive_sls"))
	}
}

// settleRouting gives the routing its default, or takes adaptive routing from its name.
func (f *Fabric) settleRouting(v schema.Value) {
	routing := v.Get("routing")
	engine, adaptive := subnet.ParseEngine(string(f.Routing))
	switch {
	case f.LFTs != "" || f.Topology == Single:
		engine = ""
	case engine == AsConfigured && (f.OpenSM == "" || f.OnlyQoS):
		routing.Fail("it needs fabric.opensm, with opensm_keys set to all", "give those, or choose an engine")
	case adaptive && v.Get("adaptive").Given() && !f.Adapts:
		routing.Fail(fmt.Sprintf("%s is %s with adaptive routing, but fabric.adaptive is false", f.Routing, engine), "remove one of the two")
	case routing.Given():
	case f.OpenSM != "" && !f.OnlyQoS:
		engine = AsConfigured
	case f.Topology == FatTree || products[f.Topology] != "":
		engine = subnet.FTree
	case f.Topology == Imported && !routing.Chosen():
		engine = subnet.Auto
	default:
		engine = subnet.UpDn
	}
	f.Routing, f.Adapts = engine, f.Adapts || adaptive
}

// AdaptAsConfigured settles adaptive routing for a scenario that leaves it to its opensm.conf, whose engine lets some SLs choose or none.
func (s *Scenario) AdaptAsConfigured(sls uint16) {
	f, v := &s.Fabric, s.Where.Get("fabric")
	if !v.Get("adaptive").Given() {
		f.Adapts = sls != 0
		f.checkAdaptive(v.Get("adaptive"), v.Get("adaptive_sls"))
	}
	if f.Adapts && sls != 0 && !v.Get("adaptive_sls").Given() {
		f.AdaptiveSLs = sls
	}
	if s.Reliable != nil && !s.Where.Get("reliable.out_of_order").Chosen() {
		s.Reliable.OutOfOrder = f.Adapts
	}
}

func (f *Fabric) checkAdaptive(adaptive, sls schema.Value) {
	switch {
	case !f.Adapts && sls.Given():
		sls.Warn("it has no effect while fabric.adaptive is false", "set that to true, or remove this key")
	case !f.Adapts:
	case f.Topology == Single:
		adaptive.Warn("it has no effect, since one switch has one way to each host", "remove it, or give the fabric a topology")
	case f.LFTs != "":
		adaptive.Fail("imported tables give one port for each LID, and no rule for choosing others", "replace lfts by a routing, or use false")
	default:
		return
	}
	f.Adapts, f.AdaptiveSLs = false, 0
}

// Bind reads the keys that name hosts and switches. v is the fabric section.
func (f *Fabric) Bind(v schema.Value, n *Names) { f.keys(n).ReadLate(v) }

// Digest returns a text that is the same for fabrics with the same keys.
func (f *Fabric) Digest() string {
	text, _ := json.Marshal(f.keys(nil).Object(nil)) // texts and numbers always print
	return string(text)
}

// Files returns the absolute paths of the files that describe the fabric.
func (f *Fabric) Files() (paths []string) {
	for _, path := range []string{f.File, f.LFTs, f.Partitions.File, f.OpenSM, f.SL2VL} {
		if path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// engine is the kind of fabric.routing. Another engine of OpenSM is not taken for a misspelling of one of ours.
func engine() schema.Kind[subnet.Engine] {
	known := schema.Choice(subnet.Auto, AsConfigured, subnet.MinHop, subnet.UpDn, subnet.FTree, "ar_minhop", "ar_updn", "ar_ftree")
	return known.ReadBy(func(v schema.Value) subnet.Engine {
		if subnet.Engine(v.Text()).Unmodelled() {
			v.Fail("the model has no routing engine "+v.Text(), "give the tables that OpenSM made with it as fabric.lfts")
		}
		return known.Read(v)
	})
}

// ratio reads 2 or 2:1.
func ratio() schema.Kind[float64] {
	number := schema.Number(1, sim.MaxPorts)
	return number.ReadBy(func(v schema.Value) float64 {
		down, up, paired := strings.Cut(v.Text(), ":")
		if !paired {
			return number.Read(v)
		}
		ratio := number.Read(v.Part(down)) / number.Read(v.Part(up))
		if ratio < 1 {
			v.Fail("the ratio is below 1:1", "put the bandwidth to hosts first, as in 2:1")
		}
		return ratio
	})
}

func (n *Names) routes() schema.Kind[map[units.LID]units.Port] {
	port := schema.Custom(func(v schema.Value) units.Port { return units.Port(schema.Count(0, n.ports).Read(v)) }, func(p units.Port) any {
		if p == units.NoPort {
			return none
		}
		return p
	}, schema.Between("integer", 0, sim.MaxPorts), schema.Numeral).Also(none, units.NoPort)
	return byLID(1, units.MaxUnicastLID, "{100: 2, 101: none}", func(lid units.LID) string { return strconv.Itoa(int(lid)) }, port)
}

func (n *Names) groups() schema.Kind[map[units.LID][]int] {
	return byLID(units.FirstMulticastLID, units.PermissiveLID-1, "{0xC000: 1-3}", func(lid units.LID) string { return fmt.Sprintf("%#x", uint16(lid)) }, n.hostSet())
}

// byLID returns the kind of a mapping whose keys are LIDs from lo to hi.
func byLID[T any](lo, hi units.LID, example string, format func(units.LID) string, kind schema.Kind[T]) schema.Kind[map[units.LID]T] {
	return schema.Late(schema.Custom(func(v schema.Value) (table map[units.LID]T) {
		if !v.Has(document.Mapping) {
			v.Fail("expected LIDs as keys", "write it like "+example)
		}
		for key, item := range v.Pairs() {
			lid := schema.Count(lo, hi).Read(key)
			if _, twice := table[lid]; twice {
				item.Fail(fmt.Sprintf("LID %d is there twice", lid), "keep one of them")
			}
			if item.Given() {
				if table == nil {
					table = map[units.LID]T{}
				}
				table[lid] = kind.Read(item)
			}
		}
		return table
	}, func(table map[units.LID]T) any {
		o := schema.Object{}
		for _, lid := range slices.Sorted(maps.Keys(table)) {
			o = append(o, schema.Member{Key: format(lid), Value: kind.Print(table[lid])})
		}
		return o
	}, schema.MappingOf(kind.Syntax().Forms...)))
}
