package host

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// receive runs one cycle's receive stage: it delivers the packets that have drained, and takes in those whose tails have arrived.
func (h *Host) receive(now units.Cycle) {
	if h.NewsAt <= now {
		h.Flow.Read(now)
	}
	if h.Observed() && h.NextChange() == now {
		h.ChangeState(now)
	}
	offerNext := h.offer.Next
	h.deliverDrained(now)
	for nextDue(&h.Arrivals) <= now {
		h.store(now, h.Arrivals.Pop())
	}
	if h.offer.Next < offerNext {
		h.TransmitAt = min(h.TransmitAt, max(h.offer.Next, h.FreeAt))
	}

	h.ReceiveAt = min(nextDue(&h.Arrivals), h.drain.next())
	if h.Observed() {
		h.ReceiveAt = min(h.ReceiveAt, h.NewsAt, h.NextChange())
	}
}

// receiveAhead takes in packets up to end, or up to the next flow-control packet that the host sends. See runsAhead.
func (h *Host) receiveAhead(end units.Cycle) {
	for {
		h.ReceiveAt = nextDue(&h.Arrivals)
		if h.ReceiveAt >= end || h.ReceiveAt > max(h.TransmitAt, h.ControlAt) {
			return
		}
		d := h.Arrivals.Pop()
		t := &d.Value
		if t.Flags&(packet.BadCRC|packet.BadEnd) != 0 || t.DLID.Multicast() || !h.Flow.Pass(t.Due, t.VL, t.Length) {
			h.store(t.Due, d)
			continue
		}
		h.CountUnicast(t)
		h.Group.Descriptors.Put(d)
		h.endpoint.Deliver(t.Due, t.Tail, &t.Packet)
	}
}

func (h *Host) store(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	h.Count(t)
	stored := t.Flags&link.Lost == 0 && h.Flow.Store(now, t.VL, t.Length)
	if h.Group.Probing {
		h.ReceiveEvent(now, t)
	}
	reason := link.Damage(&t.Packet)
	if !stored {
		reason = cmp.Or(reason, link.Overrun(t.VL))
	} else if h.keyed != nil && !h.keyed.Accepts(&t.Packet) {
		reason = cmp.Or(reason, packet.DropPartitionIn)
	}
	switch {
	case reason != packet.NotDropped:
		if stored {
			h.Flow.Free(now, t.VL, t.Length)
		}
		h.Drop(now, t, reason, &h.Port)
		h.Group.Descriptors.Put(d)
	case h.drain == nil:
		h.deliver(now, d)
	default:
		h.drain.push(now, d, t.Length+h.Timing.Framing)
		h.deliverDrained(now)
	}
}

func (h *Host) deliverDrained(now units.Cycle) {
	for h.drain.next() <= now {
		h.deliver(now, h.drain.queue.Pop())
	}
}

func (h *Host) deliver(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	h.Flow.Free(now, t.VL, t.Length)
	if h.Group.Probing {
		h.BufferEvent(now, sim.Deliver, t).Tail = t.Tail
	}
	h.endpoint.Deliver(now, t.Tail, &t.Packet)
	h.Group.Descriptors.Put(d)
}
