package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// lifetimes bounds how long packets wait for a switch output.
type lifetimes struct {
	inSwitch, atHead units.Cycle // Never for no bound
	stallCount       uint8
	alarmAt          units.Cycle // Never if it has set none

	timed        units.VLMask    // lanes whose first packet has its firstSince
	firstSince   [16]units.Cycle // by VL, like the rest
	stalledUntil [16]units.Cycle
	timeOuts     [16]uint8 // since the lane last sent a packet
}

func newLifetimes(l sim.Lifetimes, clock units.Frequency) lifetimes {
	cycles := func(d units.Duration) units.Cycle {
		if d == 0 {
			return units.Never
		}
		return clock.Cycles(d)
	}
	return lifetimes{inSwitch: cycles(l.Switch), atHead: cycles(l.HeadOfQueue), stallCount: uint8(l.StallCount), alarmAt: units.Never}
}

func (l *lifetimes) bounded() bool { return min(l.inSwitch, l.atHead) != units.Never }

// advance notes that a lane's first packet has gone. queued is the lanes that still hold one.
func (l *lifetimes) advance(now units.Cycle, vl units.VL, queued units.VLMask) {
	l.firstSince[vl&15], l.timed = now, l.timed&queued
}

// enforceLifetimes discards what has waited too long.
func (c *chip) enforceLifetimes(now units.Cycle, out *switchPort) {
	l := &out.trouble.lifetimes
	if !l.bounded() {
		return
	}
	for vl := range (out.queued &^ l.timed).All {
		l.firstSince[vl] = now
	}
	l.timed = out.queued
	for vl := range (out.queued &^ vl15).All {
		for out.queued.Has(vl) {
			reason := l.expiry(now, vl, c.tooOldAt(out, out.firstQueued(vl)))
			if reason == packet.NotDropped {
				break
			}
			c.discardFirst(now, out, vl, reason)
		}
	}
}

// expiry returns why a lane's first packet goes now, if it does, and counts a time-out.
func (l *lifetimes) expiry(now units.Cycle, vl units.VL, tooOldAt units.Cycle) packet.Drop {
	switch {
	case now < l.stalledUntil[vl]:
		return packet.DropVLStalled
	case now >= tooOldAt:
		return packet.DropSwitchLifetime
	case now < l.firstSince[vl]+l.atHead:
		return packet.NotDropped
	}
	l.timeOuts[vl]++
	if l.stallCount != 0 && l.timeOuts[vl] == l.stallCount {
		l.timeOuts[vl], l.stalledUntil[vl] = 0, now+sim.StallLifetimes*l.atHead
	}
	return packet.DropHOQLifetime
}

// hurryIfTooOld ends at once the transfer of a packet that is granted only to be discarded.
// Otherwise an overloaded output would be fed nothing but dead packets.
func (c *chip) hurryIfTooOld(now units.Cycle, out *switchPort, t *transit) {
	if t.outVL == units.VL15 || now < c.tooOldAt(out, t) || now <= t.tail.Edge() {
		return
	}
	t.drop, t.due, out.crossing.done = packet.DropSwitchLifetime, now+1, now+1
	c.calendar.wake(now+1, releaseStage, out.index)
	c.calendar.wake(now+1, transmitStage, out.index)
}

// tooOldAt returns when a packet for an output reaches the switch lifetime.
func (c *chip) tooOldAt(out *switchPort, t *transit) units.Cycle {
	if t.in == tap {
		return units.Never
	}
	return (t.head + c.ports[t.in].link.receiveLatency).Edge() + out.trouble.inSwitch
}

// awaitLifetimes wakes an output when its next packet could be discarded.
func (c *chip) awaitLifetimes(now units.Cycle, out *switchPort) {
	l, next, since := &out.trouble.lifetimes, units.Never, now
	if !l.bounded() {
		return
	}
	for vl := range (out.queued &^ vl15).All {
		next = min(next, c.tooOldAt(out, out.firstQueued(vl)), l.firstSince[vl]+l.atHead)
		since = min(since, l.firstSince[vl])
	}
	switch {
	case next-now < wheelSize:
		c.calendar.wake(max(next, now+1), transmitStage, out.index)
	case next != units.Never && min(next, now+wheelSize+now-since) < l.alarmAt:
		// Real lifetimes last a second. Looking again when the wait has doubled takes
		// few steps, and leaves no alarm far beyond a packet that goes in time.
		l.alarmAt = min(next, now+wheelSize+now-since)
		c.calendar.wakeChip(l.alarmAt, lifetimeStage)
	}
}

// soundAlarms runs the transmitters that asked for this cycle from afar.
func (c *chip) soundAlarms(now units.Cycle) {
	for i := range c.ports {
		if p := &c.ports[i]; p.trouble != nil && p.trouble.alarmAt == now {
			p.trouble.alarmAt = units.Never
			c.calendar.wake(now, transmitStage, p.index)
		}
	}
}
