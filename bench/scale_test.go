package bench_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/cputime"
)

const halfLoad = "[{pattern: uniform, load: 0.5}]"

// scaleTree builds and routes a fat tree of ndr64 chips. With -short it has a sixteenth
// of the hosts, which shows only that a benchmark works.
func scaleTree(b *testing.B, hosts, levels int, traffic, duration string) *bench.Scenario {
	b.Helper()
	if testing.Short() {
		hosts /= 16
	}
	s, err := bench.Parse("scale.yaml", fmt.Appendf(nil,
		"{chip: {preset: ndr64}, fabric: {topology: fat-tree, hosts: %d, levels: %d}, traffic: %s, run: {warmup: 0us, duration: %s}}",
		hosts, levels, traffic, duration))
	require.NoError(b, err)
	return s
}

// BenchmarkFullSubnet runs 40,960 hosts for 20 us. The run's time includes making the chips and the Result.
func BenchmarkFullSubnet(b *testing.B) {
	var building, running time.Duration
	peak := watchMemory(b)
	for b.Loop() {
		began := time.Now()
		s := scaleTree(b, 40960, 3, halfLoad, "20us")
		built := time.Now()
		r, err := bench.Run(b.Context(), s, bench.Options{})
		require.NoError(b, err)
		require.Positive(b, r.Packets.Delivered)
		building, running = building+built.Sub(began), running+time.Since(built)
	}
	b.ReportMetric(building.Seconds()/float64(b.N), "build-s")
	b.ReportMetric(running.Seconds()/float64(b.N), "run-s")
	b.ReportMetric(float64(peak())/(1<<20), "peak-MiB")
}

// watchMemory samples what the process holds from the system. Its result returns the most so far.
func watchMemory(b *testing.B) func() uint64 {
	b.Helper()
	debug.FreeOSMemory()
	peaks := make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		var peak uint64
		for tick := time.Tick(10 * time.Millisecond); ; {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-tick:
			case peaks <- peak:
			case <-b.Context().Done():
				return
			}
		}
	}()
	return func() uint64 { return <-peaks }
}

// loopCost is what a run takes between the making of its engine and that of its Result.
type loopCost struct {
	cpu   time.Duration
	heap  float64 // live bytes at the end, beyond the scenario's, which has the forwarding tables
	hops  int64
	ports int
}

func costOf(b *testing.B, s *bench.Scenario) (c loopCost, r *bench.Result) {
	b.Helper()
	before := liveHeap()
	var began time.Duration
	r, err := bench.Run(b.Context(), s, bench.Options{
		Workers: 1,
		Engine: func(setup sim.Setup) (sim.Engine, error) {
			for i := range setup.Network.Switches {
				c.ports += len(setup.Network.Switches[i].Ports)
			}
			engine, err := asic.NewEngine(setup)
			runtime.GC() // so that the loop does not pay for the set-up's garbage
			began = cputime.Used()
			return engine, err
		},
		Progress: func(fraction float64) {
			if fraction == 1 && c.heap == 0 {
				c.cpu = cputime.Used() - began
				c.heap = liveHeap() - before
			}
		},
	})
	require.NoError(b, err)
	c.hops = r.HopLatency.Samples
	return c, r
}

func liveHeap() float64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

// BenchmarkScaling alternates 1,024 and 10,240 hosts, and reports the larger's costs as ratios to the smaller's.
func BenchmarkScaling(b *testing.B) {
	sizes := [...]*bench.Scenario{scaleTree(b, 1024, 2, halfLoad, "20us"), scaleTree(b, 10240, 3, halfLoad, "20us")}
	var perHop, perPort [len(sizes)]float64
	for b.Loop() {
		for i, s := range sizes {
			c, _ := costOf(b, s)
			require.Positive(b, c.hops)
			perHop[i] += float64(c.cpu.Nanoseconds()) / float64(c.hops)
			perPort[i] += c.heap / float64(c.ports)
		}
	}
	for i, s := range sizes {
		hosts := len(s.Network().Hosts)
		b.ReportMetric(perHop[i]/float64(b.N), fmt.Sprintf("ns/hop@%d", hosts))
		b.ReportMetric(perPort[i]/float64(b.N), fmt.Sprintf("B/port@%d", hosts))
	}
	b.ReportMetric(perHop[1]/perHop[0], "hop-ratio")
	b.ReportMetric(perPort[1]/perPort[0], "port-ratio")
}

// BenchmarkIdleFabric simulates 10,240 hosts that are silent, or of which one sends about a packet a millisecond.
func BenchmarkIdleFabric(b *testing.B) {
	for _, load := range []struct{ name, traffic, duration string }{
		{"silent", "[]", "1s"},
		{"trickle", "[{from: 0, size: 4096, load: 0.0001}]", "20ms"},
	} {
		b.Run(load.name, func(b *testing.B) {
			s := scaleTree(b, 10240, 3, load.traffic, load.duration)
			var cpu time.Duration
			var simulatedNS, packets float64
			for b.Loop() {
				c, r := costOf(b, s)
				cpu, simulatedNS, packets = cpu+c.cpu, simulatedNS+r.Window.LengthNS, packets+float64(r.Packets.Delivered)
			}
			b.ReportMetric(cpu.Seconds()*1e3/(simulatedNS/1e9), "cpu-ms/simulated-s")
			b.ReportMetric(packets/float64(b.N), "packets/op")
		})
	}
}
