package collective

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Member is one rank's part of a job, as its host's port sees it.
type Member struct {
	job    *Job
	crew   *crew
	rank   int
	role   role
	repeat int
	due    units.Tick  // when its next packet can be sent, which may be in the past, or Never
	got    units.Bytes // of results, over all repeats
	psns   map[units.LID]uint32

	Sent, Received units.Bytes // packet lengths, over the whole run
}

// role is an algorithm at one rank. Each method leaves Member.due current.
type role interface {
	begin(at units.Tick)
	nextSize() units.Bytes
	// take returns the next segment, with the LID and the queue pair that it goes to.
	take(start units.Tick) (*packet.Segment, units.LID, uint32)
	deliver(at units.Tick, s *packet.Segment)
	progress() float64 // through this repeat
}

// length returns that of the next packet, while one is due.
func (m *Member) length() units.Bytes {
	const overhead = 26
	return overhead + packet.SegmentHeader + (m.role.nextSize()+3)&^3
}

// take makes p the next packet, which leaves at start. The host adds its identity, SLID and VL.
func (m *Member) take(start units.Tick, p *packet.Packet) {
	j := m.job
	*p = packet.Packet{Created: m.due, Sent: start, Flow: j.Flow, SL: j.SL, Partition: j.Partition}
	var s *packet.Segment
	s, p.DLID, p.QP = m.role.take(start)
	s.Operator, s.Type = uint8(j.Operator), uint8(j.Type)
	p.Carry(s)
	if m.psns == nil {
		m.psns = map[units.LID]uint32{}
	}
	p.PSN = m.psns[p.DLID]
	m.psns[p.DLID] = (p.PSN + 1) % (1 << 24)
	m.Sent += p.Length
}

// deliver takes a packet of the job whose last byte arrived at the given time. due may fall, but not below that.
func (m *Member) deliver(at units.Tick, p *packet.Packet) {
	m.Received += p.Length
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
	m.due, m.crew.finished = Never, max(m.crew.finished, at)
	m.crew.running--
}
