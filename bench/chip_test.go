package bench_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/testenv"
)

// The tests in this file hold the whole chip to figures that follow from
// arithmetic or queueing theory. Run them with -v to see what was measured.

// simulate runs a scenario under the invariant checker.
func simulate(t *testing.T, format string, args ...any) *bench.Result {
	t.Helper()
	return benchtest.Written(t, fmt.Sprintf(format, args...), bench.Options{Check: true})
}

// simulateLong leaves the checker out, which would make a long run several times slower.
func simulateLong(t *testing.T, format string, args ...any) *bench.Result {
	t.Helper()
	return benchtest.Written(t, fmt.Sprintf(format, args...), bench.Options{})
}

func simulateWith(t *testing.T, options bench.Options, text string) *bench.Result {
	t.Helper()
	return benchtest.Written(t, text, options)
}

func TestIdleHopLatency(t *testing.T) {
	for preset, want := range map[string]float64{"qdr36": 100, "fdr36": 170, "edr36": 90, "hdr40": 130, "ndr64": 130, "xdr144": 168} {
		least, most := math.Inf(1), 0.0
		for _, size := range []int{0, 1, 36, 256, 1000, 4096} {
			hop := simulate(t, `
chip: {preset: %s}
traffic: [{from: 0, to: 1, size: %d, load: 0.01, arrivals: constant, messages: 20}]`, preset, size).HopLatency
			least, most = min(least, hop.Min), max(most, hop.Max)
		}
		t.Logf("%s: %.2f to %.2f ns", preset, least, most)
		assert.InDelta(t, want, least, 2, preset)
		assert.InDelta(t, want, most, 2, preset)
	}
}

func TestStoreAndForwardAddsThePacketsTime(t *testing.T) {
	const scenario = "{chip: {preset: edr36, forwarding: %s}, traffic: [{from: 0, to: 1, size: 4096, messages: 1}]}"
	extra := simulate(t, scenario, asic.StoreAndForward).HopLatency.Max - simulate(t, scenario, asic.CutThrough).HopLatency.Max
	assert.InDelta(t, (4124-8)*0.08, extra, 1)
}

func TestShiftRunsAtLineRate(t *testing.T) {
	t.Parallel()
	const scenario = "{chip: {preset: %s}, traffic: [{pattern: shift, load: 1, size: %d}], run: {warmup: 5us, duration: %dus}}"
	for _, preset := range asic.Presets() {
		config, err := asic.Preset(preset)
		require.NoError(t, err)
		const window = 200
		long := simulateLong(t, scenario, preset, 4096, window).Traffic[0]
		short := simulateLong(t, scenario, preset, 36, 3).Traffic[0]
		senders := float64(config.Ports)
		bound := senders * config.Port.Link.DataRate().Gbps() * 4096 / (4096 + 26)
		t.Logf("%s: %.4f with 4096 B (goodput %.4f of the bound), %.4f with 36 B", preset, long.Throughput, long.GoodputGbps/bound, short.Throughput)
		assert.GreaterOrEqual(t, long.MinThroughput, 0.99, preset)
		assert.LessOrEqual(t, long.GoodputGbps, bound+senders*4096*8/(window*1000), preset)
		assert.GreaterOrEqual(t, short.MinThroughput, 0.9, preset)
	}
}

func TestOneFIFOSaturatesAtKarolsLimit(t *testing.T) {
	t.Parallel()
	for _, ports := range testenv.Pick([]int{36}, []int{36, 40, 64}) {
		r := simulate(t, `
chip: {ports: %d, vls: 1, queueing: fifo, datapath: 50B}
traffic: [{load: 1, size: 4096}]`, ports)
		t.Logf("%d ports: %.4f", ports, r.Traffic[0].Throughput)
		assert.InDelta(t, 0.59, r.Traffic[0].Throughput, 0.015, ports)
		assert.Equal(t, bench.CauseHeadOfLine, r.BottleneckCause)
	}
}

func TestVirtualOutputQueuesCarryUniformLoad(t *testing.T) {
	t.Parallel()
	for _, preset := range asic.Presets() {
		r := simulateLong(t, "{chip: {preset: %s}, traffic: [{load: 1, size: 4096}]}", preset)
		t.Logf("%s: %.4f", preset, r.Traffic[0].Throughput)
		assert.GreaterOrEqual(t, r.Traffic[0].Throughput, 0.90, preset)
	}
}

func TestLongCableFollowsTheCreditLoop(t *testing.T) {
	t.Parallel()
	sampled := testenv.OneIn(7)
	const packet, pipeline, crossing = 4124.0, 71 + 2, 65
	worst, plateaus := 0.0, 0
	for _, link := range []struct {
		speed         string
		gbps, fecNano float64
	}{{"FDR", 600.0 / 11, 0}, {"EDR", 100, 0}, {"HDR", 200, 51.2}, {"NDR", 400, 25.6}} {
		for _, metres := range []float64{30, 100, 300, 1000, 3000} {
			for _, kib := range []float64{5, 16, 20, 64, 128, 512} {
				if !sampled() {
					continue
				}
				byteTime := 8 / link.gbps
				delay := 30 + link.fecNano + 5.13*metres
				residence := max(8*byteTime+pipeline+crossing, packet*byteTime+1)
				credit := math.Floor(min(kib*16, 2048) / 65)
				if kib > 128 {
					residence = 8 * byteTime // credit is topped up on arrival
				}
				loop := 2*delay + residence + 8*byteTime
				want := min(1, credit*packet*byteTime/loop)
				if kib >= 128 && want < 1 {
					plateaus++
				}
				got := simulate(t, `
chip: {ports: 2, buffer: {per_vl: %gKiB}}
link: {speed: %s}
links: [{hosts: 0, length: %gm, medium: fibre}]
traffic: [{from: 0, to: 1, load: 1, size: 4096}]
run: {warmup: 100us, duration: %.0fns}`, kib, link.speed, metres, 200*loop).Traffic[0].Throughput
				assert.InEpsilon(t, want, got, 0.02, "%s, %g m, %g KiB", link.speed, metres, kib)
				worst = max(worst, math.Abs(got/want-1))
			}
		}
	}
	t.Logf("worst error %.2f%%; %d cases on the plateau", 100*worst, plateaus)
	assert.Positive(t, plateaus)
}

func TestLargerCreditBlocksReachFurther(t *testing.T) {
	const scenario = `
chip: {ports: 2, buffer: {per_vl: 1MiB}}
links: [{hosts: 0, length: 1km, medium: fibre, credit_block: %d}]
traffic: [{from: 0, to: 1, load: 1}]`
	assert.Less(t, simulate(t, scenario, 64).Traffic[0].Throughput, 0.26)
	assert.Greater(t, simulate(t, scenario, 512).Traffic[0].Throughput, 0.99)
}

func TestWeightsShareAnOutput(t *testing.T) {
	t.Parallel()
	sampled := testenv.OneIn(3)
	worst := 0.0
	for _, algorithm := range crossbar.Algorithms() {
		for _, chip := range []string{"datapath: 64B", "datapath: 50B", "buffer: {egress: 4160B}", "datapath: 50B, queueing: fifo"} {
			for _, senders := range [][2]string{{"1", "1"}, {"1", "2"}, {"1-4", "5-7"}, {"1-7", "1-7"}} {
				if !sampled() {
					continue
				}
				r := simulateLong(t, `
chip: {ports: 8, vls: 2, allocator: %s, vlarb: {low: "0:64,1:192"}, %s}
traffic:
  - {sl: 0, from: %s, to: 0, load: 1}
  - {sl: 1, from: %s, to: 0, load: 1}`, algorithm, chip, senders[0], senders[1])
				ratio := r.Traffic[1].GoodputGbps / r.Traffic[0].GoodputGbps
				assert.InEpsilon(t, 3, ratio, 0.02, "%s, %s, %v", algorithm, chip, senders)
				worst = max(worst, math.Abs(ratio/3-1))
			}
		}
	}
	t.Logf("worst error %.2f%%", 100*worst)
}

func TestIncastSendersGetEqualShares(t *testing.T) {
	// PIM is left out: its shares are equal only on average, give or take 7% over 200 packets.
	for _, algorithm := range []crossbar.Algorithm{crossbar.ISLIP, crossbar.Wavefront, crossbar.OldestFirst} {
		worst := 0.0
		for _, senders := range []int{2, 5, 16, 63} {
			entry := simulate(t, `
chip: {allocator: %s}
traffic: [{pattern: incast, from: 1-%d, to: 0, load: 1}]
run: {duration: %dns}`, algorithm, senders, 200*83*senders).Traffic[0]
			for _, s := range entry.Sources {
				worst = max(worst, math.Abs(s.Throughput*float64(senders)-1))
			}
		}
		t.Logf("%s: worst error %.2f%%", algorithm, 100*worst)
		assert.LessOrEqual(t, worst, 0.02, algorithm)
	}
}

// Host 0 streams to host 1, so at speed-up 1 its input is busy whenever the output to host 2 comes free.
func TestNoRequestStarves(t *testing.T) {
	t.Parallel()
	sampled := testenv.OneIn(5)
	for _, algorithm := range crossbar.Algorithms() {
		least := 1.0
		for _, chip := range []string{"datapath: 64B", "datapath: 50B", "datapath: 40B", "datapath: 50B, queueing: fifo"} {
			for _, sl := range []int{1, 2} {
				for _, offset := range []int{0, 13, 41} {
					if !sampled() {
						continue
					}
					r := simulateLong(t, `
chip: {ports: 8, allocator: %s, %s}
traffic:
  - {name: victim, from: 0, to: 2, sl: 1, load: 1, start: 3us}
  - {name: stream, from: 0, to: 1, sl: 0, load: 1}
  - {name: rivals, from: 3-4, to: 2, sl: %d, load: 1, start: %dns}`, algorithm, chip, sl, offset)
					least = min(least, r.Traffic[0].Throughput)
					assert.Greater(t, r.Traffic[0].Throughput, 0.05, "%s, %s, SL %d, %d ns", algorithm, chip, sl, offset)
				}
			}
		}
		t.Logf("%s: the victim gets at least %.3f", algorithm, least)
	}
}

func TestSlowSenderDoesNotHoldUpAFastOutput(t *testing.T) {
	for _, algorithm := range crossbar.Algorithms() {
		r := simulate(t, `
chip: {ports: 4, allocator: %s}
links: [{hosts: 0, speed: QDR}]
traffic:
  - {name: slow, from: 0, to: 2, load: 1}
  - {name: fast, from: 1, to: 2, load: 1}`, algorithm)
		t.Logf("%s: slow %.3f, fast %.3f, output %.3f", algorithm, r.Traffic[0].Throughput, r.Traffic[1].Throughput, r.Ports[2].TxUtilization)
		assert.Greater(t, r.Traffic[0].Throughput, 0.99, algorithm)
		assert.Greater(t, r.Ports[2].TxUtilization, 0.99, algorithm)
	}
}

func TestReadPortsRelieveANarrowCrossbar(t *testing.T) {
	const scenario = "{chip: {ports: 16, datapath: 25B, read_ports: %d}, traffic: [{from: 0, to: 1-15, load: 1}]}"
	assert.InDelta(t, 0.5, simulate(t, scenario, 1).Traffic[0].Throughput, 0.01)
	assert.Greater(t, simulate(t, scenario, 3).Traffic[0].Throughput, 0.99)
}
