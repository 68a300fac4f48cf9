package scenario

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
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

// Fabric is the topology, its addresses and its routes.
type Fabric struct {
	Topology Topology
	Hosts    int
	Routes   map[units.LID]units.Port // Single: laid over the forwarding table
	Groups   map[units.LID][]int      // the hosts of each declared multicast LID

	// Scenarios share these two.
	Layout *topology.Topology
	Tables topology.LFTs // nil for Single

	Routing   subnet.Engine // "" if the tables come from a file, and for Single
	Roots     []int
	Addresses []Address  // by host
	PKeys     [][]uint16 // by host; nil without partitions

	AdaptiveSLs uint16         // bit n lets SL n choose its ports
	Adaptive    []sim.Adaptive // by switch, and shared; nil for static routing

	routed subnet.Tables // before replays add their LIDs
	peers  topology.Peers
	owners []int  // by LID
	keys   object // filled in, but for routes and groups
	files  []string
}

const (
	maxUnits    = 1000
	maxSwitches = int(units.MaxUnicastLID)
)

// A shapeKey is a key of fabric that applies only to some topologies.
type shapeKey struct {
	name string
	to   []Topology
}

var (
	topologies = []Topology{Single, FatTree, Director, SuperPODA100, SuperPODH100, Ring, Explicit, Imported}
	shapeKeys  = []shapeKey{
		{"hosts", []Topology{Single, FatTree, Ring}},
		{"levels", []Topology{FatTree}},
		{"oversubscription", []Topology{FatTree}},
		{"parallel", []Topology{FatTree}},
		{"split", []Topology{FatTree}},
		{"units", []Topology{SuperPODA100, SuperPODH100}},
		{"servers", []Topology{SuperPODH100}},
		{"switches", []Topology{Ring, Explicit}},
		{"cables", []Topology{Explicit}},
		{"file", []Topology{Imported}},
		{"lfts", topologies[1:]},
		{"routing", topologies[1:]},
		{"roots", topologies[1:]},
		{"lmc", topologies[1:]},
		{"routes", []Topology{Single}},
	}
	ownPresets = map[Topology]string{Director: "qdr36", SuperPODA100: "hdr40", SuperPODH100: "ndr64"}
)

func fabricKeys() []string {
	keys := []string{"topology", "groups", "adaptive", "adaptive_sls", "opensm", "partitions"}
	for _, key := range shapeKeys {
		keys = append(keys, key.name)
	}
	return keys
}

// refuse records an error of another package, which may end with a remedy of its own.
func (v value) refuse(err error, remedy string) {
	problem := err.Error()
	if i := strings.LastIndex(problem, "; "); i >= 0 {
		problem, remedy = problem[:i], problem[i+2:]
	}
	v.fail(problem, remedy)
}

// relay passes on the warnings of a file's reader.
func (v value) relay(warnings []string) {
	for _, w := range warnings {
		w = strings.TrimSuffix(v.at.Refuse(v.key, w, "").Error(), "; ")
		if !slices.Contains(v.report.warnings, w) {
			v.report.warnings = append(v.report.warnings, w)
		}
	}
}

// readTopology comes before the chip, whose default it decides.
func (r *resolver) readTopology() {
	v, kind := r.root.get("fabric"), Single
	switch switches := v.get("switches"); {
	case v.get("file").given():
		kind = Imported
	case v.get("cables").given(), switches.given() && switches.node.Kind == document.List:
		kind = Explicit
	}
	kind = choose(v.get("topology"), kind, topologies...)
	r.Fabric.Topology, r.ownPreset = kind, cmp.Or(ownPresets[kind], defaultPreset)
	for _, key := range shapeKeys {
		var words []string
		for _, t := range key.to {
			words = append(words, string(t))
		}
		v.only(key.name, slices.Contains(key.to, kind), "topology "+strings.Join(words, " or "))
	}
	for _, key := range []string{"tiers", "chips"} {
		r.root.only(key, kind != Single, "a fabric.topology of several switches")
	}
	if kind == Imported && v.report.err == nil {
		r.readDump(v.get("file"))
	}
}

func (r *resolver) readFabric() {
	v, f := r.root.get("fabric"), &r.Fabric
	f.keys = object{{"topology", f.Topology}}
	t := r.readShape(v)
	if v.report.err != nil {
		return
	}
	if err := t.Validate(); err != nil {
		v.refuse(err, "correct the cabling")
		return
	}
	if len(t.Hosts) < 2 {
		v.fail("the fabric has "+counted(len(t.Hosts), "host"), "give it two or more")
		return
	}
	if f.Topology == Single {
		for h := range t.Hosts {
			t.Hosts[h].LID = units.LID(h + 1)
		}
		t.Switches[0].LID = units.LID(len(t.Hosts) + 1)
		f.adopt(t, subnet.Tables{})
		r.readAdaptive(v)
	} else {
		r.readRouting(v, t)
	}
	if v.report.err == nil {
		v.report.hosts = hostDirectory(f.Layout)
	}
}

// readShape returns a topology that the caller may change.
func (r *resolver) readShape(v value) (t *topology.Topology) {
	f, hosts := &r.Fabric, v.get("hosts")
	note := func(members ...member) { f.keys = append(f.keys, members...) }
	count := hosts.count(0, 2, int(units.MaxUnicastLID))
	var err error
	switch f.Topology {
	case Single:
		if count > r.Chip.Ports {
			hosts.fail(counted(count, "host")+" do not fit on a chip of "+counted(r.Chip.Ports, "port"), "use fewer hosts, or raise chip.ports")
		}
		t, err = topology.Single(r.Chip.Ports, count)
	case FatTree:
		spec := topology.FatTreeSpec{
			Ports: r.Chip.Ports, Hosts: count, Levels: v.get("levels").count(0, 2, 3), Oversubscription: readRatio(v.get("oversubscription")),
			Parallel: v.get("parallel").count(1, 1, sim.MaxPorts), Split: v.get("split").flag(false),
		}
		if t, err = topology.FatTree(spec); err == nil {
			spec.Levels = 2
			if slices.ContainsFunc(t.Switches, func(s topology.Switch) bool { return s.Tier == topology.Core }) {
				spec.Levels = 3
			}
			note(object{
				{"levels", v.get("levels").count(spec.Levels, 2, 3)}, {"oversubscription", spec.Oversubscription}, {"parallel", spec.Parallel}, {"split", spec.Split},
			}...)
		}
	case Director:
		t, err = topology.Director()
	case SuperPODA100:
		n := v.get("units").count(7, 1, maxUnits)
		t, err = topology.SuperPODA100(n)
		note(member{"units", n})
	case SuperPODH100:
		const adapters, unit = 8, 32
		if t, err = topology.SuperPODH100(v.get("units").count(0, 1, maxUnits), v.get("servers").count(0, 1, maxUnits*unit)); err == nil {
			servers := len(t.Hosts) / adapters
			note(member{"units", (servers + unit - 1) / unit}, member{"servers", servers})
		}
	case Ring:
		if t, err = topology.Ring(r.Chip.Ports, v.get("switches").count(0, 2, maxSwitches), count); err == nil {
			note(member{"switches", len(t.Switches)})
		}
	case Explicit:
		t = r.readExplicit(v)
		for _, key := range []string{"switches", "cables"} {
			if list := v.get(key); list.given() {
				note(member{key, asWritten(list.node)})
			}
		}
	case Imported:
		own := *r.dump
		own.Switches, own.Hosts = slices.Clone(own.Switches), slices.Clone(own.Hosts)
		t = &own
		note(member{"file", f.files[0]})
	}
	if err != nil {
		v.refuse(err, "change the fabric's keys, or chip.ports")
	}
	if v.report.err != nil {
		return nil
	}
	switch ports := r.root.get("chip.ports"); f.Topology {
	case Single, FatTree, Ring:
		f.keys = slices.Insert(f.keys, 1, member{"hosts", len(t.Hosts)})
	case Explicit:
	default:
		most := slices.MaxFunc(t.Switches, func(a, b topology.Switch) int { return a.Ports - b.Ports }).Ports
		most = max(most, sim.MinPorts)
		if ports.given() && r.Chip.Ports != most {
			ports.fail("the topology decides it, and its largest switch has "+counted(most, "port"), "remove the key")
		}
		r.Chip.Ports = most
	}
	return t
}

// readRatio reads 2 or 2:1.
func readRatio(v value) float64 {
	text, _ := v.text()
	down, up, paired := strings.Cut(text, ":")
	if !paired {
		return v.number(1, 1, sim.MaxPorts)
	}
	ratio := v.part(down).number(1, 1, sim.MaxPorts) / v.part(up).number(1, 1, sim.MaxPorts)
	if ratio < 1 {
		v.fail("the ratio is below 1:1", "put the bandwidth to hosts first, as in 2:1")
	}
	return ratio
}

// readRouting does a subnet manager's work, unless a variant of the scenario has done the same.
func (r *resolver) readRouting(v value, t *topology.Topology) {
	f, lfts, roots := &r.Fabric, v.get("lfts"), v.get("roots")
	lmc := v.get("lmc")
	bits := uint8(lmc.count(0, 0, subnet.MaxLMC))
	if i := slices.IndexFunc(t.Hosts, func(h topology.Host) bool { return h.LID != 0 && h.LID != units.PermissiveLID }); i >= 0 {
		if lmc.given() && bits != t.Hosts[i].LMC {
			lmc.fail("the file gives its hosts their LIDs and their LMC", "remove the key")
		}
		bits = t.Hosts[i].LMC
	}
	f.keys = slices.Concat(f.keys, object{{"lmc", bits}}, r.readAdaptive(v))
	var path string
	if lfts.given() {
		for _, key := range []string{"routing", "roots"} {
			if other := v.get(key); other.given() {
				other.fail("lfts already gives the tables", "remove one of them, or set it to null")
			}
		}
		path = r.readPath(lfts)
		f.keys = append(f.keys, member{"lfts", path})
	} else {
		f.Routing = subnet.UpDn
		if f.Topology == FatTree || ownPresets[f.Topology] != "" {
			f.Routing = subnet.FTree
		}
		f.Routing = choose(v.get("routing"), f.Routing, subnet.MinHop, subnet.UpDn, subnet.FTree)
		f.keys = append(f.keys, member{"routing", f.Routing})
	}
	if v.only("roots", f.Routing != subnet.MinHop, "routing updn or ftree").given() {
		f.Roots, f.keys = switchDirectory(t).set(roots), append(f.keys, member{"roots", asWritten(roots.node)})
	}
	if v.report.err != nil {
		return
	}
	key, _ := json.Marshal(append(object{{"ports", r.Chip.Ports}}, f.keys...)) // of texts and numbers
	done, ok := r.source.routings.get(string(key), func() (done routing, ok bool) {
		done.layout = t
		err := subnet.AssignLIDs(t, bits)
		switch {
		case err != nil:
			v.refuse(err, "use fewer hosts, or a lower lmc")
		case r.source.unrouted:
		case lfts.given():
			done.tables.LFTs, done.warnings = readLFTs(lfts, path, t)
		default:
			if done.tables, err = subnet.RouteAdaptive(t, f.Routing, f.Roots, f.AdaptiveSLs); err != nil {
				v.get("routing").refuse(err, "use another routing, or other roots")
			}
		}
		return done, v.report.err == nil
	})
	if ok {
		lfts.relay(done.warnings)
		f.adopt(done.layout, done.tables)
		r.complete = !lfts.given() && !r.source.unrouted && f.connected()
	}
}

// Unrouted is Subnet for a caller with tables of its own: the scenario's are neither computed nor read.
func (s Source) Unrouted() (f *Fabric, warnings []string, err error) {
	s.unrouted, s.routings = true, &memo[routing]{}
	return s.Subnet()
}

// Subnet resolves no more than the fabric, so its traffic need not be able to run.
// The caller must not change the topology or the tables.
func (s Source) Subnet() (f *Fabric, warnings []string, err error) {
	r := s.newResolver()
	if err := r.run(r.readVersion, r.readKeys, r.readTopology, r.readChip, r.readFabric); err != nil {
		return nil, nil, err
	}
	f = &r.Fabric
	if f.Topology == Single {
		if f.Tables, err = subnet.Route(f.Layout, subnet.MinHop, nil); err != nil {
			return nil, nil, err
		}
		if err := r.run(r.readTables); err != nil {
			return nil, nil, err
		}
		for lid, port := range f.Routes {
			for len(f.Tables[0]) <= int(lid) {
				f.Tables[0] = append(f.Tables[0], units.NoPort)
			}
			f.Tables[0][lid] = port
		}
	}
	if err := r.run(r.readPartitions, r.readQoS, r.readPorts); err != nil {
		return nil, nil, err
	}
	// Each cable gets the rate that a run would give it.
	rated := *f.Layout
	rated.Cables = slices.Clone(rated.Cables)
	for i := range rated.Cables {
		var d *draft
		c := &rated.Cables[i]
		if rated.IsSwitch(c.Ends[1].Node) {
			d = r.byCable[i][0]
		} else {
			d = r.byHost[int(c.Ends[1].Node)-len(rated.Switches)]
		}
		c.Speed, c.Width = d.Link.Speed, d.Link.Width
	}
	f.Layout = &rated
	return f, r.root.report.warnings, nil
}
