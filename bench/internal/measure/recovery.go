package measure

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/result"
)

// Recovery is how a tree of a collective or a workload fared, if the aggregation manager had to act.
type Recovery struct {
	result.Recovery
	Tree *aggregation.Tree // the last
	Last collective.Action
}

// newRecovery returns nil if r is, or has done nothing.
func newRecovery(r *collective.Recovery, w Window) *Recovery {
	if r == nil || r.Log == nil {
		return nil
	}
	figures := result.Recovery{Resumes: r.Resumes, Rebuilds: r.Rebuilds, StalledNS: w.CyclesNS(r.Stalled), Stopped: r.Stopped()}
	for _, a := range r.Log {
		figures.Actions = append(figures.Actions, result.TreeAction{AtNS: w.CyclesNS(a.At), Kind: string(a.Kind)})
	}
	return &Recovery{figures, r.Tree(), r.Last}
}

// recoveriesOf returns those of a workload's trees, in the order of its groups.
func recoveriesOf(c *Counts, run *execute.Run) (all []*Recovery, results []result.GroupTree) {
	for _, ofGroup := range run.Recoveries {
		for _, a := range slices.Sorted(maps.Keys(ofGroup)) {
			if r := newRecovery(ofGroup[a], c.Window); r != nil {
				all, results = append(all, r), append(results, result.GroupTree{Algorithm: string(a), Tree: treeResult(c.Network, r.Tree), Recovery: &r.Recovery})
			}
		}
	}
	return all, results
}
