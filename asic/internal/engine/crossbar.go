package engine

import (
	"math/bits"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// transfer is a packet on its way through the crossbar. It keeps no cell, since
// the packet's head may be at the next node before its tail has crossed.
type transfer struct {
	done   units.Cycle // Never if there is none
	blocks units.Blocks
	vl     units.VL
	copy   bool // of a multicast packet
}

// crossingCycles returns the cycles that the datapath needs for a packet.
func (c *chip) crossingCycles(length units.Bytes) uint16 {
	return uint16(uint32(length-1)/c.datapath + 1)
}

// grant starts the transfer of a match.
func (c *chip) grant(now units.Cycle, out *switchPort) {
	from, vl := out.partner, out.pickedVL
	l := out.output(vl)
	if l.askers == 1 && out.requested == out.offered {
		l.watched, l.passed = from+1, 0 // nobody is passed over
	} else {
		c.watch(out)
	}
	q := &l.near[from&1]
	if l.nearIn[from&1] != from || q.Empty() {
		q = c.farVOQ(out, vl, from)
	}
	cell := q.Pop()
	t := &cell.Value
	if q.Empty() {
		l.requests.Clear(int(from))
		l.askers--
		out.requested &^= units.VLMask(oneIf[uint64](l.askers == 0) << (vl & 15))
	}
	l.addAtInputs(now, -1)

	in := &c.ports[from]
	in.reads++
	if in.reads == c.readPorts {
		c.readable.Clear(int(from))
	}
	out.reserving = false
	word, bit := out.index>>6, uint64(1)<<(out.index&63)
	c.idle[word] &^= bit
	c.wanted[word] &^= bit & -oneIf[uint64](out.requested == 0)

	t.crossing = c.crossingCycles(t.Length)
	done := max(now+units.Cycle(t.crossing), t.tail.Edge()+1)
	out.crossing.done, out.crossing.blocks, out.crossing.vl = done, t.blocks, t.VL
	if t.DLID >= units.FirstMulticastLID {
		out.crossing.copy, out.original = true, t.original
	}
	// The wire must not finish the packet before its tail has crossed.
	t.due, out.entering = max(now+1, done+1-units.Cycle(t.wire)), cell
	c.calendar.wake(done, releaseStage, out.index)
	c.calendar.wake(t.due, transmitStage, out.index)

	leaving := out.leavingBytes(now, vl)
	l.peak = max(l.peak, int32(l.take(now, t.Length)+leaving))
	if !l.room.OpenBeside(leaving) || !c.plain {
		c.afterGrant(now, out)
	}
	if out.scheduler.Unopposed(out.offered) && out.pickedVL != units.VL15 {
		out.scheduler.ChargeUnopposed(out.pickedVL, int(t.PktLen()))
	} else if out.pickedVL != units.VL15 {
		out.scheduler.Charge(out.offered, int(t.PktLen()))
	}
}

// afterGrant closes a lane that a grant has filled, and tells whoever watches.
func (c *chip) afterGrant(now units.Cycle, out *switchPort) {
	vl, t := out.pickedVL, &out.entering.Value
	l, leaving := out.output(vl), out.leavingBytes(now, vl)
	if !l.room.OpenBeside(leaving) {
		c.closeLane(now, out, vl)
	}
	if out.link.troubled {
		out.trouble.requested[vl&15] -= t.Length
		c.hurryIfTooOld(now, out, t)
	}
	l.tapWent = false
	if l.tapWaits {
		c.wakeTap(now, l)
	}
	if c.probing {
		c.crossingPackets[out.index] = t.Packet
		e := c.ports[t.in].packetEvent(now, sim.Grant, t)
		e.Out, e.OutVL, e.Done, e.Level = out.at.Port, vl, out.crossing.done, l.room.Used()+leaving
	}
}

// release ends the transfers to some outputs, and returns room to their egress queues, where either is due.
func (c *chip) release(now units.Cycle, first int, woken uint64) {
	for ; woken != 0; woken &= woken - 1 {
		out := &c.ports[first|bits.TrailingZeros64(woken)]
		if x := &out.crossing; x.done == now {
			in := &c.ports[out.partner]
			in.reads--
			x.done = units.Never
			c.readable.Set(int(out.partner))
			c.idle.Set(int(out.index))
			if !x.copy || c.lastCopy(out) {
				c.free(now, in, x.vl, x.blocks)
				if c.ordered {
					c.released(now, in, out)
				}
			}
		} else if x.done != units.Never {
			c.calendar.wake(x.done, releaseStage, out.index)
		}
		if out.leaving.awaited {
			c.vacateWhenDue(now, out)
		}
	}
}

// lastCopy ends the transfer of a multicast copy, and reports whether all have crossed.
func (c *chip) lastCopy(out *switchPort) bool {
	original := out.original
	out.crossing.copy = false
	original.Value.copies--
	if original.Value.copies > 0 {
		return false
	}
	c.cells.put(original)
	return true
}

// released tells a FIFO and the probe that a packet has left its input buffer.
func (c *chip) released(now units.Cycle, in, out *switchPort) {
	vl := out.crossing.vl
	if c.fifos != nil {
		c.headLeft(now, in, c.fifo(in, vl))
	}
	if c.probing {
		e := in.event(now, sim.Release, vl)
		e.Packet, e.Level = c.crossingPackets[out.index], in.level(vl)
	}
}
