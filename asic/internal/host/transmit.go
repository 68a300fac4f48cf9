package host

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim/packet"
	_ "github.com/ibchip/ibchip/crossbar" // the compiler inlines the VL arbiter only where it is imported directly
	"github.com/ibchip/ibchip/internal/units"
)

// transmit runs the transmit stage in each cycle before end that needs it. In each, it starts packets for as long as the wire comes free.
func (h *Host) transmit(end units.Cycle) {
	for now := h.TransmitAt; now < end; now = h.TransmitAt {
		offer := h.offer
		if h.FreeAt <= now && offer.Next <= now {
			h.endpoint.Advance(now)
		}
		for h.FreeAt <= now {
			if ready := offer.Ready; ready&h.MustAsk|offer.Forced|h.Stalled != 0 || h.ControlAt <= now {
				if !h.sendNext(now) {
					break
				}
			} else if ready == 0 {
				break
			} else if h.Arbiter.Unopposed(ready) {
				h.Arbiter.ChargeUnopposed(ready.First(), int(offer.Length[ready.First()]>>2))
				h.send(now, ready.First())
			} else {
				h.send(now, h.pick(ready))
			}
		}
		if h.Idling(now) {
			h.idle(now)
			continue
		}
		h.TransmitAt = h.NextTransmit(now, offer.Ready&(h.Arbiter.Served()|offer.Forced|link.VL15Mask)|h.Stalled, offer.Next)
	}
}

// idle ends a transmit stage in which the packet spacing holds data back. The next is when the idles end, or sooner for an update.
func (h *Host) idle(now units.Cycle) {
	h.TransmitAt = units.Never
	h.UseIdles(now)
	h.TransmitAt = min(h.TransmitAt, h.FreeAt)
}

// sendNext sends whatever goes first, and reports whether anything could.
func (h *Host) sendNext(now units.Cycle) bool {
	offer := h.offer
	if h.Down {
		return h.discardNext(now)
	}
	if offer.Ready&link.VL15Mask != 0 {
		h.send(now, units.VL15)
		return true
	}
	if h.ControlAt <= now {
		if m, due := h.Flow.NextControl(now); due {
			h.SendControl(now, m)
			return true
		}
	}
	if offer.Forced != 0 {
		h.IgnoreCredit(now, offer.Forced.First(), &offer.Length)
		h.send(now, offer.Forced.First())
		return true
	}
	sendable := h.Arbitrate(now, offer.Ready&h.Arbiter.Served(), &offer.Length)
	if sendable != 0 {
		h.send(now, h.pick(sendable))
	}
	return sendable != 0
}

// pick lets the VL arbiter choose among some VLs, and charges it.
func (h *Host) pick(sendable units.VLMask) units.VL {
	vl := h.Arbiter.Pick(sendable)
	h.Arbiter.Charge(sendable, int(h.offer.Length[vl&15]>>2))
	return vl
}

func (h *Host) send(now units.Cycle, vl units.VL) {
	d := h.Group.Descriptors.TryGet()
	if d == nil {
		d = h.Group.Descriptors.Get()
	}
	start := h.Start(now)
	h.endpoint.Take(now, vl, start, &d.Value.Packet)
	d.Value.VL, d.Value.Sent = vl, start
	h.Send(now, d)
}

// discardNext is sendNext for a link that is down. The host goes on as if every VL had credit, and sends no flow control.
func (h *Host) discardNext(now units.Cycle) bool {
	h.ControlAt = units.Never
	vl, ready := units.VL15, h.offer.Ready&h.Arbiter.Served()
	switch {
	case h.offer.Ready&link.VL15Mask != 0:
	case h.offer.Forced != 0:
		vl = h.offer.Forced.First()
	case ready != 0:
		vl = h.pick(ready)
	default:
		return false
	}
	d, start := h.Group.Descriptors.Get(), h.Start(now)
	t := &d.Value
	h.endpoint.Take(now, vl, start, &t.Packet)
	t.VL, t.Sent = vl, start
	h.Occupy(now, t.Length)
	h.Discard(now, t, packet.DropInactive, 0)
	h.Group.Descriptors.Put(d)
	return true
}
