package share

import (
	"fmt"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	weighted   = settings{low: []entry{{0, 4}, {1, 32}}}
	threeToOne = settings{low: []entry{{0, 64}, {1, 192}}}
	even       = settings{low: []entry{{0, 64}, {1, 64}}}
	highOne    = settings{high: []entry{{1, 16}}, low: []entry{{0, 4}}, limit: 1}
	highZero   = settings{high: []entry{{0, 16}}, low: []entry{{1, 4}}}
)

// following returns a sound arbiter with other tables than the scenario's.
func following(s settings) func() arbiter {
	return func() arbiter { return legal(s, style{}, rand.New(rand.NewPCG(1, 1))) }
}

func strictPriority() arbiter { return lowestFirst }

// duel has two inputs send the same number of packets at once, on VL 0 and on another VL.
func duel(tables settings, a arbiter, f form, vl, length, each int) *design {
	return &design{tables: tables, arbiter: a, form: f, depth: 4, returnsIn: func() int { return 10 },
		bursts: []burst{{2, 0, 0, each, []int{length}}, {3, vl, 0, each, []int{length}}}}
}

func TestBadArbitersAreCaughtInShortTraces(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name               string
		tables             settings
		arbiter            func() arbiter
		vl, length, within int
	}{
		{"ignores weights 4 and 32", weighted, roundRobin, 1, 282, 0},
		{"ignores weights 64 and 192", threeToOne, roundRobin, 1, 4122, 0},
		{"swaps weights", weighted, following(settings{low: []entry{{0, 32}, {1, 4}}}), 1, 282, 0},
		{"strict priority over weight 32", weighted, strictPriority, 1, 282, 0},
		{"strict priority with the default tables", even, strictPriority, 1, 4122, 0},
		{"strict priority with the default tables and short packets", even, strictPriority, 1, 282, 0},
		{"ignores the high table", highOne, roundRobin, 1, 282, 0},
		{"takes limit 1 for 0", highOne, following(settings{high: highOne.high, low: highOne.low}), 1, 282, 0},
		{"ignores limit 0", highZero, strictPriority, 1, 282, 0},
		{"ignores limit 1", settings{highZero.high, highZero.low, 1}, strictPriority, 1, 282, 0},
		{"VL15 after data", even, strictPriority, 15, 290, 0},
		{"VL15 takes turns with data", even, roundRobin, 15, 290, 0},
	} {
		var fewest [forms]int
		for f := range forms {
			caught := func(each int) bool {
				err := verify(t, duel(c.tables, c.arbiter(), f, c.vl, c.length, each).trace(), nil).err
				if err != nil {
					require.ErrorContains(t, err, fmt.Sprintf("port 1, VL %d: wrong-share: ", c.vl), c.name)
				}
				return err != nil
			}
			fewest[f] = 2 * sort.Search(min(200, 130000/c.length), caught)
		}
		t.Log(c.name, fewest)
	}
}
