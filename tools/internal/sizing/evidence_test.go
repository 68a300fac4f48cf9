package sizing

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func resultWith(change func(*bench.Result, *bench.TrafficResult)) *bench.Result {
	l := bench.Latency{Min: 1, Mean: 2, P50: 3, P99: 4, P999: 5, Max: 6, Samples: 1e5}
	r := &bench.Result{Status: bench.StatusOK, Window: bench.Window{LengthNS: 1000}, Traffic: []bench.TrafficResult{{
		Offered: 0.5, Throughput: 0.5, DeliveredShare: 1, MessagesCompleted: 900, Latency: bench.MessageLatency{Latency: l}, NetworkLatency: l,
	}}}
	change(r, &r.Traffic[0])
	return r
}

func evidenceOf(t *testing.T, text string, r *bench.Result) (evidence, bool) {
	t.Helper()
	target, err := ParseTarget(text)
	require.NoError(t, err)
	one := target.evidence(r)[0]
	return one, target.met(one)
}

func TestEachTargetReadsItsOwnFigure(t *testing.T) {
	r := resultWith(func(*bench.Result, *bench.TrafficResult) {})
	for i, statistic := range []string{"min", "mean", "p50", "p99", "p999", "max"} {
		got, met := evidenceOf(t, statistic+"<=10ns", r)
		assert.Equal(t, float64(i+1), got.value, statistic)
		assert.True(t, met, statistic)
	}
}

func TestARunThatEndsBadlyMeetsNoTarget(t *testing.T) {
	for _, status := range []bench.Status{bench.StatusDeadlock, bench.StatusFailed} {
		_, met := evidenceOf(t, "throughput>=0.1", resultWith(func(r *bench.Result, _ *bench.TrafficResult) { r.Status = status }))
		assert.False(t, met, status)
	}
}

func TestWhatIsUndeliveredCountsAgainstATarget(t *testing.T) {
	lossy := resultWith(func(_ *bench.Result, e *bench.TrafficResult) {
		e.LostMessages, e.Latency.CountingLost = 100, map[string]float64{"p50": 3.5}
	})
	for target, want := range map[string]bool{
		"p50<=3.6ns": true, "p50<=3.4ns": false, "p99<=1s": false, "mean<=1s": false, "max<=1s": false, "min<=1ns": true,
		"network_latency_ns.p99<=1s": false, "delivered_share>=0.91": false, "delivered_share>=0.9": true, "lost_messages<=0": false,
	} {
		_, met := evidenceOf(t, target, lossy)
		assert.Equal(t, want, met, target)
	}
	for age, want := range map[float64]bool{400: true, 600: false} {
		_, met := evidenceOf(t, "p99<=10ns", resultWith(func(_ *bench.Result, e *bench.TrafficResult) { e.Latency.OldestPending = age }))
		assert.Equal(t, want, met, age)
	}
	_, met := evidenceOf(t, "p50<=1s", resultWith(func(_ *bench.Result, e *bench.TrafficResult) { e.Saturated, e.CI95 = true, &bench.Intervals{} }))
	assert.False(t, met, "its backlog grows")
}

func TestADecisionAllowsForTheSpreadOfTheSeeds(t *testing.T) {
	target, err := ParseTarget("p99<=100ns")
	require.NoError(t, err)
	for _, c := range []struct {
		values []float64
		want   decision
	}{
		{[]float64{90, 91, 92}, meets}, {[]float64{100, 100, 100}, meets}, {[]float64{90, 95, 99}, undecided},
		{[]float64{99, 103, 108}, undecided}, {[]float64{104, 105, 106}, misses}, {[]float64{101, 101, 101}, misses},
	} {
		var trials []evidence
		for _, v := range c.values {
			trials = append(trials, evidence{value: v})
		}
		assert.Equal(t, c.want, target.decide(trials), c.values)
	}
}

func TestCreepCountsIfItWouldOverturnATarget(t *testing.T) {
	creeping := func(change func(*bench.Result, *bench.TrafficResult)) *bench.Result {
		return resultWith(func(r *bench.Result, e *bench.TrafficResult) {
			r.Window.Creeping = true
			r.Timeline.Traffic = []bench.TimelineEntry{{Throughput: []float64{0.5, 0.5}, LatencyNS: []float64{1.98, 2.02}}}
			change(r, e)
		})
	}
	outlasts := func(text string, r *bench.Result) bool {
		target, err := ParseTarget(text)
		require.NoError(t, err)
		return target.outlastsCreep(r)
	}
	r := creeping(func(*bench.Result, *bench.TrafficResult) {})
	assert.True(t, outlasts("throughput>=0.499", r))
	assert.True(t, outlasts("mean<=2.9ns", r))
	assert.False(t, outlasts("mean<=2.7ns", r))
	assert.False(t, outlasts("time_ns<=1s", creeping(func(r *bench.Result, _ *bench.TrafficResult) {
		r.Collectives = []bench.CollectiveResult{{Name: "grad", Finished: true, Correct: true}}
	})), "a collective has no timeline")
	assert.False(t, outlasts("throughput>=0.1", creeping(func(r *bench.Result, _ *bench.TrafficResult) { r.Window.Creeping = false })))
	assert.False(t, outlasts("throughput>=0.1", creeping(func(_ *bench.Result, e *bench.TrafficResult) { e.Saturated, e.CI95 = true, &bench.Intervals{} })))
}

func TestLossesAreNoted(t *testing.T) {
	var a Answer
	a.noteLosses(&bench.Result{Traffic: []bench.TrafficResult{{Name: "clean", Packets: 9}, {Name: "lossy", Packets: 3, DroppedPackets: 1}}})
	notes := strings.Join(a.Notes, " ")
	assert.Contains(t, notes, "lossy loses 25")
	assert.NotContains(t, notes, "clean")
}
