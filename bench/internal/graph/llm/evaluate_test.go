package llm

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

// evaluate returns the time of a step in which each communication takes the time that costs gives its label,
// from the moment at which all its parties have started. So every send waits for its receive.
func evaluate(t *testing.T, g *graph.Graph, costs map[string]units.Duration) (finish units.Duration) {
	t.Helper()
	type site struct{ rank, op int32 }
	type meeting struct {
		from, to, group int32
		tag             int64
	}
	var ready []site
	needs, starts, left := make([][]int32, len(g.Ranks)), map[site]units.Duration{}, 0
	for rank := range g.Ranks {
		needs[rank] = g.Ranks[rank].Needs()
		for op, n := range needs[rank] {
			if left++; n == 0 {
				ready = append(ready, site{int32(rank), int32(op)})
			}
		}
	}
	release := func(s site, onStart bool, at units.Duration) {
		for _, e := range g.Ranks[s.rank].Waiters(s.op) {
			if waiter := (site{s.rank, e.To}); e.OnStart == onStart {
				starts[waiter] = max(starts[waiter], at)
				if needs[s.rank][e.To]--; needs[s.rank][e.To] == 0 {
					ready = append(ready, waiter)
				}
			}
		}
	}
	present := map[meeting][]site{}
	for ; len(ready) > 0; ready = ready[1:] {
		s := ready[0]
		op := g.Ranks[s.rank].Ops[s.op]
		release(s, true, starts[s])
		m, parties := meeting{group: -1}, 1
		switch op.Kind {
		case graph.Send:
			m, parties = meeting{s.rank, op.Peer, -1, op.Tag}, 2
		case graph.Receive:
			m, parties = meeting{op.Peer, s.rank, -1, op.Tag}, 2
		case graph.Collective:
			m.group = g.Calls[op.Peer].Group
			parties = len(g.Groups[m.group].Ranks)
		}
		if present[m] = append(present[m], s); len(present[m]) < parties {
			continue
		}
		last := slices.MaxFunc(present[m], func(a, b site) int { return int(starts[a] - starts[b]) })
		end := starts[last] + op.Time + costs[g.Labels[op.Label]]
		for _, party := range present[m] {
			release(party, false, end)
		}
		finish, left = max(finish, end), left-parties
		delete(present, m)
	}
	require.Zero(t, left, "operations that never end")
	return finish
}
