package host

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// drain empties the receive buffer of a host that is slower than its link, or that pauses.
type drain struct {
	queue  link.Queue     // each packet's Tail is its delivery time
	wire   *serdes.Wire   // at the drain rate; nil if the host keeps up
	pauses []sim.Interval // those that are not over
}

// newDrain returns nil for a host that takes each packet as it arrives.
func newDrain(h *sim.Host, clock units.Frequency) *drain {
	switch {
	case h.Drain != units.Rate{}:
		return &drain{wire: new(serdes.NewWire(h.Drain, clock)), pauses: h.Pauses}
	case len(h.Pauses) != 0:
		return &drain{pauses: h.Pauses}
	}
	return nil
}

// next returns when the first packet is delivered, or Never. d may be nil.
func (d *drain) next() units.Cycle {
	if d == nil {
		return units.Never
	}
	return nextDue(&d.queue)
}

// push queues a packet that has arrived, and takes so many wire bytes.
func (d *drain) push(now units.Cycle, packet *link.Descriptor, length units.Bytes) {
	t := &packet.Value
	t.Tail = d.deliveryTime(now, t, length)
	t.Due = t.Tail.Edge()
	d.queue.Push(packet)
}

func (d *drain) deliveryTime(now units.Cycle, t *link.Transit, length units.Bytes) units.Tick {
	at := t.Tail
	if d.wire != nil {
		_, drained := d.wire.Send(t.Head, length)
		at = max(at, drained)
	}
	for len(d.pauses) > 0 && d.pauses[0].Until <= now {
		d.pauses = d.pauses[1:]
	}
	for _, pause := range d.pauses {
		switch {
		case at.Edge() < pause.From:
			return at
		case pause.Until == units.Never:
			d.pauses = []sim.Interval{{Until: units.Never}} // it holds up every later packet too
			return units.Never.Tick()
		case at.Edge() < pause.Until:
			at = pause.Until.Tick()
			if d.wire != nil {
				_, at = d.wire.Send(at, length)
			}
		}
	}
	return at
}
