package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/serdes"
)

// A class is the switches that the same tier and the same entries of chips cover.
type class struct {
	port    *port // with no cable
	tier    int   // in scenario.Tiers, or -1
	entries []int // of chips
}

// under returns the class with a section laid over it.
func (c *class) under(section schema.Value) *class {
	chip := *c.port.chip
	chip.Overlay(section)
	p := c.port.under(section)
	p.chip, p.Lanes = &chip, chip.Lanes
	return &class{p, c.tier, slices.Clone(c.entries)}
}

// classify returns the class of each switch.
func classify(s *scenario.Scenario, common *port, t *topology.Topology, names *scenario.Names) []*class {
	plain := &class{port: new(*common), tier: -1} // a copy, since common is finished on its own
	classes := slices.Repeat([]*class{plain}, len(t.Switches))
	for i, tier := range scenario.Tiers {
		v := s.Tiers[i].Where
		changed := plain.under(v)
		changed.tier = i
		for n := range t.Switches {
			if t.Switches[n].Tier == tier {
				classes[n] = changed
			}
		}
		if v.Given() && !slices.Contains(classes, changed) {
			v.Fail("the fabric has no "+string(tier)+" switch", "remove the key; ibchip fabric info shows the tiers")
		}
	}
	for i := range s.Chips {
		o, changed := &s.Chips[i], map[*class]*class{}
		if !o.Where.Get("switches").Given() {
			o.Where.Fail("the entry does not say which switches it is for", "add switches, as in switches: "+quantity.Quote(names.Switches.Example))
		}
		o.Bind(names)
		for _, n := range o.Switches {
			below := classes[n]
			if changed[below] == nil {
				changed[below] = below.under(o.Where)
				changed[below].entries = append(changed[below].entries, i)
			}
			classes[n] = changed[below]
		}
	}
	return classes
}

// cableKind is all that decides the settings at a cable's ends.
type cableKind struct {
	classes [2]*class // the second is nil for a host
	halves  [2]bool
	speed   serdes.Speed
	width   serdes.Width
	own     schema.Value // its item in fabric.cables, if that has link keys
	number  int          // of such a cable, which is a kind by itself
}

// cable gives each end of each cable its port, before links applies. It returns the distinct ports with no cable.
func (m *portMap) cable(s *scenario.Scenario, classes []*class) (uncabled []*port) {
	t, made := m.fabric.Layout, map[cableKind][2]*port{}
	m.byCable, m.bySwitch = make([][2]*port, len(t.Cables)), nil
	for i, cable := range t.Cables {
		kind := cableKind{speed: cable.Speed, width: cable.Width, own: m.fabric.cableKeys[i]}
		if kind.own.Given() {
			kind.number = i
		}
		for side, end := range cable.Ends {
			if t.IsSwitch(end.Node) {
				kind.classes[side], kind.halves[side] = classes[end.Node], slices.Contains(t.Switches[end.Node].Halves, end.Port)
			}
		}
		ends, known := made[kind]
		if !known {
			ends = kind.ports(s)
			made[kind] = ends
		}
		if ends[1] == nil {
			m.byHost[int(cable.Ends[1].Node)-len(t.Switches)] = ends[0]
			continue
		}
		m.byCable[i] = ends
		if !known {
			a, b := cable.Ends[0], cable.Ends[1]
			name := fmt.Sprintf("%s/%d to %s/%d", t.Name(a.Node), a.Port, t.Name(b.Node), b.Port)
			ends[0].cable, ends[1].cable, m.trunks = name, name, append(m.trunks, ends[:]...)
		}
	}
	for _, c := range classes {
		m.bySwitch = append(m.bySwitch, c.port)
		if !slices.Contains(uncabled, c.port) {
			uncabled = append(uncabled, c.port)
		}
	}
	return uncabled
}

// ports gives both ends the same link: the topology's rate, then the keys of the higher end's tier, of chips, and of the cable itself.
func (k *cableKind) ports(s *scenario.Scenario) (ends [2]*port) {
	tier, entries := k.classes[0].tier, k.classes[0].entries
	if far := k.classes[1]; far != nil {
		tier, entries = max(tier, far.tier), slices.Sorted(slices.Values(slices.Concat(entries, far.entries)))
	}
	var sections []schema.Value
	if tier >= 0 {
		sections = append(sections, s.Tiers[tier].Where.Get("link"))
	}
	for _, i := range entries {
		sections = append(sections, s.Chips[i].Where.Get("link"))
	}
	sections = slices.DeleteFunc(append(sections, k.own), func(v schema.Value) bool { return !v.Given() })
	for side, c := range k.classes {
		if c == nil {
			continue
		}
		p := new(*c.port)
		p.Link.Speed, p.Link.Width = cmp.Or(k.speed, p.Link.Speed), cmp.Or(k.width, p.Link.Width)
		p.halfMemory, p.halfWidth = k.halves[side], k.width == 0 && (k.halves[0] || k.halves[1])
		for _, section := range sections {
			p = p.under(section)
			p.Link.Overlay(section)
		}
		ends[side] = p
	}
	if a, b := ends[0], ends[1]; b != nil {
		a.peer, b.peer = b, a
		a.Lanes.VLs, a.Lanes.MTU = min(a.Lanes.VLs, b.Lanes.VLs), min(a.Lanes.MTU, b.Lanes.MTU)
		b.Lanes.VLs, b.Lanes.MTU = a.Lanes.VLs, a.Lanes.MTU
	}
	return ends
}

// checkSplit refuses to make two 2x ports of a preset's single lane.
func checkSplit(s *scenario.Scenario) {
	preset, _ := asic.Preset(s.Chip.Preset) // it is one of asic.Presets
	if s.Fabric.Split && preset.Port.Link.Width == 1 && s.Link.Width == 1 {
		s.Where.Get("fabric.split").Fail("a port of "+s.Chip.Preset+" has one lane, so it cannot be split", "remove the key, or use a preset with 4x ports")
	}
}

// adviseOwnRates warns of a speed or width that the topology overrules on every cable.
func adviseOwnRates(s *scenario.Scenario, t *topology.Topology) {
	preset, _ := asic.Preset(s.Chip.Preset) // it is one of asic.Presets
	advise := func(key, byDefault string, open func(topology.Cable) bool) {
		if v := s.Where.Get("link." + key); v.Given() && !v.Is(byDefault) && !slices.ContainsFunc(t.Cables, open) {
			v.Warn("it has no effect: the topology gives every cable its own", "to overrule that, write chips: [{switches: \"*\", link: {"+key+": ...}}]")
		}
	}
	advise("speed", string(preset.Port.Link.Speed), func(c topology.Cable) bool { return c.Speed == "" })
	advise("width", preset.Port.Link.Width.String(), func(c topology.Cable) bool { return c.Width == 0 })
}
