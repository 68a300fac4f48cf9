package validation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/crossbar"
)

// theory is testdata/theory.json, which was computed without any of this module's code.
type theory struct {
	HeadOfLine theoryTable `json:"hol_saturation"`
	Backlogged theoryTable `json:"all_voqs_backlogged"`
	Waits      theoryTable `json:"uniform_mean_wait"`
	NonUniform theoryTable `json:"non_uniform"`
}

type theoryTable struct {
	Rows []struct {
		Scheduler                          crossbar.Algorithm
		Iterations, N                      int
		Pattern                            string
		Load, Exact, Simulated, Throughput float64
		Wait                               float64 `json:"wait_slots"`
		AtFullLoad                         float64 `json:"throughput_at_load_1"`
		StableLoad                         float64 `json:"max_stable_load"`
		Warmup                             int     `json:"warmup_slots"`
	}
}

func readTheory(t *testing.T) (th theory) {
	t.Helper()
	data, err := os.ReadFile("testdata/theory.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &th))
	return th
}

// karol returns the head-of-line limit and its source.
func (th theory) karol(ports int) (limit float64, from source) {
	for _, r := range th.HeadOfLine.Rows {
		if r.N == ports {
			limit, from = cmp.Or(r.Exact, r.Simulated), karolSimulated
			if r.Exact != 0 {
				from = karolExact
			}
		}
	}
	return limit, from
}

// slotsFor gives every size of switch the same number of cells, and so about the same noise.
func slotsFor(ports int) int { return 2_000_000 / ports }

func karolRows(th theory) (rows []row) {
	add := func(algorithm crossbar.Algorithm, ports int) {
		limit, from := th.karol(ports)
		rows = append(rows, row{
			name: fmt.Sprintf("%d ports, `%s`", ports, algorithm), expected: limit, source: from, tolerance: 0.5,
			sampled: ports == 2 || ports == 64,
			measure: func(t *testing.T) float64 { return newSlotted(t, algorithm, 1, ports).fifoThroughput(slotsFor(ports)) },
		})
	}
	for _, r := range th.HeadOfLine.Rows {
		add(crossbar.PIM, r.N)
	}
	// The limit does not depend on which contender an output picks.
	for _, algorithm := range []crossbar.Algorithm{crossbar.ISLIP, crossbar.Wavefront, crossbar.OldestFirst} {
		add(algorithm, 64)
	}
	return rows
}

func backloggedRows(th theory) (rows []row) {
	for _, r := range th.Backlogged.Rows {
		next := row{
			name: allocatorName(r.Scheduler, r.Iterations, r.N), expected: r.Throughput, source: slottedSimulation, tolerance: 0.5,
			sampled: r.N == 16,
			measure: func(t *testing.T) float64 {
				return newSlotted(t, r.Scheduler, r.Iterations, r.N).backloggedThroughput(slotsFor(r.N) / 2)
			},
		}
		switch {
		case r.Scheduler == crossbar.PIM && r.Iterations == 1:
			next.expected, next.source = 1-math.Pow(1-1/float64(r.N), float64(r.N)), pimFormula
		case r.N != 16 && r.N != 64, r.Iterations == 3:
			continue
		}
		rows = append(rows, next)
	}
	return rows
}

func waitRows(th theory) (rows []row) {
	for _, r := range th.Waits.Rows {
		if r.Scheduler != crossbar.ISLIP {
			continue
		}
		// Queues take longer to forget their past as the load nears 1.
		slots := int(math.Round(float64(slotsFor(r.N)) / (1 - r.Load)))
		rows = append(rows, row{
			name:     fmt.Sprintf("%s, load %g", allocatorName(r.Scheduler, r.Iterations, r.N), r.Load),
			expected: r.Wait, source: slottedSimulation, tolerance: 3, sampled: r.N == 16 && r.Load == 0.8,
			measure: func(t *testing.T) float64 {
				return newSlotted(t, r.Scheduler, r.Iterations, r.N).offer(patterns["uniform"], r.Load, min(r.Warmup, slots), slots).wait
			},
		})
	}
	return rows
}

// nonUniformRows returns the throughputs at load 1 and the highest stable loads, which differ.
func nonUniformRows(th theory) (full, stable []row) {
	for _, r := range th.NonUniform.Rows {
		if r.Scheduler != crossbar.ISLIP {
			continue
		}
		p := patterns[r.Pattern]
		name := allocatorName(r.Scheduler, r.Iterations, r.N) + ", " + strings.NewReplacer("_w0.5", "", "_", "-").Replace(r.Pattern)
		full = append(full, row{
			name: name, expected: r.AtFullLoad, source: slottedSimulation, tolerance: 3, sampled: r.N == 16 && r.Iterations == 4,
			measure: func(t *testing.T) float64 {
				return newSlotted(t, r.Scheduler, r.Iterations, r.N).offer(p, 1, r.Warmup, slotsFor(r.N)).throughput
			},
		})
		if r.N == 16 {
			stable = append(stable, row{
				name: name, expected: r.StableLoad, source: slottedSimulation, tolerance: 3, sampled: len(stable) == 0,
				measure: func(t *testing.T) float64 { return highestStableLoad(t, p, r.Iterations, r.N) },
			})
		}
	}
	return full, stable
}

func allocatorName(algorithm crossbar.Algorithm, iterations, ports int) string {
	return fmt.Sprintf("%d ports, `%s` × %d", ports, algorithm, iterations)
}
