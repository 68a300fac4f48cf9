package plan

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/serdes"
)

// layOut builds the topology and gives out its LIDs. It fills in what the topology
// decides: the counts of the fabric section, chip.ports and an imported fabric's preset.
func layOut(s *scenario.Scenario, conf *conf, cache *Cache) (*Fabric, *scenario.Names) {
	f, v := &Fabric{Fabric: s.Fabric, conf: conf}, s.Where.Get("fabric")
	var t *topology.Topology
	switch f.Topology {
	case scenario.Imported:
		lmc := f.LMC
		if conf != nil && !v.Get("lmc").Given() {
			lmc = uint8(conf.Routing.LMC.Value)
		}
		t = readDump(v.Get("file"), f.File, lmc, cache)
		s.ReadChip(presetFor(t))
	case scenario.Explicit:
		t, f.cableKeys = wire(f.Switches, f.Cables, s.Chip.Ports)
	default:
		t = generate(v, &f.Fabric, s.Chip.Ports)
	}
	if !slices.Contains([]scenario.Topology{scenario.Single, scenario.FatTree, scenario.Ring, scenario.Explicit}, f.Topology) {
		most := max(slices.MaxFunc(t.Switches, func(a, b topology.Switch) int { return a.Ports - b.Ports }).Ports, sim.MinPorts)
		if ports := s.Where.Get("chip.ports"); ports.Given() && s.Chip.Ports != most {
			ports.Fail("the topology decides it, and its largest switch has "+counted(most, "port"), "remove the key")
		}
		s.Chip.Ports = most
	}
	v.Check(t.Validate(), "correct the cabling")
	if len(t.Hosts) < 2 {
		v.Fail("the fabric has "+counted(len(t.Hosts), "host"), "give it two or more")
	}
	f.assignLIDs(v, t)
	f.adoptLayout(t)
	names := scenario.NewNames(t, s.Chip.Ports)
	f.Bind(v, names)
	return f, names
}

// generate builds a topology from its keys, and fills in those that were left to it.
func generate(v schema.Value, f *scenario.Fabric, ports int) (t *topology.Topology) {
	var err error
	switch f.Topology {
	case scenario.Single:
		if f.Hosts > ports {
			v.Get("hosts").Fail(counted(f.Hosts, "host")+" do not fit on a chip of "+counted(ports, "port"), "use fewer hosts, or raise chip.ports")
		}
		t, err = topology.Single(ports, f.Hosts)
	case scenario.FatTree:
		t, err = topology.FatTree(topology.FatTreeSpec{
			Ports: ports, Hosts: f.Hosts, Levels: f.Levels, Oversubscription: f.Oversubscription, Parallel: f.Parallel, Split: f.Split,
		})
	case scenario.Director:
		t, err = topology.Director()
	case scenario.SuperPODA100:
		t, err = topology.SuperPODA100(f.Units)
	case scenario.SuperPODH100:
		t, err = topology.SuperPODH100(f.Units, f.Servers)
	default:
		t, err = topology.Ring(ports, f.RingSize, f.Hosts)
	}
	v.Check(err, "change the fabric's keys, or chip.ports")
	switch f.Topology {
	case scenario.FatTree:
		levels := 2
		if slices.ContainsFunc(t.Switches, func(s topology.Switch) bool { return s.Tier == topology.Core }) {
			levels = 3
		}
		f.Levels = cmp.Or(f.Levels, levels)
	case scenario.SuperPODH100:
		const hostsPerServer, serversPerUnit = 8, 32
		f.Servers = len(t.Hosts) / hostsPerServer
		f.Units = (f.Servers + serversPerUnit - 1) / serversPerUnit
	case scenario.Ring:
		f.RingSize = len(t.Switches)
	}
	return t
}

// presetFor returns the oldest preset that keeps up with the fastest cable. A preset for one plane of a 4x port does not.
func presetFor(t *topology.Topology) string {
	speeds, fastest := serdes.Speeds(), -1
	for _, c := range t.Cables {
		fastest = max(fastest, slices.Index(speeds, c.Speed))
	}
	for _, name := range asic.Presets() {
		if p, _ := asic.Preset(name); fastest >= 0 && p.Port.Link.Width == 4 && slices.Index(speeds, p.Port.Link.Speed) >= fastest {
			return name
		}
	}
	return scenario.DefaultPreset
}
