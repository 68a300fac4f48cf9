// Package critical reads the records of a workload's run: its critical path, the time that it would take if
// communication were free, and what it waits for if it is stuck. docs/reference/workloads.md has the definitions.
package critical

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/process"
)

// History is a run, with its collective operations sorted into the calls that they belong to.
type History struct {
	*execute.Run
	calls [][]call         // by group, in order
	turns []map[int32]turn // by rank and operation
	feeds map[feedKey][][]int
}

// call is one collective call of a group.
type call struct {
	ops  []execute.Ref // by place in the group
	last *execute.Ref  // to enter, once that is known
}

// turn finds an operation among its group's calls.
type turn struct{ index, place int32 }

type feedKey struct {
	graph.Call
	collective.Algorithm
}

// Of returns the history of a run so far.
func Of(run *execute.Run) *History {
	g := run.Graph
	h := &History{Run: run, calls: make([][]call, len(g.Groups)), turns: make([]map[int32]turn, len(g.Ranks)), feeds: map[feedKey][][]int{}}
	next := make([]map[int32]turn, len(g.Ranks)) // by rank and group
	for rank := range g.Ranks {
		next[rank], h.turns[rank] = map[int32]turn{}, map[int32]turn{}
	}
	for i, group := range g.Groups {
		for place, rank := range group.Ranks {
			next[rank][int32(i)] = turn{place: int32(place)}
		}
	}
	for rank := range g.Ranks {
		for i := range g.Ranks[rank].Ops {
			op := &g.Ranks[rank].Ops[i]
			if op.Kind != graph.Collective {
				continue
			}
			group := g.Calls[op.Peer].Group
			t := next[rank][group]
			if int(t.index) == len(h.calls[group]) {
				h.calls[group] = append(h.calls[group], call{ops: make([]execute.Ref, len(g.Groups[group].Ranks))})
			}
			h.calls[group][t.index].ops[t.place] = execute.Ref{Rank: int32(rank), Op: int32(i)}
			h.turns[rank][int32(i)], next[rank][group] = t, turn{t.index + 1, t.place}
		}
	}
	return h
}

// Op returns an operation.
func (h *History) Op(r execute.Ref) *graph.Op { return &h.Graph.Ranks[r.Rank].Ops[r.Op] }

// Record returns what became of an operation.
func (h *History) Record(r execute.Ref) *execute.Record { return &h.Records(int(r.Rank))[r.Op] }

func (h *History) callOf(r execute.Ref) *call {
	return &h.calls[h.Graph.Calls[h.Op(r).Peer].Group][h.turns[r.Rank][r.Op].index]
}

// Calls yields, for each call that some rank has entered, the operation of the first such rank in its group.
func (h *History) Calls(yield func(execute.Ref) bool) {
	for _, calls := range h.calls {
		for _, c := range calls {
			i := slices.IndexFunc(c.ops, func(r execute.Ref) bool { return h.Record(r).Start != process.Never })
			if i >= 0 && !yield(c.ops[i]) {
				return
			}
		}
	}
}

// needsAll reports whether no rank can end a collective before all have entered it.
func (h *History) needsAll(r execute.Ref) bool { return !h.Graph.Calls[h.Op(r).Peer].Op.Rooted() }

// awaited returns the operations that had to start before a collective could end, its own among them.
func (h *History) awaited(r execute.Ref) []execute.Ref {
	op, all := h.Op(r), h.callOf(r).ops
	if h.needsAll(r) {
		return all
	}
	c := h.Graph.Calls[op.Peer]
	a := h.AlgorithmOf(c, op.Size)
	if !slices.Contains(collective.OnHosts, a) || h.Ranks[r.Rank].Costs.Handshakes(op.Size) && h.Spans(c.Group) {
		return slices.DeleteFunc(slices.Clone(all), func(other execute.Ref) bool { return other != r && h.Record(other).Start >= h.Record(r).End })
	}
	// Without handshakes, a rank waits only for those whose data reaches it.
	feeds, places, found := h.feedsOf(c, a), []int{int(h.turns[r.Rank][r.Op].place)}, []execute.Ref{}
	for i := 0; i < len(places); i++ {
		places, found = append(places, feeds[places[i]]...), append(found, all[places[i]])
	}
	return found
}

// feedsOf returns, for each place of a reduce or a broadcast, those that send to it.
func (h *History) feedsOf(c graph.Call, a collective.Algorithm) [][]int {
	key := feedKey{c, a}
	if h.feeds[key] == nil {
		h.feeds[key] = make([][]int, len(h.Graph.Groups[c.Group].Ranks))
		for from, to := range h.Pairs(c, a) {
			h.feeds[key][to] = append(h.feeds[key][to], from)
		}
	}
	return h.feeds[key]
}

// Cause returns the operation from whose start on one that has ended waited for no other: itself, the other end of its
// message, or the last rank's part of its collective.
func (h *History) Cause(r execute.Ref) execute.Ref {
	switch record, kind := h.Record(r), h.Op(r).Kind; {
	case kind == graph.Collective:
		return h.lastToEnter(r)
	case kind == graph.Receive && !record.Late, kind == graph.Send && record.Partner.Op != execute.None && h.Record(record.Partner).Late:
		return record.Partner
	}
	return r
}

func (h *History) lastToEnter(r execute.Ref) execute.Ref {
	c := h.callOf(r)
	if c.last == nil || !h.needsAll(r) {
		c.last = new(slices.MaxFunc(h.awaited(r), func(a, b execute.Ref) int { return cmp.Compare(h.Record(a).Start, h.Record(b).Start) }))
	}
	if h.Record(*c.last).Start == h.Record(r).Start {
		return r
	}
	return *c.last
}
