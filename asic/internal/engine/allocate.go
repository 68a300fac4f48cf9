package engine

import (
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// allocate runs a round of allocation for each read port, until one makes no match.
func (c *chip) allocate(now units.Cycle) {
	again := false
	for range c.config.ReadPorts {
		matched, unsettled := c.round(now)
		again = again || unsettled
		if !matched {
			break
		}
	}
	if again {
		c.ports[0].wake(now+1, allocateStage)
	}
}

// round matches each input and output at most once. unsettled means that a round
// in the next cycle may do something, even if nothing else happens until then.
func (c *chip) round(now units.Cycle) (matched, unsettled bool) {
	asking := 0
	for o := range c.wanted.All {
		if out := &c.ports[o]; c.pickVL(out) {
			c.scratch.And(&out.vl(out.pickedVL).output.requests, &c.readable)
			c.allocator.Request(o, out.pickedVL, &c.scratch)
			asking++
		}
	}
	reserved := c.reserved.Meets(&c.readable)
	if asking == 0 && !reserved {
		return false, false
	}
	c.unmatched = c.readable
	if reserved {
		c.matchReservations()
	}
	matches := c.allocator.Allocate(now)
	for _, m := range matches {
		c.ports[m.Out].partner = uint8(m.In)
		c.unmatched.Clear(m.In)
		c.winners.Set(m.Out)
	}
	for o := range c.winners.All {
		c.grant(now, &c.ports[o])
	}
	c.winners = mask.Mask{}
	return true, reserved || len(matches) < asking
}

// pickVL lets an output's tables choose among the VLs that could cross now, and
// reports whether the output goes to the allocator. If the crossbar chose
// otherwise, it would undo the tables whenever it is the bottleneck.
func (c *chip) pickVL(out *switchPort) bool {
	var offered units.VLMask
	for vl := range (out.requested & out.open).All {
		if l := &out.vl(vl).output; l.requests.Meets(&c.readable) || c.overdue(l) {
			offered |= vl.Mask()
		}
	}
	if offered == 0 {
		return false
	}
	out.offered, out.pickedVL = offered, units.VL15
	if offered&vl15 == 0 {
		out.pickedVL = out.scheduler.Pick(offered)
	}
	if l := &out.vl(out.pickedVL).output; c.overdue(l) {
		c.reserve(out, &c.ports[l.watched])
		return false
	}
	return true
}

// since returns the cycle at which the first packet of a queue left the pipeline.
func (c *chip) since(in, out int, vl units.VL) units.Cycle {
	return c.ports[out].vl(vl).output.voq(uint8(in)).Front().Value.due
}
