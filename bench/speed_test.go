package bench_test

import (
	"context"
	"fmt"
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
