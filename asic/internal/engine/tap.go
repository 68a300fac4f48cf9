package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// The taps join the aggregation engine to every port in both directions, beside the crossbar.

// tap stands for the aggregation engine in a transit's in or out.
const tap = 255

// carries reports whether packets of these SLs can leave by a port.
func (c *chip) carries(index int, sls ...units.SL) bool {
	for _, sl := range sls {
		if g := c.ports[index].gate; g == nil || !c.ports[index].arbiter.Served().Has(g.sl2vl[sl&15]) {
			return false
		}
	}
	return true
}

// tapped returns the tree and the branch for which a packet is meant, if it is for this chip's engine.
func (c *chip) tapped(t *transit) (*tree, int) {
	if c.aggregator == nil || t.DLID != c.aggregator.LID {
		return nil, 0
	}
	s := t.Segment()
	tree := c.aggregator.byNumber[s.Tree]
	if tree == nil {
		return nil, 0
	}
	i := int(tree.byPort[t.in]) - 1
	if i < 0 || (i == len(tree.Children)) != (s.Way == packet.Down) {
		return nil, 0
	}
	return tree, i
}

// offerToAggregator queues a packet for its branch. It stays in the input buffer, and holds its credit.
func (c *chip) offerToAggregator(now units.Cycle, cell *cell) {
	t, i := c.tapped(&cell.Value)
	t.branches[i].waiting.Push(cell)
	t.waiting.Set(i)
	c.wakeAggregator(now)
}

// absorb moves waiting packets into free slots, and reports whether any moved.
func (c *chip) absorb(now units.Cycle, t *tree) (moved bool) {
	for i := range t.waiting.All {
		b := &t.branches[i]
		for ; b.slots < t.Slots && !b.waiting.Empty(); b.slots++ {
			cell, in := b.waiting.Pop(), b.port
			p := &cell.Value
			if len(b.held) == 0 && i < len(t.Children) {
				t.present++
			}
			part := result{Segment: p.Segment(), flow: p.Flow, bytes: units.Bytes(len(p.Segment().Data))}
			b.held = append(b.held, part)
			c.aggregator.hold(now, part.bytes)
			c.aggregator.absorbed++
			c.free(now, in, p.VL, p.blocks)
			if c.probing {
				in.packetEvent(now, sim.Absorb, p).Level = in.level(p.VL)
			}
			p.Raw, moved = nil, true
			c.cells.put(cell)
		}
		if b.waiting.Empty() {
			t.waiting.Clear(i)
		}
	}
	return moved
}

// mayEmit reports whether the engine may put a packet in an egress queue now. It
// takes turns with the crossbar. Whatever ends the wait wakes the engine.
func (c *chip) mayEmit(out *switchPort, sl units.SL) bool {
	vl := out.gate.sl2vl[sl&15]
	l := out.output(vl)
	if out.entering != nil && out.entering.Value.outVL == vl {
		c.wakeAggregator(out.entering.Value.due + 1)
		return false
	}
	l.tapWaits = !out.open.Has(vl) || l.tapWent && l.askers != 0 || out.reserving && out.pickedVL == vl
	return !l.tapWaits
}

// wakeTap runs the engine if it waits for a lane that has just opened or taken a packet from the crossbar.
func (c *chip) wakeTap(now units.Cycle, l *outputLane) {
	l.tapWaits = false
	c.wakeAggregator(now)
	c.wakeAggregator(now + 1)
}

func (c *chip) emit(now units.Cycle, t *tree, b *branch, sl units.SL, s *packet.Segment, flow uint16) {
	a, out := c.aggregator, b.port
	vl := out.gate.sl2vl[sl&15]
	cell := c.cells.get()
	p := &cell.Value
	*p = transit{in: tap, out: out.index, outVL: vl, Packet: packet.Packet{
		Source: -1 - int32(out.at.Node), Seq: a.made, Created: now.Tick(), Sent: now.Tick(), Flow: flow,
		SLID: a.LID, DLID: b.LID, SL: sl, VL: vl, QP: t.QP, PSN: b.psn, Partition: t.Partition,
	}}
	if t.Group != 0 && s.Way == packet.Down {
		p.DLID = t.Group
	}
	p.Carry(s)
	p.crossing = c.crossingCycles(p.Length)
	a.made++
	b.psn = (b.psn + 1) % (1 << 24)

	l := out.output(vl)
	l.take(now, p.Length)
	leaving := out.leavingBytes(now, vl)
	l.tapWent = true
	if !l.room.OpenBeside(leaving) {
		c.closeLane(now, out, vl)
	}
	out.joinEgress(now, cell)
	a.fed = append(a.fed, fedLane{out, vl})
	c.calendar.wake(now, transmitStage, out.index)
	if c.probing {
		out.packetEvent(now, sim.Emit, p).Level = l.room.Used() + leaving
	}
}

// fedLane is an egress queue that the engine has put a packet in.
type fedLane struct {
	out *switchPort
	vl  units.VL
}

// sampleTaps notes the peaks of those queues at the end of the cycle, by when a packet may have left again.
func (c *chip) sampleTaps(now units.Cycle) {
	if c.aggregator == nil {
		return
	}
	for _, f := range c.aggregator.fed {
		f.out.samplePeak(now, f.vl)
	}
	c.aggregator.fed = c.aggregator.fed[:0]
}

// waitingCells yields the packets that wait in input buffers for the engine.
func (c *chip) waitingCells(yield func(*cell) bool) {
	if c.aggregator == nil {
		return
	}
	for _, t := range c.aggregator.trees {
		for i := range t.waiting.All {
			for cell := range t.branches[i].waiting.All {
				if !yield(cell) {
					return
				}
			}
		}
	}
}
