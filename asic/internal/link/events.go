package link

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Events are made only while the Group is Probing. The caller completes each before it logs another.

// Event logs an event at the port.
func (p *Port) Event(now units.Cycle, kind sim.Kind, vl units.VL) *sim.Event {
	return p.Group.Recorder.Event(now, p.At, kind, vl)
}

// PacketEvent logs an event about a packet.
func (p *Port) PacketEvent(now units.Cycle, kind sim.Kind, t *Transit) *sim.Event {
	e := p.Event(now, kind, t.VL)
	e.Packet = t.Packet
	return e
}

// BufferEvent logs an event about a packet, with the level of its input buffer.
func (p *Port) BufferEvent(now units.Cycle, kind sim.Kind, t *Transit) *sim.Event {
	e := p.PacketEvent(now, kind, t)
	if p.VLs.Has(t.VL) {
		e.Level = p.Flow.Held(t.VL)
	}
	return e
}

// ReceiveEvent logs the arrival of a packet.
func (p *Port) ReceiveEvent(now units.Cycle, t *Transit) {
	e := p.BufferEvent(now, sim.Receive, t)
	e.Head, e.Tail = t.Head, t.Tail
}
