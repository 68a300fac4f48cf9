package engine

import (
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// receive checks, stores and routes the packets whose headers have arrived.
func (c *chip) receive(now units.Cycle, in *switchPort) {
	if c.shared.probing {
		in.readUpdates(now)
	}
	c.catchUp(now, in)
}

// catchUp takes in what has arrived at a port whose receive stage lags. It must
// come before anything else reads or changes the port's buffers.
func (c *chip) catchUp(now units.Cycle, in *switchPort) {
	if in.arrivalAt <= now {
		c.takeIn(now, in)
	}
}

// takeIn handles each packet that has arrived by now, as of the cycle in which it did.
func (c *chip) takeIn(now units.Cycle, in *switchPort) {
	for hasDue(&in.arrivals, now) {
		cell := in.arrivals.Pop()
		t := &cell.Value
		at := t.due
		in.got.count(&t.Packet)
		stored := in.operational(t.VL) && in.accept(at, t)
		if c.shared.probing {
			in.receiveEvent(at, t)
		}
		if !stored {
			in.discard(at, cell, firstReason(damage(&t.Packet), in.malformed(&t.Packet), overrun(t.VL)), &in.port)
			continue
		}
		in.measure(at, t.VL)
		c.plan(at, in, t)
		if in.pipeline.Empty() {
			in.wake(t.due, requestStage)
		}
		in.pipeline.Push(cell)
	}
	if in.arrivalAt = nextDue(&in.arrivals); in.arrivalAt != units.Never {
		in.expect(in.arrivalAt)
	}
}

// expect wakes a port for the first packet on its wire. Where an arrival changes
// nothing that others see, it can wait until the packet might leave the pipeline.
func (p *port) expect(at units.Cycle) {
	if p.lag == 0 {
		p.wakeFromPeer(at, receiveStage)
	} else {
		p.wake(at+units.Cycle(p.lag), requestStage)
	}
}

// plan decides where a stored packet goes and when it leaves the pipeline.
// Those times never decrease on one input.
func (c *chip) plan(now units.Cycle, in *switchPort, t *transit) {
	t.in, t.out, t.original = in.index, in.index, nil
	var wire units.Cycle
	if t.drop = in.malformed(&t.Packet); t.drop == packet.NotDropped && c.gates[in.index].pKeys != nil && !c.gates[in.index].letsIn(&t.Packet) {
		t.drop = packet.DropPartitionIn
	}
	if t.drop == packet.NotDropped {
		wire = c.route(t)
	}

	tail := t.tail.Edge()
	if c.config.StoreAndForward {
		t.due = tail + c.latency
	} else {
		// From a slower link, wait until the packet can cross at the output's rate.
		t.due = max(now+c.latency, tail+1-wire)
	}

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
	}
}

// route sets the packet's output or the reason to drop it. It returns the cycles
// that the packet takes on its fastest output, or 0 if it has none.
func (c *chip) route(t *transit) units.Cycle {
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
	switch {
	case out == units.ManagementPort:
		t.drop = packet.DropManagement
	case int(out) > len(c.ports):
		t.drop = packet.DropNoRoute
	case uint8(out-1) == t.in:
		t.drop = packet.DropLoop
	default:
		t.out = uint8(out - 1)
		p := c.gates[t.out]
		if t.outVL, t.drop = p.admits(t); t.drop == packet.NotDropped {
			return p.wireCycles(t.Length)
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
	for _, member := range c.config.MFT[t.DLID] {
		p, index := c.gates[member-1], uint8(member-1)
		if index == t.in {
			continue
		}
		if _, reason := p.admits(t); reason == packet.NotDropped {
			wire = min(wire, p.wireCycles(t.Length))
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

// measure records the level of an input buffer that has just changed.
func (p *switchPort) measure(now units.Cycle, vl units.VL) {
	l := p.vl(vl)
	l.occupancy.set(now, int64(l.input.Used()))
}
