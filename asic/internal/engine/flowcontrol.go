package engine

import (
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// creditChanged makes an update due if the lane has new credit: at once when
// there is enough, or else when the timer runs out.
func (p *port) creditChanged(now units.Cycle, vl units.VL, l *lane) {
	pending := l.input.Pending()
	if pending == 0 || vl == units.VL15 {
		return
	}
	at := now
	if pending < p.link.updateBlocks {
		at += p.link.updateTimeout
	}
	if at >= l.updateAt {
		return
	}
	l.updateAt = at
	p.pending |= vl.Mask()
	if at < p.updateAt {
		p.updateAt = at
		p.wakeTransmit(at)
	}
}

// sendUpdate sends the update of the lowest lane that has one due, and reports
// whether there was one. The wire is free.
func (p *port) sendUpdate(now units.Cycle) (sent bool) {
	p.updateAt = units.Never
	for vl := range p.pending.All {
		l := &p.lanes[vl]
		if !sent && l.updateAt <= now {
			if l.updateAt = p.withheldUntil(now, vl); l.updateAt == now {
				p.advertise(now, vl, l)
				sent = true
			}
		}
		p.updateAt = min(p.updateAt, l.updateAt)
	}
	return sent
}

// withheldUntil returns now, or a later cycle before which the lane sends no update.
func (p *port) withheldUntil(now units.Cycle, vl units.VL) units.Cycle {
	for _, w := range p.withhold {
		if w.VLs.Has(vl) && w.From <= now && now < w.Until {
			return w.Until
		}
	}
	return now
}

func (p *port) advertise(now units.Cycle, vl units.VL, l *lane) {
	l.updateAt = units.Never
	p.pending &^= vl.Mask()
	head, tail := p.occupy(now, updateBytes)
	c := p.shared.updates.Get()
	c.Value = update{due: (tail + p.link.delay).Edge(), fccl: l.input.Advertise(), vl: vl}

	// The peer reads updates when it next arbitrates, so it needs waking only if it is waiting for one.
	peer := p.peer
	if peer.blocked && peer.updates.Empty() {
		peer.calendar.wake(c.Value.due, peer.transmitStage, peer.index)
	}
	peer.updates.Push(c)
	if p.shared.probing {
		peer.calendar.wake(c.Value.due, peer.receiveStage, peer.index)
		peer.calendar.wake(c.Value.due, peer.transmitStage, peer.index)
		e := p.event(now, model.CreditOut, vl)
		e.Head, e.Tail, e.FCTBS, e.FCCL = head, tail, uint16(l.credit.FCTBS), uint16(c.Value.fccl)
	}
}

// readUpdates applies the updates that have arrived.
func (p *port) readUpdates(now units.Cycle) {
	for !p.updates.Empty() && p.updates.Front().Value.due <= now {
		c := p.updates.Pop()
		p.lanes[c.Value.vl].credit.FCCL = c.Value.fccl
		if p.shared.probing {
			p.event(now, model.CreditIn, c.Value.vl).FCCL = uint16(c.Value.fccl)
		}
		p.shared.updates.Put(c)
	}
}

// sleep schedules the transmitter's next run. waiting is the lanes that hold a
// packet, and next is when another may appear.
func (p *port) sleep(now units.Cycle, waiting units.VLMask, next units.Cycle) {
	next = min(next, p.updateAt)
	switch {
	case p.blocked && !p.updates.Empty():
		next = min(next, p.updates.Front().Value.due)
	case !p.blocked && waiting != 0:
		next = now
	}
	if next-now >= p.calendar.size {
		// Beyond the wheel, the same wake-up asked for twice would be stored twice.
		if next == p.farWake || next >= units.Never {
			return
		}
		p.farWake = next
	}
	p.wakeTransmit(max(next, now+1))
}
