package egress

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Lifetimes bounds how long packets wait for one output. It keeps a cycle before which no
// queued packet can expire, and looks at the queues only then, so a long lifetime costs little.
type Lifetimes struct {
	port             *Port
	inSwitch, atHead units.Cycle // Never for no bound
	stallCount       uint8
	checkAt          units.Cycle // no queued packet expires sooner
	alarmAt          units.Cycle // of its wake-up beyond the calendar's horizon, or Never
	lanes            [16]struct {
		lastLeft     units.Cycle // when a packet last left the queue
		stalledUntil units.Cycle // the end of the VLStalled state
		timeOuts     uint8       // since the VL last sent a packet
	}
}

// AddLifetimes gives the port lifetimes, if the settings have any.
func (p *Port) AddLifetimes(settings sim.Lifetimes, clock units.Frequency) {
	if settings.Switch == 0 && settings.HeadOfQueue == 0 {
		return
	}
	cycles := func(d units.Duration) units.Cycle { return cmp.Or(clock.Cycles(d), units.Never) }
	p.Lifetimes = &Lifetimes{
		port: p, inSwitch: cycles(settings.Switch), atHead: cycles(settings.HeadOfQueue), stallCount: uint8(settings.StallCount),
		checkAt: units.Never, alarmAt: units.Never,
	}
}

// Expired reports whether a packet that is granted now has outlived the switch lifetime, and has its tail in.
// It must then take no time in the core, or an overloaded output would be fed nothing but dead packets.
func (p *Port) Expired(now units.Cycle, t *link.Transit) bool {
	return p.Lifetimes != nil && p.Lifetimes.outlived(now, t)
}

func (l *Lifetimes) outlived(now units.Cycle, t *link.Transit) bool {
	return now >= l.oldFrom(t) && t.OutVL != units.VL15 && now >= l.tooOldAt(t) && now > t.Tail.Edge()
}

func (l *Lifetimes) tooOldAt(t *link.Transit) units.Cycle {
	if t.In == link.Local {
		return units.Never
	}
	return (t.Head + l.port.ports.All[t.In].Timing.ReceiveLatency).Edge() + l.inSwitch
}

// oldFrom is a bound on tooOldAt that is quicker to work out. It counts from the pins, and not from the core.
func (l *Lifetimes) oldFrom(t *link.Transit) units.Cycle { return t.Head.Cycle() + l.inSwitch }

// mustSee reports whether a packet must go through its queue, though that is
// empty: it might be discarded at once, or its sending ends a run of time-outs.
func (l *Lifetimes) mustSee(now units.Cycle, t *link.Transit) bool {
	lane := &l.lanes[t.OutVL&15]
	return now >= l.oldFrom(t) || now < lane.stalledUntil || lane.timeOuts != 0
}

// firstSince returns when the first packet of a queue became the first.
func (l *Lifetimes) firstSince(vl units.VL) units.Cycle {
	return max(l.port.first(vl).Due, l.lanes[vl].lastLeft)
}

func (l *Lifetimes) joined(now units.Cycle, t *link.Transit) {
	l.checkAt = min(l.checkAt, l.oldFrom(t), now+l.atHead)
	if now < l.lanes[t.OutVL&15].stalledUntil {
		l.checkAt = now
	}
}

// left notes that the first packet of a data VL has left its queue.
func (l *Lifetimes) left(now units.Cycle, vl units.VL, sent bool) {
	lane := &l.lanes[vl&15]
	lane.lastLeft = now
	if sent {
		lane.timeOuts = 0
	}
	if l.port.queued.Has(vl) {
		l.checkAt = min(l.checkAt, l.oldFrom(l.port.first(vl)))
	}
}

// enforce discards what has waited too long.
func (l *Lifetimes) enforce(now units.Cycle) {
	p, next := l.port, units.Never
	for vl := range (p.queued & p.DataVLs).All {
		for p.queued.Has(vl) {
			reason := l.expiry(now, vl)
			if reason == packet.NotDropped {
				next = min(next, l.tooOldAt(p.first(vl)), l.firstSince(vl)+l.atHead)
				break
			}
			p.discard(now, p.dequeue(now, vl), reason)
			l.left(now, vl, false)
		}
	}
	l.checkAt = next
}

// expiry returns why a queue's first packet is discarded now, if it is, and counts a time-out.
func (l *Lifetimes) expiry(now units.Cycle, vl units.VL) packet.Drop {
	lane := &l.lanes[vl]
	switch {
	case now < lane.stalledUntil:
		return packet.DropVLStalled
	case now >= l.tooOldAt(l.port.first(vl)):
		return packet.DropSwitchLifetime
	case now < l.firstSince(vl)+l.atHead:
		return packet.NotDropped
	}
	lane.timeOuts++
	if l.stallCount != 0 && lane.timeOuts == l.stallCount {
		lane.timeOuts, lane.stalledUntil = 0, now+sim.StallLifetimes*l.atHead
	}
	return packet.DropHOQLifetime
}

// await wakes the transmitter by the time that a queued packet could expire.
func (l *Lifetimes) await(now units.Cycle) {
	p := l.port
	if l.checkAt-now < kernel.Horizon {
		p.WakeTransmitter(max(l.checkAt, now+1))
		return
	}
	// Real lifetimes last a second. To look again when the wait has doubled takes
	// few steps, and leaves no wake-up far beyond a packet that goes in time.
	since := now
	for vl := range p.queued.All {
		since = min(since, l.firstSince(vl))
	}
	if at := min(l.checkAt, now+kernel.Horizon+now-since); at < l.alarmAt {
		l.alarmAt = at
		p.Group.Calendar.Wake(at, link.ScheduleStage)
	}
}
