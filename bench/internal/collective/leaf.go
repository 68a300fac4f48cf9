package collective

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
)

// leaf is a host at the foot of an aggregation tree. It sends every segment of
// the vector, with data or without, and gets an answer to each.
type leaf struct {
	*Member
	next           span        // to send
	sent, answered int64       // through all repeats
	back           units.Bytes // of the vector that has been answered in this repeat
	inUse          [][]byte    // the data of the segments not yet answered, if the job recycles it
	more           bool        // this repeat has segments left to send
}

func newLeaf(m *Member) role { return &leaf{Member: m} }

// segmentAt returns the segment that starts at an offset. None spans two ranks' shares if shares matter.
func (l *leaf) segmentAt(offset units.Bytes) span {
	j := l.job
	within := span{0, j.VectorSize()}
	if j.Op == ReduceScatter || j.Op == Allgather {
		within = j.share(min(j.owner(offset), len(j.Ranks)-1))
	}
	return within.cut(offset, j.tree.Payload)
}

func (l *leaf) begin(at units.Tick) { l.next, l.back, l.more, l.due = l.segmentAt(0), 0, true, at }

func (l *leaf) contributes() bool {
	switch j := l.job; j.Op {
	case Broadcast:
		return l.rank == j.Root
	case Allgather:
		return l.rank == j.owner(l.next.offset)
	}
	return true
}

func (l *leaf) segment() (*packet.Segment, Destination) {
	j := l.job
	s := &packet.Segment{Number: l.sent, Offset: l.next.offset, Target: packet.Everyone, Tree: j.tree.Number, Way: packet.Up}
	if l.contributes() {
		s.Data = j.contribution(l.rank, l.next, l.group.spareBuffer())
		if j.recycles {
			l.inUse = append(l.inUse, s.Data)
		}
	}
	if j.Op == Reduce {
		s.Target = int32(j.Ranks[j.Root].Host)
	} else if j.Op == ReduceScatter && l.next.size > 0 {
		s.Target = int32(j.Ranks[j.owner(l.next.offset)].Host)
	}
	return s, Destination{nobody, j.tree.Leaves[j.Ranks[l.rank].Host], aggregation.QP(j.tree.Number)}
}

func (l *leaf) leaves(units.Tick) {
	j := l.job
	l.sent++
	l.more = l.next.end() < j.VectorSize()
	if l.more {
		l.next = l.segmentAt(l.next.end())
	}
	if !l.more || j.tree.Windowed && l.sent-l.answered >= int64(j.tree.Slots) {
		l.due = Never
	}
}

func (l *leaf) deliver(at units.Tick, s *packet.Segment) {
	j := l.job
	if s.Number != l.answered {
		l.group.wrong = true
	}
	piece := l.segmentAt(s.Offset)
	l.back += piece.size
	if piece.size > 0 && (s.Target == packet.Everyone || int(s.Target) == j.Ranks[l.rank].Host) {
		l.accept(piece, s.Data)
	}
	if j.recycles {
		l.group.spare, l.inUse = append(l.group.spare, l.inUse[0]), l.inUse[1:]
	}
	l.answered++
	switch {
	case l.more:
		l.due = min(l.due, at)
	case l.answered == l.sent:
		l.endRepeat(at + l.overhead())
	}
}

func (l *leaf) progress() float64 {
	if !l.waiting() {
		return 0
	}
	return float64(l.back) / float64(max(l.job.VectorSize(), 1))
}
