package reference

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// followOutages takes the link down or brings it up, before the stages of a cycle.
func (p *port) followOutages() {
	if len(p.outages) == 0 {
		return
	}
	switch p.e.now {
	case p.outages[0].From:
		p.down = true
		p.counters.LinkDownedCounter++
		for _, l := range p.dataLanes() {
			l.setStalled(false, p.e.now)
		}
	case p.outages[0].Until:
		p.down, p.outages = false, p.outages[1:]
		for _, l := range p.dataLanes() {
			l.updateDue = p.e.now
		}
	}
}

// nextOutage is the first cycle of the next outage that has not begun, or never.
func (p *port) nextOutage() units.Cycle {
	coming := p.outages
	if p.down {
		coming = coming[1:]
	}
	if len(coming) == 0 {
		return units.Never
	}
	return coming[0].From
}

func (p *port) downForEver() bool { return p.down && p.outages[0].Until == units.Never }

// discard throws away a packet that the port was to send. It leaves level bytes in the egress queue.
func (p *port) discard(pk *packet.Packet, reason packet.Drop, level units.Bytes) {
	count(reason, nil, &p.counters)
	p.e.countDrop(pk, reason)
	p.emit(sim.Discard, pk.VL, sim.Event{Packet: *pk, Reason: reason, Level: level})
}
