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
	visits   [][]visit      // by switch; and by input too, if that decides the VL
	search   int            // numbers the calls of Unicast, from 1
}

// trunkCable is the cable from a port to another switch. Any other port has the zero value.
type trunkCable struct {
	peer     sim.End
	vls      int
	settings *sim.PortSettings
	turns    []turn
}

// turn is the ports of the next switch for which some of a cable's packets wait.
type turn struct {
	passage
	ports mask.Mask
}

// passage is the VL on which packets cross a cable, and what decides their VL on the next.
type passage struct {
	vl units.VL
	in units.Port // of the next switch: the cable's, or 0 if its aggregation engine sends them on
	sl units.SL
}

// visit is the ports by which the packets of a search leave a switch.
type visit struct {
	search int
	exits  mask.Mask
}

// NewDependencies returns an empty graph for a network, with the tables that its switches have in a cycle.
func NewDependencies(net *sim.Network, at units.Cycle) *Dependencies {
	d := &Dependencies{switches: slices.Clone(net.Switches), visits: make([][]visit, len(net.Switches))}
	for s := range net.Switches {
		chip := &net.Switches[s]
		for i, r := range chip.Reroutes {
			if r.At <= at {
				d.switches[s] = *chip.Rerouted(&chip.Reroutes[i])
			}
		}
		d.cables = append(d.cables, make([]trunkCable, len(chip.Ports)+1))
		d.visits[s] = make([]visit, 1)
		if chip.MapsByInput() {
			d.visits[s] = make([]visit, len(chip.Ports)+1)
		}
	}
	for i := range net.Links {
		link := &net.Links[i]
		for side, e := range link.Ends {
			if peer := link.Ends[1-side]; net.IsSwitch(e.Node) && net.IsSwitch(peer.Node) {
				d.cables[e.Node][e.Port] = trunkCable{peer: peer, vls: link.VLs, settings: net.Settings(e)}
			}
		}
	}
	return d
}

// Entrance returns one input for all those of a switch that its tables treat alike.
func (d *Dependencies) Entrance(in sim.End) sim.End {
	if len(d.visits[in.Node]) == 1 {
		in.Port = 0
	}
	return in
}

// cable returns the cable that takes an SL from an input through a port to another switch, and its VL there. It is nil if there is none.
func (d *Dependencies) cable(in sim.End, out units.Port, sl units.SL) (*trunkCable, units.VL) {
	cables := d.cables[in.Node]
	if int(out) >= len(cables) || cables[out].vls == 0 {
		return nil, 0
	}
	if vl := cables[out].settings.VL(in.Port, sl); int(vl) < cables[out].vls {
		return &cables[out], vl
	}
	return nil, 0
}

func (c *trunkCable) waitsFor(p passage) *mask.Mask {
	for i := range c.turns {
		if t := &c.turns[i]; t.passage == p {
			return &t.ports
		}
	}
	c.turns = append(c.turns, turn{passage: p})
	return &c.turns[len(c.turns)-1].ports
}

// Turn adds segments that one aggregation engine sends by a port with an SL, and that wait for the next to send by another port with nextSL.
func (d *Dependencies) Turn(from sim.End, sl units.SL, next units.Port, nextSL units.SL) {
	if c, vl := d.cable(sim.End{Node: from.Node}, from.Port, sl); c != nil {
		c.waitsFor(passage{vl, units.ManagementPort, nextSL}).Set(int(next))
	}
}

// Chooses reports whether adaptive routing gives an SL a choice of ports anywhere.
func (d *Dependencies) Chooses(sl units.SL) bool {
	return slices.ContainsFunc(d.switches, func(s sim.Switch) bool { return s.Adaptive.SLs>>sl&1 != 0 })
}

// Unicast adds packets from some inputs to a LID. If they are adaptive, it adds every way that they may choose.
func (d *Dependencies) Unicast(from []sim.End, lid units.LID, sl units.SL, adaptive bool) {
	d.search++
	for _, in := range from {
		d.follow(in, lid, sl, adaptive)
	}
}

// follow adds the ways from an input on, unless this search has been there, and returns its exits.
func (d *Dependencies) follow(in sim.End, lid units.LID, sl units.SL, adaptive bool) *mask.Mask {
	v, chip := &d.visits[in.Node][d.Entrance(in).Port], &d.switches[in.Node]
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
		v.exits.Set(int(port))
		if c, vl := d.cable(in, port, sl); c != nil {
			next := d.follow(c.peer, lid, sl, adaptive)
			c.waitsFor(passage{vl, c.peer.Port, sl}).Add(next)
		}
	}
	return &v.exits
}

// Multicast adds packets from some inputs to a group.
func (d *Dependencies) Multicast(from []sim.End, lid units.LID, sl units.SL) {
	queue := slices.Clone(from) // the ports by which copies come in
	for seen := map[sim.Lane]bool{}; len(queue) > 0; queue = queue[1:] {
		in := queue[0]
		for _, port := range d.switches[in.Node].MFT[lid] {
			c, vl := d.cable(in, port, sl)
			out := sim.Lane{End: sim.End{Node: in.Node, Port: port}, VL: vl}
			if c == nil || out.End == in || seen[out] {
				continue
			}
			for _, next := range d.switches[c.peer.Node].MFT[lid] {
				c.waitsFor(passage{vl, c.peer.Port, sl}).Set(int(next))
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
	chip := &d.switches[c.peer.Node]
	for _, t := range c.turns {
		if t.vl != lane.VL && chip.Organisation != sim.Tiled {
			continue
		}
		for number := range t.ports.All {
			port := units.Port(number)
			if t.vl != lane.VL && !c.queuesBehind(chip, lane.VL, t.passage, port) {
				continue
			}
			// A switch sends no packet back by the port on which it came, but its aggregation engine answers there.
			if next, vl := d.cable(sim.End{Node: c.peer.Node, Port: t.in}, port, t.sl); next != nil && port != t.in {
				visit(Channel{int(c.peer.Node), port}.number()*vlNumbers + int(vl))
			}
		}
	}
}

// queuesBehind reports whether some of the cable's packets on a VL share a row buffer of the next switch, which is tiled,
// with those of another VL's passage to a port. They do if they leave in the same column and on the same VL.
func (c *trunkCable) queuesBehind(chip *sim.Switch, vl units.VL, other passage, port units.Port) bool {
	type rowBuffer struct {
		column int
		vl     units.VL
	}
	bufferOf := func(p passage, out int) (_ rowBuffer, crosses bool) {
		if p.in == units.ManagementPort || out < 1 || out > len(chip.Ports) || out == int(p.in) {
			return rowBuffer{}, false
		}
		return rowBuffer{(out - 1) / chip.Tiles.Size, chip.Ports[out-1].VL(p.in, p.sl)}, true
	}
	theirs, crosses := bufferOf(other, int(port))
	return crosses && slices.ContainsFunc(c.turns, func(t turn) bool {
		for out := range t.ports.All {
			if own, crosses := bufferOf(t.passage, out); t.vl == vl && crosses && own == theirs {
				return true
			}
		}
		return false
	})
}
