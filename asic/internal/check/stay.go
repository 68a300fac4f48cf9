package check

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
)

// stay returns that of the event's packet, or fails. A packet in a forwarding loop can come back
// before it has left, and then the event is of the earliest stay that it fits.
func (c *Checker) stay(p *port) (found *stay) {
	e := c.event
	for s := p.stored[identify(&e.Packet)]; s != nil; s = s.earlier {
		switch {
		case s.vl != e.VL:
		case s.blocks == 0 && e.Kind == sim.Drop:
			return s // what is not stored is dropped at once
		case found == nil || c.fits(s):
			found = s
		}
	}
	if found == nil {
		c.fail("it is not in this buffer")
	}
	return found
}

// fits reports whether the event is one that can come next in a stay.
func (c *Checker) fits(s *stay) bool {
	switch e := c.event; e.Kind {
	case sim.Request:
		return s.requests == 0 || e.Packet.DLID.Multicast() && s.askedAt == e.Cycle && s.lastOut < e.Out
	case sim.Grant:
		out := c.port(e.Out)
		return out != nil && !out.waiting(pathOf(e)).empty() && *out.waiting(pathOf(e)).front() == s
	case sim.Release:
		return s.requests > 0 && s.grants == s.requests && s.done == e.Cycle
	default: // of two stays, a drop for damage is that of the damaged one
		return s.requests == 0 && (e.Reason != packet.DropBadCRC || s.flags&packet.BadCRC != 0) &&
			(e.Reason != packet.DropBadEnd || s.flags&packet.BadEnd != 0)
	}
}

// forget ends one stay of a packet.
func (p *port) forget(id identity, s *stay) {
	switch later := p.stored[id]; {
	case later != s:
		for later.earlier != s {
			later = later.earlier
		}
		later.earlier = s.earlier
	case s.earlier != nil:
		p.stored[id] = s.earlier
	default:
		delete(p.stored, id)
	}
}
