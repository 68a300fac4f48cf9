package validation

import (
	"fmt"
	"testing"
)

// flitNS is the time of a 64-byte flit on NDR, and so the cycle of likeBookSim.
const flitNS = 1.28

// likeBookSim is the switch of testdata/booksim.cfg. BookSim's hosts also send to
// themselves, so half of the ports send here and the other half receive.
func likeBookSim(ports, flits int, load float64, cycles int) string {
	return fmt.Sprintf(`
chip: {ports: %d, vls: 1, queueing: fifo, iterations: 1, pipeline: 0, clock: 781.25MHz, datapath: 64B, buffer: {per_vl: 16KiB}}
link: {fec: none, phy_latency: 0, length: 0}
traffic: [{from: 0-%d, to: %d-%d, size: %d, load: %g}]
run: {warmup: %.0fns, duration: %.0fns}`,
		2*ports, ports-1, ports, 2*ports-1, 64*flits-28, load, float64(cycles)*flitNS/10, float64(cycles)*flitNS)
}

func bookSimSaturationRows() (rows []row) {
	for _, c := range []struct {
		ports, flits int
		throughput   float64
	}{
		{2, 1, 0.750}, {4, 1, 0.656}, {8, 1, 0.618}, {36, 1, 0.593}, {40, 1, 0.592}, {64, 1, 0.590},
		{36, 64, 0.585}, {40, 64, 0.591}, {64, 64, 0.584},
	} {
		rows = append(rows, row{
			name: fmt.Sprintf("%d ports, %d-flit packets", c.ports, c.flits), expected: c.throughput, source: bookSimShort,
			tolerance: 2, sampled: c.ports == 4 || c.ports == 40 && c.flits == 64,
			measure: func(t *testing.T) float64 {
				return simulate(t, likeBookSim(c.ports, c.flits, 1, 300_000*c.flits/c.ports)).Traffic[0].Throughput
			},
		})
	}
	return rows
}

// bookSimWaitRows compares waits, since a constant on both sides would flatter the error.
func bookSimWaitRows() (rows []row) {
	const idle = 68                // cycles of BookSim's latency that are the packet and its pipeline
	waits := map[float64]float64{} // by load, which two rows share
	for _, c := range []struct {
		load, latency float64
		source        source
		miss          reason
	}{
		{0.1, 75.49, bookSimLong, ""},
		{0.3, 106.84, bookSimLong, ""},
		{0.5, 286.54, bookSimLong, nearSaturation},
		{0.1, 75, bookSimShort, shortRun},
		{0.3, 108, bookSimShort, shortRun},
		{0.5, 256, bookSimShort, shortRun},
	} {
		rows = append(rows, row{
			name:     fmt.Sprintf("Load %g, where BookSim's latency is %g", c.load, c.latency),
			expected: c.latency - idle, source: c.source, tolerance: 3, miss: c.miss, sampled: len(rows) == 0,
			measure: func(t *testing.T) float64 {
				if _, done := waits[c.load]; !done {
					waits[c.load] = meanWait(t, likeBookSim(64, 64, c.load, 1_500_000), "0", flitNS) / flitNS
				}
				return waits[c.load]
			},
		})
	}
	return rows
}
