package lockstep

import (
	"slices"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// The pins do not say when a design has nothing more to do, so the bridge waits. These are the least that it waits.
const (
	settleCycles   units.Cycle = 256  // when the design owes nothing
	patienceCycles units.Cycle = 5000 // when it holds a packet or credit
)

// backlog follows what a design still owes, to tell when its clock can stop.
type backlog struct {
	judge.Passive
	chip             *fate.Chip
	settle, patience units.Cycle

	active units.Cycle // when something last moved
	lanes  [][16]lane  // by port and VL
	copies int         // that must still leave
	owing  int         // the input VLs whose credit is not all back
}

type lane struct {
	waiting int         // copies that may still leave by it
	sent    fate.Blocks // out of it
	credit  fate.Blocks // that it has for more
	limit   fate.Blocks // of its last update out
	owes    bool
}

func newBacklog(c *fate.Chip) *backlog {
	b := &backlog{chip: c, lanes: make([][16]lane, len(c.Cabled))}
	var slowest units.Cycle
	for number, p := range c.Cabled {
		if p == nil {
			continue
		}
		slowest = max(slowest, c.Silence(p))
		for vl := range units.VL(p.Link.VLs) {
			b.lanes[number][vl] = lane{credit: p.Peer.FirstCredit(vl), limit: p.FirstCredit(vl)}
		}
	}
	b.settle = settleCycles + 2*c.Pipeline
	b.patience = patienceCycles + 2*slowest
	return b
}

func (b *backlog) moved(now units.Cycle) { b.active = max(b.active, now) }

func (b *backlog) empty() bool { return b.copies == 0 && b.owing == 0 }

// restsAt returns the cycle from which the design is left alone, if nothing moves before.
func (b *backlog) restsAt() units.Cycle {
	if b.empty() {
		return b.active + b.settle
	}
	return b.active + b.patience
}

// hasRoom reports whether an output VL could send any packet.
func (b *backlog) hasRoom(at fate.Lane) bool {
	p := b.chip.Cabled[at.Port]
	enough := min(p.Blocks(at.VL, p.Longest(at.VL)), p.Peer.FirstCredit(at.VL))
	return at.VL == units.VL15 || p.Serves(at.VL) && b.lanes[at.Port][at.VL].credit >= enough
}

// blocked returns the output VLs that have packets to send, and may lack the credit.
func (b *backlog) blocked() (blocked []fate.Lane) {
	for port := range b.lanes {
		for vl, l := range b.lanes[port] {
			if at := (fate.Lane{Port: units.Port(port), VL: units.VL(vl)}); l.waiting != 0 && !b.hasRoom(at) {
				blocked = append(blocked, at)
			}
		}
	}
	return blocked
}

func (b *backlog) count(p *judge.Packet, to fate.Lane, n int) {
	b.lanes[to.Port][to.VL].waiting += n
	if !p.Optional {
		b.copies += n
	}
}

// offers notes the credit that an input VL's sender has.
func (b *backlog) offers(at fate.Lane, credit fate.Blocks) {
	l, p := &b.lanes[at.Port][at.VL], b.chip.Cabled[at.Port]
	owes := at.VL != units.VL15 && p.Operational(at.VL) && credit < p.FirstCredit(at.VL)
	if owes && !l.owes {
		b.owing++
	} else if l.owes && !owes {
		b.owing--
	}
	l.owes = owes
}

// PacketIn implements judge.Observer.
func (b *backlog) PacketIn(p *judge.Packet) *judge.Violation {
	for _, to := range p.Outputs {
		b.count(p, to, 1)
	}
	b.offers(p.From, p.Credit-p.Blocks)
	return nil
}

// CopyOut implements judge.Observer.
func (b *backlog) CopyOut(c judge.Copy) *judge.Violation {
	b.count(c.Packet, c.To, -1)
	l := &b.lanes[c.To.Port][c.To.VL]
	l.sent, l.credit = c.OutSent, l.credit-c.OutBlocks
	b.moved(c.End)
	return nil
}

// Dropped implements judge.Observer.
func (b *backlog) Dropped(d judge.Drop) *judge.Violation {
	if slices.Contains(d.Outputs, d.To) {
		b.count(d.Packet, d.To, -1)
	}
	return nil
}

// Updated implements judge.Observer. A design may repeat an update for ever, so only new credit counts as a move.
func (b *backlog) Updated(u judge.Update) *judge.Violation {
	switch l := &b.lanes[u.At.Port][u.At.VL]; {
	case !u.Out:
		l.credit = u.Limit - u.Sent
	case u.Limit != l.limit:
		l.limit = u.Limit
		b.offers(u.At, u.Limit-u.Sent)
		b.moved(u.Cycle)
	}
	return nil
}
