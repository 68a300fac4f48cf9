package engine

import (
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// request queues or drops the packets that leave an input's pipeline.
func (c *chip) request(now units.Cycle, in *switchPort) {
	c.catchUp(now, in)
	for hasDue(&in.pipeline, now) {
		cell := in.pipeline.Pop()
		switch t := &cell.Value; {
		case t.drop != packet.NotDropped:
			in.free(now, t.VL, t.blocks)
			in.measure(now, t.VL)
			in.discard(now, cell, t.drop, &c.ports[t.out].port)
		case t.out == tap:
			c.offerToAggregator(now, cell)
		case c.config.FIFO:
			c.joinFIFO(now, in.vl(t.VL).fifo, cell)
		default:
			c.raise(now, in, cell)
		}
	}
	if !in.pipeline.Empty() {
		in.wake(in.pipeline.Front().Value.due, requestStage)
	}
	if c.config.FIFO {
		c.advanceFIFOs(now, in)
	}
}

// raise makes a packet ask for the crossbar: once, or once for each multicast copy.
func (c *chip) raise(now units.Cycle, in *switchPort, original *cell) {
	t := &original.Value
	if !t.DLID.Multicast() {
		c.enqueue(now, in, original)
		return
	}
	t.copies = 0
	for _, member := range c.config.MFT[t.DLID] {
		out := &c.ports[member-1]
		if out == in {
			continue
		}
		vl, reason := c.gates[out.index].admits(t)
		if reason != packet.NotDropped {
			in.dropped(now, t, reason, &out.port)
			continue
		}
		t.copies++
		duplicate := c.shared.cells.Get()
		duplicate.Value = *t
		duplicate.Value.original, duplicate.Value.out, duplicate.Value.outVL = original, out.index, vl
		c.enqueue(now, in, duplicate)
	}
}

// enqueue puts a packet in the virtual output queue of its input, output and output VL.
func (c *chip) enqueue(now units.Cycle, in *switchPort, cell *cell) {
	t := &cell.Value
	out := &c.ports[t.out]
	l := &out.vl(t.outVL).output
	switch {
	case l.requests.Has(int(t.in)):
		l.voq(t.in).Push(cell)
	case l.near.Empty():
		l.nearIn = t.in
		l.near.Push(cell)
	default:
		if l.voqs == nil {
			l.voqs = make([]queue, len(c.ports))
		}
		l.voqs[t.in].Push(cell)
	}
	l.requests.Set(int(t.in))
	out.settle(now, t.outVL, l)
	l.atInputs++
	in.asks++
	out.asked++
	out.requested |= t.outVL.Mask()
	c.reconsider(out)
	if c.shared.probing {
		e := in.packetEvent(now, model.Request, t)
		e.Out, e.OutVL = out.at.Port, t.outVL
	}
}

// reconsider brings an output before the allocator if it can take a packet.
func (c *chip) reconsider(out *switchPort) {
	if out.state == idle && out.requested&out.open != 0 {
		c.wanted.Set(int(out.index))
		c.reallocate = true
	}
}
