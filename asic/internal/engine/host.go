package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// host joins an endpoint to a link-layer port.
type host struct {
	// When the two stages run next. Each sets its own time anew when it ends, so only the earliest wake-up is kept.
	receiveAt, transmitAt units.Cycle

	arrivals  queue // on the wire towards it
	endpoint  sim.Endpoint
	offer     *sim.Offer
	runsAhead bool // it has no drain, pause, trouble or probe, and what it receives does not change what it sends
	withholds bool
	port
	drain    *serdes.Wire // nil if it keeps up with the link
	draining queue
	pauses   []sim.Interval // that are not over
}

func (h *host) wakeReceive(at units.Cycle) {
	h.receiveAt, h.chip.hostsAt = min(h.receiveAt, at), min(h.chip.hostsAt, at)
}

func (h *host) wakeTransmit(at units.Cycle) {
	h.transmitAt, h.chip.hostsAt = min(h.transmitAt, at), min(h.chip.hostsAt, at)
}

func (h *host) expectUpdate(u update) {
	h.queueUpdate(h.chip.hostsNow, u)
	if h.blocked {
		h.wakeTransmit(u.due)
	}
	if h.chip.probing || h.link.troubled {
		h.wakeReceive(u.due)
	}
}

// runHosts simulates the cycles before end of each host in turn.
func (c *chip) runHosts(end units.Cycle) {
	c.prefetchHosts()
	first, each := units.Never, c.crowd*int(end-c.hostsAt)/len(c.hosts)
	for i := range c.hosts {
		if c.crowd >= crowdedFrom && i%hostsAhead == 0 {
			c.prefetchArrivals(c.hosts[i:], each)
		}
		h := &c.hosts[i]
		if min(h.receiveAt, h.transmitAt) < end {
			h.runTo(end)
		}
		first = min(first, h.receiveAt, h.transmitAt)
	}
	c.hostsAt, c.hostsNow = first, end
}

func (h *host) runTo(end units.Cycle) {
	for {
		if h.receiveAt < end && h.receiveAt <= h.quietUntil() {
			h.receive(end)
		} else if h.transmitAt < end {
			h.transmit(end)
		} else {
			return
		}
	}
}

// quietUntil returns the last cycle whose packets can be received before the transmitter runs again.
// Where they only return credit, that may run ahead of everything but the next update.
func (h *host) quietUntil() units.Cycle {
	if h.runsAhead {
		return max(h.transmitAt, h.updateAt)
	}
	return h.transmitAt
}

// receive runs the receive stage at least once before end: it takes in the packets whose
// tails have arrived, and delivers those that have drained.
func (h *host) receive(end units.Cycle) {
	if !h.runsAhead {
		next := h.offer.Next
		h.receiveIntoBuffer(h.receiveAt)
		if h.offer.Next < next {
			h.transmitAt = min(h.transmitAt, max(h.offer.Next, h.freeAt))
		}
		return
	}
	for h.receiveAt = nextDue(&h.arrivals); h.receiveAt < end && h.receiveAt <= max(h.transmitAt, h.updateAt); h.receiveAt = nextDue(&h.arrivals) {
		c := h.arrivals.Pop()
		t := &c.Value
		l := h.lane(t.VL)
		if t.Flags&(packet.BadCRC|packet.BadEnd) != 0 || t.DLID.Multicast() || !l.input.Pass(t.blocks) {
			h.store(t.due, c)
			continue
		}
		h.got.count(t)
		h.chip.cells.put(c)
		if l.hasNews() {
			h.announce(t.due, t.VL, l)
		}
		h.endpoint.Deliver(t.due, t.tail, &t.Packet)
	}
}

func (h *host) receiveIntoBuffer(now units.Cycle) {
	h.readUpdates(now)
	if h.link.troubled {
		if h.changesAt() == now {
			h.changeState(now)
			h.transmitAt = now
		}
		h.transmitAt = min(h.transmitAt, max(h.updateAt, h.freeAt, now)) // for credit that was repaired
	}
	h.deliverDrained(now)
	for nextDue(&h.arrivals) <= now {
		h.store(now, h.arrivals.Pop())
	}
	h.receiveAt = min(nextDue(&h.arrivals), nextDue(&h.draining))
	if h.chip.probing || h.link.troubled {
		h.receiveAt = min(h.receiveAt, h.nextUpdate, h.changesAt())
	}
}

func (h *host) announce(now units.Cycle, vl units.VL, l *lane) {
	if l.hasNews() {
		h.transmitAt = min(h.transmitAt, h.scheduleUpdate(now, vl, l))
	}
}

func (h *host) store(now units.Cycle, c *cell) {
	t := &c.Value
	l := h.lane(t.VL)
	h.got.count(t)
	h.countMulticast(t)
	fits := t.Flags&lost == 0 && l.input.Accept(t.blocks)
	h.announce(now, t.VL, l)
	if h.chip.probing {
		h.receiveEvent(now, t, t.head)
	}
	switch damage := damage(&t.Packet); {
	case damage != packet.NotDropped || !fits:
		if fits {
			h.free(now, t)
		}
		h.drop(now, c, firstReason(damage, overrun(t.VL)), &h.port)
	case h.drain == nil && len(h.pauses) == 0:
		h.deliver(now, c)
	default:
		t.tail = h.deliveryTime(now, t)
		t.due = t.tail.Edge()
		h.draining.Push(c)
		h.deliverDrained(now)
	}
}

func (h *host) free(now units.Cycle, t *transit) {
	l := h.lane(t.VL)
	l.input.Release(t.blocks)
	h.announce(now, t.VL, l)
}

func (h *host) deliverDrained(now units.Cycle) {
	for nextDue(&h.draining) <= now {
		h.deliver(now, h.draining.Pop())
	}
}

func (h *host) deliver(now units.Cycle, c *cell) {
	t := &c.Value
	h.free(now, t)
	if h.chip.probing {
		e := h.packetEvent(now, sim.Deliver, t)
		e.Tail, e.Level = t.tail, h.level(t.VL)
	}
	h.endpoint.Deliver(now, t.tail, &t.Packet)
	h.chip.cells.put(c)
}

// transmit runs the transmitter until the cycle of the next arrival, or end. In each
// cycle it starts packets for as long as the wire comes free within it.
func (h *host) transmit(end units.Cycle) {
	end = min(end, h.receiveAt)
	for now := h.transmitAt; now < end; now = h.transmitAt {
		offer := h.offer
		if h.freeAt <= now && offer.Next <= now {
			h.endpoint.Advance(now)
		}
		for h.freeAt <= now {
			if ready := offer.Ready; ready&h.scarce|offer.Forced|h.stalled != 0 || h.updateAt <= now {
				if !h.sendNext(now) {
					break
				}
			} else if ready == 0 {
				break
			} else if h.arbiter.Unopposed(ready) {
				h.arbiter.ChargeUnopposed(ready.First(), int(offer.Length[ready.First()]>>2))
				h.send(now, ready.First())
			} else {
				h.sendOneOf(now, ready)
			}
		}
		h.transmitAt = h.nextTransmit(now, offer.Ready&(h.arbiter.Served()|offer.Forced|vl15), offer.Next)
	}
}

// sendNext sends whatever goes first, and reports whether anything could.
func (h *host) sendNext(now units.Cycle) bool {
	switch offer := h.offer; {
	case h.link.troubled && h.trouble.down:
		return h.sendIntoTheVoid(now)
	case offer.Ready&vl15 != 0:
		h.send(now, units.VL15)
	case h.updateAt <= now && (!h.withholds || h.postpone(now)):
		if u := h.sendUpdate(now); u.due != units.Never {
			h.chip.expectUpdate(&h.chip.ports[h.index], u)
		}
	case offer.Forced != 0:
		h.overdrawn, h.scarce = true, ^units.VLMask(0)
		h.send(now, offer.Forced.First())
	default:
		h.readUpdates(now)
		ready := offer.Ready & h.arbiter.Served()
		sendable := h.covered(ready)
		h.arbitrated(now, ready&^sendable, sendable)
		if sendable == 0 {
			return false
		}
		h.sendOneOf(now, sendable)
	}
	return true
}

func (h *host) sendOneOf(now units.Cycle, sendable units.VLMask) {
	vl := h.arbiter.Pick(sendable)
	h.arbiter.Charge(sendable, int(h.offer.Length[vl&15]>>2))
	h.send(now, vl)
}

// covered returns the ready lanes whose next packet has credit, by the updates read so far.
func (h *host) covered(ready units.VLMask) (lanes units.VLMask) {
	for vl := range ready.All {
		if l := h.lane(vl); l.credit.Covers(l.blocks(h.offer.Length[vl&15])) {
			lanes |= vl.Mask()
		}
	}
	return lanes
}

func (h *host) send(now units.Cycle, vl units.VL) {
	if h.chip.cells.empty() {
		h.chip.cells.grow()
	}
	var head, tail units.Tick
	if length := h.offer.Length[vl&15]; h.plainWire() {
		head, tail = h.occupyPlainly(now, length)
	} else {
		head, tail = h.occupyWith(now, vl, length)
	}
	cell := h.chip.cells.take()
	t := &cell.Value
	t.head, t.tail, t.in = head+h.link.delay, tail+h.link.delay, h.index
	t.due = (t.head + h.link.header).Edge()
	h.endpoint.Take(now, vl, head, &t.Packet)
	t.VL, t.Sent = vl, head

	l := h.lane(vl)
	if !h.vls.Has(vl) {
		h.counters.PortXmitPkts++
		l = &lane{}
	}
	t.blocks = l.blocks(t.Length)
	h.spend(l, t)
	h.spent(l, t)
	if q := h.chip.calendar.near(t.due, receiveStage); q != nil {
		q.Push(cell)
	} else {
		h.chip.expect(cell)
	}
	if h.chip.watched {
		h.launched(now, t)
	}
}
