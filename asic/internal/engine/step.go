package engine

import (
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// next returns the first cycle in which the chip or one of its hosts wakes.
func (c *chip) next() units.Cycle { return min(c.calendar.next(), c.hostsAt) }

// runWindow simulates the cycles before until, and returns the first wake-up after them.
// The chip and its hosts leapfrog, which may leave the hosts ahead, but not beyond end.
func (c *chip) runWindow(until, end units.Cycle) units.Cycle {
	c.received = 0
	for next, reach := c.calendar.next(), c.hostReach; ; next = c.calendar.next() {
		if min(next, c.hostsAt) >= until {
			return min(next, c.hostsAt)
		}
		stop := min(until, c.hostsAt+reach, next+2*reach)
		from, before := next, c.received
		for ; next < stop; next = c.calendar.next() {
			if c.crowd >= crowdedFrom && next%cyclesAhead == 0 {
				c.prefetchCells(next)
			}
			c.step(next)
		}
		if stop > from {
			c.crowd = (c.received - before) / int(stop-from)
		}
		c.calendar.skipTo(stop)
		c.levels.flushIfMany()
		c.worker.hop.RecordAll(c.worker.hops)
		c.worker.hops = c.worker.hops[:0]
		stop = min(end, min(next, until)+reach, c.hostsAt+2*reach)
		if c.hostsAt < stop {
			c.runHosts(stop)
		}
	}
}

// step simulates one cycle. A stage may wake a later one within it.
func (c *chip) step(now units.Cycle) {
	if now >= c.rebaseAt {
		c.rebase(now)
	}
	c.calendar.open(now)
	s := &c.calendar.wheels[0][position(now)]
	if !c.plain {
		c.stepFully(now, s)
		return
	}
	if !s.packets[receiveStage].Empty() {
		c.receive(now, &s.packets[receiveStage])
	}
	if s.ports[releaseStage] != 0 {
		c.release(now, 0, s.ports[releaseStage])
	}
	if !s.packets[requestStage].Empty() {
		c.request(now, &s.packets[requestStage])
	}
	if s.ports[transmitStage] != 0 {
		c.transmit(now, 0, s.ports[transmitStage])
	}
	s.ports = [2]uint64{}
	if c.wanted[0]&c.idle[0]|c.awaited[0]&c.readable[0] != 0 {
		c.allocate(now)
	}
	c.calendar.close()
}

// stepFully is the rest of step for any chip.
func (c *chip) stepFully(now units.Cycle, first *slot) {
	at, wheels := position(now), c.calendar.wheels[:(len(c.ports)+63)/64]
	var rare chipStage
	if c.calendar.rare != nil {
		rare = c.calendar.rare[at]
	}
	if rare&scheduleStage != 0 {
		c.followSchedule(now)
	}
	if rare&lifetimeStage != 0 {
		c.soundAlarms(now)
	}
	if c.ordered || rare&creditStage != 0 {
		c.receiveInOrder(now, &first.packets[receiveStage], rare&creditStage != 0)
	} else {
		c.receive(now, &first.packets[receiveStage])
	}
	for i, wheel := range wheels {
		c.release(now, i<<6, wheel[at].ports[releaseStage])
	}
	if c.ordered {
		c.requestInOrder(now, &first.packets[requestStage])
	} else {
		c.request(now, &first.packets[requestStage])
	}
	if c.aggregator != nil && c.calendar.rare[at]&aggregateStage != 0 {
		c.aggregate(now)
	}
	for i, wheel := range wheels {
		c.transmit(now, i<<6, wheel[at].ports[transmitStage])
		wheel[at].ports = [2]uint64{}
	}
	if c.wanted.Meets(&c.idle) || c.awaited.Meets(&c.readable) {
		c.allocate(now)
	}
	if c.calendar.rare != nil {
		c.calendar.rare[at] = 0
		c.sampleTaps(now)
	}
	c.calendar.close()
}

// sortByPort moves a stage's packets to byPort, and adds their inputs to a set.
func (c *chip) sortByPort(packets *queue, inputs *mask.Mask) {
	for next := packets.Detach(); next != nil; {
		cell := next
		next = cell.Next()
		c.byPort[cell.Value.in].Push(cell)
		inputs.Set(int(cell.Value.in))
	}
}

// wakeAll wakes every block in one cycle.
func (c *chip) wakeAll(now units.Cycle) {
	c.calendar.skipTo(now)
	c.calendar.mark(now)
	for i := range c.ports {
		if c.ports[i].link != nil {
			c.calendar.wake(now, releaseStage, uint8(i))
			c.calendar.wake(now, transmitStage, uint8(i))
			c.wanted.Set(i)
		}
	}
	if c.calendar.rare != nil {
		c.calendar.wakeChip(now, creditStage|aggregateStage)
	}
	for i := range c.hosts {
		c.hosts[i].wakeReceive(now)
		c.hosts[i].wakeTransmit(now)
	}
}
