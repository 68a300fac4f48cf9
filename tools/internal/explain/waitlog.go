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

// delay is a time spent waiting, for one cause and because of one obstacle.
type delay struct {
	cycles units.Cycle
	by     obstacle
	cause  sim.Cause
}

// delays holds one delay for each cause and obstacle.
type delays []delay

func (t delays) plus(added ...delay) delays {
	for _, s := range added {
		if i := slices.IndexFunc(t, func(o delay) bool { return o.by == s.by && o.cause == s.cause }); i >= 0 {
			t[i].cycles += s.cycles
		} else if s.cycles > 0 {
			t = append(t, s)
		}
	}
	return t
}

const (
	chunkLength = 256 // delays in a chunk of a log
	mostParts   = 8   // that a record keeps before it adds them up
)

// A waitRecord is what one packet waited for at one stage. Few are ever read, so it keeps
// slices of the logs' chunks, and adds them up only when there are too many.
type waitRecord struct {
	parts [][]delay
	sum   delays
}

func (a *waitRecord) add(part []delay) {
	if len(part) == 0 {
		return
	}
	a.parts = append(a.parts, part)
	if len(a.parts) > mostParts {
		a.total()
	}
}

func (a *waitRecord) total() delays {
	for _, part := range a.parts {
		a.sum = a.sum.plus(part...)
	}
	a.parts = nil
	return a.sum
}

// A waitLog records each stall of a queue once for all the packets in it, so that
// a deep queue costs little more than a short one.
type waitLog struct {
	chunk         []delay
	sealed        int // delays before this index must not grow, as a packet joined or left after them
	subscriptions []*subscription
}

// A subscription adds to a packet's record all that a log notes between join and leave.
type subscription struct {
	log         *waitLog
	record      *waitRecord
	from, index int
}

func (l *waitLog) join(s *subscription, a *waitRecord) {
	*s = subscription{l, a, len(l.chunk), len(l.subscriptions)}
	l.subscriptions, l.sealed = append(l.subscriptions, s), len(l.chunk)
}

func (s *subscription) leave() {
	l := s.log
	if l == nil {
		return
	}
	s.record.add(l.chunk[s.from:])
	last := len(l.subscriptions) - 1
	l.subscriptions[s.index], l.subscriptions[last].index = l.subscriptions[last], s.index
	l.subscriptions[last] = nil
	l.subscriptions, l.sealed, s.log = l.subscriptions[:last], len(l.chunk), nil
}

func (l *waitLog) note(s delay) {
	if s.cycles == 0 || len(l.subscriptions) == 0 {
		return
	}
	if last := len(l.chunk) - 1; last >= l.sealed && l.chunk[last].by == s.by && l.chunk[last].cause == s.cause {
		l.chunk[last].cycles += s.cycles
		return
	}
	l.chunk = append(l.chunk, s)
	if len(l.chunk) == chunkLength {
		l.startChunk()
	}
}

func (l *waitLog) startChunk() {
	var whole delays
	for _, s := range l.subscriptions {
		if s.from > 0 {
			s.record.add(l.chunk[s.from:])
			s.from = 0
			continue
		}
		if whole == nil {
			whole = whole.plus(l.chunk...)
		}
		s.record.add(whole)
	}
	l.chunk, l.sealed = nil, 0
}
