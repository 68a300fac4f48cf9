package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// requestInOrder runs the request stage port by port.
func (c *chip) requestInOrder(now units.Cycle, packets *queue) {
	inputs := c.headless
	c.headless = mask.Mask{}
	c.sortByPort(packets, &inputs)
	for i := range inputs.All {
		c.request(now, &c.byPort[i])
		if c.fifos != nil {
			c.advanceFIFOs(now, &c.ports[i])
		}
	}
}

// request queues or drops the packets that leave the pipeline.
func (c *chip) request(now units.Cycle, packets *queue) {
	for next := packets.Detach(); next != nil; {
		cell := next
		next = cell.Next()
		switch t := &cell.Value; {
		case t.drop != packet.NotDropped:
			in := &c.ports[t.in]
			c.free(now, in, t.VL, t.blocks)
			in.drop(now, cell, t.drop, &c.ports[t.out].port)
		case t.out == tap:
			c.offerToAggregator(now, cell)
		case c.fifos != nil:
			c.joinFIFO(now, c.fifo(&c.ports[t.in], t.VL), cell)
		case t.DLID.Multicast():
			c.raiseCopies(now, cell)
		default:
			c.enqueue(now, cell)
		}
	}
}

// raiseCopies makes a multicast packet ask for the crossbar once for each copy.
func (c *chip) raiseCopies(now units.Cycle, original *cell) {
	t := &original.Value
	t.copies = 0
	for _, member := range c.tables[t.crossing].MFT[t.DLID] {
		index, g := uint8(member-1), c.gates[member]
		if index == t.in {
			continue
		}
		vl, reason := g.admits(t)
		if reason != packet.NotDropped {
			c.ports[t.in].dropped(now, t, reason, &c.ports[index].port)
			continue
		}
		t.copies++
		duplicate := c.cells.get()
		d := &duplicate.Value
		*d = *t
		d.original, d.out, d.outVL, d.wire = original, index, vl, int32(g.wireCycles(t.Length))
		c.enqueue(now, duplicate)
	}
}

// enqueue puts a packet in the virtual output queue of its input, output and output VL.
func (c *chip) enqueue(now units.Cycle, cell *cell) {
	t := &cell.Value
	in, out := t.in, &c.ports[t.out]
	l := out.output(t.outVL)
	q := &l.near[in&1]
	if l.requests.Has(int(in)) {
		q = c.voq(out, t.outVL, in)
	} else {
		l.requests.Set(int(in))
		l.askers++
		if q.Empty() {
			l.nearIn[in&1] = in
		} else {
			q = c.farVOQ(out, t.outVL, in)
		}
	}
	q.Push(cell)
	l.addAtInputs(now, 1)
	out.requested |= t.outVL.Mask()
	c.wanted.Set(int(t.out))
	if c.watched {
		c.requested(now, out, t)
	}
}

func (c *chip) requested(now units.Cycle, out *switchPort, t *transit) {
	if out.link.troubled {
		out.trouble.requested[t.outVL&15] += t.Length
	}
	if c.probing {
		e := c.ports[t.in].packetEvent(now, sim.Request, t)
		e.Out, e.OutVL = out.at.Port, t.outVL
	}
}

// voq returns the queue of an input that has a request.
func (c *chip) voq(out *switchPort, vl units.VL, in uint8) *queue {
	if l := out.output(vl); l.nearIn[in&1] == in && !l.near[in&1].Empty() {
		return &l.near[in&1]
	}
	return &c.voqs[out.lane(vl).number][in]
}

func (c *chip) farVOQ(out *switchPort, vl units.VL, in uint8) *queue {
	queues := &c.voqs[out.lane(vl).number]
	if *queues == nil {
		*queues = make([]queue, len(c.ports))
	}
	return &(*queues)[in]
}
