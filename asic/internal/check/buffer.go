package check

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// stay is a packet's time in an input buffer.
type stay struct {
	id         identity
	arrival    int64       // its place among the port's arrivals
	header     units.Cycle // in which it was received
	head, tail units.Tick
	flags      packet.Flags // on arrival
	blocks     int64        // 0 if it was not stored
	vl         units.VL
	earlier    *stay // of the same packet in this buffer, if a forwarding loop has brought it back
	copies           // kept by the core
}

// held returns the bytes in the input buffer of the event's VL.
func (p *port) held() units.Bytes {
	return units.Bytes(p.lanes[p.event.VL].used) * p.Block(p.event.VL)
}

// hidden reports whether the port is a stand-in's, whose input buffers the events do not show. Its maker judges its credit.
func (p *port) hidden() bool { return p.Chip != nil && p.Chip.StandIn != nil }

func (p *port) checkLevel() {
	if p.event.Level != p.held() && !p.hidden() {
		p.fail("the buffer is said to hold %d bytes, and its packets take %d", p.event.Level, p.held())
	}
}

func (p *port) receive() {
	e := p.event
	if !p.takeOffWire() {
		return
	}
	id := identify(&e.Packet)
	s := &stay{id: id, arrival: p.arrivals, header: e.Cycle, head: e.Head, tail: e.Tail, vl: e.VL, flags: e.Packet.Flags, earlier: p.stored[id]}
	p.stored[id] = s
	p.arrivals++
	if !p.Operational(e.VL) {
		return
	}
	l, n := &p.lanes[e.VL], p.Blocks(e.Packet.VL, e.Packet.Length)
	p.countLosses(l, n)
	if s.flags&lost == 0 {
		p.store(s, l, n)
	}
	p.checkLevel()
}

func (p *port) store(s *stay, l *lane, blocks int64) {
	e, borrowed := p.event, false
	if p.Borrows(e.VL) && !p.hidden() {
		l.loop = max(l.loop, p.creditLoop(e.Packet.Length))
		borrowed = e.Level > p.held()
	}
	if l.used+blocks <= p.Reserve(e.VL) || borrowed || p.hidden() {
		s.blocks = blocks
		l.used += blocks
		l.received += blocks
		return
	}
	l.overrun += blocks
	if e.VL != units.VL15 && !l.overdrawn {
		p.fail("the buffer overruns: %d of its %d blocks are held, and the packet takes %d", l.used, p.Reserve(e.VL), blocks)
	}
}

// leave judges a packet's end in an input buffer, or the refusal of one multicast copy.
func (p *port) leave() {
	e, s := p.event, p.stay()
	if s == nil || e.Kind == sim.Drop && e.Packet.DLID.Multicast() && !p.hidden() && s.blocks > 0 && e.Level == p.held() {
		return // the packet stays for its other copies
	}
	p.node.core.leave(p, s)
	switch loss := lossReason(s.flags); {
	case e.Kind != sim.Drop && s.blocks == 0:
		p.fail("it was never stored")
	case s.blocks > 0 && e.Cycle < s.tail.Edge():
		p.fail("it leaves the buffer before its tail is in, at tick %d", s.tail)
	case e.Kind != sim.Drop:
	case e.Reason != loss && (loss != packet.NotDropped || e.Reason == packet.DropLinkDown || e.Reason == packet.DropBadHeader):
		p.fail("it is dropped for %s, and what it lost on the wire is %s", e.Reason, loss)
	case e.Reason == packet.DropBadCRC && s.flags&packet.BadCRC == 0:
		p.fail("it is dropped for its VCRC, which is right")
	}
	p.forget(s)
	p.lanes[e.VL].used -= s.blocks
	p.checkLevel()
}

// lossReason returns why a packet with these flags is lost, if it is.
func lossReason(flags packet.Flags) packet.Drop {
	switch {
	case flags&packet.Cut != 0:
		return packet.DropLinkDown
	case flags&packet.BadHeader != 0:
		return packet.DropBadHeader
	}
	return packet.NotDropped
}

// stay returns the stay of the event's packet, or fails. A packet in a forwarding loop can come back
// before it has left, and then the event belongs to the earliest stay that it fits.
func (p *port) stay() (found *stay) {
	e := p.event
	for s := p.stored[identify(&e.Packet)]; s != nil; s = s.earlier {
		explainsDrop := (e.Reason != packet.DropBadCRC || s.flags&packet.BadCRC != 0) && (e.Reason != packet.DropBadEnd || s.flags&packet.BadEnd != 0)
		switch {
		case s.vl != e.VL:
		case s.blocks == 0 && e.Kind == sim.Drop:
			return s // what is not stored is dropped at once
		case found == nil || explainsDrop && p.node.core.fits(s):
			found = s
		}
	}
	if found == nil {
		p.fail("it is not in this buffer")
	}
	return found
}

// forget ends one stay of a packet.
func (p *port) forget(s *stay) {
	switch later := p.stored[s.id]; {
	case later != s:
		for later.earlier != s {
			later = later.earlier
		}
		later.earlier = s.earlier
	case s.earlier != nil:
		p.stored[s.id] = s.earlier
	default:
		delete(p.stored, s.id)
	}
}
