package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

const vlNumbers = int(units.VL15) + 1

// Dependencies is the channel dependency graph of some traffic, VL by VL. CheckTables
// builds that of all pairs on one VL; this one holds only what it is told of.
type Dependencies struct {
	switches []sim.Switch
	cables   [][]trunkCable // by switch and port
	visits   []visit        // by switch
	search   int            // numbers the calls of Unicast, from 1
}

// trunkCable is the cable from a port to another switch. Any other port has the zero value.
type trunkCable struct {
	peer  sim.End
	vls   int
	sl2vl *[16]units.VL
	turns []turn
}

// turn is the ports of the next switch for which a cable's packets wait, by the SL with which they come in and go out.
type turn struct {
	in, out units.SL
	ports   mask.Mask
}

// visit is the ports by which the packets of a search leave a switch for others.
type visit struct {
	search int
	exits  mask.Mask
}

// NewDependencies returns an empty graph for a network, with the tables that its switches have in a cycle.
func NewDependencies(net *sim.Network, at units.Cycle) *Dependencies {
	d := &Dependencies{switches: slices.Clone(net.Switches), visits: make([]visit, len(net.Switches))}
	for s := range net.Switches {
		chip := &net.Switches[s]
		for i, r := range chip.Reroutes {
			if r.At <= at {
				d.switches[s] = *chip.Rerouted(&chip.Reroutes[i])
			}
		}
		d.cables = append(d.cables, make([]trunkCable, len(chip.Ports)+1))
	}
	for i := range net.Links {
		link := &net.Links[i]
		for side, e := range link.Ends {
			if peer := link.Ends[1-side]; net.IsSwitch(e.Node) && net.IsSwitch(peer.Node) {
				d.cables[e.Node][e.Port] = trunkCable{peer: peer, vls: link.VLs, sl2vl: &net.Settings(e).SL2VL}
			}
		}
	}
	return d
}

// cable returns the cable that takes an SL from a port to another switch, or nil.
func (d *Dependencies) cable(e sim.End, sl units.SL) *trunkCable {
	cables := d.cables[e.Node]
	if int(e.Port) >= len(cables) {
		return nil
	}
	if c := &cables[e.Port]; c.vls > 0 && int(c.sl2vl[sl]) < c.vls {
		return c
	}
	return nil
}

func (c *trunkCable) waitsFor(in, out units.SL) *mask.Mask {
	for i := range c.turns {
		if t := &c.turns[i]; t.in == in && t.out == out {
			return &t.ports
		}
	}
	c.turns = append(c.turns, turn{in: in, out: out})
	return &c.turns[len(c.turns)-1].ports
}

// Turn adds packets that leave one switch by a port with an SL, and wait to leave the next by another port with nextSL.
func (d *Dependencies) Turn(from sim.End, sl units.SL, next units.Port, nextSL units.SL) {
	if c := d.cable(from, sl); c != nil {
		c.waitsFor(sl, nextSL).Set(int(next))
	}
}

// Chooses reports whether adaptive routing gives an SL a choice of ports anywhere.
func (d *Dependencies) Chooses(sl units.SL) bool {
	return slices.ContainsFunc(d.switches, func(s sim.Switch) bool { return s.Adaptive.SLs>>sl&1 != 0 })
}

// Unicast adds packets from some switches to a LID. If they are adaptive, it adds every way that they may choose.
func (d *Dependencies) Unicast(from []sim.NodeID, lid units.LID, sl units.SL, adaptive bool) {
	d.search++
	for _, s := range from {
		d.follow(s, lid, sl, adaptive)
	}
}

// follow adds the ways from a switch on, unless this search has been there, and returns its exits.
func (d *Dependencies) follow(s sim.NodeID, lid units.LID, sl units.SL, adaptive bool) *mask.Mask {
	v, chip := &d.visits[s], &d.switches[s]
	if v.search == d.search {
		return &v.exits
	}
	*v = visit{search: d.search}
	var ports []units.Port
	if adaptive {
		ports = chip.Adaptive.Ports(lid, sl)
	}
	if len(ports) == 0 && int(lid) < len(chip.LFT) {
		ports = chip.LFT[lid:][:1]
	}
	for _, port := range ports {
		if c := d.cable(sim.End{Node: s, Port: port}, sl); c != nil {
			v.exits.Set(int(port))
			next := d.follow(c.peer.Node, lid, sl, adaptive)
			c.waitsFor(sl, sl).Add(next)
		}
	}
	return &v.exits
}

// Multicast adds packets from hosts on some switches to a group.
func (d *Dependencies) Multicast(from []sim.NodeID, lid units.LID, sl units.SL) {
	var queue []sim.End // the ports by which copies come in
	for _, s := range from {
		queue = append(queue, sim.End{Node: s})
	}
	for seen := map[sim.End]bool{}; len(queue) > 0; queue = queue[1:] {
		in := queue[0]
		for _, port := range d.switches[in.Node].MFT[lid] {
			out := sim.End{Node: in.Node, Port: port}
			c := d.cable(out, sl)
			if c == nil || out == in || seen[out] {
				continue
			}
			for _, next := range d.switches[c.peer.Node].MFT[lid] {
				d.Turn(out, sl, next, sl)
			}
			seen[out], queue = true, append(queue, c.peer)
		}
	}
}

// Loop returns output VLs of which each waits for the next and the last for the first, or nil.
func (d *Dependencies) Loop() (loop []sim.Lane) {
	for _, n := range findCycle(len(d.cables)*portNumbers*vlNumbers, d.after) {
		loop = append(loop, laneNumbered(n))
	}
	return loop
}

func laneNumbered(n int) sim.Lane {
	c := channelNumbered(n / vlNumbers)
	return sim.Lane{End: sim.End{Node: sim.NodeID(c.Switch), Port: c.Port}, VL: units.VL(n % vlNumbers)}
}

func (d *Dependencies) after(n int, visit func(int)) {
	lane := laneNumbered(n)
	if int(lane.Port) >= len(d.cables[lane.Node]) {
		return
	}
	c := &d.cables[lane.Node][lane.Port]
	for _, t := range c.turns {
		if c.sl2vl[t.in] != lane.VL {
			continue
		}
		for number := range t.ports.All {
			port := units.Port(number)
			// A switch sends no packet back by the port on which it came, but its aggregation engine answers there with another SL.
			if next := d.cable(sim.End{Node: c.peer.Node, Port: port}, t.out); next != nil && (port != c.peer.Port || t.in != t.out) {
				visit(Channel{int(c.peer.Node), port}.number()*vlNumbers + int(next.sl2vl[t.out]))
			}
		}
	}
}
