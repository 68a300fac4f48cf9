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
		c.postSegments(&segmenter{chain: c, message: p, offset: p.offset}, p.size, c.readyAt)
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

// segmenter cuts the message of a step into unreliable segments.
type segmenter struct {
	*chain
	message piece
	offset  units.Bytes // of the next segment
}

func (s *segmenter) segment() (*packet.Segment, Destination) {
	to, next := s.Team.Ranks[s.to], s.message.cut(s.offset, s.Team.Payload)
	data := zeros
	if s.data != nil {
		data = s.message.data[next.offset-s.message.offset:]
	}
	return &packet.Segment{Data: data[:next.size], Number: s.sendNumber(), Offset: next.offset, Target: int32(to.Host), Way: packet.Across},
		Destination{to.Host, to.LID, s.Team.QP}
}

func (s *segmenter) leaves(at units.Tick) {
	s.offset = s.message.cut(s.offset, s.Team.Payload).end()
	if s.offset == s.message.end() {
		s.due = process.Never
		s.left(at)
	}
}
