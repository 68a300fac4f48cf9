package host

import "github.com/ibchip/ibchip/internal/units"

// chooseReliable picks the first of a station's connections that is not held back, and returns
// the length of its packet, or 0. ACKs are never held back.
func (c *controlled) chooseReliable(now units.Cycle, s *station) units.Bytes {
	s.picked, s.passed = nil, 0
	if s.acking.size != 0 {
		return s.length()
	}
	free := func(dlid units.LID, qp uint32, sl units.SL) bool {
		release := c.release(s.entry, dlid, qp, sl)
		if release > now {
			c.offer.Next = min(c.offer.Next, release)
		}
		return release <= now
	}
	for n := s.ready.first; n != nil; n = n.next {
		if r := n.owner; free(r.dlid, r.peer.qp, r.sl) {
			s.picked = r
			return wireLength(s.request(r))
		}
	}
	for i := range s.answering.size {
		if r := *s.answering.at(i); free(r.dlid, r.qp, r.sl) {
			s.passed = i
			return wireLength(s.response(r))
		}
	}
	return 0
}
