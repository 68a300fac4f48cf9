// Package aggregate is a switch's aggregation engine. It sits beside the core: it takes segments
// from the input buffers, combines them along its trees, and puts the results in the egress queues.
package aggregate

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Engine is the aggregation engine of one switch. It implements forward.Agent.
type Engine struct {
	*sim.Aggregator
	group    *link.Group
	pipeline *forward.Pipeline
	datapath units.Bytes // of the switch

	trees      []*tree
	byNumber   map[uint16]*tree
	outputs    []*output   // by port index; nil where no tree has a branch
	resets     []reset     // that are due in the next aggregate stage
	sharedUnit units.Cycle // when the arithmetic unit of the low-latency trees is free

	absorbed, emitted int64 // packets
	held              meter.Level
	busy              units.Cycle
	segments          int64
	combined          units.Bytes
}

// New returns the engine of a switch, joined to its ports.
func New(s *sim.Switch, ports *egress.Ports, pipeline *forward.Pipeline) (*Engine, error) {
	e := &Engine{
		Aggregator: s.Aggregator, group: ports.All[0].Group, pipeline: pipeline, datapath: s.Datapath,
		byNumber: map[uint16]*tree{}, outputs: make([]*output, len(ports.All)),
	}
	if e.Width < 1 || e.Latency < 0 {
		return nil, fmt.Errorf("the aggregation engine has width %d and latency %d", e.Width, e.Latency)
	}
	for i := range e.Trees {
		if err := e.addTree(&e.Trees[i], ports.All); err != nil {
			return nil, err
		}
	}
	ports.OnOpen(func(now units.Cycle, p *egress.Port, vl units.VL) { e.retry(now, e.outputs[p.Index], vl) })
	return e, nil
}

func (e *Engine) addTree(node *sim.TreeNode, ports []egress.Port) error {
	t := &tree{TreeNode: node, unit: &e.sharedUnit}
	if t.Streaming {
		t.unit = new(units.Cycle)
	}
	branches := t.Children
	if t.Parent.Port != 0 {
		branches = append(slices.Clip(branches), t.Parent)
	}
	for j, b := range branches {
		index := int(b.Port) - 1
		if index < 0 || index >= len(ports) || t.byPort[index] != 0 || !e.carries(&ports[index], t.UpSL) || !e.carries(&ports[index], t.DownSL) {
			return fmt.Errorf("aggregation tree %d cannot use port %d for SLs %d and %d", t.Tree, b.Port, t.UpSL, t.DownSL)
		}
		t.branches, t.byPort[index] = append(t.branches, branch{Branch: &branches[j], out: e.attach(&ports[index])}), uint8(j+1)
	}
	if len(t.Children) == 0 || t.Slots < 1 {
		return fmt.Errorf("aggregation tree %d has no child or no slot", t.Tree)
	}
	e.trees, e.byNumber[t.Tree] = append(e.trees, t), t
	return nil
}

// carries reports whether packets of an SL can leave by a port.
func (e *Engine) carries(p *egress.Port, sl units.SL) bool {
	return p.Timing != nil && p.Arbiter.Served().Has(e.pipeline.VL(p.Index, sl))
}

// branchOf returns the tree and the branch for which a packet is meant, or nil if it is not for this engine.
func (e *Engine) branchOf(t *link.Transit) (*tree, int) {
	if t.Flags&packet.Collective == 0 || t.DLID != e.LID {
		return nil, 0
	}
	s := t.Segment()
	tree := e.byNumber[s.Tree]
	if tree == nil {
		return nil, 0
	}
	i := int(tree.byPort[t.In]) - 1
	if i < 0 || (i == len(tree.Children)) != (s.Way == packet.Down) {
		return nil, 0
	}
	return tree, i
}

// Wants implements forward.Agent.
func (e *Engine) Wants(t *link.Transit) bool {
	tree, _ := e.branchOf(t)
	return tree != nil
}

// Take implements forward.Agent. The packet waits for a slot, and holds its credit meanwhile.
func (e *Engine) Take(now units.Cycle, d *link.Descriptor) {
	t, i := e.branchOf(&d.Value)
	t.branches[i].waiting.Push(d)
	t.waiting.Set(i)
	e.wake(now)
}

// Run is the aggregate stage. It lets each tree go on for as long as one of its steps can.
func (e *Engine) Run(now units.Cycle) {
	for _, r := range e.resets {
		e.empty(now, r)
	}
	e.resets = e.resets[:0]
	for _, t := range e.trees {
		for e.passOn(now, t) || e.absorb(now, t) || e.combine(now, t) {
		}
	}
}

// wake runs the engine in a later cycle, or in this one if its stage is still to come.
func (e *Engine) wake(at units.Cycle) { e.group.Calendar.Wake(at, link.AggregateStage) }

// Visit calls visit for each packet that waits in an input buffer for the engine.
func (e *Engine) Visit(visit func(*link.Transit)) {
	for _, t := range e.trees {
		for i := range t.waiting.All {
			t.branches[i].waiting.Visit(visit)
		}
	}
}

// Restart starts the measured window.
func (e *Engine) Restart(now units.Cycle) {
	e.held.Restart(now)
	e.busy, e.segments, e.combined = 0, 0, 0
}

// Report returns the engine's figures.
func (e *Engine) Report(w meter.Window) sim.AggregatorStats {
	return sim.AggregatorStats{Memory: e.held.Report(w), Busy: e.busy, Segments: e.segments, Combined: e.combined, Absorbed: e.absorbed, Emitted: e.emitted}
}
