package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// bitErrors is the errors on one direction of a link. It draws the distance to the next.
// That has no memory, so errors that fall on an idle wire need not be drawn at all.
type bitErrors struct {
	sim.Errors
	gaps        draw.Stream
	drawn       uint64
	next        int64 // the next unit that is spoiled
	lostUpdates int64 // in a row
}

func (e *bitErrors) gap() int64 {
	x := e.gaps.Exp(e.drawn)
	e.drawn++
	return int64(min(float64(x)*e.Spacing/draw.ExpOne, 1<<60))
}

// meetErrors returns the tail of what has just gone on the wire, after any replays, and the harm that it has come to.
func (p *port) meetErrors(head, tail units.Tick) (units.Tick, packet.Flags) {
	e := &p.trouble.bitErrors
	if e.Unit == 0 {
		return tail, 0
	}
	first := int64(head / e.Unit)
	last := max(first, int64((tail-1)/e.Unit))
	for replays := 0; ; replays++ {
		if e.next < first {
			e.next = first + e.gap()
		}
		if e.next > last {
			return tail, 0
		}
		if e.Replay == 0 || replays == sim.MaxReplays {
			break
		}
		first, last = e.next+e.Replay, last+e.Replay
		tail += p.holdWire(units.Tick(e.Replay) * e.Unit)
		p.counters.PortXmitReplays++
	}
	harm := packet.BadCRC
	if e.Replay == 0 && e.next <= int64((head+p.link.header-1)/e.Unit) {
		harm |= packet.BadHeader
	}
	if e.next < last {
		e.next = last + e.gap() // the next packet may share the last unit
	}
	return tail, harm
}

// holdWire keeps the wire busy for longer, and returns by how much.
func (p *port) holdWire(t units.Tick) units.Tick {
	p.wire.Hold(t)
	p.free += t
	p.freeAt = p.free.Cycle()
	return t
}
