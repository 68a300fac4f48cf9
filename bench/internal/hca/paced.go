package hca

import (
	"github.com/ibchip/ibchip/internal/units"
)

// pick is the message whose packet a controlled host offers on a VL.
type pick struct {
	flow   int32
	place  int32 // among the flow's open messages, from the one whose turn it is
	passes bool  // it is not open yet, and place counts the messages of the source before it
}

// choose offers the packet of the first message in turn that is not held back. It changes no
// turn, so the choice does not depend on how often it is made.
func (c *controlled) choose(now units.Cycle, vl units.VL) {
	h := c.host
	l := &h.cold.lanes[vl]
	for i := l.turn; ; {
		f := &h.flows[i]
		if p, length := c.chooseIn(now, f); length != 0 {
			p.flow = i
			c.picks[vl], c.offer.Length[vl] = p, length
			c.offer.Ready |= vl.Mask()
			l.offered = i
			if f.listed != nil && f.station == nil {
				h.offer.Forced &^= vl.Mask()
				h.offerListed(f)
				c.offer.Forced |= h.offer.Forced & vl.Mask()
			}
			return
		}
		i = l.after(i)
		if i == l.turn {
			return
		}
	}
}

// chooseIn picks one of a flow's messages, and returns the length of its packet, or 0 if all are held back.
func (c *controlled) chooseIn(now units.Cycle, f *flow) (pick, units.Bytes) {
	if f.station != nil {
		return c.chooseReliable(now, f.station)
	}
	for place := range f.count {
		if length, release := c.peek(f, place); c.reached(now, release) {
			return pick{place: place}, length
		}
	}
	if f.bypass != nil && f.count != 0 {
		if p, m := c.look(now, f, func(opening) bool { return true }); p.passes {
			return p, f.entry.length(min(m.Size, f.entry.mtu))
		}
	}
	return pick{}, 0
}

// reached reports whether a cycle has come, and otherwise has the choice made again when it does.
func (c *controlled) reached(now, cycle units.Cycle) bool {
	if cycle > now {
		c.offer.Next = min(c.offer.Next, cycle)
	}
	return cycle <= now
}

// look picks a message that may pass a flow's open ones: one that is not paused, and that its transport accepts.
func (c *controlled) look(now units.Cycle, f *flow, accepts func(opening) bool) (pick, opening) {
	m, before, retry := f.bypass.look(now.Tick(), c.started, func(m opening) bool {
		return c.reached(now, c.release(f.entry, m.lid, m.qp, f.entry.sl)) && accepts(m)
	})
	c.offer.Next = min(c.offer.Next, retry.Edge())
	return pick{place: int32(before), passes: before >= 0}, m
}

// peek returns the length of the next packet of an open message, and the first cycle in which it may start.
func (c *controlled) peek(f *flow, place int32) (units.Bytes, units.Cycle) {
	e := f.entry
	if f.listed == nil {
		m := &f.open[f.slot(place)]
		return e.length(min(m.left, e.mtu)), c.release(e, m.dlid, m.qp, e.sl)
	}
	if f.listed.workload == nil {
		return f.listed.first().Length, 0
	}
	t := f.listed.open[place]
	row := &f.listed.workload.Flows[t.index]
	return e.length(min(t.left, e.mtu)), c.release(e, e.addresses[row.To].Path(uint32(t.index)), e.firstQP+uint32(t.index), e.plan.SLOf(row))
}

func (c *controlled) release(e *entry, peer units.LID, qp uint32, sl units.SL) units.Cycle {
	if !e.plan.Paced() {
		return 0
	}
	return c.pacer.release(c.pacer.key(e, peer, qp, sl))
}

// bringForward makes the picked message the one that the host sends at start. Those passed over keep their order.
func (c *controlled) bringForward(vl units.VL, start units.Tick) {
	p := c.picks[vl]
	f := &c.host.flows[p.flow]
	c.host.cold.lanes[vl].offered = p.flow
	if p.passes {
		f.bypass.pass(int(p.place), c.started)
		if f.station != nil {
			f.station.openPassing()
			return
		}
		f.widen()
		p.place = f.count + int32(f.bypass.opening.size) - 1
		f.admit(start)
	}
	for i := p.place; i > 0; i-- {
		if l := f.listed; l != nil {
			l.open[i], l.open[i-1] = l.open[i-1], l.open[i]
		} else {
			a, b := &f.open[f.slot(i)], &f.open[f.slot(i-1)]
			*a, *b = *b, *a
		}
	}
	if f.bypass != nil && f.station == nil {
		if m := &f.open[f.head]; m.left <= f.entry.mtu {
			f.bypass.close(connection{m.dlid, m.qp}, start)
		}
	}
}
