// Package host is the link layer of a host. It joins a sim.Endpoint, which decides what to send, to a link.Port.
package host

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Host is one host's port.
type Host struct {
	link.Port
	endpoint sim.Endpoint
	offer    *sim.Offer
	// runsAhead says that what it receives changes nothing but its credit, and is delivered at once. It
	// can then take in many packets between two that it sends, which saves 6% of the instructions of a whole run.
	runsAhead bool
	drain     *drain            // nil if it keeps up with the link and never pauses
	keyed     *sim.PortSettings // nil if it accepts any P_Key
}

func (h *Host) init(g *link.Group, c Config) {
	h.Init(g, c.Link)
	h.endpoint, h.offer, h.drain = c.Endpoint, c.Endpoint.Offer(), newDrain(c.Host, c.Clock)
	if s := c.Host.Port; s != nil && s.PKeys != nil {
		h.keyed = s
	}
	h.runsAhead = h.offer.OpenLoop && h.drain == nil && h.keyed == nil && !g.Probing && !h.CanFail() && !c.Host.IgnoresCredit
	h.WakeReceiver(h.NextChange())
	h.WakeTransmitter(0)
}

// runTo simulates the cycles before end. Each stage sets its own next wake-up.
func (h *Host) runTo(end units.Cycle) {
	for {
		switch arrival := h.ReceiveAt; {
		case arrival >= end:
			if h.TransmitAt < end {
				h.transmit(end)
			}
			return
		case h.runsAhead && arrival <= max(h.TransmitAt, h.ControlAt):
			h.receiveAhead(end)
		case arrival <= h.TransmitAt:
			h.receive(arrival)
		default:
			h.transmit(arrival)
		}
	}
}

// nextDue returns when the first packet of a queue takes its next step, or Never.
func nextDue(q *link.Queue) units.Cycle {
	if q.Empty() {
		return units.Never
	}
	return q.Front().Value.Due
}
