package xbar

import (
	"math/bits"

	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Opened implements core.Core.
func (c *Crossbar) Opened(_ units.Cycle, out *egress.Port, _ units.VL) {
	c.wanted.Set(int(out.Index))
	c.calendar.WakeNow(link.AllocateStage)
}

// mayMatch reports whether a round could find anything to do.
func (c *Crossbar) mayMatch() bool {
	found := c.wanted[0]&c.idle[0] | c.awaited[0]&c.readable[0]
	for w := 1; w < c.words; w++ {
		found |= c.wanted[w&3]&c.idle[w&3] | c.awaited[w&3]&c.readable[w&3]
	}
	return found != 0
}

// Allocate implements core.Core. It runs a round for each read port, until one makes no match.
func (c *Crossbar) Allocate(now units.Cycle) {
	for rounds := c.readPorts; c.round(now) && c.mayMatch(); rounds-- {
		if rounds == 1 {
			c.calendar.Wake(now+1, link.AllocateStage)
			return
		}
	}
}

func (c *Crossbar) unpark() {
	c.wanted.Add(&c.parked)
	c.parked, c.awaited, c.awaiting = mask.Mask{}, c.guard.reserved, c.guard.reservations != 0
}

// round matches each input and output at most once, and reports whether it made a match.
func (c *Crossbar) round(now units.Cycle) bool {
	if c.awaiting && c.awaited.Meets(&c.readable) {
		c.unpark()
	}
	asking := false
	for w := range c.words {
		for b := c.wanted[w&3] & c.idle[w&3]; b != 0; b &= b - 1 {
			i := w<<6 | bits.TrailingZeros64(b)
			o := c.byIndex[uint8(i)]
			vls := o.requested & o.port.OpenToCore()
			l := o.lane(vls.First())
			if vls&(vls-1) == 0 && vls != 0 && l.requests.Meets(&c.readable) && l.passed < c.guard.bar {
				o.offered, o.pickedVL = vls, vls.First() // there is nothing to pick from
			} else if c.pickVL(o) {
				l = o.lane(o.pickedVL)
			} else {
				continue
			}
			c.allocator.Request(i, o.pickedVL, &l.requests)
			asking = true
		}
	}

	if c.copies != 0 {
		c.asked.And(&c.wanted, &c.idle)
	}
	var matched *crossbar.Outputs
	switch {
	case c.guard.reservations != 0 && c.guard.reserved.Meets(&c.readable):
		matched = c.matchWithReservations(now)
	case asking:
		matched, c.guard.unmatched = c.allocator.AllocateAmong(now, &c.readable)
	default:
		return false
	}
	if c.copies != 0 {
		c.grantWithFanOut(now, matched)
		return true
	}
	for w := range c.words {
		for b := matched[w&3]; b != 0; b &= b - 1 {
			i := w<<6 | bits.TrailingZeros64(b)
			o := c.byIndex[uint8(i)]
			if !o.reserving {
				o.partner = uint8(c.allocator.Partner(i))
			}
			c.grant(now, o)
		}
	}
	return true
}

// matchWithReservations gives each readable input that is reserved to an output that has
// reserved it, and lets the allocator match the rest. It returns the outputs of both kinds.
func (c *Crossbar) matchWithReservations(now units.Cycle) (matched *crossbar.Outputs) {
	var inputs, outputs mask.Mask
	free := c.readable
	inputs.And(&c.guard.reserved, &c.readable)
	for in := range inputs.All {
		out := c.guard.redeem(in)
		c.outputs[out].partner, c.outputs[out].port.Promised = uint8(in), 0
		free.Clear(in)
		outputs.Set(out)
	}
	c.unpark() // with fewer reservations, other requests may be overdue
	matched, c.guard.unmatched = c.allocator.AllocateAmong(now, &free)
	matched.Add(&outputs)
	return matched
}

// pickVL lets an output's tables choose among the VLs that could cross now, and
// reports whether the output goes to the allocator. If the crossbar chose
// otherwise, it would undo the tables whenever it is the bottleneck.
func (c *Crossbar) pickVL(o *output) bool {
	var offered units.VLMask
	vls := o.requested & o.port.OpenToCore()
	for vl := range vls.All {
		if l := o.lane(vl); l.requests.Meets(&c.readable) || c.guard.overdue(l) {
			offered |= vl.Mask()
		}
	}
	if offered == 0 {
		c.wanted.Clear(int(o.index))
		for vl := range vls.All {
			c.parked.Set(int(o.index))
			c.awaiting = true
			c.awaited.Add(&o.lane(vl).requests)
		}
		return false
	}
	o.offered, o.pickedVL = offered, units.VL15
	if offered&link.VL15Mask == 0 {
		o.pickedVL = o.arbiter.Pick(offered)
	}
	l := o.lane(o.pickedVL)
	if !c.guard.overdue(l) {
		return true
	}
	o.reserving, o.port.Promised = true, o.pickedVL.Mask()
	c.guard.reserve(int(l.watched), int(o.index))
	c.idle.Clear(int(o.index))
	c.awaited.Set(int(l.watched))
	c.awaiting = true
	return false
}
