package judge

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// remembered is how many finished packets are kept, so that a duplicate is not reported as an invented packet.
const remembered = 1 << 16

type flowKey struct{ from, to fate.Lane }

// flow is the packets whose order is promised, and that have yet to leave.
type flow struct {
	flowKey
	queue []*transit
	backlog
}

func (s *Switch) flow(from, to fate.Lane) *flow {
	f := s.flows[flowKey{from, to}]
	if f == nil {
		f = &flow{flowKey: flowKey{from, to}, backlog: backlog{room: s.roomFor(to)}}
		s.flows[flowKey{from, to}] = f
		s.lane(from).sends = append(s.lane(from).sends, f)
		s.lane(to).takes = append(s.lane(to).takes, f)
	}
	return f
}

// overtake accounts for the packets that are ahead of one that leaves. Each must have been dropped, or be in doubt.
// If it is not sure that t is the packet that left, neither is it sure that they were dropped.
func (s *Switch) overtake(t *transit, to fate.Lane, sure bool) *Violation {
	f := s.flow(t.From, to)
	for i := 0; f.queue[i] != t; {
		switch ahead := f.queue[i]; {
		case !ahead.mayBePassed(to):
			return Violated(RuleOrder, "packet %s of line %d is missing: it is lost or late, and %s, which came in behind it, leaves first", ahead.ID, ahead.Line, t.ID)
		case !sure || slices.Contains(ahead.doubted, to):
			i++
		default:
			if v := s.dropCopy(ahead, to, s.last.Cycle); v != nil {
				return v
			}
		}
	}
	return nil
}

// dropCopy treats a copy as dropped. Unless the packet is damaged, it found no room, and so all its copies are.
func (s *Switch) dropCopy(t *transit, to fate.Lane, now units.Cycle) *Violation {
	t.leaves = max(t.leaves, now)
	reason := cmp.Or(fate.DamageOf(t.Flags), fate.NoRoom(t.From.VL))
	for {
		s.removeCopy(t, to)
		v := tell(s, Observer.Dropped, Drop{&t.Packet, to, reason, now, len(t.left) == 0 && t.taken == nil})
		if v != nil || t.damaged() || len(t.left) == 0 {
			return v
		}
		to = t.left[0]
	}
}

// dropRest treats all that is left of a packet as dropped.
func (s *Switch) dropRest(t *transit, now units.Cycle) *Violation {
	for len(t.left) != 0 {
		if v := s.dropCopy(t, t.left[0], now); v != nil {
			return v
		}
	}
	return nil
}

// removeCopy takes a copy that has left, or was dropped, out of its flow.
func (s *Switch) removeCopy(t *transit, to fate.Lane) {
	f := s.flow(t.From, to)
	if i := slices.Index(f.queue, t); i == 0 {
		f.queue[0], f.queue = nil, f.queue[1:]
	} else {
		f.queue = slices.Delete(f.queue, i, i+1)
	}
	if t.counted(to) {
		f.add(&t.Packet, -1)
	}
	l := s.lane(t.From)
	l.active = max(l.active, t.leaves)
	t.left = slices.DeleteFunc(t.left, func(out fate.Lane) bool { return out == to })
	if len(t.left) == 0 {
		s.free(t, t.leaves)
		s.retire(t)
	}
}

func (s *Switch) free(t *transit, at units.Cycle) {
	if l := s.lane(t.From); !t.freed {
		t.freed, l.leaving = true, append(l.leaving, release{at, t.Blocks})
	}
}

// retire counts a packet that is finished, and forgets the oldest such packet.
func (s *Switch) retire(t *transit) {
	if t.taken == nil {
		s.report.Dropped++
		if loan := &s.lane(t.From).loan; t.Outputs != nil && t.Flags&fate.Damage != 0 && t.From.VL != units.VL15 {
			loan.damagedDrop = max(loan.damagedDrop, t.Line)
		}
	}
	s.done = append(s.done, t)
	if len(s.done) > remembered {
		if old := s.done[0]; s.known[old.ID] == old {
			delete(s.known, old.ID)
		}
		s.done[0], s.done = nil, s.done[1:]
	}
}

// inside returns the packets that have yet to leave, oldest first.
func (s *Switch) inside() (all []*transit) {
	for _, t := range s.known {
		if len(t.left) != 0 {
			all = append(all, t)
		}
	}
	slices.SortFunc(all, func(a, b *transit) int { return cmp.Compare(a.Line, b.Line) })
	return all
}
