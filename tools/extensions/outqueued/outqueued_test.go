package outqueued_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"reflect"
	"strings"
	"testing"

	_ "example.com/extensions/outqueued"

	"github.com/ibchip/ibchip/bench"
)

func run(scenario string, o bench.Options, sets ...string) *bench.Result {
	s, err := bench.Parse("example", []byte(scenario), sets...)
	if err != nil {
		log.Fatal(err)
	}
	r, err := bench.Run(context.Background(), s, o)
	if err != nil {
		log.Fatal(err)
	}
	return r
}

// With one FIFO for each input the chip saturates. An output-queued switch carries the load.
func Example() {
	const scenario = "{chip: {ports: 16}, traffic: [{load: 0.9, size: 1KiB}], run: {warmup: 20us, duration: 50us}}"
	for _, set := range []string{"chip.queueing=fifo", "chip.model=output-queued"} {
		r := run(scenario, bench.Options{Check: true}, set)
		fmt.Printf("%s: %s at %.1f\n", set, r.Status, r.Traffic[0].Throughput)
	}
	// Output:
	// chip.queueing=fifo: saturated at 0.7
	// chip.model=output-queued: ok at 0.9
}

// Many light Poisson senders make one output an M/D/1 queue.
func TestAnOutputWaitsAsMD1(t *testing.T) {
	const load, packetNS = 0.6, 4124 * 8 / 400.0
	r := run(`
chip: {ports: 33, model: output-queued}
traffic: [{pattern: incast, from: 1-32, to: 0, load: 0.01875, size: 4KiB}]
run: {warmup: 10us, duration: 2ms}`, bench.Options{})
	if want := load / (2 * (1 - load)) * packetNS; math.Abs(r.Wait.InModel/want-1) > 0.1 {
		t.Errorf("packets wait %.1f ns, and M/D/1 gives %.1f", r.Wait.InModel, want)
	}
}

// The spines are nodes, between leaves that are the built-in chip.
func TestItWorksInAFabricWhateverTheWindows(t *testing.T) {
	const scenario = `
fabric: {topology: fat-tree, hosts: 16, levels: 2}
chip: {ports: 8, buffer: {per_vl: 8KiB}}
tiers: {spine: {model: output-queued, params: {latency: 40}}}
traffic: [{load: 1, size: 2KiB, messages: 40}]`
	want := run(scenario, bench.Options{Workers: 1})
	if want.Packets.Delivered != 16*40 {
		t.Fatalf("%+v", want.Packets)
	}
	for _, o := range []bench.Options{{Workers: 3}, {Check: true}, {WakeAll: true}} {
		got := run(scenario, o)
		got.Perf = want.Perf
		if !reflect.DeepEqual(want, got) {
			t.Errorf("the result differs with %+v", o)
		}
	}
	// The quickest hop is a leaf's, and a spine takes a whole packet and its latency.
	slower := run(scenario, bench.Options{}, "tiers.spine.params.latency=540")
	if gain := slower.HopLatency.Max - want.HopLatency.Max; gain < 400 {
		t.Errorf("500 more cycles in the spines add %.0f ns to the slowest hop", gain)
	}
}

func TestTheVerdictNamesASlowModelAndNothingElse(t *testing.T) {
	const run50 = "run: {warmup: 20us, duration: 50us}\n"
	const tree = "fabric: {topology: fat-tree, hosts: 16, levels: 2}\nchip: {ports: 8}\n"
	for scenario, want := range map[string]bench.Cause{
		"chip: {ports: 8, model: output-queued, params: {latency: 2000}}\ntraffic: [{pattern: shift, load: 1, size: 256B}]":                       bench.CauseModel,
		tree + "tiers: {spine: {model: output-queued, params: {latency: 3000}}}\ntraffic: [{load: 0.6, size: 256B}]":                              bench.CauseModel,
		"chip: {ports: 8, model: output-queued}\ntraffic: [{pattern: incast, from: 1-7, to: 0, load: 0.5}]":                                       bench.CauseOversubscribed,
		"chip: {ports: 8, model: output-queued}\nlink: {length: 400m, medium: fibre}\nhost: {buffer: 1MiB}\ntraffic: [{pattern: shift, load: 1}]": bench.CauseCreditLoop,
	} {
		if r := run(run50+scenario, bench.Options{}); r.BottleneckCause != want {
			t.Errorf("%s\nhas the cause %s, not %s: %s", scenario, r.BottleneckCause, want, r.Bottleneck)
		}
	}
}

func TestKeysOfTheBuiltInChipAreRefused(t *testing.T) {
	_, err := bench.Parse("test", []byte("chip: {model: output-queued, allocator: pim}"))
	if err == nil || !strings.Contains(err.Error(), "only with the built-in chip") {
		t.Errorf("the error is %v", err)
	}
}
