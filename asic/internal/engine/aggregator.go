package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// aggregator is a chip's aggregation engine. tap.go joins it to the ports.
type aggregator struct {
	*sim.Aggregator
	trees          []*tree
	byNumber       map[uint16]*tree
	sharedUnit     units.Cycle // when the arithmetic unit of the low-latency trees is free
	absorbed, made int64       // packets
	held           level       // bytes
	busy           units.Cycle
	segments       int64
	fed            []fedLane // in this cycle
}

// tree is the state of one tree in one chip.
type tree struct {
	*sim.TreeNode
	branches []branch   // the children, then the parent
	byPort   [256]uint8 // 1 + the branch on a port index
	waiting  mask.Mask  // branches with a packet in the input buffer
	present  int        // children with a segment that is not yet combined
	unit     *units.Cycle

	results    []result  // combined or being combined, and not yet passed on
	unanswered int       // segments sent up whose answer has not gone down
	owed       mask.Mask // children that have not had the answer in hand
}

type branch struct {
	*sim.Branch
	port    *switchPort
	waiting queue
	held    []result // in the engine's memory, in order of arrival
	slots   int      // in use: a child's stay so until their result is passed on
	psn     uint32
}

// result is a segment in the engine's memory.
type result struct {
	*packet.Segment
	flow  uint16
	ready units.Cycle
	bytes units.Bytes // of memory that it frees
}

func (c *chip) addAggregator() error {
	a := &aggregator{Aggregator: c.config.Aggregator, byNumber: map[uint16]*tree{}}
	if a.Width < 1 || a.Latency < 0 {
		return fmt.Errorf("the aggregation engine has width %d and latency %d", a.Width, a.Latency)
	}
	for i := range a.Trees {
		t := &tree{TreeNode: &a.Trees[i], unit: &a.sharedUnit}
		if t.Streaming {
			t.unit = new(units.Cycle)
		}
		branches := t.Children
		if t.Parent.Port != 0 {
			branches = append(slices.Clip(branches), t.Parent)
		}
		for j, b := range branches {
			index := int(b.Port) - 1
			if index < 0 || index >= len(c.ports) || t.byPort[index] != 0 || !c.carries(index, t.UpSL, t.DownSL) {
				return fmt.Errorf("aggregation tree %d cannot use port %d for SLs %d and %d", t.Tree, b.Port, t.UpSL, t.DownSL)
			}
			t.branches, t.byPort[index] = append(t.branches, branch{Branch: &branches[j], port: &c.ports[index]}), uint8(j+1)
		}
		if len(t.Children) == 0 || t.Slots < 1 {
			return fmt.Errorf("aggregation tree %d has no child or no slot", t.Tree)
		}
		a.trees, a.byNumber[t.Tree] = append(a.trees, t), t
	}
	c.aggregator = a
	return nil
}

// aggregate lets each tree go on for as long as one of its steps can.
func (c *chip) aggregate(now units.Cycle) {
	for _, t := range c.aggregator.trees {
		for c.passOn(now, t) || c.absorb(now, t) || c.combine(now, t) {
		}
	}
}

// wakeAggregator runs the engine in a later cycle, or in this one if its stage is still to come.
func (c *chip) wakeAggregator(at units.Cycle) { c.calendar.wakeChip(at, aggregateStage) }

// combine starts on the next segment, once every child's is there and the unit is free.
func (c *chip) combine(now units.Cycle, t *tree) bool {
	if t.present < len(t.Children) {
		return false
	}
	if *t.unit > now {
		c.wakeAggregator(*t.unit)
		return false
	}
	first := t.branches[0].held[0]
	sum := *first.Segment
	r, owned := result{Segment: &sum, flow: first.flow}, false
	for i := range t.Children {
		b := &t.branches[i]
		part := b.held[0]
		b.held[0], b.held = (result{}), b.held[1:]
		if len(b.held) == 0 {
			t.present--
		}
		r.bytes += part.bytes
		switch {
		case i == 0 || len(part.Data) == 0:
		case len(sum.Data) == 0:
			sum.Data = part.Data
		case len(part.Data) != len(sum.Data): // a lost segment has put the children out of step, and the job cannot finish
		default:
			if !owned {
				sum.Data, owned = bytes.Clone(sum.Data), true
			}
			sharp.Combine(sharp.Operator(sum.Operator), sharp.Type(sum.Type), sum.Data, part.Data)
		}
	}

	a := c.aggregator
	cycles := max(units.Cycle((units.Bytes(len(sum.Data))+a.Width-1)/a.Width), 1)
	*t.unit, r.ready = now+cycles, now+cycles+a.Latency
	a.busy += cycles
	a.segments++
	if t.Parent.Port == 0 {
		sum.Way = packet.Down
	}
	t.results = append(t.results, r)
	c.wakeAggregator(r.ready)
	return true
}

// passOn sends an answer down or a result up, and reports whether that freed slots.
func (c *chip) passOn(now units.Cycle, t *tree) bool {
	var parent *branch
	if t.Parent.Port != 0 {
		parent = &t.branches[len(t.Children)]
		if len(parent.held) > 0 && c.answer(now, t, &parent.held[0]) {
			c.aggregator.hold(now, -parent.held[0].bytes)
			parent.held[0], parent.held = result{}, parent.held[1:]
			parent.slots--
			t.unanswered--
			return true
		}
	}
	if len(t.results) == 0 || t.results[0].ready > now {
		return false
	}
	r := &t.results[0]
	switch {
	case parent == nil:
		if !c.answer(now, t, r) {
			return false
		}
	// Within Slots of its answers, a segment finds room in the parent and cannot clog the cable.
	case t.Group == 0 && t.unanswered == t.Slots, !c.mayEmit(parent.port, t.UpSL):
		return false
	default:
		c.emit(now, t, parent, t.UpSL, r.Segment, r.flow)
		t.unanswered++
	}
	c.aggregator.hold(now, -r.bytes)
	t.results[0], t.results = result{}, t.results[1:]
	for i := range t.Children {
		t.branches[i].slots--
	}
	return true
}

// answer gives a result to each child that can take it, and reports whether all have had it.
func (c *chip) answer(now units.Cycle, t *tree, r *result) bool {
	if t.owed.Empty() {
		t.owed = mask.Below(len(t.Children))
	}
	for i := range t.owed.All {
		b, s := &t.branches[i], r.Segment
		if !c.mayEmit(b.port, t.DownSL) {
			continue
		}
		if _, below := slices.BinarySearch(b.Hosts, int(s.Target)); !below && s.Target != packet.Everyone && t.Group == 0 {
			bare := *s
			bare.Data, s = nil, &bare
		}
		c.emit(now, t, b, t.DownSL, s, r.flow)
		t.owed.Clear(i)
	}
	return t.owed.Empty()
}

func (a *aggregator) hold(now units.Cycle, change units.Bytes) {
	a.held.set(now, a.held.value+int64(change))
}

func (a *aggregator) restart(now units.Cycle) {
	a.held.restart(now)
	a.busy, a.segments = 0, 0
}

func (a *aggregator) stats(now, window units.Cycle) sim.AggregatorStats {
	a.hold(now, 0)
	return sim.AggregatorStats{Memory: a.held.report(window, 0), Busy: a.busy, Segments: a.segments, Absorbed: a.absorbed, Emitted: a.made}
}
