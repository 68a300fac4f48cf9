package graph

import (
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/units"
)

// Limits of the sums over all ranks, which keep a run's clock and counters from overflowing.
const (
	MaxTime = maxHours * 3600 * units.Second
	MaxSize = units.Bytes(1) << 60

	maxHours = 50
)

// Check returns an *Error if the graph cannot run to its end, whatever the timing.
// Where the outcome depends on which receive takes which message, it returns nil. It takes linear time and memory.
func (g *Graph) Check() error {
	if err := g.checkTotals(); err != nil {
		return err
	}
	if err := g.checkRanksAlone(); err != nil {
		return err
	}
	calls, err := g.matchCalls()
	if err != nil {
		return err
	}
	mail, err := g.matchMessages()
	if err != nil {
		return err
	}
	return g.checkRanksTogether(calls, mail)
}

func (g *Graph) checkTotals() error {
	time, size := MaxTime, MaxSize
	for s, op := range g.all {
		if op.Time > time {
			return g.errorAt(s, "check the unit of the times", "the ranks compute for more than %d hours in all, which is the limit", maxHours)
		}
		if op.Size > size {
			return g.errorAt(s, "check the sizes", "the messages come to more than 1 EiB in all, which is the limit")
		}
		time, size = time-op.Time, size-op.Size
	}
	return nil
}

// callTable holds the operations of each group, by member and then in their order.
type callTable [][][]site

// matchCalls checks that all ranks of a group make the same calls.
func (g *Graph) matchCalls() (callTable, error) {
	type seat struct{ group, rank int32 }
	table, members := make(callTable, len(g.Groups)), map[seat]int{}
	for i, group := range g.Groups {
		table[i] = make([][]site, len(group.Ranks))
		for member, rank := range group.Ranks {
			members[seat{int32(i), rank}] = member
		}
	}
	for s, op := range g.all {
		if op.Kind != Collective {
			continue
		}
		group := g.Calls[op.Peer].Group
		member, found := members[seat{group, s.rank}]
		if !found {
			return nil, g.errorAt(s, "check the groups", "this %s is in group %q, but the rank is not", g.Describe(op), g.Groups[group].Name)
		}
		table[group][member] = append(table[group][member], s)
	}
	for i, calls := range table {
		for member := 1; member < len(calls); member++ {
			if err := g.compareCalls(g.Groups[i], calls, member); err != nil {
				return nil, err
			}
		}
	}
	return table, nil
}

// compareCalls compares a member's calls with those of the group's first.
func (g *Graph) compareCalls(group Group, calls [][]site, member int) error {
	const remedy = "all ranks of a group must make the same calls in the same order"
	fewer, more := 0, member
	if len(calls[fewer]) > len(calls[more]) {
		fewer, more = more, fewer
	}
	shared := len(calls[fewer])
	for i := range shared {
		first, own := calls[0][i], calls[member][i]
		a, b := g.at(first), g.at(own)
		callA, callB := g.Calls[a.Peer], g.Calls[b.Peer]
		switch {
		case callA.Op != callB.Op, a.Size != b.Size && callA.Op != collective.Barrier:
			return g.errorAt(own, remedy, "call %d of group %q is this %s, but at %s it is the %s", i+1, group.Name, g.Describe(b), g.where(first), g.Describe(a))
		case callA.Root != callB.Root:
			return g.errorAt(own, remedy, "call %d of group %q has rank %d as its root, but at %s it has rank %d",
				i+1, group.Name, group.Ranks[callB.Root], g.where(first), group.Ranks[callA.Root])
		}
	}
	if len(calls[more]) > shared {
		extra := calls[more][shared]
		return g.errorAt(extra, remedy, "rank %d never joins this %s, which is call %d of group %q", group.Ranks[fewer], g.Describe(g.at(extra)), shared+1, group.Name)
	}
	return nil
}
