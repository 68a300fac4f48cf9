package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// early is the packets that an end which accepts any order has beyond a gap, by number.
type early map[int64]heldPacket

type heldPacket struct {
	packet.Packet
	transit units.Tick
}

// hold keeps packet n, which came before the one expected, unless a whole window is held.
func (s *station) hold(held *early, n int64, at units.Tick, p *packet.Packet) {
	if _, known := (*held)[n]; known {
		s.counts.Duplicates++
		return
	}
	if len(*held) >= s.Window {
		s.counts.OutOfSequence++
		return
	}
	if *held == nil {
		*held = early{}
	}
	(*held)[n] = heldPacket{*p, at - p.Sent}
}

// release returns packet n if it is held, as if it had taken the same time to arrive now.
func (held early) release(n int64, now units.Tick) (p packet.Packet, found bool) {
	h, found := held[n]
	delete(held, n)
	h.Sent = now - h.transit
	return h.Packet, found
}
