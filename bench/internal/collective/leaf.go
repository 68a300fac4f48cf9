package collective

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/units"
)

// leaf is a host at the foot of an aggregation tree. It sends every segment of
// the vector, with data or without, and gets an answer to each.
type leaf struct {
	*Member
	tree           *aggregation.Tree
	next           span        // to send
	left, answered int64       // segments, through all calls on the tree
	back           units.Bytes // of the vector that has been answered
	inUse          [][]byte    // the data of the segments not yet answered, if the job recycles it
	more           bool        // it has segments left to send
	posted         units.Tick  // when the latest segment was due
}

func newLeaf(m *Member, tree *aggregation.Tree) *leaf {
	return &leaf{Member: m, tree: tree, left: m.segments[tree], answered: m.segments[tree], more: true}
}

// segmentAt returns the segment that starts at an offset. None spans two ranks' shares if shares matter.
func (l *leaf) segmentAt(offset units.Bytes) span {
	within := l.whole()
	if l.Op == ReduceScatter || l.Op == Allgather {
		within = l.share(min(l.owner(offset), l.Hosts-1))
	}
	return within.cut(offset, l.tree.Payload)
}

func (l *leaf) begin(at units.Tick) {
	l.next = l.segmentAt(0)
	l.postSegments(l, l.next.size, at)
}

func (l *leaf) contributes() bool {
	switch l.Op {
	case Broadcast:
		return l.rank == l.Root
	case Allgather:
		return l.rank == l.owner(l.next.offset)
	}
	return true
}

func (l *leaf) recycles() bool { return l.data != nil && l.data.job.recycles }

func (l *leaf) segment() (*packet.Segment, Destination) {
	ranks := l.Team.Ranks
	s := &packet.Segment{Number: l.left, Offset: l.next.offset, Target: packet.Everyone, Tree: l.tree.Number, Way: packet.Up}
	switch {
	case !l.contributes():
	case l.data == nil:
		s.Data = zeros[:l.next.size]
	default:
		s.Data = l.contribution(l.next, l.data.spareBuffer())
	}
	if l.recycles() {
		l.inUse = append(l.inUse, s.Data)
	}
	if l.Op == Reduce {
		s.Target = int32(ranks[l.Root].Host)
	} else if l.Op == ReduceScatter && l.next.size > 0 {
		s.Target = int32(ranks[l.owner(l.next.offset)].Host)
	}
	l.sent += units.Bytes(len(s.Data))
	return s, Destination{nobody, l.tree.Leaves[ranks[l.rank].Host], aggregation.QP(l.tree.Number)}
}

func (l *leaf) windowFull() bool { return l.tree.Windowed && l.left-l.answered >= int64(l.tree.Slots) }

// leaves has software post each segment of a low-latency tree. The adapter streams the others by itself.
func (l *leaf) leaves(units.Tick) {
	l.left++
	l.posted, l.more = l.due, l.next.end() < l.VectorSize()
	if l.more {
		l.next = l.segmentAt(l.next.end())
	}
	if !l.more || l.windowFull() {
		l.due = process.Never
	} else if !l.tree.Streaming {
		l.due += l.Process.Costs.Post
	}
}

func (l *leaf) deliver(at units.Tick, s *packet.Segment) {
	costs, got := &l.Process.Costs, l.segmentAt(s.Offset)
	if l.data != nil && s.Number != l.answered {
		l.data.wrong = true
	}
	l.back += got.size
	if s.Target == packet.Everyone || int(s.Target) == l.Team.Ranks[l.rank].Host {
		l.accept(piece{got, s.Data}, nobody)
	}
	if l.recycles() {
		l.data.spare, l.inUse = append(l.data.spare, l.inUse[0]), l.inUse[1:]
	}
	l.answered++
	switch {
	case l.more && l.due == process.Never && !l.tree.Streaming: // the answer's way to software, and the next segment's way back
		l.due = max(at+costs.Doorbell+costs.ToWire(l.next.size, true), l.posted) + costs.Post
	case l.more && l.due == process.Never:
		l.due = at
	case l.ended():
		l.segments[l.tree] = l.left
		l.done(at + costs.Receive + l.Team.Overhead)
	}
}

func (l *leaf) ended() bool { return !l.more && l.answered == l.left }

func (l *leaf) progress() float64 { return float64(l.back) / float64(max(l.VectorSize(), 1)) }

// OnTree reports whether a team's members have all begun a call on a tree, which is still under way.
func OnTree(members []*Member) bool {
	var oldest *leaf
	for _, m := range members {
		if l, is := m.role.(*leaf); is && !l.ended() && (oldest == nil || l.calls < oldest.calls) {
			oldest = l
		}
	}
	return oldest != nil && !slices.ContainsFunc(members, func(m *Member) bool { return m.calls < oldest.calls })
}
