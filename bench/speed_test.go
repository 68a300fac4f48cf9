package bench_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

// BenchmarkChip is the workload of tools/peers in one process, for profiling.
func BenchmarkChip(b *testing.B) {
	for _, flits := range []int{1, 4, 64} {
		b.Run(fmt.Sprintf("flits=%d", flits), func(b *testing.B) {
			text := fmt.Sprintf("run: {warmup: 0us, duration: %dus}\ntraffic:\n", 40*flits)
			for sl := range 4 {
				text += fmt.Sprintf("  - {sl: %d, load: 0.125, size: %d}\n", sl, 64*flits-28)
			}
			timePackets(b, text)
		})
	}
}

func timePackets(b *testing.B, text string) {
	b.Helper()
	s, err := bench.Parse("speed.yaml", []byte(text))
	require.NoError(b, err)
	var packets int64
	for b.Loop() {
		r, err := bench.Run(context.Background(), s, bench.Options{Workers: 1})
		require.NoError(b, err)
		packets += r.Packets.Delivered
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(packets), "ns/packet")
}

// BenchmarkFatTree is the 1,024-host workload of tools/peers.
func BenchmarkFatTree(b *testing.B) { timePackets(b, fatTreeWorkload()) }

func fatTreeWorkload() string {
	text := "fabric: {topology: fat-tree, hosts: 1024, levels: 2}\nrun: {warmup: 0us, duration: 40us}\ntraffic:\n"
	for sl := range 4 {
		text += fmt.Sprintf("  - {sl: %d, load: 0.125, size: 4068}\n", sl)
	}
	return text
}

// BenchmarkWorkers reports how many times as fast two workers are as one: the median of five alternated rounds.
func BenchmarkWorkers(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("it needs two cores")
	}
	s, err := bench.Parse("speed.yaml", []byte(fatTreeWorkload()))
	require.NoError(b, err)
	wall := func(workers int) float64 {
		runtime.GC()
		r, err := bench.Run(b.Context(), s, bench.Options{Workers: workers})
		require.NoError(b, err)
		require.Equal(b, workers, r.Perf.Workers)
		return r.Perf.WallSeconds
	}
	var ratios []float64
	for b.Loop() {
		for range 5 {
			ratios = append(ratios, wall(1)/wall(2))
		}
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "times-as-fast")
}
