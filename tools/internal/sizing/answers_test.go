package sizing_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

const longCables = "{chip: {ports: 4}, link: {length: 100m, medium: fibre}, traffic: [{name: a, pattern: shift, load: 0.8}]}"

// answer asks with the command's defaults, but for those fields of the question that are set.
func answer(t *testing.T, text string, q sizing.Question, targets string, sets ...string) (*bench.Scenario, sizing.Answer) {
	t.Helper()
	return search(t.Context(), t, runtime.GOMAXPROCS(0), text, q, targets, sets...)
}

// atAnswer runs an answer's settings with a seed that no search uses.
func atAnswer(t *testing.T, s *bench.Scenario, a sizing.Answer, seed int) *bench.Result {
	t.Helper()
	require.Equal(t, sizing.Met, a.Status, a.Reason)
	again, err := s.With(append(a.Use, fmt.Sprint("run.seed=", 1_000_000+seed))...)
	require.NoError(t, err)
	r, err := bench.Run(t.Context(), again, bench.Options{})
	require.NoError(t, err)
	return r
}

// With 17 packets the far sender gets 0.59 of its 0.6.
func TestOneFarSenderAmongManyIsServed(t *testing.T) {
	s, a := answer(t, "{links: [{hosts: 0, length: 200m, medium: fibre}], traffic: [{name: a, load: 0.6}]}", sizing.Question{Max: testenv.Pick[units.Bytes](140*units.KiB, 0)},
		"p99<=10us", testenv.Pick([]string{"chip.ports=12", "run.max_packets=1000000"}, nil)...)
	r := atAnswer(t, s, a, 0)
	assert.Equal(t, 18*a.Step, *a.Bytes)
	assert.InDelta(t, r.Traffic[0].Sources[0].Offered, r.Traffic[0].Sources[0].Throughput, 0.01)
}

func TestAStalledSenderMeetsNoLatencyTarget(t *testing.T) {
	// At load 1 it makes too few messages to move a percentile.
	for _, load := range []string{"0.5", "1"} {
		_, a := answer(t, "{traffic: [{name: a, pattern: shift}], events: [{at: 10us, host_stall: host5}]}", sizing.Question{Max: 40 * units.KiB},
			"p999<=2us", "traffic.a.load="+load)
		assert.Equal(t, sizing.Unreachable, a.Status, load)
		assert.EqualValues(t, bench.CauseStalledHost, a.Cause, a.Reason)
	}
}

func TestALatencyTargetIsNotMetByThrottling(t *testing.T) {
	const target = "network_latency_ns.p99<=2us"
	few := []string{"run.max_packets=400000"}
	s, a := answer(t, longCables, sizing.Question{}, target, few...)
	assert.Equal(t, bench.StatusOK, atAnswer(t, s, a, 0).Status)
	assert.Equal(t, 14*a.Step, *a.Bytes)
	assert.Contains(t, strings.Join(a.Notes, " "), "only by holding a back")

	_, full := answer(t, longCables, sizing.Question{}, target, append(few, "traffic.a.load=1")...)
	assert.Equal(t, 16*full.Step, *full.Bytes, "within 1% of line rate")
	_, finite := answer(t, longCables, sizing.Question{}, target, "traffic.a.load=1", "traffic.a.messages=500")
	assert.Equal(t, 16*finite.Step, *finite.Bytes)
	_, allowed := answer(t, longCables, sizing.Question{}, target+" throughput>=0.3", few...)
	assert.Equal(t, 5*allowed.Step, *allowed.Bytes)
}

// Over 500 ms, 15 packets give a p99 of 89 µs. Shorter runs cannot tell that from 100.
func TestLargeMessagesAreSizedForTheirTrueTail(t *testing.T) {
	const target, large = "p99<=100us", "traffic.size=256KiB"
	_, small := answer(t, longCables, sizing.Question{Max: 45 * units.KiB}, target, large, "run.max_packets=1000000")
	assert.Equal(t, "max-too-small", small.Cause, small.Reason)
	if !testenv.Full() {
		return
	}
	_, a := answer(t, longCables, sizing.Question{}, target, large)
	require.Equal(t, sizing.Met, a.Status, a.Reason)
	assert.LessOrEqual(t, a.Range.Low, 15*a.Step)
	assert.GreaterOrEqual(t, *a.Bytes, 15*a.Step)
	assert.LessOrEqual(t, *a.Bytes, 16*a.Step)
}

func TestNoSizeCuresAnOverloadedOutput(t *testing.T) {
	_, a := answer(t, "{traffic: [{name: h, pattern: hotspot, hot_share: 0.02, load: 0.5}]}", sizing.Question{Max: testenv.Pick[units.Bytes](65*units.KiB, 0)},
		"delivered_share>=0.99 p99<=30us", testenv.Pick([]string{"run.max_packets=400000"}, nil)...)
	assert.Equal(t, sizing.Unreachable, a.Status)
	assert.EqualValues(t, bench.CauseOversubscribed, a.Cause, a.Reason)
}

func TestTheReasonIsThatOfTheEntryThatMisses(t *testing.T) {
	const text = `{chip: {ports: 8}, links: [{hosts: 0, length: 150m, medium: fibre}],
		traffic: [{name: far, pattern: shift, from: 0, to: 1}, {name: storage, pattern: incast, from: 3-7, to: 2}]}`
	_, a := answer(t, text, sizing.Question{Max: 64 * units.KiB}, "far.min_throughput>=0.95")
	assert.Equal(t, "max-too-small", a.Cause)
	assert.Regexp(t, `host0 to switch0 port 1.* needs 85.3 KiB.*Raise --max`, a.Reason)

	_, slow := answer(t, text, sizing.Question{}, "far.min_throughput>=0.95", "links=[{hosts: 1, host: {drain: 300Gb/s}}]")
	assert.EqualValues(t, bench.CauseReceiver, slow.Cause, slow.Reason)
	assert.Contains(t, slow.Reason, "host1")
}

func TestRoutesWithACreditLoopMeetNoTarget(t *testing.T) {
	const ring = "{chip: {ports: 4}, fabric: {topology: ring, switches: 5, hosts: 10, routing: minhop}, traffic: [{name: a, load: 0.05}]}"
	_, a := answer(t, ring, sizing.Question{Max: 20 * units.KiB}, "p99<=1ms")
	assert.Equal(t, sizing.Unreachable, a.Status)
	assert.EqualValues(t, bench.CauseDeadlockRisk, a.Cause)
	_, free := answer(t, ring, sizing.Question{Max: 20 * units.KiB}, "p99<=1ms", "fabric.routing=updn")
	assert.Equal(t, sizing.Met, free.Status)
}

// mix is a training cluster's traffic on one chip, with four far hosts.
const mix = `
chip: {vlarb: {high: "3:64", high_limit: 255}, buffer: {per_vl: 8320B}}
link: {length: 3m}
links: [{hosts: 0-3, length: 150m, medium: fibre}]
traffic:
  - {name: a2a, pattern: all-to-all, from: 0-31, to: 0-31, size: 64KiB, qps: 8, sl: 0}
  - {name: ring, pattern: shift, from: 32-47, to: 32-47, size: 256KiB, sl: 1}
  - {name: storage, pattern: incast, from: 48-62, to: 63, size: 128KiB, sl: 2}
  - {name: probe, pattern: uniform, load: 0.001, size: 64B, sl: 3}
run: {warmup: 50us, duration: 200us}`

func TestAPoolsAnswerHoldsOnFreshSeeds(t *testing.T) {
	const small = `{chip: {ports: 6, buffer: {per_vl: 8320B}}, links: [{hosts: 0, length: 50m, medium: fibre}],
		traffic: [{name: a2a, pattern: all-to-all, size: 16KiB, qps: 4}], run: {max_packets: 200000}}`
	s, a := answer(t, testenv.Pick(small, mix), sizing.Question{Knobs: []string{"chip.buffer.chip_shared"}}, "a2a.min_throughput>=0.8")
	for seed := range 10 {
		assert.GreaterOrEqual(t, atAnswer(t, s, a, seed).Traffic[0].MinThroughput, 0.8, "seed %d", seed)
	}
	assert.GreaterOrEqual(t, len(a.FreshSeeds), 5)
	assert.Greater(t, a.FreshSeeds[0], a.Seeds[2])
}

// Under IBCHIP_FULL this is the experiment of docs/internals/testing.md. Each question's bound
// lies near what a middling buffer gives, so that the answer depends on it.
func TestAnswersHoldOnFreshSeeds(t *testing.T) {
	const fresh = 10
	questions, asked, held, runs, runsHeld := testenv.Pick(2, 50), 0, 0, 0, 0
	for seed := uint64(testenv.Pick(2, 1000)); asked < questions; seed++ {
		text, g := randscenario.Steady(seed), rand.New(rand.NewPCG(seed, 1))
		s, err := bench.Parse("test", []byte(text), "chip.buffer.per_vl=48KiB", "run.max_packets=500000")
		require.NoError(t, err)
		r, err := bench.Run(t.Context(), s, bench.Options{})
		require.NoError(t, err)
		figures := []struct {
			target string
			of     func(*bench.TrafficResult) float64
			scale  float64
		}{
			{"t0.throughput>=%.4f", func(e *bench.TrafficResult) float64 { return e.Throughput }, 0.9 + 0.08*g.Float64()},
			{"t0.min_throughput>=%.4f", func(e *bench.TrafficResult) float64 { return e.MinThroughput }, 0.9 + 0.08*g.Float64()},
			{"t0.mean<=%.0fns", func(e *bench.TrafficResult) float64 { return e.Latency.Mean }, 1.05 + 0.5*g.Float64()},
			{"t0.p99<=%.0fns", func(e *bench.TrafficResult) float64 { return e.Latency.P99 }, 1.05 + 0.5*g.Float64()},
		}
		if r.Status != bench.StatusOK { // a latency may have no bound
			figures = figures[:2]
		}
		f := figures[g.IntN(len(figures))]
		target := fmt.Sprintf(f.target, f.scale*f.of(&r.Traffic[0]))
		s, a := answer(t, text, sizing.Question{}, target, testenv.Pick([]string{"run.max_packets=400000"}, nil)...)
		if a.Status != sizing.Met {
			t.Logf("seed %d, %s: %s", seed, target, a.Reason)
			continue
		}
		var holds int
		for i := range fresh {
			if value := f.of(&atAnswer(t, s, a, i).Traffic[0]); f.scale < 1 && value >= a.Targets[0].Bound || f.scale > 1 && value <= a.Targets[0].Bound {
				holds++
			}
		}
		t.Logf("seed %d, %s: %d bytes hold on %d of %d", seed, target, *a.Bytes, holds, fresh)
		asked, runs, runsHeld = asked+1, runs+fresh, runsHeld+holds
		if holds == fresh {
			held++
		}
	}
	t.Logf("%d of %d fresh runs meet their target, and %d of %d answers hold on all %d", runsHeld, runs, held, asked, fresh)
	assert.GreaterOrEqual(t, float64(runsHeld), 0.95*float64(runs))
}

func TestTrafficThatEndsDoesNotShortenTheQuestion(t *testing.T) {
	_, stopping := answer(t, longCables, sizing.Question{Max: 45 * units.KiB}, "p99<=100us",
		"traffic.a.size=256KiB", "traffic.a.stop=1s", "run={warmup: 20us, duration: 100us, max_packets: 400000}")
	assert.Equal(t, sizing.Unreachable, stopping.Status)

	_, beside := answer(t, longCables, sizing.Question{Max: 45 * units.KiB}, "bg.p99<=5us", "traffic=[{name: bg, from: 2, to: 3, load: 0.6}, {from: 0, to: 1, messages: 5}]")
	assert.Equal(t, sizing.Unreachable, beside.Status)
	assert.Contains(t, beside.Reason, "too soon to measure it")
}
