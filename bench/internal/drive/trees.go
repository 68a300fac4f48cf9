package drive

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/units"
)

// treeKeeper is the coordinator of aggregation trees that may lose segments. It asks the engine for
// its losses often enough to act on each exactly when that is due.
type treeKeeper struct {
	trees    []*collective.Recovery
	delay    units.Cycle  // the least from a loss to an action
	starters coordinators // those that may have a host send a segment while the engine sleeps
	engine   sim.Engine
	next     units.Cycle
}

func (k *treeKeeper) NextDecision() units.Cycle { return k.next }

func (k *treeKeeper) Decide(now units.Cycle, wake func(host int)) {
	if k.nextAction() == now {
		for _, r := range k.trees {
			if r.Due() == now {
				r.Act(now, k.engine.ResetTree, wake)
			}
		}
	}
	for _, r := range k.trees {
		r.Trim()
	}
	if sleeper, knows := k.engine.(sim.Sleeper); knows {
		now = max(now, min(sleeper.NextWake(), k.starters.nextDecision()))
	}
	k.next = units.Never
	if slices.ContainsFunc(k.trees, func(r *collective.Recovery) bool { return !r.Over() }) {
		k.next = min(now+k.delay, k.nextAction())
	}
}

func (k *treeKeeper) Hopeful(units.Cycle) bool { return k.nextAction() != units.Never }

// nextAction returns the cycle of the first action that the run so far calls for, or units.Never.
func (k *treeKeeper) nextAction() units.Cycle {
	if lost := k.engine.LostSegments(); len(lost) != 0 {
		byNumber := map[uint16]*collective.Recovery{}
		for _, r := range k.trees {
			byNumber[r.Tree().Number] = r
		}
		for _, s := range lost {
			if r := byNumber[s.Tree]; r != nil {
				r.Lose(s)
			}
		}
	}
	next := units.Never
	for _, r := range k.trees {
		next = min(next, r.Due())
	}
	return next
}
