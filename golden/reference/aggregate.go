package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// aggregator is a chip's aggregation engine. That of a chip without one has no trees.
type aggregator struct {
	sim.Aggregator
	chip    *chip
	trees   []*tree
	resets  []order  // for the next aggregate stage
	awaited []*queue // that could not take a packet in the latest aggregate stage

	absorbed, emitted int64
	aggregatorMeter
}

// order tells a tree to start afresh at a segment number.
type order struct {
	tree  *tree
	first int64
}

// aggregatorMeter is what an engine has measured in the window.
type aggregatorMeter struct {
	memory   levels
	busy     units.Cycle
	segments int64
	combined units.Bytes
}

// tree is an engine's part of an aggregation tree.
type tree struct {
	*sim.TreeNode
	*aggregator
	unit     *arithmeticUnit
	children []*branch
	parent   *branch // nil at the root

	results    []result // combined and not yet passed on, oldest first
	unanswered int      // segments that have gone up, and whose answers have not gone down
	served     []bool   // by child: it has had the answer that is going down
}

type arithmeticUnit struct{ freeFrom units.Cycle }

// branch is one cable of a tree.
type branch struct {
	sim.Branch
	waiting []*resident // in the input buffer
	slots   []segment   // those that are in use, oldest first
	expects int64       // the number of the segment that an InOrder tree takes next
	psn     uint32      // of the next packet to be sent on it
}

// segment is what an engine keeps of a packet.
type segment struct {
	packet.Segment
	flow uint16
}

type result struct {
	segment
	ready units.Cycle
}

func newAggregator(c *chip) *aggregator {
	a := &aggregator{chip: c}
	if c.Aggregator != nil {
		a.Aggregator = *c.Aggregator
	}
	shared := &arithmeticUnit{}
	for i := range a.Trees {
		node := &a.Trees[i]
		t := &tree{TreeNode: node, aggregator: a, unit: shared, served: make([]bool, len(node.Children))}
		if node.Streaming {
			t.unit = &arithmeticUnit{}
		}
		for _, child := range node.Children {
			t.children = append(t.children, &branch{Branch: child})
		}
		if node.Parent.Port != 0 {
			t.parent = &branch{Branch: node.Parent}
		}
		a.trees = append(a.trees, t)
	}
	return a
}

// branches lists the children's, and then the parent's.
func (t *tree) branches() []*branch {
	if t.parent == nil {
		return t.children
	}
	return append(slices.Clip(t.children), t.parent)
}

// branchOf returns the branch by which a packet comes to the engine, or nil if it is not for the engine.
func (a *aggregator) branchOf(in units.Port, pk *packet.Packet) *branch {
	for _, t := range a.trees {
		if s := pk.Segment(); s == nil || s.Tree != t.Tree || pk.DLID != a.LID {
			continue
		}
		for _, b := range t.branches() {
			if b.Port == in {
				return b
			}
		}
	}
	return nil
}

// aggregate is the stage of that name.
func (a *aggregator) aggregate() {
	a.awaited = a.awaited[:0]
	for _, o := range a.resets {
		o.tree.reset(o.first)
	}
	a.resets = nil
	for _, t := range a.trees {
		for completed := true; completed; {
			completed = t.answer() || t.passOn() || t.absorb() || t.combine()
		}
	}
}

func (t *tree) reset(first int64) {
	t.results, t.unanswered = nil, 0
	clear(t.served)
	for _, b := range t.branches() {
		b.slots, b.expects = nil, first
		o, sl := t.chip.outputs[b.Port-1], t.DownSL
		if b == t.parent {
			sl = t.UpSL
		}
		o.queue(o.mapSL(units.ManagementPort, sl)).claimed = false
	}
	what := packet.Packet{Raw: &packet.Raw{Segment: &packet.Segment{Tree: t.Tree, Number: first}}}
	t.chip.outputs[t.children[0].Port-1].emit(sim.Reset, 0, sim.Event{Packet: what})
}

// takes reports whether a waiting packet is to get a slot, and not to be thrown away.
func (t *tree) takes(b *branch, r *resident) bool {
	return !t.InOrder || r.packet.Segment().Number == b.expects
}

func (t *tree) answer() bool {
	if t.parent == nil || len(t.parent.slots) == 0 || !t.sendDown(t.parent.slots[0]) {
		return false
	}
	t.parent.slots = t.parent.slots[1:]
	t.unanswered--
	return true
}

func (t *tree) passOn() bool {
	if len(t.results) == 0 || t.results[0].ready > t.chip.e.now {
		return false
	}
	s := t.results[0].segment
	if t.parent == nil {
		if !t.sendDown(s) {
			return false
		}
	} else {
		if t.Group == 0 && t.unanswered >= t.Slots || !t.send(t.parent, t.parent.LID, t.UpSL, s) {
			return false
		}
		t.unanswered++
	}
	t.results = t.results[1:]
	for _, b := range t.children {
		b.slots = b.slots[1:]
	}
	return true
}

// sendDown gives an answer to the children that can take it, and reports whether all have now had it.
func (t *tree) sendDown(answer segment) bool {
	answer.Way = packet.Down
	for i, child := range t.children {
		if t.served[i] {
			continue
		}
		s, dlid := answer, child.LID
		if t.Group != 0 {
			dlid = t.Group
		} else if s.Target != packet.Everyone && !slices.Contains(child.Hosts, int(s.Target)) {
			s.Data = nil
		}
		t.served[i] = t.send(child, dlid, t.DownSL, s)
	}
	if slices.Contains(t.served, false) {
		return false
	}
	clear(t.served)
	return true
}

// send makes a packet of a segment, if the branch's egress queue can take it.
func (t *tree) send(b *branch, dlid units.LID, sl units.SL, s segment) bool {
	c := t.chip
	o := c.outputs[b.Port-1]
	q := o.queue(o.mapSL(units.ManagementPort, sl))
	if !q.canTake() {
		q.claim()
		t.awaited = append(t.awaited, q)
		return false
	}
	pk := packet.Packet{
		Source: -1 - int32(c.node), Seq: t.emitted, Created: startOf(c.e.now), Sent: startOf(c.e.now), Flow: s.flow,
		SLID: t.LID, DLID: dlid, SL: sl, VL: q.vl, QP: t.QP, PSN: b.psn, Partition: t.Partition,
	}
	pk.Carry(&s.Segment)
	t.emitted, b.psn = t.emitted+1, (b.psn+1)%psnModulus
	q.inject(pk)
	return true
}

const psnModulus = 1 << 24

func (t *tree) absorb() (moved bool) {
	for _, b := range t.branches() {
		for len(b.waiting) > 0 && (len(b.slots) < t.Slots || !t.takes(b, b.waiting[0])) {
			r := b.waiting[0]
			b.waiting = b.waiting[1:]
			if t.takes(b, r) {
				b.slots, b.expects = append(b.slots, segment{*r.packet.Segment(), r.packet.Flow}), b.expects+1
			}
			r.from.free(r.flight)
			r.from.emit(sim.Absorb, r.packet.VL, sim.Event{Packet: r.packet, Level: r.from.level(r.packet.VL)})
			t.absorbed++
			moved = true
		}
	}
	return moved
}

func (t *tree) combine() bool {
	now, next := t.chip.e.now, len(t.results)
	if t.unit.freeFrom > now || slices.ContainsFunc(t.children, func(b *branch) bool { return len(b.slots) <= next }) {
		return false
	}
	sum := t.children[0].slots[next]
	sum.Data = nil
	for _, b := range t.children {
		part := b.slots[next].Data
		sum.Data = reduce(operator(sum.Operator), valueType(sum.Type), sum.Data, part)
		t.combined += units.Bytes(len(part))
	}
	cycles := max(units.Cycle(ceilDiv(units.Bytes(len(sum.Data)), t.Width)), 1)
	t.unit.freeFrom = now + cycles
	t.results = append(t.results, result{sum, now + cycles + t.Latency})
	t.busy, t.segments = t.busy+cycles, t.segments+1
	return true
}

// waiting returns the packets for the engine that have left the pipeline, and are still in input buffers.
func (a *aggregator) waiting() (all []*resident) {
	for _, t := range a.trees {
		for _, b := range t.branches() {
			all = append(all, b.waiting...)
		}
	}
	return all
}

// held is the bytes of data in the engine's slots.
func (a *aggregator) held() (sum units.Bytes) {
	for _, t := range a.trees {
		for _, b := range t.branches() {
			for _, s := range b.slots {
				sum += units.Bytes(len(s.Data))
			}
		}
	}
	return sum
}

func (a *aggregator) sample() { a.memory.sample(a.held()) }

// idle reports whether the engine waits for no arithmetic, and for no queue that has since got room.
func (a *aggregator) idle() bool {
	return len(a.resets) == 0 && !slices.ContainsFunc(a.awaited, (*queue).canTake) && !slices.ContainsFunc(a.trees, func(t *tree) bool {
		return len(t.results) > 0 && t.results[len(t.results)-1].ready >= a.chip.e.now
	})
}

// stats leaves out the cycles that were sampled after the window's end, in which nothing changed.
func (a *aggregator) stats(window, after units.Cycle) sim.AggregatorStats {
	memory := a.memory.without(a.held(), after).occupancy(window)
	memory.P99 = 0
	return sim.AggregatorStats{Memory: memory, Busy: a.busy, Segments: a.segments, Combined: a.combined, Absorbed: a.absorbed, Emitted: a.emitted}
}
