package reference

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	maxReplays     = 15
	maxLostUpdates = 1024
	maxGap         = 1 << 60
)

// noise is the bit errors of one direction of a link.
type noise struct {
	sim.Errors
	draws draw.Stream
	gaps  uint64 // drawn so far
	next  int64  // the next unit of time with an error
}

func newNoise(errors sim.Errors, seed uint64, from sim.End) noise {
	return noise{Errors: errors, draws: draw.New(seed, int(from.Node), draw.BitError).Sub(uint64(from.Port)), next: -1}
}

func (n *noise) gap() int64 {
	x := float64(n.draws.Exp(n.gaps))
	n.gaps++
	return int64(min(x*n.Spacing/(1<<32), maxGap))
}

func (n *noise) unitAt(t units.Tick) int64 { return int64(t / n.Unit) }

// passage is the times and the damage of a packet or an update on the wire. Times are those at the sender.
type passage struct {
	start                  instant
	head, tail             units.Tick
	replayed               bool
	damaged, headerSpoiled bool
}

// pass puts length bytes and their framing on the wire, and lets errors strike them.
func (p *port) pass(length units.Bytes) passage {
	start, end := p.wire.occupy(startOf(p.e.now), length+p.link.Framing)
	s, n := passage{start: start, head: start.roundedUp(), tail: end.roundedUp()}, &p.noise
	if n.Unit == 0 {
		return s
	}
	a := n.unitAt(s.head)
	b := max(a, n.unitAt(s.tail-1))
	for replays := 0; ; replays++ {
		if n.next < a {
			n.next = a + n.gap()
		}
		if n.next > b {
			return s
		}
		if n.Replay == 0 || replays == maxReplays {
			break
		}
		a, b = n.next+n.Replay, b+n.Replay
		hold := units.Tick(n.Replay) * n.Unit
		s.tail += hold
		s.replayed = true
		p.wire.busyUntil.whole += hold
		p.counters.PortXmitReplays++
	}
	s.damaged = true
	s.headerSpoiled = n.Replay == 0 && n.next <= n.unitAt(s.head+p.wire.ticks(lrhLength)-1)
	if n.next < b {
		n.next = b + n.gap()
	}
	return s
}

// damageFlags returns the flags that errors, and then the next outage, give to a data packet.
func (p *port) damageFlags(s passage) (flags packet.Flags) {
	if s.damaged {
		flags |= packet.BadCRC
	}
	if s.headerSpoiled {
		flags |= packet.BadHeader
	}
	switch x := p.nextOutage(); {
	case edge(s.head+p.delay+p.wire.ticks(lrhLength)) >= x:
		flags |= packet.Cut
	case edge(s.tail+p.delay) >= x:
		flags |= packet.BadCRC
	}
	return flags
}

func lost(pk *packet.Packet) bool { return pk.Flags&(packet.BadHeader|packet.Cut) != 0 }

// keepAlive makes a VL's update fall due, with or without new credit.
func (p *port) keepAlive(l *lane) {
	if p.damagedUpdates < maxLostUpdates {
		period := max(p.link.Errors.KeepAlive, 1)
		l.updateDue = min(l.updateDue, (p.e.now/period+1)*period)
	}
}
