package measure_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/golden/reference"
)

func TestTimelineShowsWhenEntriesRunAndDrop(t *testing.T) {
	r := benchtest.Written(t, `
chip: {ports: 4, sl2vl: [0, 15]}
traffic:
  - {name: step, from: 0, to: 1, load: 0.5, size: 256, arrivals: constant, start: 6us, stop: 10us}
  - {name: lost, from: 2, to: 3, load: 0.5, sl: 1, start: 10us}
run: {warmup: 2us, duration: 12us, interval: 2us}`, bench.Options{})
	benchtest.CheckTimeline(t, r)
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
		want := benchtest.Written(t, fabric+text, bench.Options{Workers: 1})
		benchtest.CheckTimeline(t, want)
		for _, o := range []bench.Options{{Workers: 3}, {Engine: reference.NewEngine}} {
			if got := benchtest.Written(t, fabric+text, o); !reflect.DeepEqual(got.Timeline, want.Timeline) {
				t.Errorf("%s: got %+v, want %+v", text, got.Timeline, want.Timeline)
			}
		}
		fine := benchtest.Written(t, fabric+text, bench.Options{}, "run.interval=37ns")
		benchtest.CheckTimeline(t, fine)
		fine.Timeline, fine.Scenario = want.Timeline, want.Scenario
		if !reflect.DeepEqual(fine, want) {
			t.Errorf("%s: run.interval changes other figures", text)
		}
	}
}

func TestTimelineIsBounded(t *testing.T) {
	const late = "chip: {ports: 2}\ntraffic: [{messages: 1}, {messages: 1, start: 1s}]"
	if n := len(benchtest.Written(t, late, bench.Options{}).Timeline.EndsNS); n < 32 || n > 64 {
		t.Errorf("%d slices", n)
	}
	r := benchtest.Written(t, late, bench.Options{}, "run.interval=100us")
	if n := len(r.Timeline.EndsNS); n != 1250 || !slices.ContainsFunc(r.Warnings, func(w string) bool { return strings.Contains(w, "800 µs") }) {
		t.Errorf("%d slices, and warnings %q", n, r.Warnings)
	}
	if _, err := bench.Parse("test", []byte("run: {duration: 200us, interval: 10ns}")); err == nil || !strings.Contains(err.Error(), "100ns") {
		t.Errorf("got %v", err)
	}
}
