package engine

import (
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// transfer is a packet on its way through the crossbar. It keeps no cell, since
// the packet's head may be at the next node before its tail has crossed.
type transfer struct {
	done     units.Cycle
	original *cell
	blocks   units.Blocks
	vl       units.VL
}

// crossingCycles returns the cycles that the datapath needs for a packet.
func (c *chip) crossingCycles(length units.Bytes) units.Cycle {
	if length <= c.config.Datapath {
		return 1
	}
	return units.Cycle(uint32(length-1)/uint32(c.config.Datapath) + 1)
}

// grant starts the transfer of a match.
func (c *chip) grant(now units.Cycle, out *switchPort) {
	in, vl := &c.ports[out.partner], out.pickedVL
	l := &out.vl(vl).output
	if out.asked == 1 {
		l.watched, l.passed = in.index+1, 0
	} else {
		c.watch(out)
	}
	in.asks--
	out.asked--
	q := l.voq(in.index)
	cell := q.Pop()
	t := &cell.Value
	if q.Empty() {
		if l.requests.Clear(int(in.index)); l.requests.Empty() {
			out.requested &^= vl.Mask()
		}
	}
	if vl != units.VL15 {
		out.scheduler.Charge(out.offered, int(t.PktLen()))
	}

	if in.reads++; in.reads == c.config.ReadPorts {
		c.readable.Clear(int(in.index))
	}
	out.state = busy
	c.wanted.Clear(int(out.index))
	t.crossing = int32(c.crossingCycles(t.Length))
	done := max(now+units.Cycle(t.crossing), t.tail.Edge()+1)
	out.crossing = transfer{done: done, original: t.original, blocks: t.blocks, vl: t.VL}
	out.wake(done, releaseStage)

	c.takeRoom(now, out, vl, l, t.Length)
	l.atInputs--
	if l.tapWent = false; l.tapWaits {
		c.wakeTap(now, l)
	}
	// The wire must not finish the packet before its tail has crossed.
	if t.due = now + 1; done > t.due {
		t.due = max(t.due, done+1-out.wireCycles(t.Length))
	}
	out.entering = cell
	out.wake(t.due, transmitStage)

	if c.shared.probing {
		c.crossingPackets[out.index] = t.Packet
		e := in.packetEvent(now, model.Grant, t)
		e.Out, e.OutVL, e.Done, e.Level = out.at.Port, vl, done, l.room.Used()
	}
}

// release ends the transfer to an output, and returns room to its egress queue, if either is due.
func (c *chip) release(now units.Cycle, out *switchPort) {
	if out.state == busy && out.crossing.done == now {
		c.endTransfer(now, out)
	}
	if out.vacating.at <= now {
		c.vacate(out)
	}
}

func (c *chip) endTransfer(now units.Cycle, out *switchPort) {
	in, x := &c.ports[out.partner], &out.crossing
	in.reads--
	c.readable.Set(int(in.index))
	out.state = idle
	c.reconsider(out)
	c.reallocate = c.reallocate || in.reservations > 0 || !c.wanted.Empty()

	if x.original != nil {
		if x.original.Value.copies--; x.original.Value.copies > 0 {
			return
		}
		c.shared.cells.Put(x.original)
	}
	c.catchUp(now, in)
	in.free(now, x.vl, x.blocks)
	in.measure(now, x.vl)
	if c.config.FIFO {
		c.headLeft(now, in, in.vl(x.vl).fifo)
	}
	if c.shared.probing {
		e := in.event(now, model.Release, x.vl)
		e.Packet, e.Level = c.crossingPackets[out.index], in.level(x.vl)
	}
}
