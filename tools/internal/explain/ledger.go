package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// flow is what one host or engine sends for one traffic entry or collective.
type flow struct {
	source int32
	entry  uint16
}

func flowOf(p *packet.Packet) flow { return flow{p.Source, p.Flow} }

// obstacle is what stood in a packet's way. The flow is zero unless the role has one.
type obstacle struct {
	flow flow
	role role
}

// share is a time spent waiting, for one cause and behind one obstacle.
type share struct {
	cycles units.Cycle
	by     obstacle
	cause  sim.Cause
}

// tally holds one share for each cause and obstacle.
type tally []share

func (t tally) plus(shares ...share) tally {
	for _, s := range shares {
		if i := slices.IndexFunc(t, func(o share) bool { return o.by == s.by && o.cause == s.cause }); i >= 0 {
			t[i].cycles += s.cycles
		} else if s.cycles > 0 {
			t = append(t, s)
		}
	}
	return t
}

const (
	pageLength = 256 // shares on a ledger's page
	mostParts  = 8   // that an account keeps before it adds them up
)

// An account is what one packet waited for at one stage. Few are ever read, so it
// only points into ledgers until that would hold on to too much of them.
type account struct {
	parts [][]share
	sum   tally
}

func (a *account) add(part []share) {
	if len(part) == 0 {
		return
	}
	a.parts = append(a.parts, part)
	if len(a.parts) > mostParts {
		a.total()
	}
}

func (a *account) total() tally {
	for _, part := range a.parts {
		a.sum = a.sum.plus(part...)
	}
	a.parts = nil
	return a.sum
}

// A ledger notes a wait once for all the packets that share it, so that a deep
// queue costs little more than a short one.
type ledger struct {
	page   []share
	sealed int // shares before this one bound some account's part, and cannot grow
	seats  []*seat
}

// A seat credits an account with all that a ledger notes between join and leave.
type seat struct {
	ledger      *ledger
	account     *account
	from, index int
}

func (l *ledger) join(s *seat, a *account) {
	*s = seat{l, a, len(l.page), len(l.seats)}
	l.seats, l.sealed = append(l.seats, s), len(l.page)
}

func (s *seat) leave() {
	l := s.ledger
	if l == nil {
		return
	}
	s.account.add(l.page[s.from:])
	last := len(l.seats) - 1
	l.seats[s.index], l.seats[last].index = l.seats[last], s.index
	l.seats[last] = nil
	l.seats, l.sealed, s.ledger = l.seats[:last], len(l.page), nil
}

func (l *ledger) note(s share) {
	if s.cycles == 0 || len(l.seats) == 0 {
		return
	}
	if last := len(l.page) - 1; last >= l.sealed && l.page[last].by == s.by && l.page[last].cause == s.cause {
		l.page[last].cycles += s.cycles
		return
	}
	l.page = append(l.page, s)
	if len(l.page) == pageLength {
		l.turnPage()
	}
}

func (l *ledger) turnPage() {
	var whole tally
	for _, s := range l.seats {
		if s.from > 0 {
			s.account.add(l.page[s.from:])
			s.from = 0
			continue
		}
		if whole == nil {
			whole = whole.plus(l.page...)
		}
		s.account.add(whole)
	}
	l.page, l.sealed = nil, 0
}
