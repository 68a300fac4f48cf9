package engine

import (
	"math"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// nothingIsUrgent is more credit than a lane ever has pending.
const nothingIsUrgent = units.Blocks(math.MaxInt32)

// scheduleUpdate starts the timer for a lane's first new credit, or makes its
// update due at once when there is enough.
func (p *port) scheduleUpdate(now units.Cycle, vl units.VL, l *lane) {
	at := now
	if l.urgent = nothingIsUrgent; l.input.Pending() < p.link.updateBlocks {
		at, l.urgent = now+p.link.updateTimeout, p.link.updateBlocks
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
		l := p.lane(vl)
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
	if !p.withholds {
		return now
	}
	for _, w := range p.withhold {
		if w.VLs.Has(vl) && w.From <= now && now < w.Until {
			return w.Until
		}
	}
	return now
}

func (p *port) advertise(now units.Cycle, vl units.VL, l *lane) {
	l.updateAt, l.urgent = units.Never, 1
	p.pending &^= vl.Mask()
	head, tail := p.occupy(now, updateBytes)
	c := p.shared.updates.Get()
	c.Value = update{due: (tail + p.link.delay).Edge(), fccl: l.input.Advertise(), vl: vl}

	// The peer reads updates when it next arbitrates, so it needs waking only if it is waiting for one.
	peer := p.peer
	if peer.updates.Empty() {
		if peer.nextUpdate = c.Value.due; peer.blocked {
			peer.wakeFromPeer(c.Value.due, transmitStage)
		}
	}
	peer.updates.Push(c)
	if p.shared.probing {
		peer.wakeFromPeer(c.Value.due, receiveStage)
		e := p.event(now, model.CreditOut, vl)
		e.Head, e.Tail, e.FCTBS, e.FCCL = head, tail, uint16(l.credit.FCTBS), uint16(c.Value.fccl)
	}
}

// readUpdates applies the updates that have arrived.
func (p *port) readUpdates(now units.Cycle) {
	if p.nextUpdate <= now {
		p.applyUpdates(now)
	}
}

func (p *port) applyUpdates(now units.Cycle) {
	for p.nextUpdate <= now {
		c := p.updates.Pop()
		if p.nextUpdate = units.Never; !p.updates.Empty() {
			p.nextUpdate = p.updates.Front().Value.due
		}
		p.lane(c.Value.vl).credit.FCCL = c.Value.fccl
		if p.shared.probing {
			p.event(now, model.CreditIn, c.Value.vl).FCCL = uint16(c.Value.fccl)
		}
		p.shared.updates.Put(c)
	}
}

// nextTransmit returns when the transmitter must run again. waiting is the lanes
// that hold a packet, and next is when another may appear.
func (p *port) nextTransmit(now units.Cycle, waiting units.VLMask, next units.Cycle) units.Cycle {
	if p.blocked {
		next = min(next, p.nextUpdate)
	} else if waiting != 0 {
		next = now
	}
	return max(min(next, p.updateAt), p.wire.Free().Cycle(), now+1)
}
