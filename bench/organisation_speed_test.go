package bench_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/cputime"
)

// BenchmarkOrganisations reports the crossbar's CPU time per packet, and each other organisation's as
// a ratio to it. They take turns, and each figure is the median of the rounds. The workload is BenchmarkChip's.
func BenchmarkOrganisations(b *testing.B) {
	for _, ports := range []int{64, 144} {
		for _, flits := range []int{1, 64} {
			b.Run(fmt.Sprintf("ports=%d/flits=%d", ports, flits), func(b *testing.B) {
				text := fmt.Sprintf("run: {warmup: 0us, duration: %dus}\ntraffic:\n", 2560*flits/ports)
				for sl := range 4 {
					text += fmt.Sprintf("  - {sl: %d, load: 0.125, size: %d}\n", sl, 64*flits-28)
				}
				compareOrganisations(b, fmt.Sprintf("chip: {ports: %d}\n%s", ports, text))
			})
		}
	}
}

func compareOrganisations(b *testing.B, text string) {
	b.Helper()
	rounds := map[sim.Organisation][]float64{}
	for b.Loop() {
		crossbar := cpuPerPacket(b, text, sim.FlatCrossbar)
		rounds[sim.FlatCrossbar] = append(rounds[sim.FlatCrossbar], crossbar)
		for _, o := range sim.Organisations()[1:] {
			rounds[o] = append(rounds[o], cpuPerPacket(b, text, o)/crossbar)
		}
	}
	for o, figures := range rounds {
		unit := o.String() + "-ratio"
		if o == sim.FlatCrossbar {
			unit = "crossbar-ns/packet"
		}
		slices.Sort(figures)
		b.ReportMetric(figures[len(figures)/2], unit)
	}
	b.ReportMetric(0, "ns/op")
}

// cpuPerPacket is in nanoseconds, and includes building the chip.
func cpuPerPacket(b *testing.B, text string, o sim.Organisation) float64 {
	b.Helper()
	s, err := bench.Parse("speed.yaml", []byte(text), "chip.organisation="+o.String())
	require.NoError(b, err)
	runtime.GC()
	began := cputime.Used()
	r, err := bench.Run(b.Context(), s, bench.Options{Workers: 1})
	spent := cputime.Used() - began
	require.NoError(b, err)
	require.Equal(b, bench.StatusOK, r.Status)
	return float64(spent.Nanoseconds()) / float64(r.Packets.Delivered)
}
