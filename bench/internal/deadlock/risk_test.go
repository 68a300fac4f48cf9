package deadlock_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/testenv"
)

// fiveRing has one host on each switch. Its shortest ways are unique, and those of two hops close a loop each way round.
const fiveRing = "fabric: {topology: ring, switches: 5, routing: minhop}, "

func TestACreditLoopCountsOnlyIfTheTrafficCanCloseIt(t *testing.T) {
	flows := func(lastSL int) string {
		path := filepath.Join(t.TempDir(), "flows.csv")
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "start,from,to,size,sl\n0us,0,2,1,0\n0us,1,3,1,0\n0us,2,4,1,0\n0us,3,0,1,0\n0us,4,1,1,%d\n", lastSL), 0o600))
		return "traffic: [{flows: '" + path + "'}]"
	}
	// open lacks only the way from host 4 to host 1.
	const open = "traffic: [{pattern: shift, offset: 2, from: 0-3}"
	for text, hops := range map[string]int{
		"traffic: [{load: 0.001}]":                                       5,
		"traffic: [{}], chip: {lifetimes: {switch: 1us}}":                5,
		"traffic: [{pattern: shift, offset: 2}]":                         5,
		"traffic: [{pattern: shift}]":                                    0,
		"traffic: [{pattern: incast}]":                                   0,
		"traffic: [{op: smp}]":                                           0,
		"traffic: [{pattern: hotspot, hot: 0, hot_share: 1, from: 1-4}]": 0,
		flows(0):                            5,
		flows(1):                            0,
		open + "]":                          0,
		open + ", {from: 4, to: 1}]":        5,
		open + ", {from: 4, to: 1, sl: 1}]": 0,
		open + ", {from: 4, to: 1, sl: 1}], chip: {vls: 1}":                       5,
		open + ", {from: 1, to: 4}]":                                              0,
		open + ", {from: 1, to: 4, op: send}]":                                    5,
		open + ", {from: 1, to: 4, op: rdma-read}]":                               5,
		open + ", {from: 1, to: 4, pattern: ping-pong}]":                          5,
		open + ", {from: 1, to: 4}], congestion_control: {enabled: true}":         5,
		open + ", {from: 4, to: 1, pattern: multicast}]":                          5,
		open + "], packets: [{from: 4, to: 1}]":                                   5,
		open + "], collectives: [{hosts: [1, 4], algorithm: ring}]":               5,
		open + "], collectives: [{hosts: [1, 4], algorithm: recursive-doubling}]": 5,
		open + "], collectives: [{hosts: [1, 2], algorithm: ring}]":               0,
		"collectives: [{algorithm: sharp-sat}]":                                   0,
	} {
		assert.Len(t, benchtest.SmallChip(t, "{"+fiveRing+text+"}").CreditLoop(), hops, text)
	}
	assert.Nil(t, benchtest.SmallChip(t, "{}").CreditLoop())
	assert.Nil(t, benchtest.SmallChip(t, "{"+fiveRing+"}", "fabric.routing=updn").CreditLoop())
	assert.Equal(t, bench.DeadlockHop{Switch: "switch0", Port: 7, VL: 1, Peer: "switch1", PeerPort: 8},
		benchtest.SmallChip(t, "{"+fiveRing+"traffic: [{pattern: shift, offset: 2, sl: 1}]}").CreditLoop()[0])
}

// Host 4's own VL breaks the loop. But the hosts' ports swap the VLs, so packets of both share a row buffer at switches 0 and 1.
func TestRowBuffersCloseACreditLoopAcrossVLs(t *testing.T) {
	const text = "{" + fiveRing + `chip: {organisation: tiled, tiles: {size: 8, row_buffer: 5KiB, column_buffer: 5KiB}, buffer: {per_vl: 9KiB, egress: 5KiB}},
		links: [{hosts: 0-4, sl2vl: [1, 0]}],
		traffic: [{pattern: shift, offset: 2, from: 0-3, size: {256B: 2, 4KiB: 1}}, {from: 4, to: 1, sl: 1, size: {256B: 2, 4KiB: 1}}]}`
	assert.Len(t, benchtest.SmallChip(t, text).CreditLoop(), 5)
	assert.Equal(t, bench.StatusDeadlock, benchtest.Unchecked(t, text).Status)
	for _, apart := range []string{"chip.tiles.size=4", "links=null"} {
		assert.Nil(t, benchtest.SmallChip(t, text, apart).CreditLoop(), apart)
		assert.NotEqual(t, bench.StatusDeadlock, benchtest.Unchecked(t, text, apart).Status, apart)
	}
}

func TestARerouteCanMakeACreditLoop(t *testing.T) {
	// Every way is one or two hops through the hub, until it fails and leaves a ring.
	const wheel = `{fabric: {routing: minhop,
		switches: [{name: hub}, {name: a, hosts: 1}, {name: b, hosts: 1}, {name: c, hosts: 1}, {name: d, hosts: 1}, {name: e, hosts: 1}],
		cables: [[a, hub], [b, hub], [c, hub], [d, hub], [e, hub], [a, b], [b, c], [c, d], [d, e], [e, a]]},
		traffic: [{pattern: shift, offset: 2}]}`
	assert.Nil(t, benchtest.SmallChip(t, wheel).CreditLoop())
	assert.Len(t, benchtest.SmallChip(t, wheel, "events=[{at: 1us, switch_down: hub}]").CreditLoop(), 5)
}

func TestEveryRunThatLocksHadACreditLoop(t *testing.T) {
	t.Parallel()
	var locked, safe int
	for seed := range uint64(testenv.Pick(40, 1000)) {
		r := rand.New(rand.NewPCG(seed, 1))
		switches := 4 + r.IntN(4)
		text := fmt.Sprintf(`{chip: {vls: 2, buffer: {per_vl: 9KiB, egress: 5KiB}}, run: {warmup: 0us, duration: 30us, seed: %d},
			fabric: {topology: ring, switches: %d, hosts: %d, routing: minhop, lmc: %d},
			traffic: [{pattern: permutation, op: %s}, {pattern: shift, offset: %d, sl: %d}]}`,
			seed, switches, 2*switches, r.IntN(2), []string{"uc-send", "send", "rdma-read"}[r.IntN(3)], 1+r.IntN(5), r.IntN(2))
		s := benchtest.SmallChip(t, text)
		if s.CreditLoop() == nil {
			safe++
		}
		result := benchtest.BothWays(t, s, bench.Options{})
		if len(result.Deadlock) > 0 {
			locked++
			assert.NotNil(t, s.CreditLoop(), text)
		}
	}
	assert.Positive(t, locked)
	assert.Positive(t, safe)
}

func TestTheVerdictNamesACreditLoopBeforeItLocks(t *testing.T) {
	const ring = "{fabric: {topology: ring, switches: 5, hosts: 10, routing: minhop}, traffic: [{name: a, load: 0.5, size: 64KiB}]}"
	early := benchtest.Unchecked(t, ring, "chip.ports=4", "run={warmup: 20us, duration: 100us}")
	assert.NotEqual(t, bench.StatusDeadlock, early.Status)
	assert.Equal(t, bench.CauseDeadlockRisk, early.BottleneckCause)
	assert.Contains(t, early.Bottleneck, "a credit loop that this traffic can close: 5 input buffers can wait on each other in a cycle, switch1/4 VL 0 → switch2/4 VL 0")

	late := benchtest.Unchecked(t, ring, "chip.ports=4", "run={warmup: 20us, duration: 20ms}")
	assert.Equal(t, bench.CauseDeadlock, late.BottleneckCause)
}

func BenchmarkCreditLoopOnALargeTree(b *testing.B) {
	for _, routing := range []string{"routing: ftree", "routing: minhop", "routing: minhop, adaptive: true"} {
		b.Run(routing, func(b *testing.B) {
			s, err := bench.Parse("tree", []byte("{fabric: {topology: fat-tree, hosts: 40000, "+routing+"}}"))
			require.NoError(b, err)
			for b.Loop() {
				require.Nil(b, s.CreditLoop())
			}
		})
	}
}
