package collective

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/units"
)

// leaf is a host at the foot of an aggregation tree, through all its calls there. It sends every segment of
// each vector, with data or without, and gets an answer to each.
type leaf struct {
	*Member
	*attempt // shared by the tree's leaves
	outlet   Outlet

	// No rank ends a call before all have begun it, so none can need a segment from before the last two.
	recent [2]treeCall
	begun  int64 // calls

	next     position   // to send
	answered int64      // the segment whose answer comes next
	lacks    position   // the first segment with no answer. It is beyond answered while the leaf helps others to catch up
	fresh    int64      // the first segment that it has never sent
	clear    units.Tick // from when the tree lets it send, or process.Never
	posted   units.Tick // when the latest segment was due

	back  units.Bytes // of the latest vector that has been answered
	inUse [][]byte    // the data of the segments not yet answered, if the job recycles it
	kept  [][]byte    // the latest answers of an Allreduce, while another rank may lack them
}

type treeCall struct {
	*Call
	ready units.Tick // when its first segment can be sent
}

// position is one of the segments of all calls on a tree.
type position struct {
	index  int64
	call   int64
	offset units.Bytes
}

// newLeaf gives a member its end of a tree.
func newLeaf(m *Member, a *attempt) *leaf {
	l := &leaf{Member: m, attempt: a}
	l.outlet = newOutlet(l)
	return l
}

func (l *leaf) callOf(p position) *treeCall { return &l.recent[p.call%2] }

// segmentOf returns the segment of a call that starts at an offset. None spans two ranks' shares if shares matter.
func (l *leaf) segmentOf(c *Call, offset units.Bytes) span {
	within := c.whole()
	if c.Op == ReduceScatter || c.Op == Allgather {
		within = c.share(min(c.owner(offset), c.Hosts-1))
	}
	return within.cut(offset, l.tree.Payload)
}

func (l *leaf) spanAt(p position) span { return l.segmentOf(l.callOf(p).Call, p.offset) }

func (l *leaf) after(p position) position {
	if end := l.spanAt(p).end(); end < l.callOf(p).VectorSize() {
		return position{p.index + 1, p.call, end}
	}
	return position{p.index + 1, p.call + 1, 0}
}

func (l *leaf) begin(at units.Tick) {
	l.recent[l.begun%2] = treeCall{l.Call, at + l.posting(l.segmentOf(l.Call, 0).size)}
	l.begun, l.back = l.begun+1, 0
	l.outlet.Stirred()
}

// Due implements segmentPort.
func (l *leaf) Due() units.Tick {
	if l.next.call == l.begun {
		return process.Never
	}
	return max(l.clear, l.callOf(l.next).ready)
}

// part returns the data of the next segment.
func (l *leaf) part(c *Call, s span) []byte {
	donated := c.Op == Allreduce && l.next.index < l.donated
	switch {
	case c.Op == Broadcast && l.rank != c.Root, c.Op == Allgather && l.rank != c.owner(s.offset), donated && l != l.donor:
		return nil
	case l.data == nil:
		return zeros[:s.size]
	case donated:
		return l.kept[int64(len(l.kept))-(l.lacks.index-l.next.index)]
	}
	return l.contribution(s, l.data.spareBuffer())
}

func (l *leaf) recycles() bool { return l.data != nil && l.data.job.recycles && !l.resumes }

// Next implements segmentPort.
func (l *leaf) Next() (*packet.Segment, Destination) {
	ranks, c, next := l.Team.Ranks, l.callOf(l.next).Call, l.spanAt(l.next)
	s := l.header(c, packet.Up, l.next.index+l.shift, next.offset)
	s.Tree, s.Target, s.Data = l.tree.Number, packet.Everyone, l.part(c, next)
	if l.recycles() {
		l.inUse = append(l.inUse, s.Data)
	}
	if c.Op == Reduce {
		s.Target = int32(ranks[c.Root].Host)
	} else if c.Op == ReduceScatter && next.size > 0 {
		s.Target = int32(ranks[c.owner(next.offset)].Host)
	}
	if l.next.index == l.fresh {
		l.fresh, l.sent = l.fresh+1, l.sent+units.Bytes(len(s.Data))
	}
	return s, Destination{nobody, l.tree.Leaves[ranks[l.rank].Host], l.tree.QP}
}

// Leaves has software post each segment of a low-latency tree. The adapter streams the others by itself.
func (l *leaf) Leaves(units.Tick) {
	l.posted = l.Due()
	l.next, l.clear = l.after(l.next), l.posted
	if l.tree.Windowed && l.next.index-l.answered >= int64(l.tree.Slots) {
		l.clear = process.Never
	} else if !l.tree.Streaming {
		l.clear += l.Process.Costs.Post
	}
}

// Receive implements segmentPort.
func (l *leaf) Receive(at units.Tick, s *packet.Segment) {
	inTurn := s.Number == l.answered+l.shift
	if s.Way != packet.Down || s.Tree != l.tree.Number || l.resumes && (!inTurn || l.halted) {
		return
	}
	if l.data != nil && !inTurn {
		l.data.wrong = true
	}
	if l.recycles() {
		l.data.spare, l.inUse = append(l.data.spare, l.inUse[0]), l.inUse[1:]
	}
	switch costs := &l.Process.Costs; {
	case l.clear != process.Never:
	case l.tree.Streaming || l.next.offset == 0:
		l.clear = at
	default: // the answer's way to software, and the next segment's way back
		l.clear = max(at+costs.Doorbell+costs.ToWire(l.spanAt(l.next).size, true), l.posted) + costs.Post
	}
	l.answered++
	if l.answered > l.lacks.index {
		l.take(at, s)
	}
}

// take uses the answer that the leaf lacks, which is of its latest call.
func (l *leaf) take(at units.Tick, s *packet.Segment) {
	got, root := l.segmentOf(l.Call, s.Offset), l.tree.Root
	if l.resumes && l.data != nil && l.Op == Allreduce {
		l.kept, root = append(l.kept, s.Data), l.maker(l.lacks.index)
	}
	if s.Target == packet.Everyone || int(s.Target) == l.Team.Ranks[l.rank].Host {
		l.madeBy = root
		l.accept(piece{got, s.Data}, nobody)
	}
	l.back, l.lacks = l.back+got.size, l.after(l.lacks)
	if l.ended() {
		l.done(at + l.Process.Costs.Receive + l.Team.Overhead)
	}
}

// goBack has the leaf post its segments again in cycle now, from one on.
func (l *leaf) goBack(now units.Cycle, to position) {
	l.next, l.answered, l.clear = to, to.index, now.Tick()
	if to.call < l.begun {
		l.clear += l.posting(l.spanAt(to).size)
	}
}

func (l *leaf) ended() bool { return l.lacks.call == l.begun }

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
