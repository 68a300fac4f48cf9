package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// reorderBuffer keeps the packets that arrive beyond a gap, where connections accept any order.
type reorderBuffer struct {
	held     map[int64]heldPacket // by number
	released *packet.Packet       // the latest; kept so that releasing allocates nothing
}

type heldPacket struct {
	packet.Packet
	transit units.Tick
}

// hold keeps packet n, which arrived at the given time, unless the buffer is full.
func (b *reorderBuffer) hold(n int64, at units.Tick, p *packet.Packet, capacity int, counts *Counts) {
	_, known := b.held[n]
	switch {
	case known:
		counts.Duplicates++
	case len(b.held) >= capacity:
		counts.OutOfSequence++
	default:
		if b.held == nil {
			b.held, b.released = map[int64]heldPacket{}, &packet.Packet{}
		}
		b.held[n] = heldPacket{*p, at - p.Sent}
	}
}

// release returns packet n as if it had taken the same time to arrive now, or nil if it is not held.
// The packet is valid until the next call.
func (b *reorderBuffer) release(n int64, now units.Tick) *packet.Packet {
	if len(b.held) == 0 {
		return nil
	}
	h, found := b.held[n]
	if !found {
		return nil
	}
	delete(b.held, n)
	*b.released = h.Packet
	b.released.Sent = now - h.transit
	return b.released
}
