//go:build unix

package peers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	rounds    = 5
	flitBytes = 64
	overhead  = 28 // wire bytes of a packet's headers, CRCs and framing
	load      = 0.5
)

type workload struct {
	name          string
	booksimConfig string
	scenario      string
	hosts         int
	packetFlits   int
	duration      string // long enough that starting up counts for little
}

var workloads = []workload{
	{"chip/flits=1", "testdata/speed-n64-p1-l0.5.cfg", "testdata/one-chip.yaml", 64, 1, "100us"},
	{"chip/flits=4", "testdata/speed-n64-p4-l0.5.cfg", "testdata/one-chip.yaml", 64, 4, "400us"},
	{"chip/flits=64", "testdata/speed-n64-p64-l0.5.cfg", "testdata/one-chip.yaml", 64, 64, "5ms"},
	{"fat-tree/flits=64", "testdata/speed-fattree1024-p64-l0.5.cfg", "testdata/fat-tree.yaml", 1024, 64, "90us"},
}

// sample is one run of one program, from the start of its process to the end.
type sample struct {
	flits, cpuSeconds, peakMiB float64
}

func (s sample) speed() float64 { return s.flits / s.cpuSeconds }

// BenchmarkBookSim reports delivered flits per CPU second, as medians.
func BenchmarkBookSim(b *testing.B) {
	if *booksim == "" {
		b.Skip("needs a BookSim 2 binary: pass -booksim PATH or set IBCHIP_BOOKSIM")
	}
	ibchip := filepath.Join(b.TempDir(), "ibchip")
	output, err := exec.Command("go", "build", "-o", ibchip, "../ibchip").CombinedOutput()
	require.NoError(b, err, "%s", output)

	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			var ours, theirs, ratios, peaks []float64
			for b.Loop() {
				for range rounds {
					peer, own := runBookSim(b, w), runIbchip(b, ibchip, w)
					ours, theirs = append(ours, own.speed()), append(theirs, peer.speed())
					ratios, peaks = append(ratios, own.speed()/peer.speed()), append(peaks, own.peakMiB)
				}
			}
			b.Logf("ratio in each round: %.1f", ratios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours)/1e6, "ibchip-Mflits/s")
			b.ReportMetric(median(theirs)/1e6, "booksim-Mflits/s")
			b.ReportMetric(median(ratios), "times-booksim")
			b.ReportMetric(slices.Max(peaks), "peak-MiB")
		})
	}
}

func runIbchip(b *testing.B, ibchip string, w workload) sample {
	b.Helper()
	args := []string{"run", w.scenario, "--json", "--set", "run.duration=" + w.duration}
	for sl := range 4 {
		args = append(args, "--set", fmt.Sprintf("traffic.sl%d.size=%d", sl, w.packetFlits*flitBytes-overhead))
	}
	output, s := measure(b, 0, ibchip, args...)

	var result struct {
		Packets struct{ Delivered float64 }
		Traffic []struct{ Throughput float64 }
	}
	require.NoError(b, json.Unmarshal(output, &result))
	carried := 0.0
	for _, entry := range result.Traffic {
		carried += entry.Throughput
	}
	require.InDelta(b, load, carried, 0.01, "the two programs did not carry the same load")
	s.flits = result.Packets.Delivered * float64(w.packetFlits)
	return s
}

// measure runs a program that must exit with the given status.
func measure(b *testing.B, status int, program string, args ...string) ([]byte, sample) {
	b.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	state := cmd.ProcessState
	require.NotNil(b, state, "%v", err)
	require.Equal(b, status, state.ExitCode(), "%s: %s", cmd, &stderr)

	// Linux starts a child's peak at its parent's, so the figure can only be too high.
	peakKiB := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		peakKiB /= 1024
	}
	return output, sample{cpuSeconds: (state.UserTime() + state.SystemTime()).Seconds(), peakMiB: peakKiB / 1024}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
