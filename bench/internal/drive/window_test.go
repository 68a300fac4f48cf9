package drive_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

const (
	deepIncast  = "{chip: {buffer: {per_vl: 512KiB}}, traffic: [{name: a, pattern: incast}]}"
	mildHotspot = "{traffic: [{name: h, pattern: hotspot, hot_share: 0.02, load: 0.5}]}"
	shortWindow = "run={warmup: 20us, duration: 200us}"
)

// A window of 200 µs shows none of these.
func TestDefaultRunsFindSlowOverloads(t *testing.T) {
	for name, c := range map[string]struct {
		text             string
		throughput, slow float64 // the mean, or else the slowest sender's
	}{
		"four far senders": {`{link: {length: 3m}, links: [{hosts: 0-3, length: 150m, medium: fibre}],
			traffic: [{pattern: all-to-all, load: 0.9, size: 64KiB, qps: 8}]}`, 0, 0.6},
		"a mild hotspot":    {mildHotspot, 0.446, 0},
		"a periodic incast": {"{chip: {ports: 8}, traffic: [{pattern: incast, from: 1-7, to: 0, load: 0.9, period: 200us, burst: 50us}]}", 1.0 / 7, 0},
		"large messages":    {"{chip: {ports: 8}, traffic: [{load: 0.7, size: 512KiB}]}", 0.56, 0},
	} {
		r := benchtest.ByDefault(t, c.text)
		e := r.Traffic[0]
		assert.Equal(t, bench.StatusSaturated, r.Status, name)
		assert.True(t, r.Settled, "%s: %s", name, r.Unsettled)
		assert.Nil(t, e.CI95.Latency, "%s: a latency that keeps growing has no interval", name)
		if c.slow != 0 {
			assert.InEpsilon(t, c.slow, e.MinThroughput, 0.05, name)
		} else {
			assert.InEpsilon(t, c.throughput, e.Throughput, 0.03, name)
		}
	}
}

func TestDefaultRunsWaitForBuffersToFill(t *testing.T) {
	for text, p99 := range map[string]float64{
		deepIncast: 660e3,
		"{chip: {ports: 16}, fabric: {topology: fat-tree, hosts: 128}, traffic: [{name: a, pattern: incast}]}": 1457e3,
	} {
		r := benchtest.ByDefault(t, text)
		assert.True(t, r.Settled, r.Unsettled)
		assert.InEpsilon(t, p99, r.Traffic[0].Latency.P99, 0.002, text)
		assert.Greater(t, r.Window.StartNS, p99, text)
		short := benchtest.ByDefault(t, text, shortWindow)
		assert.False(t, short.Settled || short.Window.Steady, text)
		assert.Contains(t, short.Unsettled, "the window is short", text)
	}
}

func TestDefaultRunsWaitForCongestionControl(t *testing.T) {
	r := benchtest.ByDefault(t, `{congestion_control: {enabled: true},
		traffic: [{name: in, pattern: incast, from: 1-32, to: 0}, {name: victim, from: 1, to: 63, load: 0.5}]}`, "run.max_packets=1000000")
	assert.True(t, r.Window.Steady, r.Unsettled)
	assert.InDelta(t, 0.5, r.Traffic[1].Throughput, 0.01)
	assert.False(t, r.Traffic[1].Saturated)
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause, r.Bottleneck)
}

func TestADefaultRunGivesACreditLoopTimeToLock(t *testing.T) {
	r := benchtest.ByDefault(t, "{chip: {ports: 4}, fabric: {topology: ring, switches: 5, hosts: 10, routing: minhop}, traffic: [{name: a, load: 0.5, size: 64KiB}]}")
	assert.Equal(t, bench.StatusDeadlock, r.Status)
	assert.InDelta(t, 920e3, r.Window.StartNS+r.Window.LengthNS, 10e3)
	assert.False(t, r.Settled)
}

func TestSaturationIsJudgedForEachSenderAndOutput(t *testing.T) {
	const oneFar = "{links: [{hosts: 0, length: 200m, medium: fibre, buffer: {per_vl: 48KiB}}], traffic: [{name: a, load: 0.6}]}"
	for _, load := range []string{"0.6", "1"} {
		r := benchtest.ByDefault(t, oneFar, shortWindow, "traffic.a.pattern=shift", "traffic.a.load="+load)
		assert.Greater(t, r.Traffic[0].DeliveredShare, 0.985, "the entry as a whole keeps up")
		assert.Equal(t, bench.StatusSaturated, r.Status, load)
	}

	// The buffers are so deep that no sender notices within the window.
	hidden := benchtest.ByDefault(t, mildHotspot, shortWindow, "chip.buffer.per_vl=1MiB", "traffic.h.hot_share=0.017")
	assert.Zero(t, hidden.SenderCreditStall)
	assert.Equal(t, bench.StatusSaturated, hidden.Status)
	assert.False(t, hidden.Settled)
	assert.Equal(t, bench.StatusOK, benchtest.ByDefault(t, mildHotspot, shortWindow, "traffic.h.hot_share=0.014").Status)

	shared := benchtest.ByDefault(t, `{chip: {ports: 4, buffer: {per_vl: 1MiB}}, traffic: [{name: small, from: 1, to: 0, load: 0.4}, {name: large, from: 2, to: 0, load: 0.61}]}`, shortWindow)
	assert.Equal(t, []bool{false, true}, []bool{shared.Traffic[0].Saturated, shared.Traffic[1].Saturated})
}

func TestAResultsScenarioRepeatsIt(t *testing.T) {
	for _, text := range []string{
		"{chip: {ports: 4}, traffic: [{load: 0.6, size: 8KiB}]}",
		"{chip: {ports: 4, clock: 1333MHz}, traffic: [{load: 0.8, period: 7us, burst: 3us}], run: {interval: 100ns}}",
		"{chip: {ports: 4}, traffic: [{pattern: incast}], run: {warmup: 1us}}",
		"{chip: {ports: 4}, traffic: [{pattern: incast}], run: {duration: 30us}}",
		"{chip: {ports: 4}, traffic: [{load: 0.3, stop: 90us}]}",
		"{chip: {ports: 4}, traffic: [{load: 0.3}], events: [{at: 30us, host_stall: 1}, {at: 31us, host_resume: 1}], run: {max_packets: 50000}}",
	} {
		first := benchtest.ByDefault(t, text)
		assert.NotRegexp(t, `"(warmup|duration)":"auto"`, string(first.Scenario), text)
		again := benchtest.ByDefault(t, string(first.Scenario))
		first.Perf, again.Perf, first.Warnings, again.Warnings = bench.Perf{}, bench.Perf{}, nil, nil
		assert.Equal(t, first, again, text)
	}
}

// firstSends counts the packets that start before any other of their host, and notices time going back.
type firstSends struct {
	count    int
	last     sim.Event
	wentBack bool
}

func (f *firstSends) Observe(e *sim.Event) {
	f.wentBack = f.wentBack || e.Cycle < f.last.Cycle-1000
	f.last = *e
	if e.Kind == sim.Transmit && e.Node != 0 && e.Packet.Seq == 0 {
		f.count++
	}
}

func TestAProbeSeesOnlyTheRunThatIsReported(t *testing.T) {
	s, err := bench.Parse("test", []byte("{chip: {ports: 4, buffer: {per_vl: 128KiB}}, traffic: [{pattern: incast}], run: {warmup: 0}}"))
	require.NoError(t, err)
	var probe firstSends
	var progress []float64
	watched := benchtest.Run(t.Context(), t, s, bench.Options{Probe: &probe, Progress: func(f float64) { progress = append(progress, f) }})
	alone := benchtest.Run(t.Context(), t, s, bench.Options{})
	require.Greater(t, alone.Window.LengthNS, 600e3, "it takes several attempts")
	assert.Equal(t, alone.Traffic, watched.Traffic)
	assert.Equal(t, 3, probe.count)
	assert.False(t, probe.wentBack)
	assert.IsNonDecreasing(t, progress)

	fixed, err := s.FindWindow(t.Context(), bench.Options{})
	require.NoError(t, err)
	document, err := fixed.MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, string(alone.Scenario), string(document))
}

func TestTheSearchEndsAtItsLimit(t *testing.T) {
	const limit = 100_000
	r := benchtest.ByDefault(t, "{chip: {ports: 4}, traffic: [{pattern: shift, load: 0.995}]}", fmt.Sprint("run.max_packets=", limit))
	assert.False(t, r.Settled)
	assert.NotEmpty(t, r.Unsettled)
	assert.InDelta(t, 0.7*limit, r.Packets.Injected, 0.32*limit)

	// An event far beyond the limit is not waited for, and the result says so.
	late := benchtest.ByDefault(t, "{chip: {ports: 4}, events: [{at: 10s, host_stall: 1}]}", fmt.Sprint("run.max_packets=", limit))
	assert.Contains(t, late.Unsettled, "the scenario changes at 10")
	assert.Less(t, late.Packets.Injected, int64(1.1*limit))
}

func TestAnInterruptedSearchGivesItsFiguresSoFar(t *testing.T) {
	s, err := bench.Parse("test", []byte(deepIncast))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	r := benchtest.Run(ctx, t, s, bench.Options{Progress: func(f float64) {
		if f > 0.6 { // in the second window
			cancel()
		}
	}})
	assert.Equal(t, bench.StatusInterrupted, r.Status)
	assert.False(t, r.Settled)
	assert.InDelta(t, 1.0/63, r.Traffic[0].Throughput, 0.001)
}

func TestTheWindowFollowsTheSchedule(t *testing.T) {
	const quiet = "{chip: {ports: 4}, traffic: [{name: a, pattern: shift, load: 0.5}]}"
	periodic := benchtest.ByDefault(t, quiet, "traffic=[{pattern: shift, period: 30us, burst: 10us}, {pattern: shift, period: 20us, burst: 1us, sl: 1}]")
	assert.Zero(t, math.Mod(periodic.Window.LengthNS, 60e3), "whole periods of both")
	assert.True(t, periodic.Settled, periodic.Unsettled)

	late := benchtest.ByDefault(t, quiet, "traffic.a.start=2s")
	assert.Greater(t, late.Window.StartNS, 2e9)
	assert.InDelta(t, 0.5, late.Traffic[0].Throughput, 0.02)

	stopping := benchtest.ByDefault(t, quiet, "traffic.a.stop=100us")
	assert.InDelta(t, 100e3, stopping.Window.StartNS+stopping.Window.LengthNS, 0)
	assert.InDelta(t, 0.5, stopping.Traffic[0].Throughput, 0.03)

	flap := benchtest.ByDefault(t, quiet, "events=[{at: 3ms, link_down: host1}, {at: 3010us, link_up: host1}]")
	assert.Less(t, flap.Window.StartNS, 3e6, "the warm-up hides no loss")
	assert.Positive(t, flap.Traffic[0].LostMessages)
	assert.True(t, flap.Settled, flap.Unsettled)
}

func TestAGivenWindowSaysWhyItIsNotSettled(t *testing.T) {
	for why, sets := range map[string][]string{
		"":                         {"run.duration=1ms"},
		"short beside":             {"run.duration=5us"},
		"warm-up is shorter":       {"run.warmup=0", "link.length=2km", "traffic.a.load=0.02", "run.duration=1100us"},
		"too few of the":           {"traffic.a.period=100us", "traffic.a.burst=50us"},
		"not a whole number":       {"traffic.a.period=19us", "traffic.a.burst=10us"},
		"after the warm-up":        {"traffic.a.start=50us"},
		"known only to within":     {"traffic.a.size=32KiB", "traffic.a.load=0.2"},
		"was still changing":       {"traffic.a.pattern=incast", "traffic.a.to=0", "traffic.a.load=0.34", "traffic.a.arrivals=constant", "chip.buffer.per_vl=1MiB"},
		"of the largest messages":  {"traffic.a.size={4KiB: 20000, 64MiB: 1}"},
		"too few bit errors":       {"traffic.a.pattern=ping-pong", "traffic.a.op=send", "link.fec=none", "link.ber=1e-10"},
		"too soon to measure a":    {"traffic=[{name: a, from: 2, to: 3, load: 0.6}, {from: 0, to: 1, messages: 50}]", "run={}"},
		"waits for reliable.timeo": {"traffic.a.op=send", "traffic.a.load=1", "link.fec=none", "link.ber=1e-4"},
	} {
		r := benchtest.ByDefault(t, "{chip: {ports: 4}, traffic: [{name: a, pattern: shift, load: 0.5}]}", append([]string{shortWindow}, sets...)...)
		assert.Equal(t, why == "", r.Settled, why)
		assert.Contains(t, r.Unsettled, why)
	}
}
