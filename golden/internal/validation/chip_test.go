package validation

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// packetBytes is a packet of 4096 bytes on the wire, with its headers, CRCs and framing.
const packetBytes = 4096 + 26 + 2

func simulate(t *testing.T, scenario string, sets ...string) *bench.Result {
	t.Helper()
	s, err := bench.Parse("validation.yaml", []byte(scenario), append(sets, fmt.Sprint("run.seed=", seed))...)
	require.NoError(t, err, scenario)
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err, scenario)
	require.Zero(t, r.Packets.Dropped, scenario)
	require.NotEqual(t, bench.StatusDeadlock, r.Status, scenario)
	return r
}

// meanWait returns the mean latency of the messages less that of a lone one, in
// nanoseconds. The lone one is created on a clock edge; the others wait half a cycle for one.
func meanWait(t *testing.T, scenario, from string, cycleNS float64) float64 {
	t.Helper()
	lone := simulate(t, scenario, "traffic.from="+from, "traffic.load=1", "traffic.messages=1", "run={}")
	return simulate(t, scenario).Traffic[0].Latency.Mean - lone.Traffic[0].Latency.Mean - cycleNS/2
}

func headOfLineRows(th theory) (rows []row) {
	for _, c := range []struct {
		ports int
		miss  reason
	}{{36, ""}, {40, ""}, {64, ""}, {2, noSelfTraffic}, {4, noSelfTraffic}} {
		limit, from := th.karol(c.ports)
		rows = append(rows, row{
			name: fmt.Sprintf("%d ports", c.ports), expected: limit, source: from, tolerance: 2, miss: c.miss, sampled: c.ports <= 36,
			measure: func(t *testing.T) float64 {
				return simulate(t, fmt.Sprintf(`
chip: {ports: %d, vls: 1, queueing: fifo, datapath: 50B}
traffic: [{load: 1, size: 4096}]
run: {warmup: 20us, duration: 1ms}`, c.ports)).Traffic[0].Throughput
			},
		})
	}
	return rows
}

// md1 is the mean wait of an M/D/1 queue, in service times.
func md1(load float64) float64 { return load / (2 * (1 - load)) }

func md1Rows() (rows []row) {
	const packetNS = packetBytes * 8 / 400.0
	scenario := func(senders int, load float64) string {
		return fmt.Sprintf(`
chip: {ports: %d, vls: 1}
traffic: [{pattern: incast, from: 1-%d, to: 0, size: 4096, load: %.8f}]
run: {warmup: 1ms, duration: %.0fms}`, senders+1, senders, load/float64(senders), 20/(1-load))
	}
	for _, c := range []struct {
		senders int
		load    float64
	}{{32, 0.3}, {32, 0.5}, {32, 0.8}, {32, 0.9}, {2, 0.8}} {
		rows = append(rows, row{
			name:     fmt.Sprintf("%d senders, load %g, from creation", c.senders, c.load),
			expected: md1(c.load), source: md1Formula, tolerance: 3, sampled: c.load == 0.5,
			measure: func(t *testing.T) float64 { return meanWait(t, scenario(c.senders, c.load), "1", 1) / packetNS },
		})
	}
	return append(rows, row{
		name: "2 senders, load 0.8, in the chip alone", expected: md1(0.8) - md1(0.4), source: md1Difference, tolerance: 3,
		measure: func(t *testing.T) float64 { return simulate(t, scenario(2, 0.8)).Wait.Total() / packetNS },
	})
}

// creditRows holds one flow to the closed form at the end of docs/timing.md.
func creditRows() (rows []row) {
	type link struct {
		speed       string
		gbps, fecNS float64
	}
	fdr, edr, hdr, ndr := link{"FDR", 600.0 / 11, 0}, link{"EDR", 100, 0}, link{"HDR", 200, 51.2}, link{"NDR", 400, 25.6}
	for _, c := range []struct {
		link
		metres, kib float64
	}{{fdr, 30, 5}, {edr, 3000, 64}, {hdr, 300, 20}, {ndr, 30, 64}, {ndr, 100, 16}, {ndr, 100, 64}, {ndr, 1000, 128}, {ndr, 1000, 512}} {
		const phyNS, fibreNS, pipeline, crossing, blocks, limit = 30, 5.13, 71 + 2, 65, 65, 2048
		byteNS := 8 / c.gbps
		residence := max(8*byteNS+pipeline+crossing, packetBytes*byteNS+1)
		if c.kib*16 >= 2*limit {
			residence = 8 * byteNS // credit is topped up on arrival
		}
		loop := 2*(phyNS+c.fecNS+fibreNS*c.metres) + residence + 8*byteNS
		credit := math.Floor(min(c.kib*16, limit) / blocks)
		rows = append(rows, row{
			name:     fmt.Sprintf("%s, %g m, %g KiB", c.speed, c.metres, c.kib),
			expected: min(1, credit*packetBytes*byteNS/loop), source: creditFormula, tolerance: 1, sampled: true,
			measure: func(t *testing.T) float64 {
				return simulate(t, fmt.Sprintf(`
chip: {ports: 2, buffer: {per_vl: %gKiB}}
link: {speed: %s}
links: [{hosts: 0, length: %gm, medium: fibre}]
traffic: [{from: 0, to: 1, load: 1, size: 4096}]
run: {warmup: 100us, duration: %.0fns}`, c.kib, c.speed, c.metres, 1000*loop)).Traffic[0].Throughput
			},
		})
	}
	return rows
}

func goodputRows() (rows []row) {
	for _, c := range []struct {
		preset, size string
		gbps         float64
		source       source
	}{
		{"edr36", "4KiB", 98.39, perftestThread},
		{"hdr40", "8MiB", 196.55, azureLog},
		{"ndr64", "64KiB", 392.34, connectX7Log},
	} {
		rows = append(rows, row{
			name: fmt.Sprintf("`%s`, messages of %s", c.preset, c.size), expected: c.gbps, source: c.source,
			tolerance: 2, sampled: true,
			measure: func(t *testing.T) float64 {
				return simulate(t, fmt.Sprintf(`
chip: {preset: %s, ports: 2}
traffic: [{from: 0, to: 1, load: 1, size: %s}]
run: {warmup: 20us, duration: 4ms}`, c.preset, c.size)).Traffic[0].GoodputGbps
			},
		})
	}
	return rows
}

func calibrationRows() (rows []row) {
	for _, c := range []struct {
		preset string
		ns     float64
		basis  source
	}{
		{"qdr36", 100, "Assumed"},
		{"fdr36", 170, "Published, second-hand"},
		{"edr36", 90, "Assumed"},
		{"hdr40", 130, "Published as a bound"},
		{"ndr64", 130, "Assumed"},
	} {
		rows = append(rows, row{
			name: "`" + c.preset + "`", expected: c.ns, source: c.basis, tolerance: 2, sampled: true,
			measure: func(t *testing.T) float64 {
				return simulate(t, "traffic: [{from: 0, to: 1, messages: 1}]", "chip.preset="+c.preset).HopLatency.Mean
			},
		})
	}
	return rows
}
