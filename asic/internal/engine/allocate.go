package engine

import (
	"github.com/ibchip/ibchip/crossbar"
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
	asking, alone := 0, false
	for o := range c.wanted.All {
		out := &c.ports[o]
		if out.asked == 1 && c.matchAlone(out) {
			alone = true
		} else if c.pickVL(out) {
			c.scratch.And(&out.vl(out.pickedVL).output.requests, &c.readable)
			c.allocator.Request(o, out.pickedVL, &c.scratch)
			asking++
		}
	}
	reserved := c.reserved.Meets(&c.readable)
	if asking == 0 && !reserved && !alone {
		return false, false
	}
	c.unmatched = c.readable
	if reserved {
		c.matchReservations()
	}
	var matches []crossbar.Match
	if asking != 0 {
		matches = c.allocator.Allocate(now)
	}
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

// matchAlone matches an output's only packet at once, if it is its input's only one too.
func (c *chip) matchAlone(out *switchPort) bool {
	vl := out.requested.First()
	l := &out.vl(vl).output
	in := int(l.nearIn)
	if l.near.Empty() || l.passed != 0 || !out.open.Has(vl) || c.ports[in].asks != 1 || !c.readable.Has(in) ||
		!c.allocator.Uncontested(in, int(out.index), vl) {
		return false
	}
	out.offered, out.pickedVL, out.partner = out.requested, vl, l.nearIn
	c.winners.Set(int(out.index))
	return true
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
