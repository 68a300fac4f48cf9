package share

import (
	"fmt"
	"math/rand/v2"
	"sort"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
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
		name                       string
		tables                     settings
		arbiter                    func() arbiter
		vl, length, egress, within int
	}{
		{"ignores weights 4 and 32", weighted, roundRobin, 1, 282, 16, 44},
		{"ignores weights 64 and 192, packets of 256B", threeToOne, roundRobin, 1, 282, 16, 160},
		{"ignores weights 64 and 192, packets of 1KiB", threeToOne, roundRobin, 1, 1050, 16, 52},
		{"ignores weights 64 and 192, packets of 4KiB", threeToOne, roundRobin, 1, 4122, 16, 26},
		{"swaps weights", weighted, following(settings{low: []entry{{0, 32}, {1, 4}}}), 1, 282, 16, 40},
		{"strict priority, weights 4 and 32", weighted, strictPriority, 1, 282, 16, 40},
		{"strict priority, default tables, packets of 256B", even, strictPriority, 1, 282, 16, 100},
		{"strict priority, default tables, packets of 4KiB", even, strictPriority, 1, 4122, 16, 24},
		{"strict priority, an egress queue of one packet", weighted, strictPriority, 1, 1050, 2, 20},
		{"ignores the high table", highOne, roundRobin, 1, 282, 16, 38},
		{"takes limit 1 for 0", highOne, following(settings{high: highOne.high, low: highOne.low}), 1, 282, 16, 36},
		{"ignores limit 0", highZero, strictPriority, 1, 282, 16, 36},
		{"ignores limit 1", settings{highZero.high, highZero.low, 1}, strictPriority, 1, 282, 16, 96},
		{"VL15 after data", even, strictPriority, 15, 290, 16, 36},
		{"VL15 takes turns with data", even, roundRobin, 15, 290, 16, 38},
	} {
		for f := range forms {
			caught := func(each int) bool {
				d := duel(c.tables, c.arbiter(), f, c.vl, c.length, each)
				d.egress = c.egress
				err := verify(t, d.trace(), nil).err
				if err != nil {
					require.ErrorContains(t, err, fmt.Sprintf("port 1, VL %d: wrong-share: ", c.vl), c.name)
				}
				return err != nil
			}
			assert.True(t, caught(c.within/2), "%s, form %d", c.name, f)
			if testing.Verbose() {
				t.Logf("%s, form %d: %d packets", c.name, f, 2*sort.Search(c.within/2, caught))
			}
		}
	}
}

func TestTheViolationSaysWhoGotWhat(t *testing.T) {
	t.Parallel()
	err := verify(t, duel(weighted, roundRobin(), timed, 1, 282, 39).trace(), nil).err
	assert.ErrorContains(t, err, "cycle 249, switch0 port 1, VL 1: wrong-share: VL 1 had packets and credit from cycle 160 to 244, "+
		"in which the port sent 2256 bytes on VL 0, 1974 bytes on VL 1. The tables (low 0:4,1:32) give it at least 86.5% of the bytes, "+
		"and no legal design would have sent it fewer than 2078")
}

// twoStreams is a scenario in which two hosts send to host 0, on VLs 0 and 1.
func twoStreams(chip string, tables settings) string {
	return fmt.Sprintf(`chip: {ports: 4, vls: 2, mtu: 256, pipeline: 10, vlarb: %s, %s}
traffic: [{pattern: incast, from: 1, to: 0, sl: 0, load: 1, size: 256B}, {pattern: incast, from: 2, to: 0, sl: 1, load: 1, size: 256B}]
run: {warmup: 0, duration: 600ns}`, tables.yaml(), chip)
}

func TestTheModelIsCaughtWithOtherTables(t *testing.T) {
	t.Parallel()
	turns, priority := settings{low: []entry{{0, 1}, {1, 1}}}, settings{high: highZero.high, low: highZero.low, limit: 255}
	for _, organisation := range sim.Organisations() {
		chip := "organisation: " + organisation.String()
		for _, c := range []struct{ ran, demanded settings }{{turns, weighted}, {turns, highOne}, {priority, weighted}, {priority, highZero}} {
			as := fate.Chips(parse(t, twoStreams(chip, c.demanded)).Network())[0]
			v := verify(t, record(t, twoStreams(chip, c.ran)), as)
			require.ErrorContains(t, v.err, "port 1, VL 1: wrong-share", "%s, %v", chip, c)
			assert.Less(t, v.Out, int64(60), "%s, %v", chip, c)
		}
	}
}
