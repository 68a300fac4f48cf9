package egress

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/internal/units"
)

// Memory holds the egress queues of all ports, in a switch whose queues have no memory of their own. It decides which are open.
type Memory interface {
	// Take gives a packet its room.
	Take(now units.Cycle, t *link.Transit)
	// Read starts to read a packet for the wire, and returns the first cycle in which its port may start another.
	Read(now units.Cycle, t *link.Transit) units.Cycle
	// Vacate takes back the room of the packet that an output has read last.
	Vacate(now units.Cycle, out uint8)
	// Free takes back the room of a packet that is discarded.
	Free(now units.Cycle, t *link.Transit)
}

// PlaceIn puts the port's queues in a memory. Its core then uses Admit and Join, and not Accept.
func (p *Port) PlaceIn(m Memory) {
	p.memory, p.watchesVacating = m, true
	p.OnLeave(func(now units.Cycle, t *link.Transit, sent bool) {
		if sent {
			p.readUntil = m.Read(now, t)
		} else {
			m.Free(now, t)
		}
	})
}

// Admit gives a packet room in the queue of its OutVL, which must be OpenToCore. Any number may have room, and be still to Join.
func (p *Port) Admit(now units.Cycle, t *link.Transit) {
	p.Lane(t.OutVL).take(now, t.Length)
	p.memory.Take(now, t)
	for _, f := range p.onEnter {
		f(now, t)
	}
}

// Join puts a packet that has its room in its queue, before this cycle's transmit stage.
func (p *Port) Join(now units.Cycle, d *link.Descriptor) {
	d.Value.Due = now
	p.join(now, d)
	p.WakeTransmitter(now)
}
