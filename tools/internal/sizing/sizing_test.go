package sizing_test

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/sizing"
)

const (
	lineRate = "min_throughput>=0.99"
	shift    = `
chip: {ports: 3}
link: {length: 100m, medium: fibre}
traffic: [{name: bulk, pattern: shift, load: 1}]
run: {warmup: 10us, duration: 80us, max_packets: 200000}`
)

// ask asks about the scenario shift.
func ask(ctx context.Context, tb testing.TB, jobs int, knob, targets string, sets ...string) (*bench.Scenario, sizing.Answer) {
	tb.Helper()
	return search(ctx, tb, jobs, shift, sizing.Question{Knobs: []string{knob}}, targets, sets...)
}

func search(ctx context.Context, tb testing.TB, jobs int, scenario string, q sizing.Question, targets string, sets ...string) (*bench.Scenario, sizing.Answer) {
	tb.Helper()
	s, err := bench.Parse("test", []byte(scenario), sets...)
	require.NoError(tb, err)
	q.Minimise, q.Seeds = cmp.Or(q.Minimise, sizing.SRAM), 3
	if q.Knobs == nil {
		q.Knobs = []string{sizing.DefaultKnob}
	}
	for text := range strings.FieldsSeq(targets) {
		target, err := sizing.ParseTarget(text)
		require.NoError(tb, err)
		q.Targets = append(q.Targets, target)
	}
	plan, err := sizing.NewPlan(s, q)
	require.NoError(tb, err)
	answers, err := sizing.Search(ctx, []*sizing.Plan{plan}, jobs, func(float64) {})
	require.NoError(tb, err)
	return s, answers[0]
}

func TestTheAnswerIsTheLeastAndNearTheClosedForm(t *testing.T) {
	t.Parallel()
	for _, c := range [][]string{
		{sizing.DefaultKnob},
		{sizing.DefaultKnob, "chip.preset=edr36", "link.length=600m"},
		{sizing.DefaultKnob, "chip.forwarding=store-and-forward", "traffic.size=2048", "link.length=30m"},
		{"host.buffer", "chip.buffer.per_vl=128KiB"},
		{"links.long.buffer.per_vl", "link.length=2m", "links=[{name: long, hosts: 1, length: 180m}]"},
	} {
		s, a := ask(t.Context(), t, 2, c[0], lineRate, c[1:]...)
		require.Equal(t, sizing.Met, a.Status, "%v: %s", c, a.Reason)
		assert.True(t, a.ClosedForm.IsKnob, "%v", c)
		assert.InDelta(t, float64(a.ClosedForm.Bytes), float64(*a.Bytes), float64(a.Step), "%v", c)
		meets := func(size units.Bytes) bool {
			for _, seed := range a.Seeds {
				again, err := s.With(append([]string{fmt.Sprint(c[0], "=", size), fmt.Sprint("run.seed=", seed)}, a.Sets...)...)
				require.NoError(t, err)
				r, err := bench.Run(t.Context(), again, bench.Options{})
				require.NoError(t, err)
				if r.Traffic[0].MinThroughput < 0.99 {
					return false
				}
			}
			return true
		}
		assert.True(t, meets(*a.Bytes), "%v", c)
		assert.False(t, meets(*a.Bytes-a.Step), "%v", c)
	}
}

func TestItFindsABandBetweenTwoDoublings(t *testing.T) {
	const band = "throughput>=0.66 throughput<=0.73"
	_, a := ask(t.Context(), t, 1, sizing.DefaultKnob, band)
	require.Equal(t, sizing.Met, a.Status)
	assert.Equal(t, 11*a.Step, *a.Bytes)
	assert.Contains(t, strings.Join(a.Notes, " "), "fails again")
	_, parallel := ask(t.Context(), t, 8, sizing.DefaultKnob, band)
	assert.Equal(t, a.Runs, parallel.Runs)
}

func TestNotes(t *testing.T) {
	t.Parallel()
	for note, c := range map[string][]string{
		"senders of bulk fall short": {"throughput>=0.8", "link.length=10m", "links=[{hosts: 0, length: 200m}]"},
		"--knob all sizes every":     {lineRate},
		"every run measures 200us":   {"messages_completed>=5000", "run.duration=auto"},
	} {
		_, a := ask(t.Context(), t, 2, sizing.DefaultKnob, c[0], c[1:]...)
		assert.Contains(t, strings.Join(a.Notes, " "), note)
	}
	_, clean := ask(t.Context(), t, 2, sizing.DefaultKnob, "throughput>=0.99", "chip.vls=1")
	assert.Empty(t, clean.Notes)
}

func TestAWindowThatIsTooShortIsLengthened(t *testing.T) {
	_, a := ask(t.Context(), t, 2, sizing.DefaultKnob, lineRate, "run.duration=2us")
	assert.Equal(t, 16*a.Step, *a.Bytes)
	assert.Len(t, a.Sets, 2)
	assert.NotContains(t, a.Use, "run.duration=2us")
}

func TestABoundBetweenTheSeedsGivesARange(t *testing.T) {
	random := []string{"traffic.pattern=uniform", "link.length=2m", "run.max_packets=60000"}
	_, a := ask(t.Context(), t, 2, sizing.DefaultKnob, "throughput>=0.7", random...)
	require.Equal(t, sizing.Met, a.Status)
	assert.Equal(t, sizing.Range{Low: *a.Bytes, High: *a.Bytes}, *a.Range)
	v := a.Runs[slices.IndexFunc(a.Runs, func(r sizing.Run) bool { return r.Met })].Values[0]
	require.Less(t, v.Worst, v.Best)
	_, blurred := ask(t.Context(), t, 2, sizing.DefaultKnob, fmt.Sprintf("throughput>=%.6f", (v.Worst+v.Best)/2), random...)
	assert.Equal(t, sizing.Range{Low: *a.Bytes, High: *a.Bytes + a.Step}, *blurred.Range)
	near := blurred.Runs[slices.IndexFunc(blurred.Runs, func(r sizing.Run) bool { return r.Bytes == *a.Bytes })]
	assert.True(t, near.Undecided)
	assert.Greater(t, near.WindowNS, 80e3)
}

func TestAnUnreachableTargetHasItsCause(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string][]string{
		"credit-limit":          {lineRate, "link.length=400m"},
		"other-buffer":          {lineRate, "host.buffer=16KiB"},
		"offered-load":          {lineRate, "traffic.load=0.5"},
		"idle-latency":          {"p50<=100ns", "traffic.load=0.1"},
		"conflicting-targets":   {"throughput>=0.9 throughput<=0.5"},
		"unmeasured":            {"round_trip_ns.p99<=1ms"},
		"head-of-line":          {lineRate, "chip.queueing=fifo", "chip.ports=6", "link.length=2m", "run.duration=20us", "chip.datapath=50B", "traffic.pattern=uniform"},
		"oversubscribed-output": {lineRate, "traffic.pattern=incast", "traffic.to=0"},
	} {
		_, a := ask(t.Context(), t, 2, sizing.DefaultKnob, c[0], c[1:]...)
		assert.Equal(t, cause, a.Cause, a.Reason)
		assert.Nil(t, a.Bytes, cause)
		assert.NotNil(t, a.Best, cause)
	}
}

func TestAnInterruptedSearchGivesNoSize(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, a := ask(ctx, t, 2, sizing.DefaultKnob, lineRate)
	assert.Equal(t, sizing.Interrupted, a.Status)
	assert.Nil(t, a.Bytes)
}

// BenchmarkOpeningQuestion is the README's: shift traffic on all 64 ports, over 100 m at 400 Gb/s.
func BenchmarkOpeningQuestion(b *testing.B) {
	for b.Loop() {
		_, a := ask(b.Context(), b, runtime.GOMAXPROCS(0), sizing.DefaultKnob, lineRate, "chip.ports=64", "run={}")
		require.Equal(b, sizing.Met, a.Status)
	}
}
