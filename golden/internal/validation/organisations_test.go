package validation

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
)

// saturation is the throughput of a slotted switch of 64 ports, with buffers inside.
type saturation struct {
	tile, first, last int // the tile size, which is 0 for crosspoints, and the packets that the buffers hold
	byColumn          bool
	throughput        float64
}

const slottedPorts = 64

var (
	yarc         = saturation{8, 16, 10, false, 0.971}
	yarcByColumn = saturation{8, 16, 10, true, 0.618}
	crosspoints  = []saturation{{0, 1, 1, false, 0.856}, {0, 2, 2, false, 0.928}, {0, 4, 4, false, 0.964}, {0, 16, 16, false, 0.991}}
	tiles        = []saturation{
		{4, 4, 4, false, 0.951}, {8, 4, 4, false, 0.929}, {16, 4, 4, false, 0.893}, {32, 4, 4, false, 0.846},
		{4, 16, 10, false, 0.982}, yarc, {16, 16, 10, false, 0.951}, {32, 16, 10, false, 0.922},
		{4, 16, 10, true, 0.656}, yarcByColumn, {16, 16, 10, true, 0.602}, {32, 16, 10, true, 0.594},
	}
)

func (c saturation) String() string {
	switch {
	case c.tile == 0:
		return fmt.Sprintf("Crosspoints of %d", c.first)
	case c.byColumn:
		return fmt.Sprintf("Tiles of %d, buffers of %d and %d, by column", c.tile, c.first, c.last)
	}
	return fmt.Sprintf("Tiles of %d, buffers of %d and %d", c.tile, c.first, c.last)
}

// settings gives the organisation for packets that take so many bytes in whole cells.
func (c saturation) settings(packet int) []string {
	if c.tile == 0 {
		return []string{"chip.organisation=crosspoint", fmt.Sprint("chip.buffer.crosspoint=", c.first*packet)}
	}
	return []string{"chip.organisation=tiled", fmt.Sprintf("chip.tiles={size: %d, row_buffer: %d, column_buffer: %d}", c.tile, c.first*packet, c.last*packet)}
}

// traffic saturates hosts 0 to 63. They send to the 64 hosts from firstReceiver on, or each row to a column of those that is not its own.
func (c saturation) traffic(size, firstReceiver int) string {
	text, run := "traffic:\n", slottedPorts
	if c.byColumn {
		run = c.tile
	}
	for from := 0; from < slottedPorts; from += run {
		to := firstReceiver + (from+run)%slottedPorts
		text += fmt.Sprintf("  - {from: %d-%d, to: %d-%d, size: %d, load: 1}\n", from, from+run-1, to, to+run-1, size)
	}
	return text
}

// window lasts so many slots. Large buffers take long to fill, since their inputs are hardly faster than their outputs.
func (c saturation) window(slots int, slotNS float64) string {
	return fmt.Sprintf("run: {warmup: %.0fns, duration: %.0fns}", float64(min(500*c.last*c.last, 2*slots))*slotNS, float64(slots)*slotNS)
}

func meanThroughput(r *bench.Result) (mean float64) {
	for _, entry := range r.Traffic {
		mean += entry.Throughput / float64(len(r.Traffic))
	}
	return mean
}

// slottedCoreRows make a slot of each cycle. As in likeBookSim, half of the ports send and the other half receive.
func slottedCoreRows() (rows []row) {
	const chip = `
chip: {ports: 128, vls: 1, queueing: fifo, pipeline: 1, clock: 781.25MHz, datapath: 64B, buffer: {per_vl: 16KiB}}
link: {fec: none, phy_latency: 0, length: 0}
`
	for _, c := range slices.Concat(tiles, crosspoints) {
		sampled, slots := c == yarcByColumn || c == crosspoints[0], 20_000
		if sampled {
			slots = 2000
		}
		rows = append(rows, row{
			name: c.String(), expected: c.throughput, source: slottedCores, tolerance: 1, sampled: sampled,
			measure: func(t *testing.T) float64 {
				return meanThroughput(simulate(t, chip+c.traffic(64-28, slottedPorts)+c.window(slots, flitNS), c.settings(64)...))
			},
		})
	}
	return rows
}

// wholeChipRows keep the preset's links, pipeline and input buffers. The buses run at the rate of the links.
func wholeChipRows() (rows []row) {
	const chip = "chip: {vls: 1, queueing: fifo, clock: 781.25MHz, datapath: 64B}\n"
	for _, flits := range []int{1, 64} {
		for _, c := range []saturation{yarc, yarcByColumn, crosspoints[0], crosspoints[2], crosspoints[3]} {
			sampled, slots := c == crosspoints[0] && flits == 64, 20_000
			if sampled {
				slots = 2000
			}
			rows = append(rows, row{
				name: fmt.Sprintf("%s, %d-flit packets", c, flits), expected: c.throughput, source: slottedCores, tolerance: 3, sampled: sampled,
				measure: func(t *testing.T) float64 {
					packet := 64 * flits
					return meanThroughput(simulate(t, chip+c.traffic(packet-28, 0)+c.window(slots, float64(flits)*flitNS), c.settings(packet)...))
				},
			})
		}
	}
	return rows
}

// outputQueueRows load every port, since a crossbar too waits as M/D/1 for a lone output.
func outputQueueRows() (rows []row) {
	for _, load := range []float64{0.3, 0.5, 0.8, 0.9} {
		rows = append(rows, row{
			name: fmt.Sprintf("64 ports, uniform load %g", load), expected: md1(load), source: md1Formula, tolerance: 3, sampled: load == 0.5,
			measure: func(t *testing.T) float64 {
				return simulate(t, fmt.Sprintf(`
chip: {organisation: shared-memory, vls: 1}
traffic: [{size: 4096, load: %g}]
run: {warmup: 100us, duration: %.0fus}`, load, 100/(1-load)/(1-load))).Wait.Total() / (packetBytes * 8 / 400.0)
			},
		})
	}
	return rows
}

// thresholdRows have two senders for each saturated queue. The tolerance is two packets.
func thresholdRows() (rows []row) {
	const pool, packet = 4 << 20, 33 * 128
	for _, c := range []struct {
		alpha  float64
		queues int
		miss   reason
	}{{1, 1, ""}, {1, 2, ""}, {1, 4, ""}, {0.25, 4, ""}, {0.5, 8, ""}, {2, 3, ""}, {8, 2, wholePackets}, {8, 8, wholePackets}} {
		expected := c.alpha * pool / (1 + c.alpha*float64(c.queues)) / packet
		rows = append(rows, row{
			name: fmt.Sprintf("α = %g, S = %d", c.alpha, c.queues), expected: expected, source: thresholdFormula,
			tolerance: math.Floor(2/expected*1000) / 10, miss: c.miss, sampled: c.queues <= 4,
			measure: func(t *testing.T) float64 {
				text := fmt.Sprintf("chip: {ports: %d, organisation: shared-memory, vls: 1, buffer: {memory: %d, memory_alpha: %g}}\n", 3*c.queues, pool, c.alpha)
				text += "run: {warmup: 200us, duration: 50us}\ntraffic:\n"
				for q := range c.queues {
					text += fmt.Sprintf("  - {from: %d-%d, to: %d, size: 4096, load: 1, start: %dus}\n", 3*q+1, 3*q+2, 3*q, 10*q)
				}
				r, worst := simulate(t, text), expected
				for q := range c.queues {
					vl := r.Ports[3*q].VLs[0]
					if borrowed := (vl.Egress.Mean - float64(vl.EgressReserve)) / packet; math.Abs(borrowed-expected) >= math.Abs(worst-expected) {
						worst = borrowed
					}
				}
				return worst
			},
		})
	}
	return rows
}

func fanOutRows() (rows []row) {
	for _, o := range sim.Organisations() {
		rows = append(rows, row{
			name: "`" + o.String() + "`", expected: 1, source: lineRate, tolerance: 3, sampled: true,
			measure: func(t *testing.T) float64 {
				r := simulate(t, "traffic: [{pattern: multicast, op: ud-send, from: 0, load: 1}]\nrun: {warmup: 5us, duration: 20us}", "chip.organisation="+o.String())
				slowest := math.Inf(1)
				for _, port := range r.Ports[1:64] {
					slowest = min(slowest, port.VLs[0].TxUtilization)
				}
				return slowest
			},
		})
	}
	return rows
}
