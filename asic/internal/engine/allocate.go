package engine

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// allocation is the sets of ports that the allocator looks at.
//
// An idle output whose requests all come from busy inputs is parked, so that it
// is not looked at in every round, until one of the awaited inputs is readable.
type allocation struct {
	readable  mask.Mask // inputs with a free read port
	idle      mask.Mask // outputs that are neither crossing nor reserving
	wanted    mask.Mask // holds every output with a request on an open VL, unless it is parked
	awaited   mask.Mask // inputs that a parked output waits for, or that are reserved
	parked    mask.Mask
	reserved  mask.Mask // inputs
	unmatched mask.Mask // within a round: readable inputs that have no match
	winners   mask.Mask // within a round: outputs with a match
	bar       int32     // no lane is overdue below this score
}

// allocate runs a round of allocation for each read port, until one makes no match.
func (c *chip) allocate(now units.Cycle) {
	for range c.readPorts {
		if c.narrow != nil && !c.narrowRound(now) || c.narrow == nil && !c.round(now) {
			return
		}
	}
	if c.wanted.Meets(&c.idle) || c.awaited.Meets(&c.readable) {
		c.calendar.mark(now + 1)
	}
}

func (c *chip) unpark() {
	c.wanted.Add(&c.parked)
	c.parked, c.awaited = mask.Mask{}, c.reserved
}

// round matches each input and output at most once, and reports whether it made a match.
func (c *chip) round(now units.Cycle) bool {
	if c.awaited.Meets(&c.readable) {
		c.unpark()
	}
	var outputs, inputs mask.Mask
	asking := false
	outputs.And(&c.wanted, &c.idle)
	for o := range outputs.All {
		if out := &c.ports[o]; c.pickVL(out) {
			inputs.And(&out.output(out.pickedVL).requests, &c.readable)
			c.allocator.Request(o, out.pickedVL, &inputs)
			asking = true
		}
	}
	if !asking && !c.reserved.Meets(&c.readable) {
		return false
	}
	c.unmatched, c.winners = c.readable, mask.Mask{}
	c.matchReservations()
	if asking {
		for _, m := range c.allocator.Allocate(now) {
			c.ports[m.Out].partner = uint8(m.In)
			c.unmatched.Clear(m.In)
			c.winners.Set(m.Out)
		}
	}
	for o := range c.winners.All {
		c.grant(now, &c.ports[o])
	}
	return true
}

// narrowRound is round for iSLIP on up to 64 ports, where each set is one word.
func (c *chip) narrowRound(now units.Cycle) bool {
	readable := c.readable[0]
	if c.awaited[0]&readable != 0 {
		c.unpark()
	}
	var asking uint64
	for b := c.wanted[0] & c.idle[0]; b != 0; b &= b - 1 {
		o := bits.TrailingZeros64(b)
		out := &c.ports[o]
		vls := out.requested & out.open
		l := out.output(vls.First())
		if vls&(vls-1) == 0 && vls != 0 && l.requests[0]&readable != 0 && l.passed < c.bar {
			out.offered, out.pickedVL = vls, vls.First() // there is nothing to pick from
		} else if c.pickVL(out) {
			l = out.output(out.pickedVL)
		} else {
			continue
		}
		c.narrow.Request(o, out.pickedVL, l.requests[0])
		asking |= b & -b
	}
	c.unmatched[0], c.winners[0] = readable, 0
	if c.reserved[0]&readable != 0 {
		c.matchReservations()
	} else if asking == 0 {
		return false
	}
	asking, c.unmatched[0] = c.narrow.Match(asking, c.unmatched[0])
	for b := asking | c.winners[0]; b != 0; b &= b - 1 {
		o := bits.TrailingZeros64(b)
		out := &c.ports[o]
		if !out.reserving {
			out.partner = c.narrow.Partner[o&63]
		}
		c.grant(now, out)
	}
	return true
}

// pickVL lets an output's tables choose among the VLs that could cross now, and
// reports whether the output goes to the allocator. If the crossbar chose
// otherwise, it would undo the tables whenever it is the bottleneck.
func (c *chip) pickVL(out *switchPort) bool {
	var offered units.VLMask
	vls := out.requested & out.open
	for vl := range vls.All {
		if l := out.output(vl); l.requests.Meets(&c.readable) || c.overdue(l) {
			offered |= vl.Mask()
		}
	}
	if offered == 0 {
		c.wanted.Clear(int(out.index))
		for vl := range vls.All {
			c.parked.Set(int(out.index))
			c.awaited.Add(&out.output(vl).requests)
		}
		return false
	}
	out.offered, out.pickedVL = offered, units.VL15
	if offered&vl15 == 0 {
		out.pickedVL = out.scheduler.Pick(offered)
	}
	if l := out.output(out.pickedVL); c.overdue(l) {
		c.reserve(out, l.watched)
		return false
	}
	return true
}

// since returns the cycle at which the first packet of a queue left the pipeline.
func (c *chip) since(in, out int, vl units.VL) units.Cycle {
	return c.voq(&c.ports[out], vl, uint8(in)).Front().Value.due
}
