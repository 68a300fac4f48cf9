package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

var cnpLength = wireLength(packetfmt.CNP, 0)

// Notices is what congestion control did to one traffic entry in the window, or to a job in the whole run.
type Notices struct {
	Marks         int64 // packets that arrived with FECN
	Notifications int64 // that reached its senders
	Sent, Indices int64 // packets, and the sum of the indices with which they left
	Peak          int
	Paused        units.Tick // for which a sender's link was idle while a packet waited for its pause to end
}

// Notices returns an entry's figures, which are 0 without congestion control.
func (s *Set) Notices(entry int) (sum Notices) {
	for i := range s.groups {
		n := s.groups[i].notices[entry]
		sum = Notices{sum.Marks + n.Marks, sum.Notifications + n.Notifications, sum.Sent + n.Sent, sum.Indices + n.Indices, max(sum.Peak, n.Peak), sum.Paused + n.Paused}
	}
	return sum
}

// congestion is an adapter's congestion control. As a receiver it answers marks with notifications.
// As a sender it passes notifications to the pacer, and tells the send queues when they may send.
type congestion struct {
	*scenario.Congestion
	adapter *adapter
	fabric  *plan.Fabric
	pacer   pacer

	started, ended units.Tick // the adapter's latest packet

	notifiers [16]notifier
	owed      map[notification]bool // what the notifiers hold, so that a blocked host owes one for each connection at most
}

func newCongestion(a *adapter, p *plan.Plan) *congestion {
	c := &congestion{Congestion: p.Congestion, adapter: a, fabric: &p.Fabric, pacer: newTablePacer(p, int(a.id)), owed: map[notification]bool{}}
	for vl := range c.notifiers {
		c.notifiers[vl] = notifier{congestion: c, vl: units.VL(vl)}
	}
	return c
}

// key returns what is paced as one with the packets to a queue pair.
func (c *congestion) key(e *entry, lid units.LID, qp uint32, sl units.SL) paceKey {
	switch {
	case c.PerSL:
		return paceKey(sl)
	case e.plan.Pattern == scenario.Multicast: // all have one destination queue pair
		return paceKey(lid)<<32 | multicastQP
	case e.plan.Op == scenario.UDSend: // one queue pair sends to every host
		return paceKey(qp)
	}
	return paceKey(lid)<<32 | paceKey(qp)
}

// release returns the first cycle in which a packet of a paced entry may start.
func (c *congestion) release(e *entry, to *address) units.Cycle {
	return c.pacer.release(c.key(e, to.dlid, to.qp, to.sl))
}

// governs reports whether a packet is paced, and a mark on it answered.
func (c *congestion) governs(e *entry, p *packet.Packet) bool {
	op := packetfmt.Opcode(p.Opcode)
	return e.paced && p.Flags&packet.Collective == 0 && c.Controls(p.SL) && op != packetfmt.RCAcknowledge && op != packetfmt.CNP
}

// sent notes a packet that leaves at start, and sets the pause that follows it.
func (c *congestion) sent(now units.Cycle, start units.Tick, p *packet.Packet) {
	g := c.adapter.group
	e, wireTime := &g.entries[p.Flow], c.adapter.port.wire.WireTime(p.Length)
	if p.Flags&packet.Collective != 0 {
		return
	}
	if c.governs(e, p) {
		key, n := c.key(e, p.DLID, p.QP, p.SL), &g.notices[p.Flow]
		if c.pacer.release(key) == now {
			n.Paused += max(0, start-max(c.ended, p.Created, e.window))
		}
		index := c.pacer.sent(key, start, wireTime)
		n.Sent, n.Indices, n.Peak = n.Sent+1, n.Indices+int64(index), max(n.Peak, index)
	}
	c.started, c.ended = start, start+units.Tick(wireTime)
}

// receive takes a packet with FECN or BECN. It consumes a notification, and leaves anything else to its transport.
func (c *congestion) receive(e *entry, at units.Tick, p *packet.Packet) (consumed bool) {
	a := c.adapter
	n := &a.group.notices[p.Flow]
	if p.Flags&packet.BECN != 0 && e.paced {
		n.Notifications++
		n.Peak = max(n.Peak, c.pacer.notified(c.key(e, p.SLID, p.QP, p.SL), at))
		return true
	}
	if p.Flags&packet.FECN == 0 {
		return false
	}
	n.Marks++
	// The notification comes from the LID that was addressed, by which the sender knows the connection.
	owed := notification{qp: p.QP, entry: p.Flow, dlid: p.SLID, slid: p.DLID, sl: p.SL}
	if c.governs(e, p) && !c.owed[owed] {
		vl := a.port.SendingVL(p.SL)
		c.owed[owed] = true
		c.notifiers[vl].waiting.push(owed)
		a.scheduler.changed |= vl.Mask()
		a.offer.Next = min(a.offer.Next, at.Edge())
	}
	return false
}

// notification is a CNP that is still to be sent.
type notification struct {
	qp         uint32
	entry      uint16
	dlid, slid units.LID
	sl         units.SL
}

// notifier sends the notifications of one VL, oldest first.
type notifier struct {
	congestion *congestion
	vl         units.VL
	waiting    fifo[notification]
}

func (f *notifier) offer(units.Cycle) units.Bytes {
	if f.waiting.size == 0 {
		return 0
	}
	return cnpLength
}

func (f *notifier) take(start units.Tick, p *packet.Packet) bool {
	c, a, n := f.congestion, f.congestion.adapter, f.waiting.pop()
	delete(c.owed, n)
	*p = packet.Packet{
		Length: cnpLength, Opcode: uint8(packetfmt.CNP), Flags: packet.BECN, DLID: n.dlid, SLID: n.slid, QP: n.qp, SL: n.sl, VL: f.vl,
		Flow: n.entry, Created: start, Partition: c.fabric.Key(int(a.id), a.group.entries[n.entry].plan.Partition),
	}
	return true
}
