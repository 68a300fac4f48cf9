package engine

import (
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// host joins an endpoint to a link-layer port.
type host struct {
	hostAlarm hostAlarm
	endpoint  model.Endpoint
	offer     *model.Offer
	drain     *serdes.Wire // nil if it keeps up with the link
	keepsUp   bool         // no drain, and no probe that would see a packet in the buffer
	draining  queue
	port
}

// hostAlarm is when a host's two stages run next. Each stage sets its own time
// anew when it ends, so only the earliest wake-up need be kept.
type hostAlarm struct {
	receiveAt, transmitAt units.Cycle
	hostsAt               *units.Cycle // of its chip
}

func (a *hostAlarm) wake(at units.Cycle, s stage) {
	if s == receiveStage {
		a.receiveAt = min(a.receiveAt, at)
	} else {
		a.transmitAt = min(a.transmitAt, at)
	}
	*a.hostsAt = min(*a.hostsAt, at)
}

// runTo simulates the host's cycles before end, and returns when it wakes next.
func (h *host) runTo(end units.Cycle) units.Cycle {
	for a := &h.hostAlarm; ; {
		switch now := min(a.receiveAt, a.transmitAt); {
		case now >= end:
			return now
		case now == a.receiveAt:
			h.receive(now)
		default:
			h.transmit(now)
		}
	}
}

// receive takes in the packets whose tails have arrived, and delivers those that have drained.
func (h *host) receive(now units.Cycle) {
	if h.shared.probing {
		h.readUpdates(now)
	}
	next := h.offer.Next
	if h.drain != nil {
		h.deliverDrained(now)
	}
	for hasDue(&h.arrivals, now) {
		h.store(now, h.arrivals.Pop())
	}
	h.hostAlarm.receiveAt = min(nextDue(&h.arrivals), nextDue(&h.draining))
	if h.shared.probing {
		h.hostAlarm.receiveAt = min(h.hostAlarm.receiveAt, h.nextUpdate)
	}
	if h.offer.Next < next {
		h.wakeTransmit(h.offer.Next)
	}
}

func (h *host) store(now units.Cycle, c *cell) {
	t := &c.Value
	h.got.count(&t.Packet)
	if h.keepsUp && t.Flags&(packet.BadCRC|packet.BadEnd) == 0 {
		if l := h.lane(t.VL); l.input.Pass(l.blocks(t.Length)) {
			if l.input.Pending() >= l.urgent {
				h.scheduleUpdate(now, t.VL, l)
			}
			h.endpoint.Deliver(now, t.tail, &t.Packet)
			h.shared.cells.Put(c)
			return
		}
	}
	fits := h.accept(now, t)
	if h.shared.probing {
		h.receiveEvent(now, t)
	}
	switch damage := damage(&t.Packet); {
	case damage != packet.NotDropped || !fits:
		if fits {
			h.free(now, t.VL, t.blocks)
		}
		h.discard(now, c, firstReason(damage, overrun(t.VL)), &h.port)
	case h.drain == nil:
		h.deliver(now, c)
	default:
		_, drained := h.drain.Send(t.head, t.Length+h.link.framing)
		t.tail = max(t.tail, drained)
		t.due = t.tail.Edge()
		h.draining.Push(c)
		h.deliverDrained(now)
	}
}

func (h *host) deliverDrained(now units.Cycle) {
	for hasDue(&h.draining, now) {
		h.deliver(now, h.draining.Pop())
	}
}

func (h *host) deliver(now units.Cycle, c *cell) {
	t := &c.Value
	h.free(now, t.VL, t.blocks)
	if h.shared.probing {
		e := h.packetEvent(now, model.Deliver, t)
		e.Tail, e.Level = t.tail, h.lane(t.VL).level()
	}
	h.endpoint.Deliver(now, t.tail, &t.Packet)
	h.shared.cells.Put(c)
}

// transmit starts packets for as long as the wire comes free within this cycle.
func (h *host) transmit(now units.Cycle) {
	offer := h.offer
	if h.wireFree(now) && offer.Next <= now {
		h.endpoint.Advance(now)
	}
	for h.wireFree(now) {
		if offer.Ready&vl15 != 0 {
			h.send(now, units.VL15)
		} else if h.updateAt <= now && h.sendUpdate(now) {
			continue
		} else if offer.Forced != 0 {
			h.send(now, offer.Forced.First())
		} else if !h.sendData(now) {
			break
		}
	}
	h.hostAlarm.transmitAt = h.nextTransmit(now, offer.Ready&(h.arbiter.Served()|offer.Forced|vl15), offer.Next)
}

func (h *host) sendData(now units.Cycle) bool {
	h.readUpdates(now)
	ready := h.offer.Ready & h.arbiter.Served()
	var sendable units.VLMask
	for vl := range ready.All {
		if l := h.lane(vl); l.credit.Covers(l.blocks(h.offer.Length[vl&15])) {
			sendable |= vl.Mask()
		}
	}
	if stalled := ready &^ sendable; stalled|h.stalled != 0 {
		h.arbitrated(now, stalled, sendable)
	}
	if sendable == 0 {
		return false
	}
	vl := h.arbiter.Pick(sendable)
	h.arbiter.Charge(sendable, int(h.offer.Length[vl&15]>>2))
	h.send(now, vl)
	return true
}

func (h *host) send(now units.Cycle, vl units.VL) {
	head, tail := h.occupy(now, h.offer.Length[vl&15])
	c := h.shared.cells.Get()
	h.endpoint.Take(now, vl, head, &c.Value.Packet)
	c.Value.VL, c.Value.Sent = vl, head
	h.launch(now, c, head, tail)
}
