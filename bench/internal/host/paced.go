package host

import (
	"github.com/ibchip/ibchip/internal/units"
)

// pick is the message whose packet a controlled host offers on a VL.
type pick struct {
	flow  int32
	place int32 // among the flow's open messages, from the one whose turn it is
}

// choose offers the packet of the first message in turn that is not held back. It changes no
// turn, so the choice does not depend on how often it is made.
func (c *controlled) choose(now units.Cycle, vl units.VL) {
	h := c.host
	l := &h.cold.lanes[vl]
	for i := l.turn; ; {
		f := &h.flows[i]
		open := f.count
		if f.station != nil {
			if length := c.chooseReliable(now, f.station); length != 0 {
				c.picks[vl], c.offer.Length[vl] = pick{flow: i}, length
				c.offer.Ready |= vl.Mask()
				return
			}
			open = 0
		}
		for place := range open {
			length, release := c.peek(f, place)
			if release > now {
				c.offer.Next = min(c.offer.Next, release)
				continue
			}
			c.picks[vl], c.offer.Length[vl] = pick{i, place}, length
			c.offer.Ready |= vl.Mask()
			if l.offered = i; f.listed != nil {
				h.offer.Forced &^= vl.Mask()
				h.offerListed(f)
				c.offer.Forced |= h.offer.Forced & vl.Mask()
			}
			return
		}
		if i = l.after(i); i == l.turn {
			return
		}
	}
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

// bringForward makes the picked message the one that the host sends next. Those passed over keep their order.
func (c *controlled) bringForward(vl units.VL) {
	p := c.picks[vl]
	f := &c.host.flows[p.flow]
	c.host.cold.lanes[vl].offered = p.flow
	for i := p.place; i > 0; i-- {
		if l := f.listed; l != nil {
			l.open[i], l.open[i-1] = l.open[i-1], l.open[i]
		} else {
			a, b := &f.open[f.slot(i)], &f.open[f.slot(i-1)]
			*a, *b = *b, *a
		}
	}
}
