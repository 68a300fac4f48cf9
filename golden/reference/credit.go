package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// blocks counts credit blocks since cycle 0, and never wraps.
type blocks int64

const (
	maxCredit     blocks = 2048
	creditModulus blocks = 4096
)

// field is the count as a 12-bit field shows it.
func (b blocks) field() uint16 { return uint16((b%creditModulus + creditModulus) % creditModulus) }

// receiver is the input buffer of one VL and its credit account.
type receiver struct {
	block                               units.Bytes
	capacity                            blocks
	received, used, granted, advertised blocks
	freshSince                          units.Cycle // when granted rose above advertised
	repaired                            blocks      // lost blocks that updates have given back
	overrun                             blocks      // that found no room since the last intact update
	updateDue                           units.Cycle // when an update is due even without new credit, or never
	loans                               *loans      // nil at a host and on VL15
}

func newReceiver(size, block units.Bytes) receiver {
	r := receiver{block: block, capacity: blocks(size / block), updateDue: units.Never}
	r.regrant(0)
	r.advertised = r.granted
	return r
}

func (r *receiver) blocksOf(length units.Bytes) blocks { return blocks(ceilDiv(length, r.block)) }

func (r *receiver) level() units.Bytes { return units.Bytes(r.used) * r.block }

func (r *receiver) regrant(now units.Cycle) {
	if r.granted == r.advertised {
		r.freshSince = now
	}
	r.granted = max(r.granted, r.received+min(r.capacity-r.used, maxCredit))
}

func (r *receiver) store(length units.Bytes, now units.Cycle) bool {
	n := r.blocksOf(length)
	fits := r.used+n <= r.capacity
	if fits {
		r.used += n
		r.received += n
	} else {
		r.overrun += n
	}
	r.noteArrival(length, now)
	r.borrow(now)
	r.regrant(now)
	return fits
}

func (r *receiver) release(length units.Bytes, now units.Cycle) {
	r.used -= r.blocksOf(length)
	r.borrow(now)
	r.regrant(now)
}

// repair takes in the sender's count of lost blocks, and returns those that are new to it, with those of overruns.
func (r *receiver) repair(lost blocks, now units.Cycle) blocks {
	n := lost - r.repaired + r.overrun
	if n > 0 {
		r.repaired, r.overrun = lost, 0
		r.received += n
		r.regrant(now)
	}
	return n
}

// sender is the credit that one VL has to send with.
type sender struct {
	sent, limit blocks // FCTBS and FCCL
	lost        blocks // of those sent
	overdrawn   bool
	lastSeen    units.Cycle // when the far end sees the last packet
	stalled     bool
	stallEnded  units.Cycle
}

func (s *sender) setStalled(stalled bool, now units.Cycle) {
	if s.stalled && !stalled {
		s.stallEnded = now
	}
	s.stalled = stalled
}

func (s *sender) hasCredit(n blocks) bool {
	spare := s.limit - s.sent - n
	if spare <= -maxCredit {
		// Packets that ignore credit have overdrawn it by more than 12 bits can tell.
		return blocks(spare.field()) <= maxCredit
	}
	return spare >= 0
}

// update is a credit update on its way into a port.
type update struct {
	vl      units.VL
	limit   blocks
	lost    blocks // the blocks that its FCTBS shows to be missing
	tail    units.Tick
	damaged bool
}

func (p *port) learnCredit() {
	for _, l := range p.dataLanes() {
		l.limit = p.peer.byVL[l.vl].advertised
	}
}

func (p *port) applyUpdates() {
	for len(p.updates) > 0 && edge(p.updates[0].tail) <= p.e.now {
		u := p.updates[0]
		p.updates = p.updates[1:]
		l, event := p.byVL[u.vl], sim.Event{FCCL: u.limit.field()}
		if u.damaged {
			event.Reason = packet.DropBadCRC
			count(event.Reason, &p.counters, nil)
			p.counters.PortRcvBadLinkPkts++
		} else {
			l.limit = u.limit
			n := l.repair(u.lost, p.e.now)
			p.counters.PortRcvRepairedBlocks += uint64(n)
			event.Level = units.Bytes(n) * l.block
		}
		p.emit(sim.CreditIn, u.vl, event)
	}
}

// withheldUntil is the first cycle from now on in which the VL's update may be sent.
func (p *port) withheldUntil(vl units.VL) units.Cycle {
	c := p.e.now
	for {
		i := slices.IndexFunc(p.withhold, func(w sim.Withhold) bool { return w.VLs.Has(vl) && w.From <= c && c < w.Until })
		if i < 0 {
			return c
		}
		c = p.withhold[i].Until
	}
}

// sendUpdate sends the update of the lowest VL that has one due, if any has.
func (p *port) sendUpdate() bool {
	now := p.e.now
	for _, l := range p.dataLanes() {
		fresh := l.granted - l.advertised
		due := now >= l.updateDue || fresh > 0 && (fresh >= blocks(p.link.UpdateBlocks) || now >= l.freshSince+p.updateTimeout)
		if !due || p.down || p.withheldUntil(l.vl) > now {
			continue
		}
		l.advertised, l.updateDue = l.granted, units.Never
		s := p.pass(updateLength)
		if s.damaged {
			p.damagedUpdates++
			p.keepAlive(l)
		} else {
			p.damagedUpdates = 0
		}
		if l.overdrawn && edge(s.tail+p.delay) <= l.lastSeen {
			p.keepAlive(l)
		}
		if tail := s.tail + p.delay; edge(tail) < p.nextOutage() {
			p.peer.updates = append(p.peer.updates, update{l.vl, l.granted, l.lost, tail, s.damaged})
		}
		p.emit(sim.CreditOut, l.vl, sim.Event{Head: s.head, Tail: s.tail, FCTBS: l.sent.field(), FCCL: l.granted.field()})
		return true
	}
	return false
}
