package collective

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/units"
)

// sendNumber returns the number of the step in which the receiver takes this step's message.
func (c *chain) sendNumber() int64 {
	if c.relayed {
		return c.number() - 1
	}
	return c.number()
}

// post sends the message of the chain's step, when that begins.
func (c *chain) post(p piece) {
	if c.Team.Unreliable {
		c.across.post(c, p)
		return
	}
	number, to := c.sendNumber(), c.members[c.to]
	if c.Process.Local(to.Process) {
		c.local += p.size
	}
	c.Process.At(c.readyAt, func() {
		c.Process.Send(process.Message{
			To: to.Process, Size: p.size, Data: p.data,
			Announced: func(accept func()) { to.announce(number, accept) },
			Arrived:   func() { to.arrive(number, to.Process.Now(), p) },
			Left:      func() { c.left(c.Process.Now()) },
		})
	})
}

// segmenter cuts the messages of a member's steps into unreliable segments, one message at a time.
type segmenter struct {
	*Member
	outlet Outlet
	due    units.Tick

	step    *chain
	message piece
	offset  units.Bytes // of the next segment
}

func newSegmenter(m *Member) *segmenter {
	s := &segmenter{Member: m, due: process.Never}
	s.outlet = newOutlet(s)
	return s
}

func (s *segmenter) post(c *chain, p piece) {
	s.step, s.message, s.offset, s.due = c, p, p.offset, c.readyAt+s.posting(p.size)
	s.outlet.Stirred()
}

// Due implements segmentPort.
func (s *segmenter) Due() units.Tick { return s.due }

// Next implements segmentPort.
func (s *segmenter) Next() (*packet.Segment, Destination) {
	to, next := s.Team.Ranks[s.step.to], s.message.cut(s.offset, s.Team.Payload)
	data := zeros
	if s.data != nil {
		data = s.message.data[next.offset-s.message.offset:]
	}
	segment := s.header(s.Call, packet.Across, s.step.sendNumber(), next.offset)
	segment.Data, segment.Target = data[:next.size], int32(to.Host)
	return segment, Destination{to.Host, to.LID, s.Team.QP}
}

// Leaves implements segmentPort.
func (s *segmenter) Leaves(at units.Tick) {
	s.offset = s.message.cut(s.offset, s.Team.Payload).end()
	if s.offset == s.message.end() {
		s.due = process.Never
		s.step.left(at)
	}
}

// Receive implements segmentPort.
func (s *segmenter) Receive(at units.Tick, segment *packet.Segment) {
	if segment.Way == packet.Across {
		s.arrive(segment.Number, at, piece{span{segment.Offset, units.Bytes(len(segment.Data))}, segment.Data})
	}
}
