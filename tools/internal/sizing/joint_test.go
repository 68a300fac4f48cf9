package sizing_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

const twoLoops = `
chip: {ports: 4, vls: 3}
links: [{name: far, hosts: 0, length: 100m, medium: fibre}]
traffic:
  - {name: a, pattern: shift, from: 0-1, to: 0-1}
  - {name: b, pattern: shift, from: 2-3, to: 2-3, sl: 1}
run: {warmup: 10us, duration: 80us, max_packets: 50000}`

func knobs(keys ...string) sizing.Question { return sizing.Question{Knobs: keys} }

func notes(a sizing.Answer) string { return strings.Join(a.Notes, " ") }

func TestEachVLAndLinkGetsItsOwnLoop(t *testing.T) {
	const targets = "a.min_throughput>=0.97 b.min_throughput>=0.4"
	s, a := search(t.Context(), t, 1, twoLoops, knobs(sizing.AllMemories), targets)
	r := atAnswer(t, s, a, 0)
	assert.Subset(t, a.Use, []string{"chip.buffer.per_vl=[16640B,8320B,64B]", "links.far.buffer.per_vl=[65KiB,64B,64B]", "chip.buffer.egress=[4122B,4122B,64B]"})
	assert.Equal(t, r.SRAMBytes, *a.SRAMBytes)
	assert.GreaterOrEqual(t, r.Traffic[0].MinThroughput, 0.97)
	assert.GreaterOrEqual(t, len(a.FreshSeeds), 5)
	assert.Contains(t, notes(a), "No packet uses VL 2")

	last := a.Settings[slices.IndexFunc(a.Settings, func(s sizing.Setting) bool { return s.Key == "chip.buffer.per_vl" && *s.VL == 1 })].Less
	less, err := s.With(append(a.Use, "chip.buffer.per_vl=[16640B,4160B,64B]")...)
	require.NoError(t, err)
	worse, err := bench.Run(t.Context(), less, bench.Options{})
	require.NoError(t, err)
	assert.InDelta(t, float64(r.SRAMBytes-worse.SRAMBytes), last.Saves, 0)
	assert.Equal(t, 1, *last.Target)
	assert.InDelta(t, worse.Traffic[1].MinThroughput, last.Result.Worst, 0.005)

	_, parallel := search(t.Context(), t, 7, twoLoops, knobs(sizing.AllMemories), targets)
	assert.Equal(t, a, parallel)
}

func TestAnEntryWithNoTargetIsNotStarvedInSilence(t *testing.T) {
	_, a := answer(t, twoLoops, knobs(sizing.AllMemories), "a.throughput>=0.5", "chip.vls=2")
	assert.Contains(t, notes(a), "b has no target, and gets a throughput of 2")
}

// Each design of the scan is too small for one of these targets, or too large for the other.
func TestTargetsThatPullApartAreBothMet(t *testing.T) {
	s, a := answer(t, twoLoops, knobs(sizing.AllMemories), "a.throughput>=0.97 b.throughput>=0.4 b.throughput<=0.6", "chip.vls=2", "links=[]")
	r := atAnswer(t, s, a, 0)
	assert.GreaterOrEqual(t, r.Traffic[0].Throughput, 0.97)
	assert.InDelta(t, 0.5, r.Traffic[1].Throughput, 0.1)
}

// A descent alone leaves the far host's loop in the reserve of every port.
func TestAPoolIsTradedForReserves(t *testing.T) {
	_, a := answer(t, twoLoops, knobs("chip.buffer.per_vl", "chip.buffer.chip_shared"), "min_throughput>=0.9")
	require.Equal(t, sizing.Met, a.Status, a.Reason)
	assert.Equal(t, "chip.buffer.per_vl=4160B", a.Use[0])
}

func TestADatapathIsWeighedByAreaButNotBySRAM(t *testing.T) {
	q := knobs("chip.buffer.per_vl", "chip.datapath")
	_, bySRAM := answer(t, twoLoops, q, "b.throughput>=0.9")
	assert.Contains(t, notes(bySRAM), "SRAM does not depend on chip.datapath")
	for _, q.Minimise = range []sizing.Objective{sizing.Area, sizing.Power} {
		_, a := answer(t, twoLoops, q, "b.throughput>=0.9", "cost.wire_pitch_nm=2000")
		require.Equal(t, sizing.Met, a.Status, a.Reason)
		assert.NotContains(t, notes(a), "does not depend")
		assert.Equal(t, "chip.datapath=48B", a.Use[1], "the least above 90%% of 50 bytes a cycle")
		assert.Positive(t, a.Settings[1].Less.Saves)
	}
}

func TestAJointSearchSaysWhyItFails(t *testing.T) {
	_, a := answer(t, twoLoops, knobs("links.far.buffer.per_vl", "chip.buffer.egress"), "a.min_throughput>=0.9",
		"links.far.length=400m", "traffic.b.load=0.01")
	assert.Equal(t, "credit-limit", a.Cause, a.Reason)
	assert.Empty(t, a.Use)
	assert.Nil(t, a.SRAMBytes)
	assert.InDelta(t, 0.6, a.Best.Values[0].Worst, 0.02)
}

func TestAnInterruptedJointSearchGivesItsBestSoFar(t *testing.T) {
	s, err := bench.Parse("test", []byte(twoLoops))
	require.NoError(t, err)
	target, err := sizing.ParseTarget(lineRate)
	require.NoError(t, err)
	plan, err := sizing.NewPlan(s, sizing.Question{Knobs: []string{sizing.AllMemories}, Minimise: sizing.SRAM, Targets: []sizing.Target{target}, Seeds: 3})
	require.NoError(t, err)
	var best []string
	for _, after := range []int{1, 16} {
		ctx, cancel := context.WithCancel(t.Context())
		answers, err := sizing.Search(ctx, []*sizing.Plan{plan}, 1, func(float64) {
			after--
			if after == 0 {
				cancel()
			}
		})
		cancel()
		require.NoError(t, err)
		assert.Equal(t, sizing.Interrupted, answers[0].Status)
		assert.Empty(t, answers[0].Use)
		best = append(best, fmt.Sprint(answers[0].Best != nil))
	}
	assert.Equal(t, []string{"false", "true"}, best)
}

// Near saturation a short window flatters a latency, so the design that the short runs find has to be mended.
func TestJointAnswersHoldOnFreshSeeds(t *testing.T) {
	const busy, bound, fresh = "{chip: {ports: 4, vls: 1}, traffic: [{name: a, load: 0.8}], run: {max_packets: 100000}}", 4500.0, 10
	var held, runs int
	for seed := 1; seed <= testenv.Pick(1, 20); seed++ {
		s, a := answer(t, busy, knobs(sizing.AllMemories), fmt.Sprint("p99<=", bound, "ns"), fmt.Sprint("run.seed=", 100*seed))
		for i := range fresh {
			runs++
			if atAnswer(t, s, a, fresh*seed+i).Traffic[0].Latency.P99 <= bound {
				held++
			}
		}
	}
	t.Logf("%d of %d fresh runs meet the target", held, runs)
	assert.GreaterOrEqual(t, float64(held), 0.95*float64(runs))
}

// Sizes by VL and link that were found in 45 runs, one after another, take 5.01 MiB.
func TestAMixedChipNeedsLessThanWasFoundByHand(t *testing.T) {
	if !testenv.Full() {
		t.Skip("it takes some 40 CPU seconds; set IBCHIP_FULL")
	}
	s, a := answer(t, mix, knobs(sizing.AllMemories), "a2a.min_throughput>=0.95 ring.min_throughput>=0.95 storage.throughput>=0.0633 probe.p99<=3us",
		"traffic.a2a.in_step=true", "chip.buffer={}")
	r := atAnswer(t, s, a, 0)
	t.Logf("%d bytes: %v", r.SRAMBytes, a.Use)
	assert.Less(t, float64(r.SRAMBytes), 5.01*(1<<20))
	assert.GreaterOrEqual(t, min(r.Traffic[0].MinThroughput, r.Traffic[1].MinThroughput), 0.95)
	assert.GreaterOrEqual(t, r.Traffic[2].Throughput, 0.0633)
	assert.LessOrEqual(t, r.Traffic[3].Latency.P99, 3000.0)
}
