package judge

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/trace"
	"github.com/ibchip/ibchip/internal/units"
)

// outputCredit is the credit that an output VL has been given. A packet's line may come long
// after its start, so the limits are kept from the start of the last packet on.
type outputCredit struct {
	account
	limits []limitFrom // never empty
	// doubt is the blocks by which the design's count may be off, one for each packet that it sent with a wrong PktLen.
	doubt fate.Blocks
}

type limitFrom struct {
	cycle units.Cycle
	limit fate.Blocks
}

func (s *Switch) creditIn(e *portEvent) *Violation {
	l := s.lane(e.lane())
	if limit := l.out.unwrap(e.FCCL); limit != l.out.limit {
		l.out.limit, l.out.limits = limit, append(l.out.limits, limitFrom{e.Cycle, limit})
	}
	l.loan.updateIn = e.Line
	if fctbs, ok := e.text.Get(trace.FCTBS); ok && fctbs == l.in.sent%creditModulus {
		l.loan.unrepaired = false
	}
	return s.tellUpdate(e, l.out.account)
}

// charge judges a copy's credit in the cycle of its start, and enters that credit in the copy.
func (c *outputCredit) charge(out *Copy) *Violation {
	past := 0
	for past+1 < len(c.limits) && c.limits[past+1].cycle <= out.Start {
		past++
	}
	c.limits = append(c.limits[:0], c.limits[past:]...)
	out.OutCredit = c.limits[0].limit - c.sent
	c.sent += out.OutBlocks
	out.OutSent = c.sent
	if out.Flags&packet.BadLength != 0 {
		c.doubt++
	}
	if out.OutCredit+c.doubt >= out.OutBlocks || out.To.VL == units.VL15 {
		return nil
	}
	v := Violated(RuleOverdrawn, "packet %s takes %d blocks, and the port has credit for %d", out.ID, out.OutBlocks, out.OutCredit)
	if len(c.limits) > 1 {
		v.Detail += fmt.Sprintf(" when it starts; more comes in cycle %d", c.limits[1].cycle)
	}
	return v.at(out.Start, out.To)
}

// checkFCTBS judges the count of blocks sent in an update. The receiver takes that count for its own, and so does the judge.
func (c *outputCredit) checkFCTBS(e *portEvent) *Violation {
	fctbs, ok := e.text.Get(trace.FCTBS)
	if !ok {
		return nil
	}
	sent := c.unwrap(uint16(fctbs))
	if sent < c.sent-c.doubt || sent > c.sent+c.doubt {
		return Violated(RuleFCTBS, "FCTBS is %d, and the blocks sent on this VL come to %d, modulo 4096", fctbs, c.sent%creditModulus)
	}
	c.sent, c.doubt = sent, 0
	return nil
}
