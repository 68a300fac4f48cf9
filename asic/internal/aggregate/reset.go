package aggregate

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// reset is the aggregation manager's order to begin a tree afresh, at a segment number.
type reset struct {
	*tree
	first int64
}

// Reset empties a tree in the aggregate stage of cycle now, which is still to come. It reports whether the engine has the tree.
func (e *Engine) Reset(now units.Cycle, number uint16, first int64) bool {
	t := e.byNumber[number]
	if t != nil {
		e.resets = append(e.resets, reset{t, first})
		e.group.Calendar.SkipTo(now)
		e.wake(now)
	}
	return t != nil
}

// empty frees all the slots of a tree. What waits in the input buffers is then out of turn, so absorb throws it away.
func (e *Engine) empty(now units.Cycle, r reset) {
	t := r.tree
	forget := func(held []result) {
		for _, part := range held {
			e.held.Add(now, -part.bytes)
		}
	}
	forget(t.results)
	t.results, t.present, t.unanswered, t.owed = nil, 0, 0, mask.Mask{}
	for i := range t.branches {
		b, sl := &t.branches[i], t.DownSL
		forget(b.held)
		b.held, b.slots, b.next = nil, 0, r.first
		if i == len(t.Children) {
			sl = t.UpSL
		}
		b.out.EndClaim(now, e.pipeline.VL(b.out.Index, sl)) // another tree that waits there claims it again
	}
	if e.group.Probing {
		t.branches[0].out.Event(now, sim.Reset, 0).Packet.Raw = &packet.Raw{Segment: &packet.Segment{Tree: t.Tree, Number: r.first}}
	}
}
