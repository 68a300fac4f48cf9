package collective

import (
	"maps"
	"slices"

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
	// It also leaves the trees without a Recovery.
	Unreliable bool
	Payload    units.Bytes // the most data in such a segment: a multiple of 16
	QP         uint32      // of those segments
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
	Outlets []*Outlet

	rank    int
	members []*Member // by rank
	data    *group    // nil if only the timing matters

	// Of the latest call.
	*Call
	role  role
	done  func(at units.Tick)
	sent  units.Bytes
	local units.Bytes

	calls    int64              // that it has begun
	got      units.Bytes        // of results, over all calls
	steps    int64              // of its calls on the hosts so far, which numbers their messages
	arrivals map[int64]*arrival // by step

	leaves map[Algorithm]*leaf
	across *segmenter          // nil unless the team is Unreliable
	madeBy *aggregation.Vertex // the root of the tree that reduced the piece which it accepts, or nil
}

// role is an algorithm at one rank.
type role interface {
	begin(at units.Tick)
	progress() float64
}

// Members returns the team's members, given the process of each rank.
func (t *Team) Members(processes []*process.Process) []*Member {
	members := make([]*Member, len(t.Ranks))
	for rank := range members {
		members[rank] = &Member{Team: t, Process: processes[rank], rank: rank, members: members, leaves: map[Algorithm]*leaf{}, arrivals: map[int64]*arrival{}}
	}
	for _, a := range slices.Sorted(maps.Keys(t.Trees)) {
		shared := &attempt{tree: t.Trees[a]}
		for _, m := range members {
			m.leaves[a] = newLeaf(m, shared)
			m.Outlets = append(m.Outlets, &m.leaves[a].outlet)
		}
	}
	for _, m := range members {
		if t.Unreliable {
			m.across = newSegmenter(m)
			m.Outlets = append(m.Outlets, &m.across.outlet)
		}
	}
	return members
}

// Begin makes a call at a time, once the last one is done. done is told when it ends, which may lie ahead.
func (m *Member) Begin(c *Call, a Algorithm, at units.Tick, done func(at units.Tick)) {
	m.Call, m.done, m.sent, m.local, m.calls = c, done, 0, 0, m.calls+1
	if l := m.leaves[a]; l != nil {
		m.role = l
	} else {
		m.role = newPeer(m, a)
	}
	m.role.begin(at + m.Process.Costs.CollectiveStart)
}

// Payload returns the bytes of data that the rank has sent in its latest call.
func (m *Member) Payload() units.Bytes { return m.sent }

// LocalPayload returns the part of Payload that stayed inside the rank's server.
func (m *Member) LocalPayload() units.Bytes { return m.local }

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
