package xbar

import (
	"math/bits"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// grant starts the transfer of a match.
func (c *Crossbar) grant(now units.Cycle, o *output) {
	l := o.lane(o.pickedVL)
	if l.askers == 1 && o.requested == o.offered {
		l.watched, l.passed = o.partner+1, 0 // nobody is passed over
	} else {
		c.guard.score(o)
	}
	in, vl := o.partner, o.pickedVL
	input := c.byIndex[in]
	q := &l.near[in&1]
	if l.nearIn[in&1] != in || q.Empty() {
		q = &o.voqs[vl][in]
	}
	d := q.Pop()
	t := &d.Value
	if q.Empty() {
		l.requests[in>>6] &^= input.bit
		l.askers--
		o.requested &^= units.VLMask(meter.OneIf[uint64](l.askers == 0) << (vl & 15))
	}
	l.egress.AddWaiting(now, -1, -t.Length)

	input.reads++
	if input.reads == c.readPorts {
		c.readable[in>>6] &^= input.bit
	}
	o.reserving = false
	c.idle[o.index>>6] &^= o.bit
	c.wanted[o.index>>6] &^= o.bit & -meter.OneIf[uint64](o.requested == 0)

	// The crossbar cannot finish before the tail is in, nor the wire before the tail has crossed.
	t.Crossing = uint16(uint32(t.Length-1)/c.datapath + 1)
	done := max(now+units.Cycle(t.Crossing), t.Tail.Edge()+1)
	t.Due = max(now+1, done+1-units.Cycle(t.Wire))
	o.transfer = transfer{done: done, length: int32(t.Length), vl: t.VL}
	if t.DLID >= units.FirstMulticastLID {
		c.copyGranted(o, t)
	}
	if o.port.Expired(now, t) {
		t.Drop, t.Due, o.transfer.done = packet.DropSwitchLifetime, now+1, now+1
	}
	c.calendar.WakePort(o.transfer.done, link.ReleaseStage, o.index)

	if o.pickedVL != units.VL15 {
		if o.arbiter.Unopposed(o.offered) {
			o.arbiter.ChargeUnopposed(o.pickedVL, int(t.PktLen()))
		} else {
			o.arbiter.Charge(o.offered, int(t.PktLen()))
		}
	}
	o.port.Accept(now, l.egress, d)
	if c.probing {
		c.grantEvent(now, o)
	}
}

func (c *Crossbar) grantEvent(now units.Cycle, o *output) {
	t := o.port.Entering()
	c.crossing[o.index] = *t
	e := c.Ports[t.In].PacketEvent(now, sim.Grant, t)
	e.Out, e.OutVL, e.Done, e.Level = o.port.At.Port, t.OutVL, o.transfer.done, o.port.Level(now, t.OutVL)
}

// Release implements core.Core. It ends the transfers that are done.
func (c *Crossbar) Release(now units.Cycle, first int, outputs uint64) {
	for ; outputs != 0; outputs &= outputs - 1 {
		o := c.byIndex[uint8(first|bits.TrailingZeros64(outputs))]
		if x := &o.transfer; x.done == now {
			x.done = units.Never
			input := c.byIndex[o.partner]
			input.reads--
			c.readable[o.partner>>6] |= input.bit
			c.idle[o.index>>6] |= o.bit
			if !x.copy || c.copyDone(o) {
				input.port.Flow.Free(now, x.vl, units.Bytes(x.length))
				if c.Ordered {
					c.freed(now, o)
				}
			}
		} else if x.done != units.Never {
			c.calendar.WakePort(x.done, link.ReleaseStage, o.index)
		}
		o.port.Release(now)
	}
	if c.mayMatch() {
		c.calendar.WakeNow(link.AllocateStage)
	}
}

// freed tells the FIFOs and the probe that the packet which crossed to an output has left its input buffer.
func (c *Crossbar) freed(now units.Cycle, o *output) {
	if c.fifos != nil {
		c.fifos.HeadLeft(now, o.partner, o.transfer.vl)
	}
	if c.probing {
		c.Ports[o.partner].BufferEvent(now, sim.Release, &c.crossing[o.index])
	}
}
