package check

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// borrowedCredit returns the limit that an update of a borrowing VL advertises.
// How much it borrows is a policy, so only the bounds are checked.
func (p *port) borrowedCredit() int64 {
	e := p.event
	l := &p.lanes[e.VL]
	least := max(p.owed(e.VL), l.advertised)
	limit := least + (int64(e.FCCL)-least)&(counterRange-1)
	if limit-l.received > int64(sim.CreditLimit) {
		p.fail("FCCL %d takes credit back, withholds the VL's reserve, or is over the credit limit", e.FCCL)
	}
	if loop := max(l.loop, p.creditLoop(p.Link.MTU+sim.MaxOverhead)); limit-l.received > max(loop, p.Reserve(e.VL)) {
		p.fail("FCCL %d borrows for %d blocks of credit, and the link's credit loop takes %d", e.FCCL, limit-l.received, loop)
	}
	return limit
}

// creditLoop returns the most credit, in blocks, that a VL may borrow for packets of one length.
func (p *port) creditLoop(length units.Bytes) int64 {
	longest := (p.wholeTicks(p.Link.MTU+sim.MaxOverhead+p.Link.Framing) + 1).Edge()
	epoch := 2*p.Delay.Edge() + longest + p.network.Clock.Cycles(p.Link.UpdateTimeout)
	packets := math.Ceil(float64(epoch.Tick())/float64(max(p.wholeTicks(p.Link.WireBytes(length)), 1))) + 1
	return int64(packets) * int64(units.BlocksOf(length, p.Link.CreditBlock))
}

// checkPools fails if packets and advertised credit need more than the pools have.
func (p *port) checkPools() {
	var borrowed units.Bytes
	for vl := range units.VL(p.Link.VLs) {
		l := &p.lanes[vl]
		borrowed += units.Bytes(max(l.used+max(l.advertised-l.received, 0)-p.Reserve(vl), 0)) * p.Block(vl)
	}
	beyond := max(borrowed-p.Settings.Shared.Size, 0)
	p.node.borrowed += beyond - p.borrowed
	p.borrowed = beyond
	if p.node.borrowed > p.Chip.Shared.Size {
		p.fail("the shared pools are overdrawn by %d bytes", p.node.borrowed-p.Chip.Shared.Size)
	}
}
