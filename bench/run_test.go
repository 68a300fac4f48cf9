package bench_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/units"
)

// sluggishEngine makes Run shorten its strides.
type sluggishEngine struct {
	sim.Engine
	calls int
}

func (e *sluggishEngine) RunTo(end units.Cycle) {
	e.calls++
	if e.calls < 5 {
		time.Sleep(10 * time.Millisecond)
	}
	e.Engine.RunTo(end)
}

type eventCounter struct{ events int }

func (c *eventCounter) Observe(*sim.Event) { c.events++ }

const everyKind = `traffic:
- {name: bulk, load: 0.4, size: {64: 2, 10000: 1}, qps: 2, stop: 12us}
- {name: bursts, pattern: hotspot, load: 0.3, arrivals: bursty, sl: 1, period: 4us, burst: 1us, stop: 12us}
- {name: ping, pattern: ping-pong, from: 0-2, size: 5000, messages: 9}
- {name: group, pattern: multicast, from: 3, to: 2-5, load: 0.05, size: 1KiB, messages: 10}
- {name: mad, op: smp, pattern: incast, load: 0.02, messages: 20}
`

func TestOptionsChangeNoResult(t *testing.T) {
	for _, duration := range []string{"run.duration=until-done", "run={warmup: 2us, duration: 6us}"} {
		s, probe := benchtest.SmallChip(t, everyKind, duration), &eventCounter{}
		want := benchtest.Run(t.Context(), t, s, bench.Options{})
		for name, o := range map[string]bench.Options{
			"again":    {},
			"wake all": {WakeAll: true},
			"probe":    {Probe: probe},
			"progress": {Progress: func(float64) {}},
			"strides": {Engine: func(s sim.Setup) (sim.Engine, error) {
				e, err := asic.NewEngine(s)
				return &sluggishEngine{Engine: e}, err
			}},
		} {
			got := benchtest.Run(t.Context(), t, s, o)
			got.Perf = want.Perf
			assert.Equal(t, want, got, "%s, %s", name, duration)
		}
		assert.Positive(t, probe.events)
	}
}

func TestTheResultsScenarioRunsAgain(t *testing.T) {
	want := benchtest.Measured(t, everyKind, "run.duration=until-done")
	got := benchtest.Measured(t, string(want.Scenario))
	assert.Equal(t, want.Traffic, got.Traffic)
	assert.NotEqual(t, want.Traffic, benchtest.Measured(t, string(want.Scenario), "run.seed=2").Traffic)
}

func TestAnotherEntryChangesNoDraw(t *testing.T) {
	const entry = "{name: kept, from: 0-3, to: 0-3, load: 0.3}"
	alone := benchtest.Measured(t, "traffic: ["+entry+"]")
	beside := benchtest.Measured(t, "traffic: [{name: added, from: 4-7, to: 4-7, load: 0.3}, "+entry+"]")
	assert.Equal(t, alone.Traffic[0], beside.Traffic[1])
}

func TestUntilDoneEndsWithTheLastDelivery(t *testing.T) {
	r := benchtest.Measured(t, "traffic: [{from: 0, to: 1, messages: 1, start: 5us}]")
	assert.Equal(t, bench.StatusOK, r.Status)
	assert.InDelta(t, 5000+r.Traffic[0].Latency.Max+1.5, float64(r.Cycles), 0.5)
	assert.Equal(t, bench.Window{StartNS: 4992, LengthNS: float64(r.Cycles - 4992), Cycles: r.Cycles - 4992, Steady: true}, r.Window)
	assert.Equal(t, bench.Packets{Injected: 1, Delivered: 1}, r.Packets)

	dropped := benchtest.Measured(t, "{chip: {sl2vl: [15]}, traffic: [{from: 0, to: 1, messages: 1, start: 5us}]}")
	assert.Equal(t, bench.Packets{Injected: 1, Dropped: 1}, dropped.Packets)
	assert.InDelta(t, 5100, float64(dropped.Cycles), 100)

	empty := benchtest.Measured(t, "traffic: [{from: 0, to: 1, load: 0.00001, stop: 1ns}]", "run.duration=until-done")
	assert.Equal(t, units.Cycle(1), empty.Cycles)
}

func TestStuckPacketsAreADeadlock(t *testing.T) {
	o := bench.Options{Engine: benchtest.EditedEngine(func(n *sim.Network) {
		n.Hosts[1].Withhold = []sim.Withhold{{VLs: 1, Until: units.Never}}
	})}
	for _, duration := range []string{"run.duration=until-done", "run.duration=1ms"} {
		r := benchtest.Run(t.Context(), t, benchtest.SmallChip(t, "traffic: [{from: 0, to: 1, messages: 500}]", duration), o)
		assert.Equal(t, bench.StatusDeadlock, r.Status)
		assert.Equal(t, bench.CauseDeadlock, r.BottleneckCause)
		assert.Positive(t, r.Packets.InFlight)
		assert.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.InFlight)
		for _, vl := range r.Ports[0].VLs {
			assert.LessOrEqual(t, vl.Input.Mean, float64(vl.Input.Peak))
		}
	}
}

func TestAnEnginesErrorIsReturned(t *testing.T) {
	refusal := errors.New("no such feature")
	_, err := bench.Run(t.Context(), benchtest.SmallChip(t, ""), bench.Options{
		Engine: func(sim.Setup) (sim.Engine, error) { return nil, refusal },
	})
	assert.ErrorIs(t, err, refusal)
}

func TestInterruptionKeepsWhatWasMeasured(t *testing.T) {
	stopAt := func(fraction float64, text string) *bench.Result {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if fraction == 0 {
			cancel()
		}
		r := benchtest.Run(ctx, t, benchtest.SmallChip(t, text), bench.Options{Progress: func(f float64) {
			if f >= fraction {
				cancel()
			}
		}})
		assert.Equal(t, bench.StatusInterrupted, r.Status)
		assert.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.InFlight)
		return r
	}
	const timed = "{traffic: [{load: 0.5}], run: {warmup: 400us, duration: 600us}}"

	late := stopAt(0.7, timed)
	assert.Equal(t, bench.Window{StartNS: 400e3, LengthNS: float64(late.Cycles - 400e3), Cycles: late.Cycles - 400e3}, late.Window)
	assert.InDelta(t, 0.5, late.Traffic[0].Throughput, 0.02)
	assert.Empty(t, late.Warnings)

	early := stopAt(0.2, timed)
	assert.Equal(t, bench.Window{LengthNS: float64(early.Cycles), Cycles: early.Cycles, InWarmup: true}, early.Window)
	assert.InDelta(t, 0.5, early.Traffic[0].Offered, 0.02)
	assert.InDelta(t, 0.5, early.Traffic[0].Throughput, 0.02)
	assert.Contains(t, early.Warnings[0], "during its warm-up")

	assert.Zero(t, stopAt(0, timed).Cycles)
	assert.InDelta(t, 8*2500, stopAt(0.5, "traffic: [{messages: 5000}]").Packets.Injected, 1000)
}

// The stride that grew over the idle second must not be spent on the busy one.
func TestCancellationIsPromptAfterAnIdleStretch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := benchtest.SmallChip(t, "{traffic: [{size: 8, start: 1s}], run: {warmup: 0us, duration: 2s}}", "chip.ports=64")
	r := benchtest.Run(ctx, t, s, bench.Options{Progress: func(f float64) {
		if f > 0.5 {
			cancel()
		}
	}})
	assert.Equal(t, bench.StatusInterrupted, r.Status)
	assert.Positive(t, r.Packets.Injected)
	assert.Less(t, r.Cycles, units.Cycle(1_001_000_000), "it ran on for a millisecond")
}

func TestIdleTimeCostsNothing(t *testing.T) {
	var counted *sluggishEngine
	r := benchtest.Run(t.Context(), t, benchtest.SmallChip(t, "{traffic: [{from: 0, to: 1, messages: 3, start: 1s}], run: {duration: 3s}}"),
		bench.Options{Engine: func(s sim.Setup) (sim.Engine, error) {
			e, err := asic.NewEngine(s)
			counted = &sluggishEngine{Engine: e}
			return counted, err
		}})
	assert.EqualValues(t, 3, r.Traffic[0].MessagesCompleted)
	assert.Less(t, counted.calls, 200)
	assert.Positive(t, r.Perf.WallSeconds)
}

func TestProgressRisesToOne(t *testing.T) {
	for _, text := range []string{"traffic: [{load: 0.5}]", "traffic: [{messages: 2000}]", "{traffic: [{stop: 100us}], run: {duration: until-done}}"} {
		var seen []float64
		benchtest.Run(t.Context(), t, benchtest.SmallChip(t, text), bench.Options{Progress: func(f float64) { seen = append(seen, f) }})
		assert.True(t, slices.IsSorted(seen), text)
		assert.True(t, slices.ContainsFunc(seen, func(f float64) bool { return f > 0.4 && f < 0.6 }), text)
		assert.Equal(t, 1.0, seen[len(seen)-1], text)
	}
}
