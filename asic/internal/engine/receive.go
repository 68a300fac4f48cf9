package engine

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// suspect is the flags of the packets that take the long way through the checks.
const suspect = packet.BadCRC | packet.BadEnd | packet.BadLVer | packet.BadLength | packet.Collective | lost

// expect puts a packet on the wire towards its input.
func (c *chip) expect(cell *cell) { c.calendar.schedule(receiveStage, cell) }

// receiveInOrder runs the receive stage port by port.
func (c *chip) receiveInOrder(now units.Cycle, packets *queue, updates bool) {
	var inputs mask.Mask
	c.sortByPort(packets, &inputs)
	if updates {
		for i := range c.ports {
			if c.ports[i].nextUpdate <= now {
				inputs.Set(i)
			}
		}
	}
	for i := range inputs.All {
		p := &c.ports[i]
		p.readUpdates(now)
		if p.link.troubled && p.updateAt != units.Never {
			c.calendar.wake(max(p.updateAt, p.freeAt, now), transmitStage, p.index) // for credit that was repaired
		}
		c.receive(now, &c.byPort[i])
	}
}

// receive stores, checks and routes the packets whose headers have arrived.
func (c *chip) receive(now units.Cycle, packets *queue) {
	for next := packets.Detach(); next != nil; {
		cell := next
		next = cell.Next()
		t := &cell.Value
		in := &c.ports[t.in]
		c.received++
		in.got.count(t)

		// What follows is inspect, for a sound unicast packet that no rule touches.
		l, lft := in.dataLane(t.VL), c.config.LFT
		if t.Flags&suspect != 0 || !in.plainVLs.Has(t.VL) || t.Length > in.link.longest || uint(t.DLID) >= uint(len(lft)) || t.DLID == 0 {
			c.inspect(now, in, cell)
			continue
		}
		out := uint8(lft[t.DLID] - 1)
		g := c.gates[out+1]
		if g == nil || out == t.in || t.Length > g.plainBySL[t.SL&15] || !l.input.Store(t.blocks) {
			c.inspect(now, in, cell)
			continue
		}
		t.out, t.outVL, t.drop, t.wire = out, g.sl2vl[t.SL&15], packet.NotDropped, int32(g.wireCycles(t.Length))
		t.head -= in.link.receiveLatency
		t.due = c.leaves(now, t)
		c.levels.note(now, l, t.blocks)
		if q := c.calendar.near(t.due, requestStage); q != nil {
			q.Push(cell)
		} else {
			c.calendar.schedule(requestStage, cell)
		}
		if c.probing {
			in.receiveEvent(now, t, t.head+in.link.receiveLatency)
		}
	}
}

// inspect stores, checks and routes any packet.
func (c *chip) inspect(now units.Cycle, in *switchPort, cell *cell) {
	t := &cell.Value
	in.countMulticast(t)
	stored := in.vls.Has(t.VL) && t.Flags&lost == 0
	if stored {
		l := in.lane(t.VL)
		if l.borrows {
			stored = c.loans[l.number].accept(now, &in.port, t.Length)
		} else {
			stored = l.input.Accept(t.blocks)
		}
		if stored {
			c.levels.note(now, l, t.blocks)
		}
		if l.hasNews() {
			c.announce(now, in, t.VL, l)
		}
	}
	if c.probing {
		in.receiveEvent(now, t, t.head)
	}
	if !stored {
		in.drop(now, cell, firstReason(damage(&t.Packet), in.malformed(&t.Packet), overrun(t.VL)), &in.port)
		return
	}
	t.head -= in.link.receiveLatency
	c.plan(now, in, t)
	c.calendar.schedule(requestStage, cell)
}

// leaves returns when a routed packet leaves the pipeline. Those times never decrease on one input.
func (c *chip) leaves(now units.Cycle, t *transit) units.Cycle {
	if c.config.StoreAndForward {
		return t.tail.Edge() + c.latency
	}
	// From a slower link, wait until the packet can cross at the output's rate.
	return max(now+c.latency, t.tail.Edge()+1-units.Cycle(t.wire))
}

// plan decides where a stored packet goes and when it leaves the pipeline.
func (c *chip) plan(now units.Cycle, in *switchPort, t *transit) {
	t.out, t.wire = in.index, 0
	t.drop = in.malformed(&t.Packet)
	if t.drop == packet.NotDropped && in.gate.pKeys != nil && !in.gate.letsIn(&t.Packet) {
		t.drop = packet.DropPartitionIn
	}
	if t.drop == packet.NotDropped {
		t.wire = int32(c.route(now, t))
	}
	t.due = c.leaves(now, t)

	tail := t.tail.Edge()
	if reason := damage(&t.Packet); reason != packet.NotDropped {
		if t.drop != packet.NotDropped || t.due >= tail {
			t.drop, t.out = reason, t.in
		} else {
			// It asks for the crossbar before the damage shows, so it can only be ended as bad.
			countDrop(reason, &in.counters, &in.counters)
			t.Flags |= packet.BadEnd
		}
	}
	if t.drop != packet.NotDropped {
		t.due = max(t.due, tail+1)
	} else if c.adapts && t.out != tap && !t.DLID.Multicast() {
		c.ports[t.out].trouble.routed += t.Length
	}
}

// route sets the packet's output or the reason to drop it. It returns the cycles
// that the packet takes on its fastest output, or 0 if it has none.
func (c *chip) route(now units.Cycle, t *transit) units.Cycle {
	if t.Flags&packet.Collective != 0 {
		if tree, _ := c.tapped(t); tree != nil {
			t.out = tap // the engine takes whole packets
			return 0
		}
	}
	if t.DLID >= units.FirstMulticastLID {
		return c.routeMulticast(t)
	}
	out := units.NoPort
	if int(t.DLID) < len(c.config.LFT) {
		out = c.config.LFT[t.DLID]
	}
	if c.adapts {
		out = c.choose(now, t, out)
	}
	switch {
	case out == units.ManagementPort:
		t.drop = packet.DropManagement
	case int(out) > len(c.ports):
		t.drop = packet.DropNoRoute
	case uint8(out-1) == t.in:
		t.drop = packet.DropLoop
	default:
		t.out = uint8(out - 1)
		g := c.gates[out]
		t.outVL, t.drop = g.admits(t)
		if t.drop == packet.NotDropped {
			return g.wireCycles(t.Length)
		}
	}
	return 0
}

func (c *chip) routeMulticast(t *transit) units.Cycle {
	if t.DLID == units.PermissiveLID {
		t.drop = packet.DropManagement
		return 0
	}
	wire, refusal := units.Never, packet.NotDropped
	t.crossing = uint16(len(c.tables) - 1)
	for _, member := range c.config.MFT[t.DLID] {
		g, index := c.gates[member], uint8(member-1)
		if index == t.in {
			continue
		}
		if _, reason := g.admits(t); reason == packet.NotDropped {
			wire = min(wire, g.wireCycles(t.Length))
		} else if refusal == packet.NotDropped {
			refusal, t.out = reason, index
		}
	}
	if wire == units.Never {
		t.drop = firstReason(refusal, packet.DropNoRoute)
		return 0
	}
	return wire
}
