package xbar

import (
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Enqueue implements core.Core.
func (c *Crossbar) Enqueue(now units.Cycle, packets *link.Queue) {
	c.calendar.WakeNow(link.AllocateStage)
	if !c.Ordered {
		c.requestAll(now, packets)
	} else if c.fifos != nil {
		c.fifos.Enqueue(now, packets)
	} else {
		c.Group.InPortOrder(packets, mask.Mask{}, func(_ int, packets *link.Queue) { c.requestAll(now, packets) })
	}
}

// requestAll puts each packet in the virtual output queue of its input, output and output VL.
func (c *Crossbar) requestAll(now units.Cycle, packets *link.Queue) {
	for next := packets.Detach(); next != nil; {
		d := next
		next = d.Next()
		t := &d.Value
		if forward.Diverted(t) {
			c.Pipeline.Divert(now, d)
			continue
		}
		if t.DLID >= units.FirstMulticastLID && t.Original == nil {
			c.Pipeline.Copy(now, d, c.requestCopy)
			continue
		}
		in, o := t.In, c.byIndex[t.Out]
		l := o.lane(t.OutVL)
		q := &l.near[in&1]
		if l.requests.Has(int(in)) {
			q = o.voq(t.OutVL, in)
		} else {
			l.requests.Set(int(in))
			l.askers++
			if q.Empty() {
				l.nearIn[in&1] = in
			} else {
				q = c.farVOQ(o, t.OutVL, in)
			}
		}
		q.Push(d)
		l.egress.AddWaiting(now, 1, t.Length)
		o.requested |= t.OutVL.Mask()
		c.wanted[o.index>>6] |= o.bit
		if c.probing {
			e := c.Ports[t.In].PacketEvent(now, sim.Request, t)
			e.Out, e.OutVL = o.port.At.Port, t.OutVL
		}
	}
}

// request is requestAll for one packet.
func (c *Crossbar) request(now units.Cycle, d *link.Descriptor) {
	var one link.Queue
	one.Push(d)
	c.requestAll(now, &one)
}

func (c *Crossbar) farVOQ(o *output, vl units.VL, in uint8) *link.Queue {
	for len(o.voqs) <= int(vl) {
		o.voqs = append(o.voqs, nil)
	}
	queues := &o.voqs[vl]
	if *queues == nil {
		*queues = make([]link.Queue, len(c.outputs))
	}
	return &(*queues)[in]
}
