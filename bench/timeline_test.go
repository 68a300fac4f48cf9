package bench_test

import (
	"context"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/reference"
	"github.com/ibchip/ibchip/internal/quantity"
)

func runText(t *testing.T, text string, o bench.Options, sets ...string) *bench.Result {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	if err != nil {
		t.Fatal(err)
	}
	r, err := bench.Run(context.Background(), briefly(t, s), o)
	if err != nil {
		t.Fatal(err)
	}
	r.Perf = bench.Perf{}
	return r
}

// activeTime returns when an entry starts and stops, if it is finite work, or else all of time.
func activeTime(t *testing.T, r *bench.Result, entry int) (startNS, stopNS float64) {
	t.Helper()
	var s struct {
		Traffic []struct {
			Start, Stop string
			Messages    json.RawMessage
		}
	}
	require.NoError(t, json.Unmarshal(r.Scenario, &s))
	e := s.Traffic[entry]
	start, err := quantity.ParseDuration(e.Start)
	require.NoError(t, err)
	if stop, err := quantity.ParseDuration(e.Stop); err == nil {
		return start.Nanoseconds(), stop.Nanoseconds()
	}
	if string(e.Messages) == `"unlimited"` {
		start = 0
	}
	return start.Nanoseconds(), math.Inf(1)
}

// checkTimeline compares the slices with the window's figures, which are measured apart.
func checkTimeline(t *testing.T, r *bench.Result) {
	t.Helper()
	for i, e := range r.Timeline.Traffic {
		var area float64
		var packets, dropped int64
		from := r.Window.StartNS
		for k, end := range r.Timeline.EndsNS {
			area, from = area+e.Throughput[k]*(end-from), end
			packets, dropped = packets+e.Packets[k], dropped+e.DroppedPackets[k]
		}
		start, stop := activeTime(t, r, i)
		active := min(from, stop) - max(r.Window.StartNS, start)
		if w := r.Traffic[i]; math.Abs(area/active-w.Throughput) > 1e-9 || packets != w.Packets || dropped != w.DroppedPackets {
			t.Errorf("%s: the slices add up to %g, %d and %d, and the window has %g, %d and %d",
				e.Name, area/active, packets, dropped, w.Throughput, w.Packets, w.DroppedPackets)
		}
	}
}

func TestTimelineShowsWhenEntriesRunAndDrop(t *testing.T) {
	r := runText(t, `
chip: {ports: 4, sl2vl: [0, 15]}
traffic:
  - {name: step, from: 0, to: 1, load: 0.5, size: 256, arrivals: constant, start: 6us, stop: 10us}
  - {name: lost, from: 2, to: 3, load: 0.5, sl: 1, start: 10us}
run: {warmup: 2us, duration: 12us, interval: 2us}`, bench.Options{})
	checkTimeline(t, r)
	for k, want := range []float64{0, 0, 0.5, 0.5, 0, 0} {
		if got := r.Timeline.Traffic[0].Throughput[k]; math.Abs(got-want) > 0.06 {
			t.Errorf("slice %d has throughput %g, want %g", k, got, want)
		}
		if got := r.Timeline.Traffic[1].DroppedPackets[k]; (got > 0) != (k >= 4) {
			t.Errorf("slice %d has %d drops", k, got)
		}
	}
}

func TestTimelineIsTheSameForAnyEngineAndChangesNothing(t *testing.T) {
	const fabric = "chip: {ports: 4}\nfabric: {topology: fat-tree, hosts: 8}\n"
	for _, text := range []string{
		"traffic: [{load: 0.4}]\nrun: {warmup: 1us, duration: 6us}",
		"traffic: [{load: 0.1, messages: 20}]",
		"traffic: [{messages: 1, size: 64}]",
		"traffic: [{name: a, messages: 5, start: 1us}, {name: b, load: 0.1}]",
	} {
		want := runText(t, fabric+text, bench.Options{Workers: 1})
		checkTimeline(t, want)
		for _, o := range []bench.Options{{Workers: 3}, {Engine: reference.NewEngine}} {
			if got := runText(t, fabric+text, o); !reflect.DeepEqual(got.Timeline, want.Timeline) {
				t.Errorf("%s: got %+v, want %+v", text, got.Timeline, want.Timeline)
			}
		}
		fine := runText(t, fabric+text, bench.Options{}, "run.interval=37ns")
		checkTimeline(t, fine)
		fine.Timeline, fine.Scenario = want.Timeline, want.Scenario
		if !reflect.DeepEqual(fine, want) {
			t.Errorf("%s: run.interval changes other figures", text)
		}
	}
}

func TestTimelineIsBounded(t *testing.T) {
	const late = "chip: {ports: 2}\ntraffic: [{messages: 1}, {messages: 1, start: 1s}]"
	if n := len(runText(t, late, bench.Options{}).Timeline.EndsNS); n < 32 || n > 64 {
		t.Errorf("%d slices", n)
	}
	r := runText(t, late, bench.Options{}, "run.interval=100us")
	if n := len(r.Timeline.EndsNS); n != 1250 || !slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, "800 µs") }) {
		t.Errorf("%d slices, and warnings %q", n, r.Warnings)
	}
	if _, err := bench.Parse("test", []byte("run: {duration: 200us, interval: 10ns}")); err == nil || !strings.Contains(err.Error(), "100ns") {
		t.Errorf("got %v", err)
	}
}
