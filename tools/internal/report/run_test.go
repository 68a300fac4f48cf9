package report

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/chart"
)

const busy = `
chip: {ports: 6}
host: {latency: 100ns}
links: [{hosts: 0, host: {latency: 2us, drain: 100Gb/s}}]
traffic: [{name: bulk, load: 0.7, size: 10KiB}, {name: ping, pattern: ping-pong, size: 64B, sl: 1}]
run: {warmup: 5us, duration: 30us}`

func recordRun(ctx context.Context, t *testing.T, text string, sets ...string) (*Recorder, *bench.Result, string) {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err)
	r, err := NewRecorder(s)
	require.NoError(t, err)
	result, err := bench.Run(ctx, s, bench.Options{Probe: r})
	require.NoError(t, err)
	var page strings.Builder
	require.NoError(t, r.Write(&page, "test", result))
	requireFinite(t, page.String())
	return r, result, page.String()
}

func requireFinite(t *testing.T, page string) {
	t.Helper()
	for _, bad := range []string{"NaN", "+Inf", "-Inf", "%!"} {
		require.NotContains(t, page, bad)
	}
}

func assertAgreement(t *testing.T, r *Recorder, result *bench.Result) {
	t.Helper()
	for i, entry := range result.Traffic {
		h := r.messages[i]
		if h.Arrived == nil {
			assert.Zero(t, entry.Latency.Samples)
			continue
		}
		l := entry.Latency
		assert.Equal(t, l.Samples, h.Arrived.Count())
		assert.InDeltaSlice(t, []float64{l.Min, l.P99, l.Max},
			[]float64{r.nanoseconds(h.Arrived.Min()), r.nanoseconds(h.Percentile(99)), r.nanoseconds(h.WithPending.Max())}, 0.001)
		var count int64
		var slowest units.Tick
		for _, slot := range h.OverTime.Slots() {
			count, slowest = count+slot.Count(), max(slowest, slot.Max)
		}
		assert.Equal(t, l.Samples, count)
		assert.Equal(t, h.Arrived.Max(), slowest)
	}
	if result.Window.StartNS > 0 {
		return // the histories include the warm-up
	}
	var input, egress slot
	for _, p := range result.Ports {
		for _, l := range p.VLs {
			input = slot{input.area + l.Input.Mean*float64(result.Window.Cycles), max(input.peak, l.Input.Peak)}
			egress = slot{egress.area + l.Egress.Mean*float64(result.Window.Cycles), max(egress.peak, l.Egress.Peak)}
		}
	}
	for h, want := range map[*history]slot{r.input: input, r.egress: egress} {
		var got slot
		for _, s := range h.slots {
			got = slot{got.area + s.area, max(got.peak, s.peak)}
		}
		assert.Equal(t, want.peak, got.peak)
		assert.InDelta(t, want.area, got.area, 1e-9*want.area)
		assert.LessOrEqual(t, len(h.slots), maxSlots)
	}
}

func TestRecorderAgreesWithResult(t *testing.T) {
	for _, warmup := range []string{"5us", "0ns"} {
		r, result, page := recordRun(t.Context(), t, busy, "run.warmup="+warmup)
		require.Positive(t, result.Traffic[1].Latency.Samples)
		assertAgreement(t, r, result)
		assert.Equal(t, 9, strings.Count(page, "<svg"))
	}
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, result, _ := recordRun(t.Context(), t, randscenario.YAML(seed))
			assertAgreement(t, r, result)
		})
	}
}

func TestLatencyOverTimeShowsEachBurst(t *testing.T) {
	r, _, page := recordRun(t.Context(), t, `
chip: {ports: 8}
traffic:
  - {name: probe, from: 1, to: 7, load: 0.02, size: 64B}
  - {name: burst, pattern: incast, from: 1-6, to: 0, load: 1, size: 64KiB, period: 50us, burst: 3us, start: 20us}
run: {warmup: 10us, duration: 200us}`)
	assert.Contains(t, page, "Slowest message over time")
	spikes := map[int]bool{}
	for _, slot := range r.messages[0].OverTime.Slots() {
		if since := int(r.nanoseconds(slot.Start)) - 20_000; r.nanoseconds(slot.Max) > 2000 {
			spikes[since/50_000] = true
			assert.Less(t, since%50_000, 30_000, "the probe is slow between the bursts")
		}
	}
	assert.Len(t, spikes, 4)
}

func TestInterruptedRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, result, page := recordRun(ctx, t, busy)
	assertAgreement(t, r, result)
	assert.Contains(t, page, "Verdict: interrupted")
}

func TestHistoryKeepsItsShapeAsItCoarsens(t *testing.T) {
	h := newHistory(2, 0)
	h.set(0, 0, 100)
	h.set(8, 1, 900) // gone within the cycle
	h.set(8, 1, 50)
	h.set(1024, 0, 0)
	h.advance(2048)
	require.Len(t, h.slots, maxSlots)
	assert.Equal(t, []slot{{400, 100}, {600, 100}, {600, 100}, {200, 50}}, []slot{h.slots[1], h.slots[2], h.slots[255], h.slots[256]})
}

func TestPortsOfManySwitchesAreRanked(t *testing.T) {
	ports := make([]bench.PortResult, 6400)
	for i := range ports {
		ports[i] = bench.PortResult{Switch: fmt.Sprint("leaf", i/64), Port: units.Port(i%64 + 1), Peer: "spine"}
	}
	ports[3333].TxUtilization = 0.9
	points := byPort(ports, chart.Axis{}, text.Percent, portFigure{"", func(p *bench.PortResult) float64 { return p.TxUtilization }}).Series[0].Points
	assert.Len(t, points, 400)
	assert.Equal(t, chart.Point{X: 1, Y: 0.9, Tip: "leaf52/6 (spine): 90.0%"}, points[0])
}
