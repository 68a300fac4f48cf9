package chip

import (
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Run simulates the cycles from next, the calendar's first wake-up, to before stop. crowd is how many packets to prefetch for
// each cycle. It returns the calendar's next wake-up, and the packets that it took in. A stage may wake a later one of the same cycle.
func (c *Chip) Run(next, stop units.Cycle, crowd int) (_ units.Cycle, received int) {
	calendar := &c.shared.Group.Calendar
	c.pipeline.Received = 0
	for ; next < stop; next = calendar.Next() {
		now := next
		if crowd != 0 && now%kernel.PrefetchCycles == 0 {
			c.touched = calendar.PrefetchPackets(now, crowd)
		}
		if now >= c.ports.RebaseAt {
			c.ports.Rebase(now)
		}
		calendar.Open(now)
		due := calendar.Due()
		if *due&(link.ScheduleStage|link.ControlStage|link.ReceiveStage) != 0 {
			if *due&link.ScheduleStage != 0 {
				c.followSchedule(now)
			}
			if *due&link.ControlStage != 0 || c.shared.Ordered {
				c.receiveInOrder(now, *due&link.ControlStage != 0)
			} else {
				c.pipeline.Receive(now, calendar.Packets(link.ReceiveStage))
			}
		}
		if *due&link.ReleaseStage != 0 {
			c.core.Release(now, 0, calendar.TakePorts(link.ReleaseStage, 0))
			for word := 1; word < c.words; word++ {
				c.core.Release(now, word<<6, calendar.TakePorts(link.ReleaseStage, word))
			}
		}
		if *due&link.RequestStage != 0 {
			c.core.Enqueue(now, calendar.Packets(link.RequestStage))
		}
		if *due&link.AggregateStage != 0 {
			c.aggregator.Run(now)
		}
		if *due&link.TransmitStage != 0 {
			c.ports.Transmit(now, 0, calendar.TakePorts(link.TransmitStage, 0))
			for word := 1; word < c.words; word++ {
				c.ports.Transmit(now, word<<6, calendar.TakePorts(link.TransmitStage, word))
			}
		}
		if *due&link.AllocateStage != 0 {
			c.core.Allocate(now)
			c.ports.EndCycle(now)
		}
		calendar.Close()
	}
	return next, c.pipeline.Received
}

// followSchedule makes the changes to tables and links that fall in this cycle, and sounds the lifetimes' alarms.
func (c *Chip) followSchedule(now units.Cycle) {
	if c.pipeline.NextReroute() == now {
		c.pipeline.Reroute()
		c.awaitReroute()
	}
	c.ports.FollowSchedule(now)
}

// receiveInOrder runs the receive stage port by port: first a port's flow control, and then its packets.
func (c *Chip) receiveInOrder(now units.Cycle, controls bool) {
	g := c.shared.Group
	var inputs mask.Mask
	for i := 0; controls && i < len(c.ports.All); i++ {
		if c.ports.All[i].NewsAt <= now {
			inputs.Set(i)
		}
	}
	g.InPortOrder(g.Calendar.Packets(link.ReceiveStage), inputs, func(in int, packets *link.Queue) {
		if inputs.Has(in) {
			c.ports.All[in].Flow.Read(now)
		}
		c.pipeline.Receive(now, packets)
	})
}

// WakeAll runs every stage of every port in a cycle. That must change nothing.
func (c *Chip) WakeAll(now units.Cycle) {
	calendar := &c.shared.Group.Calendar
	calendar.Wake(now, link.ScheduleStage|link.ControlStage|link.ReceiveStage|link.RequestStage|link.AllocateStage)
	if c.aggregator != nil {
		calendar.Wake(now, link.AggregateStage)
	}
	for i := range c.ports.All {
		p := &c.ports.All[i]
		if p.Timing != nil {
			calendar.WakePort(now, link.ReleaseStage, p.Index)
			calendar.WakePort(now, link.TransmitStage, p.Index)
		}
		for vl := range p.Open.All {
			c.core.Opened(now, p, vl)
		}
	}
}
