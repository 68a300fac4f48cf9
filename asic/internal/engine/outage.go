package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Outages and reroutes are known beforehand, so each node follows them on its own.

// failsAt returns when a link that is up next goes down, or Never.
func (t *trouble) failsAt() units.Cycle {
	if len(t.outages) == 0 {
		return units.Never
	}
	return t.outages[0].From
}

// changesAt returns when the port's link next goes down or comes up, or Never.
func (p *port) changesAt() units.Cycle {
	switch {
	case p.trouble == nil:
		return units.Never
	case p.trouble.down:
		return p.trouble.outages[0].Until
	}
	return p.trouble.failsAt()
}

// changeState takes the link down or brings it up. The caller wakes the transmitter.
func (p *port) changeState(now units.Cycle) {
	t := p.trouble
	t.down = !t.down
	if t.down {
		p.counters.LinkDownedCounter++
		p.arbitrated(now, 0, 0)
		return
	}
	t.outages = t.outages[1:]
	for vl := range (p.vls &^ vl15).All {
		p.forceUpdate(now, vl)
	}
}

// followSchedule makes the changes to a chip's links and tables that fall in this cycle.
func (c *chip) followSchedule(now units.Cycle) {
	if c.reroutesAt() == now {
		c.tables = append(c.tables, c.config.Rerouted(&c.config.Reroutes[len(c.tables)-1]))
		c.config = c.tables[len(c.tables)-1]
	}
	for i := range c.ports {
		if p := &c.ports[i]; p.changesAt() == now {
			stalled := p.stalled
			p.changeState(now)
			for vl := range stalled.All {
				p.reviewCauses(now, vl)
			}
			c.calendar.wake(now, transmitStage, p.index)
		}
	}
	c.awaitSchedule()
}

func (c *chip) reroutesAt() units.Cycle {
	if done := len(c.tables) - 1; done < len(c.config.Reroutes) {
		return c.config.Reroutes[done].At
	}
	return units.Never
}

func (c *chip) awaitSchedule() {
	next := c.reroutesAt()
	for i := range c.ports {
		next = min(next, c.ports[i].changesAt())
	}
	if next != units.Never {
		c.calendar.wakeChip(next, scheduleStage)
	}
}

// sendIntoTheVoid is sendNext for a host whose link is down.
func (h *host) sendIntoTheVoid(now units.Cycle) bool {
	h.postpone(now)
	vl, ready := units.VL15, h.offer.Ready&h.arbiter.Served()
	switch {
	case h.offer.Ready&vl15 != 0:
	case h.offer.Forced != 0:
		vl = h.offer.Forced.First()
	case ready != 0:
		vl = h.arbiter.Pick(ready)
		h.arbiter.Charge(ready, int(h.offer.Length[vl]>>2))
	default:
		return false
	}
	head, _ := h.occupy(now, h.offer.Length[vl])
	cell := h.chip.cells.get()
	t := &cell.Value
	h.endpoint.Take(now, vl, head, &t.Packet)
	t.VL, t.Sent = vl, head
	h.discarded(now, t, packet.DropInactive, 0)
	h.chip.cells.put(cell)
	return true
}

// deliveryTime returns when a packet that has arrived leaves the host's buffer.
func (h *host) deliveryTime(now units.Cycle, t *transit) units.Tick {
	at, length := t.tail, t.Length+h.link.framing
	if h.drain != nil {
		_, drained := h.drain.Send(t.head, length)
		at = max(at, drained)
	}
	for len(h.pauses) > 0 && h.pauses[0].Until <= now {
		h.pauses = h.pauses[1:]
	}
	for _, pause := range h.pauses {
		if at.Edge() < pause.From {
			break
		}
		if pause.Until == units.Never {
			h.pauses = []sim.Interval{{Until: units.Never}}
			return units.Never.Tick()
		}
		if at.Edge() < pause.Until {
			at = pause.Until.Tick()
			if h.drain != nil {
				_, at = h.drain.Send(at, length)
			}
		}
	}
	return at
}
