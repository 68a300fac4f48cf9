package scenario

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// tiers lists the keys of the tiers section, from the hosts up.
var tiers = []topology.Tier{topology.Leaf, topology.Spine, topology.Core}

// A class is the switches that the same tier and entries of chips cover.
type class struct {
	chip    Chip
	port    *draft // with no cable
	tier    int    // in tiers, or -1
	entries []int  // of chips
}

// A cabler gives each end of each cable its draft. Ends that are alike share one.
type cabler struct {
	classOf    []*class
	tierLinks  []layer
	entryLinks []layer
	made       map[cableKind][2]*draft
}

type cableKind struct {
	classes [2]*class // the second is nil for a host
	halves  [2]bool
	speed   serdes.Speed
	width   serdes.Width
	own     int // 1 + the cable's number, if it has keys of its own
}

func (c *class) under(section value, l layer) *class {
	changed := &class{chip: c.chip, port: l.over(c.port, -1), tier: c.tier, entries: slices.Clone(c.entries)}
	changed.chip.readCore(section)
	changed.port.chip = &changed.chip
	return changed
}

// classify applies tiers and then chips.
func (r *resolver) classify(common *draft) *cabler {
	t := r.Fabric.Layout
	c := &cabler{classOf: slices.Repeat([]*class{{chip: r.Chip, port: common, tier: -1}}, len(t.Switches)), made: map[cableKind][2]*draft{}}
	for i, tier := range tiers {
		v := r.root.get("tiers." + string(tier))
		changed := (&class{chip: r.Chip, port: common, tier: i}).under(v, readLayer(v, laneKeys, chipPoolKeys))
		c.tierLinks = append(c.tierLinks, readLayer(v.get("link"), linkKeys))
		for s := range t.Switches {
			if t.Switches[s].Tier == tier {
				c.classOf[s] = changed
			}
		}
		if v.given() && !slices.Contains(c.classOf, changed) {
			v.fail("the fabric has no "+string(tier)+" switch", "remove the key; ibchip fabric info shows the tiers")
		}
	}
	list, names := r.root.get("chips"), switchDirectory(t)
	list.names()
	for i, v := range list.entries() {
		l, changed, which := readLayer(v, laneKeys, chipPoolKeys), map[*class]*class{}, v.get("switches")
		c.entryLinks = append(c.entryLinks, readLayer(v.get("link"), linkKeys))
		if !which.given() {
			v.fail("the entry does not say which switches it is for", "add switches, as in switches: "+quantity.Quote(names.example))
			continue
		}
		for _, s := range names.set(which) {
			below := c.classOf[s]
			if changed[below] == nil {
				changed[below] = below.under(v, l)
				changed[below].entries = append(changed[below].entries, i)
			}
			c.classOf[s] = changed[below]
		}
	}
	return c
}

// layFabric drafts every port of a fabric, before the links list applies.
func (r *resolver) layFabric(common *draft) {
	t, c := r.Fabric.Layout, r.classify(common)
	if r.root.report.err != nil {
		return
	}
	seen := map[*class]bool{}
	for _, class := range c.classOf {
		r.Switches = append(r.Switches, &class.chip)
		if !seen[class] {
			seen[class], r.classes = true, append(r.classes, class)
		}
	}
	r.byCable = make([][2]*draft, len(t.Cables))
	for i, cable := range t.Cables {
		kind := cableKind{speed: cable.Speed, width: cable.Width}
		for side, end := range cable.Ends {
			if t.IsSwitch(end.Node) {
				kind.classes[side], kind.halves[side] = c.classOf[end.Node], slices.Contains(t.Switches[end.Node].Halves, end.Port)
			}
		}
		if r.cableKeys[i] != nil {
			kind.own = 1 + i
		}
		ends, known := c.made[kind]
		if !known {
			ends = c.draft(kind, r.cableKeys[i])
			c.made[kind] = ends
			if ends[1] != nil {
				ends[0].cable = fmt.Sprintf("%s/%d to %s/%d", t.Name(cable.Ends[0].Node), cable.Ends[0].Port, t.Name(cable.Ends[1].Node), cable.Ends[1].Port)
				ends[1].cable, r.trunks = ends[0].cable, append(r.trunks, ends[:]...)
			}
		}
		r.byCable[i] = ends
		if ends[1] == nil {
			r.byHost[int(cable.Ends[1].Node)-len(t.Switches)] = ends[0]
		}
	}
	for _, class := range r.classes {
		class.port = layer{}.over(class.port, -1) // common is finished on its own
	}
	r.adviseOwnRates()
}

// draft gives both ends the same link: the file's rate, then the keys of the
// higher end's tier, of chips, and of the cable itself.
func (c *cabler) draft(kind cableKind, own layer) (ends [2]*draft) {
	l := layer{func(d *draft) {
		if kind.speed != "" {
			d.Link.Speed = kind.speed
		}
		if kind.width != 0 {
			d.Link.Width = kind.width
		}
	}}
	tier, entries := kind.classes[0].tier, kind.classes[0].entries
	if far := kind.classes[1]; far != nil {
		tier, entries = max(tier, far.tier), slices.Sorted(slices.Values(slices.Concat(entries, far.entries)))
	}
	if tier >= 0 {
		l = append(l, c.tierLinks[tier]...)
	}
	for _, i := range entries {
		l = append(l, c.entryLinks[i]...)
	}
	l = append(l, own...)
	for side, class := range kind.classes {
		if class != nil {
			ends[side] = l.over(class.port, -1)
			ends[side].halfMemory, ends[side].halfWidth = kind.halves[side], kind.width == 0 && (kind.halves[0] || kind.halves[1])
		}
	}
	if a, b := ends[0], ends[1]; b != nil {
		a.peer, b.peer = b, a
		a.Lanes.VLs, a.Lanes.MTU = min(a.Lanes.VLs, b.Lanes.VLs), min(a.Lanes.MTU, b.Lanes.MTU)
		b.Lanes.VLs, b.Lanes.MTU = a.Lanes.VLs, a.Lanes.MTU
	}
	return ends
}

// adviseOwnRates warns of a speed or width that the topology overrules on every cable.
func (r *resolver) adviseOwnRates() {
	for _, key := range []string{"speed", "width"} {
		open := func(c topology.Cable) bool { return key == "speed" && c.Speed == "" || key == "width" && c.Width == 0 }
		preset := r.preset.Port.Link
		v := r.root.get("link." + key)
		if v.given() && !v.is(string(preset.Speed)) && !v.is(preset.Width.String()) && !slices.ContainsFunc(r.Fabric.Layout.Cables, open) {
			v.warn("it has no effect: the topology gives every cable its own", "to overrule that, write chips: [{switches: \"*\", link: {"+key+": ...}}]")
		}
	}
}

// splitWidth halves the lanes of a port that is half of a split one.
func (d *draft) splitWidth() {
	if d.halfWidth {
		d.Link.Width /= 2
		if !slices.Contains(serdes.Widths(), d.Link.Width) {
			d.origins["width"].fail("a port of this width cannot be split in two", "use 2x, 4x or 8x, or leave the ports whole")
			d.Link.Width = 1
		}
	}
}

// splitMemory halves the memory of a port that is half of a split one.
func (d *draft) splitMemory() {
	if !d.halfMemory {
		return
	}
	half := func(size units.Bytes) units.Bytes { return max(size/2, min(size, sim.MinCreditBlock)) }
	l := &d.Lanes
	l.Input, l.Egress = slices.Clone(l.Input), slices.Clone(l.Egress)
	for _, sizes := range [][]units.Bytes{l.Input, l.Egress} {
		for vl := range sizes {
			sizes[vl] = half(sizes[vl])
		}
	}
	l.VL15, l.Shared.Size, l.Shared.Cap = half(l.VL15), half(l.Shared.Size), half(l.Shared.Cap)
}

// finishFabric runs once the drafts are final.
func (r *resolver) finishFabric() {
	for _, class := range r.classes {
		class.chip.Lanes, class.chip.Shared = class.port.Lanes, settled(class.port.chipPool)
	}
	for _, ends := range r.byCable {
		var ports [2]*Port
		if ends[1] != nil {
			ports = [2]*Port{&ends[0].Port, &ends[1].Port}
		}
		r.Trunks = append(r.Trunks, ports)
	}
}

// trunksOf returns the ports between switches that traffic among these hosts
// is held to: all of them, unless the hosts share a switch.
func (r *resolver) trunksOf(sets ...[]int) []*draft {
	if len(r.trunks) == 0 {
		return nil
	}
	first := sim.NodeID(-1)
	for _, hosts := range sets {
		for _, h := range hosts {
			if at := r.Fabric.Attachment(h).Node; first < 0 {
				first = at
			} else if at != first {
				return r.trunks
			}
		}
	}
	return nil
}

// pathMTU returns the least MTU on the links that join these hosts.
func (r *resolver) pathMTU(from, to []int) units.Bytes {
	mtu := maxMTU
	for _, d := range slices.Concat(r.draftsOf(from), r.draftsOf(to), r.trunksOf(from, to)) {
		mtu = min(mtu, d.Lanes.MTU)
	}
	return mtu
}
