package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// ageing is what an output VL's lifetimes depend on.
type ageing struct {
	lastLeft     units.Cycle // when a packet was last sent or discarded
	lastSent     units.Cycle
	stalledUntil units.Cycle
	timeouts     int // head-of-queue discards in a row
}

// overAge is a packet that was granted after its switch lifetime, and so never joins the egress queue.
type overAge struct {
	id  identity
	out *port
	vl  units.VL
	due units.Cycle
}

// expired reports whether the packet that is granted now is over age.
func (c *Checker) expired(out *port, s *stay) bool {
	e, limit := c.event, out.settings.Lifetimes.Switch
	return limit > 0 && e.OutVL != units.VL15 && e.Cycle > s.tail.Edge() && e.Cycle >= s.head.Edge()+c.network.Clock.Cycles(limit)
}

// awaitOverAge fails if the cycle for such a discard has passed.
func (c *Checker) awaitOverAge() {
	if len(c.overdue) > 0 && c.overdue[0].due < c.cycle {
		x := c.overdue[0]
		c.fail("packet %s:%d was granted over age, and not discarded in cycle %d", c.network.SourceName(int32(x.id.source)), x.id.seq, x.due)
	}
}

// discardOverAge judges the discard of such a packet, which comes before any other of its output. It reports whether one was due.
func (c *Checker) discardOverAge(out *port) bool {
	e := c.event
	i := slices.IndexFunc(c.overdue, func(x overAge) bool { return x.out == out && x.due == e.Cycle })
	if i < 0 {
		return false
	}
	out.taken[e.VL] -= e.Packet.Length
	switch x := c.overdue[i]; {
	case x.id != identify(&e.Packet) || x.vl != e.VL:
		c.fail("it is not the packet that was granted over age")
	case e.Reason != packet.DropSwitchLifetime:
		c.fail("it is discarded for %s, and was granted over age", e.Reason)
	case out.taken[e.VL] != e.Level:
		c.fail("the egress queue holds %d bytes, and is said to hold %d", out.taken[e.VL], e.Level)
	}
	c.overdue = slices.Delete(c.overdue, i, i+1)
	return true
}

// doom returns the reason for which the first packet of an egress queue is discarded now, if any.
func (c *Checker) doom(out *port) packet.Drop {
	e, limits := c.event, &out.settings.Lifetimes
	first, a, clock := out.egress[e.VL].front(), &out.ageing[e.VL], c.network.Clock
	switch {
	case out.down(e.Cycle):
		return packet.DropInactive
	case e.VL == units.VL15:
	case e.Cycle < a.stalledUntil:
		return packet.DropVLStalled
	case limits.Switch > 0 && e.Cycle-clock.Cycles(limits.Switch) >= first.born:
		return packet.DropSwitchLifetime
	case limits.HeadOfQueue > 0 && e.Cycle >= clock.Cycles(limits.HeadOfQueue)+max(c.joins(out, first), a.lastLeft):
		return packet.DropHOQLifetime
	}
	return packet.NotDropped
}

// joins returns the egress time of the event's packet.
func (c *Checker) joins(out *port, x *crossed) units.Cycle {
	return max(x.granted+1, x.done+1-c.wholeTicks(out, c.event.Packet.Length+out.link.Framing).Edge())
}

// outlive fails if a switch sends a packet that it had to discard.
func (c *Checker) outlive(out *port) {
	e, a := c.event, &out.ageing[c.event.VL]
	// Lifetimes are enforced before the cycle's first packet is sent.
	if reason := c.doom(out); reason != packet.NotDropped && a.lastSent != e.Cycle {
		c.fail("it is sent, and is due to be discarded for %s", reason)
	}
	a.lastLeft, a.lastSent, a.timeouts = e.Cycle, e.Cycle, 0
}

func (c *Checker) discard(out *port) {
	e := c.event
	if !c.network.IsSwitch(e.Node) {
		c.takeFromHost(out)
		if e.Reason != packet.DropInactive || !out.down(e.Cycle) {
			c.fail("a host discards only for an outage, and as inactive")
		}
		return
	}
	if c.discardOverAge(out) {
		return
	}
	first := c.first(out)
	if first == nil {
		return
	}
	out.taken[e.VL] -= e.Packet.Length
	switch reason := c.doom(out); {
	case e.Cycle < c.joins(out, first):
		c.fail("it joins the egress queue only in cycle %d", c.joins(out, first))
	case reason != e.Reason || reason == packet.NotDropped:
		c.fail("it is discarded for %s, where outages and lifetimes give %s", e.Reason, reason)
	case out.taken[e.VL] != e.Level:
		c.fail("the egress queue holds %d bytes, and is said to hold %d", out.taken[e.VL], e.Level)
	}
	out.egress[e.VL].pop()
	a, limits := &out.ageing[e.VL], &out.settings.Lifetimes
	a.lastLeft = e.Cycle
	if e.Reason != packet.DropHOQLifetime {
		return
	}
	a.timeouts++
	if a.timeouts == limits.StallCount {
		a.timeouts, a.stalledUntil = 0, e.Cycle+sim.StallLifetimes*c.network.Clock.Cycles(limits.HeadOfQueue)
	}
}
