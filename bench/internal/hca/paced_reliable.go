package hca

import "github.com/ibchip/ibchip/internal/units"

// chooseReliable picks the first of a station's connections that is not held back, and returns
// the length of its packet, or 0. ACKs are never held back.
func (c *controlled) chooseReliable(now units.Cycle, s *station) (pick, units.Bytes) {
	s.picked, s.passed = nil, 0
	if s.acking.size != 0 {
		return pick{}, s.length()
	}
	free := func(dlid units.LID, qp uint32, sl units.SL) bool {
		return c.reached(now, c.release(s.entry, dlid, qp, sl))
	}
	for n := s.ready.first; n != nil; n = n.next {
		if r := n.owner; free(r.dlid, r.peer.qp, r.sl) {
			s.picked = r
			return pick{}, wireLength(s.request(r))
		}
	}
	if s.flow.bypass != nil && s.ready.first != nil && c.reached(now, s.flushing.Edge()) {
		if p, m := c.look(now, s.flow, s.wouldSend); p.passes {
			return p, wireLength(s.requestOf(&work{size: m.Size, end: s.entry.plan.Packets(m.Size)}, 0))
		}
	}
	for i := range s.answering.size {
		if r := *s.answering.at(i); free(r.dlid, r.qp, r.sl) {
			s.passed = i
			return pick{}, wireLength(s.response(r))
		}
	}
	return pick{}, 0
}

// requesterOf returns the connection that would take a message, or nil if that is not made yet.
func (s *station) requesterOf(m opening) *requester {
	return s.requesters[connection{s.entry.addresses[m.Destination].Base, m.qp}]
}

// wouldSend reports whether a message's first packet would be its connection's next, and fit the window.
// It assumes the largest size, so that the answer is the same for all the messages of a connection.
func (s *station) wouldSend(m opening) bool {
	r := s.requesterOf(m)
	return r == nil || !r.failed && r.next == r.end && s.fits(r, r.end+s.entry.plan.Packets(s.flow.pace().Largest))
}

// openPassing opens the messages of a bypass's pass, and picks the last of them.
func (s *station) openPassing() {
	b := s.flow.bypass
	last := *b.opening.at(b.opening.size - 1)
	for range b.opening.size {
		s.open()
	}
	s.picked = s.requesterOf(last)
}
