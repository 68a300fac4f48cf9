package engine

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// nothingIsUrgent is more credit than a lane ever has pending.
const nothingIsUrgent = units.Blocks(math.MaxInt32)

// hasNews reports whether a lane's new credit calls for scheduleUpdate.
func (l *lane) hasNews() bool { return l.input.Pending() >= l.urgent }

// scheduleUpdate starts the timer for a lane's first new credit, or makes its
// update due at once when there is enough. It returns when the transmitter must run for it, or Never.
func (p *port) scheduleUpdate(now units.Cycle, vl units.VL, l *lane) units.Cycle {
	at := now
	l.urgent = nothingIsUrgent
	if l.input.Pending() < p.link.updateBlocks {
		at, l.urgent = now+p.link.updateTimeout, p.link.updateBlocks
	}
	l.updateAt = min(l.updateAt, at)
	p.pending |= vl.Mask()
	if at >= p.updateAt {
		return units.Never
	}
	p.updateAt = at
	return max(at, p.freeAt)
}

// dueUpdate returns the lowest lane whose update is due, and when the first of the others is.
func (p *port) dueUpdate(now units.Cycle) (vl units.VL, next units.Cycle) {
	if p.pending&(p.pending-1) == 0 {
		return p.pending.First(), units.Never
	}
	// Every data lane is looked at, so that no branch depends on which are pending.
	next, chosen := units.Never, units.Never
	for i := units.VL(p.link.dataVLs); i > 0; i-- {
		at := p.dataLane(i - 1).updateAt
		other := at
		if at <= now {
			vl, other, chosen = i-1, chosen, at
		}
		next = min(next, other)
	}
	return vl, next
}

// sendUpdate puts the next update on the wire. One is due, and the wire is free. If it will never arrive, it is due Never.
func (p *port) sendUpdate(now units.Cycle) update {
	vl, next := p.dueUpdate(now)
	l := p.dataLane(vl)
	l.updateAt, l.urgent = units.Never, 1
	p.pending, p.updateAt = p.pending&^vl.Mask(), next
	var head, tail units.Tick
	if p.plainWire() {
		head, tail = p.occupyPlainly(now, updateBytes)
	} else {
		head, tail = p.occupy(now, updateBytes)
	}
	u := update{(tail + p.link.delay).Edge(), credit{fccl: l.input.Advertise(), vl: vl}, p.index}
	if p.chip.watched {
		return p.watchUpdate(now, u, head, tail)
	}
	return u
}

func (p *port) watchUpdate(now units.Cycle, u update, head, tail units.Tick) update {
	if p.link.troubled {
		tail = p.exposeUpdate(now, &u, head, tail)
	}
	if p.chip.probing {
		e := p.event(now, sim.CreditOut, u.vl)
		e.Head, e.Tail, e.FCTBS, e.FCCL = head, tail, uint16(p.lane(u.vl).credit.FCTBS), uint16(u.fccl)
	}
	return u
}

// postpone puts off the updates that are due and withheld, and reports whether any is still due.
func (p *port) postpone(now units.Cycle) bool {
	p.updateAt = units.Never
	for vl := range p.pending.All {
		l := p.lane(vl)
		if l.updateAt <= now {
			l.updateAt = p.withheldUntil(now, vl)
		}
		p.updateAt = min(p.updateAt, l.updateAt)
	}
	return p.updateAt <= now
}

// withheldUntil returns now, or a later cycle before which the lane sends no update.
func (p *port) withheldUntil(now units.Cycle, vl units.VL) units.Cycle {
	if p.link.troubled && p.trouble.down {
		return p.changesAt()
	}
	for _, w := range p.withhold {
		if w.VLs.Has(vl) && w.From <= now && now < w.Until {
			return w.Until
		}
	}
	return now
}

// queueUpdate puts an update on the wire towards a port that has simulated the cycles before now.
// Credit only grows, so the port reads updates when it runs short, and here to keep them few.
func (p *port) queueUpdate(now units.Cycle, u update) {
	if p.nextUpdate < now && p.updates.Empty() && !p.chip.watched && !p.scarce.Has(p.first.vl) {
		p.dataLane(p.first.vl).credit.FCCL = p.first.fccl // all that applyUpdates would do
		p.nextUpdate, p.first = u.due, u.credit
		return
	}
	p.readUpdates(now - 1)
	if p.nextUpdate == units.Never {
		p.nextUpdate, p.first = u.due, u.credit
		return
	}
	c := p.chip.updates.get()
	c.Value = u
	p.updates.Push(c)
}

// readUpdates applies the updates that have arrived.
func (p *port) readUpdates(now units.Cycle) {
	if p.nextUpdate <= now {
		p.applyUpdates(now)
	}
}

func (p *port) applyUpdates(now units.Cycle) {
	for p.nextUpdate <= now {
		u := p.first
		p.nextUpdate = units.Never
		if !p.updates.Empty() {
			c := p.updates.Pop()
			p.nextUpdate, p.first = c.Value.due, c.Value.credit
			p.chip.updates.put(c)
		}
		if p.chip.watched && !p.examine(now, u) {
			continue
		}
		p.dataLane(u.vl).credit.FCCL = u.fccl
		if p.scarce.Has(u.vl) {
			p.reviewCredit(u.vl)
		}
	}
}

// examine does the rest of what an update may call for, and reports whether it is intact.
func (p *port) examine(now units.Cycle, u credit) bool {
	var repaired units.Blocks
	if p.eventful(u) {
		repaired = p.readEventful(now, u)
	}
	if p.chip.probing {
		p.creditInEvent(now, u, repaired)
	}
	return !u.damaged
}

// nextTransmit returns when the transmitter must run again. waiting is the lanes
// that hold a packet, and next is when another may appear.
func (p *port) nextTransmit(now units.Cycle, waiting units.VLMask, next units.Cycle) units.Cycle {
	if p.blocked {
		next = min(next, p.nextUpdate)
	} else if waiting != 0 {
		next = now
	}
	return max(min(next, p.updateAt), p.freeAt, now+1)
}

// expectUpdate puts an update on the wire towards a switch port.
func (c *chip) expectUpdate(p *switchPort, u update) {
	p.queueUpdate(c.calendar.now, u)
	if p.blocked {
		c.calendar.wake(u.due, transmitStage, p.index)
	}
	if c.watched && (c.probing || p.eventful(u.credit)) {
		c.calendar.wakeChip(u.due, creditStage)
	}
}

// advertise sends a switch port's next update.
func (c *chip) advertise(now units.Cycle, p *switchPort) {
	switch u := p.sendUpdate(now); {
	case u.due == units.Never:
	case p.host != nil:
		p.host.expectUpdate(u)
	default:
		c.worker.sentUpdates = append(c.worker.sentUpdates, u)
	}
}

// free gives back the blocks of a packet that has left an input buffer.
func (c *chip) free(now units.Cycle, in *switchPort, vl units.VL, blocks units.Blocks) {
	l := in.lane(vl)
	if l.borrows {
		c.loans[l.number].release(now, blocks)
	} else {
		l.input.Release(blocks)
	}
	c.levels.note(now, l, -blocks)
	if l.hasNews() {
		c.announce(now, in, vl, l)
	}
}

func (c *chip) announce(now units.Cycle, in *switchPort, vl units.VL, l *lane) {
	if at := in.scheduleUpdate(now, vl, l); at != units.Never {
		c.calendar.wake(at, transmitStage, in.index)
	}
}
