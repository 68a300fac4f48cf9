package hca

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

var cnpLength = units.Bytes(packetfmt.Length(packetfmt.CNP, false, int(scenario.CNPPayload)))

// Notices is what congestion control did to one traffic entry in the window.
type Notices struct {
	Marks         int64 // packets that arrived with FECN
	Notifications int64 // that reached its senders
	Sent, Indices int64 // packets, and the sum of the indices with which they left
	Peak          int
	Paused        units.Tick // for which a sender's link was idle while a packet waited for its pause to end
}

// controlled is a host under congestion control. It stands between the host and the engine,
// so that hosts without control do none of this work. It chooses among the host's open
// messages itself, and puts notifications before them.
type controlled struct {
	offer   sim.Offer
	host    *host
	sc      *plan.Plan
	notices []Notices // by entry, shared with its group
	pacer   pacer
	picks   [16]pick
	started units.Tick // its latest packet
	idle    units.Tick // when that ended

	owed    [16][]notification // by VL, oldest first
	owing   units.VLMask
	pending map[notification]bool // all of owed, so that a blocked host owes one for each connection at most
}

// notification is a CNP that is still to be sent.
type notification struct {
	qp         uint32
	entry      uint16
	dlid, slid units.LID
	sl         units.SL
}

// control puts every host under the scenario's congestion control.
func (s *Set) control(sc *plan.Plan, links []*sim.Link) {
	s.controlled, s.notices = make([]controlled, len(s.hosts)), map[*group][]Notices{}
	for id := range s.hosts {
		h := &s.hosts[id]
		if s.notices[h.group] == nil {
			s.notices[h.group] = make([]Notices, len(s.entries))
		}
		s.controlled[id] = controlled{
			host: h, sc: sc, notices: s.notices[h.group], pacer: newPacer(sc, id, links[id]),
			offer: sim.Offer{Next: h.offer.Next}, pending: map[notification]bool{},
		}
		for i := range h.flows {
			f := &h.flows[i]
			if f.bypassable(sc.Congestion) {
				position, _ := slices.BinarySearch(f.entry.plan.From, id)
				f.bypass, f.diverted = newBypass(f, f.entry.qp(position, 0)), true
			}
			if f.station != nil {
				f.station.control = &s.controlled[id]
			}
		}
	}
}

// Notices returns an entry's figures, which are 0 without congestion control.
func (s *Set) Notices(entry int) (sum Notices) {
	for _, byEntry := range s.notices {
		n := byEntry[entry]
		sum = Notices{sum.Marks + n.Marks, sum.Notifications + n.Notifications, sum.Sent + n.Sent, sum.Indices + n.Indices, max(sum.Peak, n.Peak), sum.Paused + n.Paused}
	}
	return sum
}

func (c *controlled) Offer() *sim.Offer { return &c.offer }

func (c *controlled) Advance(now units.Cycle) {
	h := c.host
	if h.offer.Next <= now {
		h.Advance(now)
	}
	c.offer = sim.Offer{Next: h.offer.Next, Ready: c.owing}
	for vl := range c.owing.All {
		c.offer.Length[vl] = cnpLength
	}
	for vl := range (h.offer.Ready &^ c.owing).All {
		c.choose(now, vl)
	}
}

func (c *controlled) Take(now units.Cycle, vl units.VL, start units.Tick, p *packet.Packet) {
	if c.owing.Has(vl) {
		c.notify(vl, start, p)
	} else {
		c.bringForward(vl, start)
		c.host.Take(now, vl, start, p)
		if e := &c.host.group.entries[p.Flow]; c.governs(e, p) {
			c.pace(e, now, start, p)
		}
	}
	c.started, c.idle = start, start+units.Tick(c.pacer.wireTime(p.Length))
	c.Advance(now)
}

// pace sets the pause after a packet that has just been taken.
func (c *controlled) pace(e *entry, now units.Cycle, start units.Tick, p *packet.Packet) {
	key, n := c.pacer.key(e, p.DLID, p.QP, p.SL), &c.notices[p.Flow]
	if c.pacer.release(key) == now {
		n.Paused += max(0, start-max(c.idle, p.Created, e.window))
	}
	index := c.pacer.sent(key, start, p.Length)
	n.Sent, n.Indices, n.Peak = n.Sent+1, n.Indices+int64(index), max(n.Peak, index)
}

// governs reports whether a packet is paced, and its mark answered.
func (c *controlled) governs(e *entry, p *packet.Packet) bool {
	return e.plan.Paced() && c.pacer.Controls(p.SL) && packetfmt.Opcode(p.Opcode) != packetfmt.RCAcknowledge
}

func (c *controlled) Deliver(now units.Cycle, at units.Tick, p *packet.Packet) {
	h := c.host
	e, n := &h.group.entries[p.Flow], &c.notices[p.Flow]
	if p.Flags&packet.BECN != 0 && e.plan.Paced() {
		h.group.meter.Delivered++
		h.group.meter.LastDelivery = max(h.group.meter.LastDelivery, now)
		n.Notifications++
		n.Peak = max(n.Peak, c.pacer.raise(c.pacer.key(e, p.SLID, p.QP, p.SL), at))
		return
	}
	h.Deliver(now, at, p)
	c.offer.Next = min(c.offer.Next, max(h.offer.Next, now))
	if p.Flags&packet.FECN == 0 {
		return
	}
	n.Marks++
	// It comes from the LID that was addressed, by which the sender knows the connection.
	owed := notification{qp: p.QP, entry: p.Flow, dlid: p.SLID, slid: p.DLID, sl: p.SL}
	if c.governs(e, p) && !c.pending[owed] {
		vl := c.sc.Ports[h.id].SendingVL(p.SL)
		c.pending[owed], c.owed[vl] = true, append(c.owed[vl], owed)
		c.owing |= vl.Mask()
		c.offer.Next = min(c.offer.Next, now)
	}
}

// notify makes p the oldest notification of a VL.
func (c *controlled) notify(vl units.VL, start units.Tick, p *packet.Packet) {
	h, n := c.host, c.owed[vl][0]
	delete(c.pending, n)
	c.owed[vl] = c.owed[vl][1:]
	if len(c.owed[vl]) == 0 {
		c.owing &^= vl.Mask()
	}
	*p = packet.Packet{
		Length: cnpLength, Opcode: uint8(packetfmt.CNP), Flags: packet.BECN, DLID: n.dlid, SLID: n.slid, QP: n.qp, SL: n.sl, VL: vl,
		Seq: h.sent, Source: h.id, Flow: n.entry, Created: start, Sent: start,
		Partition: c.sc.Fabric.Key(int(h.id), h.group.entries[n.entry].plan.Partition),
	}
	h.sent++
}
