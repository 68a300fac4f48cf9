package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/graph/goal"
	"github.com/ibchip/ibchip/internal/units"
)

// check checks ranks that are written in GOAL, with semicolons for line ends. Rank 0 begins on line 1.
func check(t *testing.T, ranks ...string) error {
	t.Helper()
	text := fmt.Sprintf("num_ranks %d ", len(ranks))
	for rank, statements := range ranks {
		text += fmt.Sprintf("rank %d { %s }\n", rank, strings.ReplaceAll(statements, ";", "\n"))
	}
	g, _, err := goal.Read("a.goal", strings.NewReader(text))
	require.NoError(t, err)
	return g.Check()
}

func TestCheckNamesWhatCannotRun(t *testing.T) {
	const echo = "r: recv 1b from 0; s: send 1b to 0; s requires r"
	for want, ranks := range map[string][]string{
		"rank 0, line 2: a cycle of dependencies, in which each waits for the next: line 2 -> line 4 -> line 3 -> the first again": {
			"z: calc 1; a: calc 1; b: calc 1; c: calc 1; z requires a; b requires a; c irequires b; a requires c"},
		"rank 1, line 2: a cycle of dependencies": {"", "a: calc 1; a irequires a"},
		"rank 0, line 1: a cycle of communication, in which each waits for the next: rank 0, line 1 (receive from rank 1 with tag 0) -> " +
			"rank 1, line 7 (send to rank 0 with tag 0) -> rank 1, line 6 (receive from rank 0 with tag 0) -> rank 0, line 3 (send to rank 1 with tag 0) -> the first again": {
			"r: recv 1b from 1; c: calc 1; s: send 1b to 1; c requires r; s requires c", echo},
		"rank 0, line 1: a cycle of communication":                                             {"r: recv 1b from -1 tag -1; s: send 1b to 1; s requires r", echo},
		"rank 0, line 2: a cycle of communication":                                             {"a: recv 1b from 1; b: recv 1b from 1; s: send 1b to 1; b requires a; s requires b", "send 1b to 0;" + echo},
		"rank 0, line 1: no send matches this receive from rank 1 with tag 2":                  {"recv 1b from 1 tag 2", "send 1b to 0 tag 1"},
		"rank 0, line 1: no send matches this receive from any rank with any tag":              {"recv 1b from -1 tag -1"},
		"rank 0, line 2: no send is left for this receive from rank 1 with tag 0: there are 2": {"recv 1b from 1; recv 1b from 1", "send 1b to 0"},
		"rank 0, line 2: no send is left for this receive from any rank":                       {"recv 1b from 1; recv 1b from -1", "send 1b to 0"},
		"rank 1, line 2: no receive matches this send to rank 0":                               {"", "send 1b to 0"},
		"rank 1, line 3: no receive is left for this send to rank 0 with tag 0: there are":     {"recv 1b from 1", "send 1b to 0; send 1b to 0"},
		"rank 2, line 3: no receive is left for this send to rank 0":                           {"recv 1b from -1", "send 1b to 0", "send 1b to 0"},
		"rank 1, line 2: the ranks compute for more than 50 hours":                             {"calc 180000000000000", "calc 1"},
		"rank 0, line 2: the messages come to more than 1 EiB":                                 {"send 1152921504606846976b to 0; recv 1b from 0"},
	} {
		err := check(t, ranks...)
		var problem *graph.Error
		require.ErrorAs(t, err, &problem, want)
		assert.Contains(t, err.Error(), "a.goal: "+want)
	}
}

func TestCheckPassesWhatSomeTimingCanRun(t *testing.T) {
	const sendThenEcho = "send 1b to 0; r: recv 1b from 0; s: send 1b to 0; s requires r"
	for name, ranks := range map[string][]string{
		"a send waits only for a receive's start": {"r: recv 1b from 0; s: send 1b to 0; s irequires r"},
		"each kind of wildcard":                   {"recv 1b from -1 tag 1; recv 1b from 1 tag -1; recv 1b from -1 tag -1", "send 1b to 0 tag 1; send 1b to 0 tag 2; send 1b to 0 tag 3"},
		"the first of two receives must win":      {"a: recv 1b from 1; b: recv 1b from 1; s: send 1b to 1; s requires a", sendThenEcho},
		"the second of two receives must win":     {"a: recv 1b from 1; b: recv 1b from 1; s: send 1b to 1; s requires b", sendThenEcho},
	} {
		assert.NoError(t, check(t, ranks...), name)
	}
}

func TestALongCycleIsCutShort(t *testing.T) {
	var ops, edges string
	for i := range 100 {
		ops, edges = ops+fmt.Sprintf("a%d: calc 1;", i), edges+fmt.Sprintf("a%d requires a%d;", i, (i+1)%100)
	}
	assert.ErrorContains(t, check(t, ops+edges), "line 12 -> 88 more -> the first again")
}

func TestCheckComparesTheCallsOfAGroup(t *testing.T) {
	type call struct {
		op          collective.Op
		group, root int32
		size        units.Bytes
	}
	a, b := call{op: collective.Allreduce, size: 8}, call{op: collective.Allreduce, group: 1, size: 8}
	for want, ranks := range map[string][][]call{
		"": {{a, b, a, {op: collective.Barrier}}, {a, b, a, {op: collective.Barrier, size: 4}}},
		`rank 1, node 1: rank 0 never joins this allreduce of 8 bytes, which is call 2 of group "a"`: {{a}, {a, a}},
		`rank 0, node 0: rank 1 never joins`: {{a}, {}},
		`rank 1, node 0: call 1 of group "a" is this allgather of 8 bytes, but at rank 0, node 0 it is the allreduce`: {{a}, {{op: collective.Allgather, size: 8}}},
		`is this allreduce of 9 bytes`: {{a}, {{op: collective.Allreduce, size: 9}}},
		`has rank 1 as its root`:       {{{op: collective.Reduce}}, {{op: collective.Reduce, root: 1}}},
		`rank 2, node 0: this allreduce of 8 bytes is in group "a", but the rank is not`: {{a}, {a}, {a}},
		`rank 0, node 1: a cycle of communication`:                                       {{a, a, b}, {a, b, a}},
	} {
		builder := graph.NewBuilder("node")
		builder.AddGroup(graph.Group{Name: "a", Ranks: []int32{0, 1}})
		builder.AddGroup(graph.Group{Name: "b", Ranks: []int32{1, 0}})
		for _, calls := range ranks {
			for i, c := range calls {
				peer := builder.Call(graph.Call{Op: c.op, Group: c.group, Root: c.root})
				if op := builder.Add(graph.Op{Kind: graph.Collective, Peer: peer, Size: c.size, Place: uint64(i)}); op > 0 {
					builder.Require(op, op-1, false)
				}
			}
			builder.EndRank("")
		}
		if err := builder.Graph().Check(); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}
