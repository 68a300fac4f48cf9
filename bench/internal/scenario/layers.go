package scenario

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// Tiers lists the keys of the tiers section, from the hosts up.
var Tiers = [...]topology.Tier{topology.Leaf, topology.Spine, topology.Core}

// Exception is an entry of links. A plan lays its section over each port that it covers, with Port.Overlay.
type Exception struct {
	Name  string
	Hosts []int
	Port  Port // only for printing: on one switch, a plan replaces the entries by the ports that they lead to
	Where schema.Value
}

func (e *Exception) keys(n *Names) schema.Keys {
	return append(schema.Keys{
		schema.Name(&e.Name),
		schema.Of("hosts", &e.Hosts, n.hostSet(), "The hosts whose links these are").Otherwise("Required"),
	}, e.Port.keys().Repeated()...)
}

// Bind finds the entry's hosts.
func (e *Exception) Bind(n *Names) { e.keys(n).ReadLate(e.Where) }

// Override is a tier, or an entry of chips. A plan lays its section over each switch
// that it covers, with Chip.Overlay, and the section's link over their cables.
type Override struct {
	Name     string
	Switches []int
	Where    schema.Value
}

// keys is bound to a scratch chip and link, since reading it only checks the values.
func (o *Override) keys() schema.Keys {
	link := schema.Section("link", "Keys for their cables", new(Link).keys())
	return append(new(Chip).switchKeys(), link).Repeated()
}

func (o *Override) entryKeys(n *Names) schema.Keys {
	return append(schema.Keys{
		schema.Name(&o.Name),
		schema.Of("switches", &o.Switches, n.switchSet(), "The switches, by name or pattern").Otherwise("Required"),
	}, o.keys()...)
}

// Bind finds the switches of an entry of chips.
func (o *Override) Bind(n *Names) { o.entryKeys(n).ReadLate(o.Where) }

func (s *Scenario) readLayers() {
	for _, key := range []string{"tiers", "chips"} {
		if v := s.Where.Get(key); v.Given() && s.Fabric.Topology == Single {
			v.FailWithout("a fabric.topology of several switches")
		}
	}
	for i, tier := range Tiers {
		o := &s.Tiers[i]
		o.Where = s.Where.Get("tiers." + string(tier))
		if o.Where.Given() {
			o.keys().Overlay(o.Where)
		}
	}
	s.Chips = schema.Entries(s.Where.Get("chips"), func(entry schema.Value, name string) Override {
		o := Override{Name: name, Where: entry}
		o.keys().Overlay(entry)
		return o
	})
	s.Links = schema.Entries(s.Where.Get("links"), func(entry schema.Value, name string) Exception {
		if !entry.Get("hosts").Given() {
			entry.Fail("the entry does not say which links it is for", "add hosts, as in hosts: 0-3")
		}
		new(Port).Overlay(entry)
		return Exception{Name: name, Where: entry}
	})
	if !s.FillsInLinks() {
		s.keepLayers()
	}
}

// FillsInLinks reports whether the filled-in JSON has each exception with all its keys. In a
// fabric that would take an entry for each kind of cable, so the layers stay as they were written.
func (s *Scenario) FillsInLinks() bool { return s.Fabric.Topology == Single && s.Fabric.OpenSM == "" }

func (s *Scenario) keepLayers() {
	keep := func(key string) bool {
		v := s.Where.Get(key)
		written := v.Has(document.Scalar) || v.Len() > 0
		if written {
			s.kept = append(s.kept, schema.Member{Key: key, Value: schema.AsWritten(v.Node)})
		}
		return written
	}
	links, tiers, chips := keep("links"), keep("tiers"), keep("chips")
	if !links && !tiers && !chips && s.Fabric.OpenSM == "" && s.Fabric.SL2VL == "" && !slices.ContainsFunc(s.Fabric.Cables, func(c Cable) bool { return c.HasKeys }) {
		return
	}
	// These defaults follow from keys that the layers may change, so they must stay defaults.
	open := []string{"chip.sl2vl", "chip.vlarb.high", "chip.vlarb.low", "chip.vlarb.high_limit", "host.buffer"}
	reorganised := func(o Override) bool { return o.Where.Get("organisation").Given() }
	if s.Chip.Core.Organisation == sim.SharedMemory || slices.ContainsFunc(slices.Concat(s.Tiers[:], s.Chips), reorganised) {
		open = append(open, "chip.buffer.egress")
	}
	if s.Fabric.OpenSM != "" && !s.Fabric.OnlyQoS {
		open = append(open, "chip.lifetimes.switch", "chip.lifetimes.head_of_queue", "chip.lifetimes.stall_count")
		if on := s.Where.Get("congestion_control.enabled"); on.Given() && !schema.Flag.Read(on) {
			keep(on.Key) // or the file would turn it on
		}
	}
	for _, key := range open {
		if !keep(key) {
			s.kept = append(s.kept, schema.Member{Key: key})
		}
	}
	// Of these, the common port keeps only what it can use, but a layer may use more.
	keep("chip.vls")
	for _, key := range []string{"chip.buffer.per_vl", "chip.buffer.egress"} {
		if s.Where.Get(key).Has(document.List) {
			keep(key)
		}
	}
	keepLimits := func(pool string, absent bool) {
		if absent {
			keep("chip." + pool + CapSuffix)
			keep("chip." + pool + AlphaSuffix)
		}
	}
	keepLimits(PortPool, s.Chip.Lanes.Shared.Size == 0)
	keepLimits(ChipPool, s.Chip.Core.Shared.Size == 0)
}
