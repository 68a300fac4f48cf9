//go:build unix

package lockstep_test

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden/internal/rtltest"
	"github.com/ibchip/ibchip/internal/testenv"
)

func childrensCPU(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBridge runs the example switch, as Verilator compiles it by default, as a leaf of a loaded fat tree.
// bridge/run is the share of the run's time that is left after the simulator's computing and fabric/run, which is
// the time of the same run with no design. So it includes the pipes, the judge and the trace.
func BenchmarkBridge(b *testing.B) {
	const eightPorts = "chip: {preset: hdr40, ports: 8, vls: 4, buffer: {per_vl: 32KiB}}\n"
	dir := rtltest.Sources(b, rtltest.Export(b, parse(b, eightPorts+"packets: [{from: 0, to: 1}]")))
	compile := exec.CommandContext(b.Context(), testenv.Tool(b, "verilator"), "--binary", "-j", "0", "example.v")
	compile.Dir = dir
	out, err := compile.CombinedOutput()
	require.NoError(b, err, "%s", out)
	design := rtltest.Bench{filepath.Join(dir, "obj_dir", "Vexample")}

	for _, size := range []string{"64B", "4KiB"} {
		b.Run(size, func(b *testing.B) {
			s := parse(b, eightPorts+`
fabric: {topology: fat-tree, hosts: 16}
traffic: [{pattern: uniform, load: 0.6}]
run: {warmup: 0us, duration: 200us}`, "traffic.size="+size)
			before, cycles, fabric := childrensCPU(b), 0.0, time.Duration(0)
			for b.Loop() {
				b.StopTimer()
				start := time.Now()
				_, err := bench.Run(b.Context(), s, bench.Options{Workers: 1})
				require.NoError(b, err)
				fabric += time.Since(start)
				b.StartTimer()
				cycles += float64(design.MustLockstep(b, s, "leaf0", bench.Options{Workers: 1}).Cycles)
			}
			b.ReportMetric(1-(childrensCPU(b)-before+fabric).Seconds()/b.Elapsed().Seconds(), "bridge/run")
			b.ReportMetric(fabric.Seconds()/b.Elapsed().Seconds(), "fabric/run")
			b.ReportMetric(cycles/b.Elapsed().Seconds(), "cycles/s")
		})
	}
}
