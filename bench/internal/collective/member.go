package collective

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/units"
)

// Team is hosts that make collective calls together. Nothing changes it during a run.
type Team struct {
	Ranks    []Rank
	Trees    map[Algorithm]*aggregation.Tree
	Overhead units.Tick // that a host spends on each step, or on each operation of a tree

	// Unreliable sends the steps of an algorithm on the hosts as segments, as a tree's are, and not as messages.
	Unreliable bool
	Payload    units.Bytes // the most data in such a segment: a multiple of 16
	QP         uint32      // of those segments
}

// Has reports whether a segment that reaches one of the team's hosts is the team's.
func (t *Team) Has(s *packet.Segment) bool {
	for _, tree := range t.Trees {
		if tree.Number == s.Tree {
			return true
		}
	}
	return s.Way == packet.Across
}

// Rank is one host of a team.
type Rank struct {
	Host    int
	LID     units.LID
	Costs   process.Costs
	Delay   units.Tick // by which it straggles into each repeat of a job
	Corrupt bool       // it sends its first value with a bit flipped
}

// Member is one rank of a team in a run.
type Member struct {
	Team    *Team
	Process *process.Process
	// Stirred is called when Due may have fallen, other than by Receive. The adapter sets it.
	Stirred func()

	rank    int
	members []*Member // by rank
	data    *group    // nil if only the timing matters

	// Of the latest call.
	*Call
	role  role
	done  func(at units.Tick)
	sent  units.Bytes
	local units.Bytes

	calls    int64                       // that it has begun
	got      units.Bytes                 // of results, over all calls
	steps    int64                       // of its calls on the hosts so far, which numbers their messages
	segments map[*aggregation.Tree]int64 // likewise on each tree
	arrivals map[int64]*arrival          // by step

	source segmentSource
	due    units.Tick
}

// role is an algorithm at one rank.
type role interface {
	begin(at units.Tick)
	progress() float64
}

// segmentSource is what a member's segments come from. Both methods leave Member.due current.
type segmentSource interface {
	segment() (*packet.Segment, Destination)
	leaves(at units.Tick)
}

// Destination is where a segment goes.
type Destination struct {
	Host int // negative for an aggregation engine
	LID  units.LID
	QP   uint32
}

// Members returns the team's members, given the process of each rank.
func (t *Team) Members(processes []*process.Process) []*Member {
	members := make([]*Member, len(t.Ranks))
	for rank := range members {
		members[rank] = &Member{
			Team: t, Process: processes[rank], Stirred: func() {}, rank: rank, members: members,
			segments: map[*aggregation.Tree]int64{}, arrivals: map[int64]*arrival{}, due: process.Never,
		}
	}
	return members
}

// Begin makes a call at a time, once the last one is done. done is told when it ends, which may lie ahead.
func (m *Member) Begin(c *Call, a Algorithm, at units.Tick, done func(at units.Tick)) {
	m.Call, m.done, m.sent, m.local, m.calls = c, done, 0, 0, m.calls+1
	if tree := m.Team.Trees[a]; tree != nil {
		m.role = newLeaf(m, tree)
	} else {
		m.role = newPeer(m, a)
	}
	m.role.begin(at + m.Process.Costs.CollectiveStart)
}

// Payload returns the bytes of data that the rank has sent in its latest call.
func (m *Member) Payload() units.Bytes { return m.sent }

// LocalPayload returns the part of Payload that stayed inside the rank's server.
func (m *Member) LocalPayload() units.Bytes { return m.local }

// Due returns when the rank's next segment can be sent, which may be in the past, or process.Never.
func (m *Member) Due() units.Tick { return m.due }

// Next makes the segment that is due. The one after it is not known until Leaves is called.
func (m *Member) Next() (*packet.Segment, Destination) {
	s, to := m.source.segment()
	s.Operator, s.Type, s.Blank = uint8(m.Operator), uint8(m.Type), m.data == nil
	return s, to
}

// Leaves reports that the segment starts on the wire.
func (m *Member) Leaves(at units.Tick) { m.source.leaves(at) }

// Receive takes a segment whose last byte arrived at the given time. Due may fall, but not below that.
func (m *Member) Receive(at units.Tick, s *packet.Segment) {
	if s.Way == packet.Across {
		m.arrive(s.Number, at, piece{span{s.Offset, units.Bytes(len(s.Data))}, s.Data})
	} else if l, onTree := m.role.(*leaf); onTree {
		l.deliver(at, s)
	}
}

// postSegments has the adapter send a source's segments, of which the first has some size and is posted at a time.
func (m *Member) postSegments(source segmentSource, size units.Bytes, at units.Tick) {
	costs := &m.Process.Costs
	m.source, m.due = source, at+costs.Post+costs.ToWire(size, true)
	m.Stirred()
}

// zeros stands for the data of any segment if only the timing matters.
var zeros = make([]byte, 4*units.KiB)

// contribution returns a piece of the rank's input as it sends it, in buffer if that is large enough.
// It is nil if only the timing matters.
func (m *Member) contribution(s span, buffer []byte) []byte {
	if m.data == nil {
		return nil
	}
	data := m.data.job.input(m.rank, s, buffer)
	if m.Team.Ranks[m.rank].Corrupt && len(data) > 0 && (s.offset == 0 || m.Op == Allgather && s.offset == m.share(m.rank).offset) {
		data[m.Type.Size()-1] ^= 0x40
	}
	return data
}

// accept takes a piece of the rank's result, which never changes again. from matters only to an AllToAll.
func (m *Member) accept(p piece, from int) {
	m.got += p.size
	if m.data != nil && p.size != 0 {
		m.data.accept(m.rank, p, from)
	}
}
