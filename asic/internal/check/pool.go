package check

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// borrows reports whether a VL of the event's node can grow beyond its reserve.
// How far it does is a policy, so the checker asserts only the bounds.
func (c *Checker) borrows(p *port, vl units.VL) bool {
	node := c.event.Node
	return vl != units.VL15 && c.network.IsSwitch(node) && p.settings.Shared.Size+c.network.Switches[node].Shared.Size > 0
}

// borrowedCredit returns the limit that an update of a borrowing VL advertises.
func (c *Checker) borrowedCredit(p *port) int64 {
	e := c.event
	l := &p.lanes[e.VL]
	least := max(p.owed(e.VL), l.advertised)
	limit := least + (int64(e.FCCL)-least)&(counterRange-1)
	if limit-l.received > int64(sim.CreditLimit) {
		c.fail("FCCL %d takes credit back, withholds the VL's reserve, or is over the credit limit", e.FCCL)
	}
	if loop := max(l.loop, c.creditLoop(p, p.link.MTU+sim.MaxOverhead)); limit-l.received > max(loop, p.capacity(e.VL)) {
		c.fail("FCCL %d borrows for %d blocks of credit, and the link's credit loop takes %d", e.FCCL, limit-l.received, loop)
	}
	return limit
}

// creditLoop returns the most credit, in blocks, that a VL may borrow for packets of one length.
func (c *Checker) creditLoop(p *port, length units.Bytes) int64 {
	longest := (c.wholeTicks(p, p.link.MTU+sim.MaxOverhead+p.link.Framing) + 1).Edge()
	epoch := 2*p.delay.Edge() + longest + c.network.Clock.Cycles(p.link.UpdateTimeout)
	packets := math.Ceil(float64(epoch.Tick())/float64(max(c.wholeTicks(p, length+p.link.Framing), 1))) + 1
	return int64(packets) * int64(units.BlocksOf(length, p.link.CreditBlock))
}

// checkPools fails if packets and advertised credit need more than the pools have.
func (c *Checker) checkPools(p *port) {
	var borrowed units.Bytes
	for vl := range units.VL(p.link.VLs) {
		l := &p.lanes[vl]
		borrowed += units.Bytes(max(l.used+max(l.advertised-l.received, 0)-p.capacity(vl), 0)) * p.block(vl)
	}
	node, beyond := c.event.Node, max(borrowed-p.settings.Shared.Size, 0)
	c.chipLent[node] += beyond - p.fromChip
	p.fromChip = beyond
	if c.chipLent[node] > c.network.Switches[node].Shared.Size {
		c.fail("the shared pools are overdrawn by %d bytes", c.chipLent[node]-c.network.Switches[node].Shared.Size)
	}
}
