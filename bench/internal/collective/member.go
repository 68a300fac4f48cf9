package collective

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Member is one rank's part of a job, as its host's adapter sees it.
type Member struct {
	job    *Job
	group  *group
	rank   int
	role   role
	repeat int
	due    units.Tick
	got    units.Bytes // of results, over all repeats

	// Begun is called if the job begins during the run, so that the adapter looks at Due again.
	Begun func(now units.Cycle)

	Sent, Received units.Bytes // packet lengths, over the whole run
	sent, received int64       // packets
}

// role is an algorithm at one rank. Each method leaves Member.due current.
type role interface {
	begin(at units.Tick)
	segment() (*packet.Segment, Destination)
	leaves(at units.Tick)
	deliver(at units.Tick, s *packet.Segment)
	progress() float64 // through this repeat
}

// Destination is where a segment goes.
type Destination struct {
	Host int // nobody for an aggregation engine
	LID  units.LID
	QP   uint32
}

// Due returns when the rank's next segment can be sent, which may be in the past, or Never.
func (m *Member) Due() units.Tick { return m.due }

// Next makes the segment that is due. The one after it is not known until Leaves is called.
func (m *Member) Next() (*packet.Segment, Destination) {
	s, to := m.role.segment()
	s.Operator, s.Type = uint8(m.job.Operator), uint8(m.job.Type)
	return s, to
}

// Leaves reports that the segment starts on the wire, in a packet of the given length.
func (m *Member) Leaves(at units.Tick, length units.Bytes) {
	m.Sent, m.sent = m.Sent+length, m.sent+1
	m.role.leaves(at)
}

// Receive takes a packet of the job whose last byte arrived at the given time. Due may fall, but not below that.
func (m *Member) Receive(at units.Tick, p *packet.Packet) {
	m.Received, m.received = m.Received+p.Length, m.received+1
	m.role.deliver(at, p.Segment())
}

// waiting reports whether the rank has begun and still expects packets.
func (m *Member) waiting() bool { return m.role != nil && m.repeat < m.job.Repeat }

// overhead is the time that the host takes to act on a finished step or operation.
func (m *Member) overhead() units.Tick { return m.job.Overhead + m.job.Ranks[m.rank].Latency }

func (m *Member) beginRepeat(at units.Tick) {
	j := m.job
	skew := j.Draws.Sub(0).Sub(uint64(m.rank)).Below(uint64(m.repeat), int(j.Skew)+1)
	m.role.begin(at + units.Tick(skew) + j.Ranks[m.rank].Delay)
}

func (m *Member) endRepeat(at units.Tick) {
	j := m.job
	m.repeat++
	if m.repeat < j.Repeat {
		m.beginRepeat(at)
		return
	}
	m.due, m.group.finished = Never, max(m.group.finished, at)
	m.group.running--
}
