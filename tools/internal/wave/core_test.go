package wave

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

// levelsOf returns the greatest mean, the sum of the means and the peak of the signals that match.
func levelsOf(t *testing.T, steps map[string][]step, end int64, pattern string) (most, sum float64, peak units.Bytes, count int) {
	t.Helper()
	matches := regexp.MustCompile(pattern + "$")
	for name := range steps {
		if matches.MatchString(name) {
			mean, top := meanAndPeak(t, steps[name], end)
			most, sum, peak, count = max(most, mean), sum+mean, max(peak, top), count+1
		}
	}
	return most, sum, peak, count
}

func TestGTKWaveReadsTheReportedLevelsOfEachCore(t *testing.T) {
	const scenario = `
chip: {ports: 6, vls: 2, %s}
traffic:
  - {load: 0.7, size: {100B: 3, 4KiB: 1}}
  - {pattern: incast, to: 0, load: 0.15, sl: 1}
  - {pattern: multicast, from: 1, to: 2-5, load: 0.1}
run: {warmup: 2us, duration: 6us}`
	for _, chip := range []string{
		"organisation: tiled, tiles: {size: 3, row_buffer: 9KiB}",
		"organisation: crosspoint, buffer: {crosspoint: 9KiB}",
		"organisation: shared-memory, buffer: {memory: 64KiB}",
	} {
		dump, result, _ := record(t, fmt.Sprintf(scenario, chip), "", window(2*units.Microsecond, selection.Forever))
		steps, end := throughGTKWave(t, dump)
		require.Positive(t, result.Cores[0].Memories[0].Occupancy.Mean)
		for _, m := range result.Cores[0].Memories {
			each, sums := "memory.borrowed_bytes", []string(nil)
			if m.VL != nil {
				each = fmt.Sprintf(`vl%d\.%s_(to|from)_.*`, *m.VL, m.Kind)
				for _, side := range map[string][]string{"row": {"in.to_"}, "column": {"out."}, "crosspoint": {"in.to_", "out."}}[m.Kind] {
					sums = append(sums, fmt.Sprintf("%svl%d.%s_bytes", side, *m.VL, m.Kind))
				}
			}
			most, all, peak, count := levelsOf(t, steps, end, each)
			assert.Equal(t, m.Count, count, each)
			assert.InDelta(t, m.Occupancy.Mean, most, 1e-3, each)
			assert.Equal(t, m.Occupancy.Peak, peak, each)
			for _, pattern := range sums {
				_, sum, _, _ := levelsOf(t, steps, end, pattern)
				assert.InDelta(t, all, sum, 1e-3, pattern)
			}
		}
		var queued float64
		for _, p := range result.Ports {
			for _, vl := range p.VLs {
				mean, _ := meanAndPeak(t, steps[fmt.Sprintf("switch0.port%d.out.vl%d.egress_bytes", p.Port, vl.VL)], end)
				assert.InDelta(t, vl.Egress.Mean, mean, 1e-3, chip)
				queued += mean
			}
		}
		if held, shared := steps["switch0.memory.held_bytes"]; shared {
			mean, _ := meanAndPeak(t, held, end)
			assert.InDelta(t, queued, mean, 1e-3)
		}
	}
}

// The times follow from docs/timing-cores.md. Both packets request in cycle 97, and their tails are in by cycle 370.
// Each takes 65 cells of 64 bytes, which is 0x1040.
func TestTwoPacketsInEachCore(t *testing.T) {
	const scenario = "{chip: {preset: edr36, ports: 4, %s}, traffic: [{from: 0-1, to: 2, messages: 1}], run: {warmup: 0us, duration: 2us}}"
	pulse := func(value string, from, until int64) []step {
		return []step{{0, "0"}, {1000 * from, value}, {1000 * until, "0"}}
	}
	for chip, signals := range map[string]map[string][]step{
		"organisation: crosspoint, buffer: {cell: 64B}": {
			"port2.in.crossing_to":                  pulse("4", 97, 371),
			"port3.out.vl0.crosspoint_from_1_bytes": pulse("1040", 97, 98),
			"port3.out.vl0.crosspoint_from_2_bytes": pulse("1040", 97, 372),
			"port2.in.to_vl0.crosspoint_bytes":      pulse("1040", 97, 372),
			"port2.in.vl0.requests_to":              {{0, "0"}},
		},
		"organisation: tiled, tiles: {size: 2}, buffer: {cell: 64B}": {
			"port2.in.to_vl0.row_to_3_4_bytes":    pulse("1040", 97, 372),
			"port3.out.tiles_crossing_from":       {{0, "0"}, {98_000, "1"}, {372_000, "2"}, {630_000, "0"}},
			"port3.out.vl0.column_from_3_4_bytes": {{0, "0"}},
		},
		"organisation: shared-memory, buffer: {cell: 64B, banks: 1}": {
			"port3.out.writing_from":   pulse("3", 97, 371),
			"memory.all_banks_writing": pulse("1", 97, 97+2*65),
			"memory.all_banks_reading": {{0, "0"}, {98_000, "1"}, {163_000, "0"}, {427_000, "1"}, {492_000, "0"}},
		},
	} {
		dump, _, _ := record(t, fmt.Sprintf(scenario, chip), "", window(0, selection.Forever))
		steps, _ := parse(t, dump)
		for name, want := range signals {
			assert.Equal(t, want, steps["switch0."+name], "%s: %s", chip, name)
		}
	}
}

func TestALargeChipsBuffersAreDrawnOneByOneOnlyForAFewPorts(t *testing.T) {
	const scenario = "{chip: {ports: 144, organisation: crosspoint}, traffic: [{from: 0, to: 1, messages: 1}]}"
	dump, _, summary := record(t, scenario, "", window(0, selection.Forever))
	assert.True(t, summary.Folded)
	assert.Less(t, summary.Signals, 50*144)
	assert.Equal(t, 2*5*144, strings.Count(string(dump), " crosspoint_bytes "))

	dump, _, summary = record(t, scenario, "1-2", window(0, selection.Forever))
	assert.False(t, summary.Folded)
	assert.Equal(t, 2*5*144, strings.Count(string(dump), " crosspoint_from_"))
}
