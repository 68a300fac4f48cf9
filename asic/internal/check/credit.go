package check

import (
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

const counterRange = 4096 // of FCTBS and FCCL

// lane is the credit of one VL of a port, in blocks that never wrap.
type lane struct {
	sent, limit                int64 // as a sender
	used, received, advertised int64 // as a receiver
	loop                       int64 // the largest credit loop of the packets that it has received, if it borrows
	overdrawn                  bool  // its sender was told to ignore credit
	lastUpdate                 units.Cycle

	// Blocks that were lost on the wire must be given back by the FCTBS of a later update.
	seen, lost, repaired int64
	overrun              int64 // blocks that have found no room since the last intact update
	keepAliveDue         bool  // the sender's last update, or a header since, was damaged
	repairs              queue[repair]
}

// update is a credit update on a wire.
type update struct {
	vl                units.VL
	limit, sent       int64
	tail              units.Tick
	atRisk, keepAlive bool
}

// repair is what an update says of the packets sent before it. One of those may be
// received later in the same cycle, so it is judged when all have been.
type repair struct {
	sent, repaired     int64
	damaged, keepAlive bool
}

// owed returns the credit limit that a VL's free space stands for.
func (p *port) owed(vl units.VL) int64 {
	l := &p.lanes[vl]
	return l.received + min(p.Reserve(vl)-l.used, int64(sim.CreditLimit))
}

func (p *port) advertiseFirstCredit() {
	for vl := range units.VL(p.Link.VLs) {
		p.lanes[vl].advertised = p.owed(vl)
		p.peer.lanes[vl].limit = p.owed(vl)
	}
}

// spendCredit judges the credit of a packet that is transmitted. Only a host may ignore it, when the scenario says so.
func (p *port) spendCredit() {
	e := p.event
	ignored := p.Chip == nil && e.Packet.Flags&packet.IgnoreCredit != 0
	if e.VL == units.VL15 || ignored && !p.Operational(e.VL) {
		return
	}
	l, n := &p.lanes[e.VL], p.Blocks(e.Packet.VL, e.Packet.Length)
	if l.sent+n > l.limit {
		wrapped := p.peer.lanes[e.VL].overdrawn && (l.limit-l.sent-n)&(counterRange-1) <= int64(sim.CreditLimit) // too far for 12 bits to tell
		p.peer.lanes[e.VL].overdrawn = true
		if !ignored && !wrapped {
			p.fail("it needs %d blocks of credit and has %d", n, l.limit-l.sent)
		}
	}
	l.sent += n
	if int64(e.FCTBS) != l.sent%counterRange {
		p.fail("FCTBS is %d after %d blocks", e.FCTBS, l.sent)
	}
}

func (p *port) creditOut() {
	e := p.event
	atRisk, keepAlive := p.occupyWire(portmap.UpdateLength) != 0, false
	l, owed := &p.lanes[e.VL], p.owed(e.VL)
	if p.hidden() {
		owed = l.advertised + (int64(e.FCCL)-l.advertised)&(counterRange-1)
	} else if p.Borrows(e.VL) {
		owed = p.borrowedCredit()
	}
	switch {
	case int64(e.FCCL) != owed%counterRange:
		p.fail("credit is not conserved: FCCL is %d, where %d blocks received and %d held make it %d",
			e.FCCL, l.received, l.used, owed%counterRange)
	case int64(e.FCTBS) != l.sent%counterRange:
		p.fail("the update's FCTBS is %d after %d blocks", e.FCTBS, l.sent)
	case owed <= l.advertised && !p.cameUpSince(l.lastUpdate) && !p.hidden():
		keepAlive = true // the only other reason for an update with no new credit
		errors := &p.Link.Errors
		if errors.Unit == 0 && !p.peer.lanes[e.VL].overdrawn || e.Cycle-e.Cycle%max(errors.KeepAlive, 1) <= l.lastUpdate {
			p.fail("the update brings no new credit")
		}
	}
	l.advertised, l.lastUpdate = owed, e.Cycle
	if p.Carries(e) {
		p.peer.updates.push(update{e.VL, owed, l.sent, e.Tail + p.Delay, atRisk, keepAlive})
	}
}

// cameUpSince reports whether an outage has ended after the given cycle.
func (p *port) cameUpSince(then units.Cycle) bool {
	ended := sort.Search(len(p.Outages), func(i int) bool { return p.Outages[i].Until > p.event.Cycle })
	return ended > 0 && then < p.Outages[ended-1].Until
}

func (p *port) creditIn() {
	e := p.event
	if p.updates.empty() {
		p.fail("an update arrives that was never sent")
		return
	}
	u, damaged := *p.updates.front(), e.Reason != packet.NotDropped
	p.updates.pop()
	switch {
	case u.vl != e.VL || u.limit%counterRange != int64(e.FCCL) || u.tail.Edge() != e.Cycle:
		p.fail("FCCL %d arrives, where the next update has FCCL %d for VL %d and arrives in cycle %d",
			e.FCCL, u.limit%counterRange, u.vl, u.tail.Edge())
	case damaged && (e.Reason != packet.DropBadCRC || !u.atRisk):
		p.fail("the update is damaged (%s) where no bit error can do that", e.Reason)
	case damaged && e.Level != 0:
		p.fail("a damaged update repairs credit")
	case e.Level < 0 || e.Level%p.Link.CreditBlock != 0:
		p.fail("the update repairs %d bytes, which is no number of blocks", e.Level)
	}
	l, repaired := &p.lanes[u.vl], int64(e.Level/p.Link.CreditBlock)
	if p.hidden() {
		l.limit = u.limit
		return
	}
	l.received += repaired
	if !damaged {
		if repaired < l.overrun {
			p.fail("credit is not conserved: the update repairs %d blocks, and %d have overrun the buffer", repaired, l.overrun)
		}
		l.limit, repaired, l.overrun = u.limit, repaired-l.overrun, 0
	}
	l.repaired += repaired
	l.repairs.push(repair{u.sent, l.repaired, damaged, u.keepAlive})
	p.judgeRepairs(l)
}

// countLosses notes the blocks of a packet that has come off the wire, whole or not.
func (p *port) countLosses(l *lane, blocks int64) {
	flags := p.event.Packet.Flags
	l.seen += blocks
	if flags&lost != 0 {
		l.lost += blocks
		l.keepAliveDue = l.keepAliveDue || flags&packet.BadHeader != 0
	}
	p.judgeRepairs(l)
}

func (p *port) judgeRepairs(l *lane) {
	for !l.repairs.empty() && l.repairs.front().sent <= l.seen {
		r := l.repairs.front()
		switch {
		case !r.damaged && r.repaired != l.lost:
			p.fail("credit is not conserved: updates have repaired %d blocks, and %d were lost", r.repaired, l.lost)
		case r.keepAlive && !l.keepAliveDue && !l.overdrawn:
			p.fail("a keep-alive came, and nothing was lost since the update before it")
		}
		l.keepAliveDue = r.damaged
		l.repairs.pop()
	}
}
