//go:build unix

package peers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	rounds    = 5
	flitBytes = 64
	overhead  = 28 // wire bytes of a packet's headers, CRCs and framing

	load          = 0.5
	loadTolerance = 0.01
)

type workload struct {
	name        string
	title       string // its row of the table
	peerConfig  string // BookSim's ends in .cfg and CNSim's in .ini
	scenario    string
	hosts       int
	packetFlits int
	duration    string // long enough that starting up counts for little
}

var workloads = []workload{
	{"chip/flits=1", "One 64-port chip, 1-flit packets (36 B payload)", "testdata/speed-n64-p1-l0.5", "testdata/one-chip.yaml", 64, 1, "200us"},
	{"chip/flits=4", "One 64-port chip, 4-flit packets (228 B)", "testdata/speed-n64-p4-l0.5", "testdata/one-chip.yaml", 64, 4, "800us"},
	{"chip/flits=64", "One 64-port chip, 64-flit packets (4068 B)", "testdata/speed-n64-p64-l0.5", "testdata/one-chip.yaml", 64, 64, "10ms"},
	{"fat-tree/flits=64", "1,024-host fat tree, 64-flit packets", "testdata/speed-fattree1024-p64-l0.5", "testdata/fat-tree.yaml", 1024, 64, "180us"},
}

type peer struct {
	name, url string
	flag      string
	binary    *string
	run       func(*testing.B, workload) sample
}

var knownPeers = []peer{
	{"BookSim 2", "https://github.com/booksim/booksim2", "booksim", booksim, runBookSim},
	{"CNSim", "https://github.com/Yinxiao-Feng/chiplet-network-sim", "cnsim", cnsim, runCNSim},
}

// sample is one run of one program, from the start of its process to the end.
type sample struct {
	flits, cpuSeconds, peakMiB float64
}

func (s sample) speed() float64 { return s.flits / s.cpuSeconds }

// BenchmarkPeers reports delivered flits per CPU second, as medians, and ends with their table.
func BenchmarkPeers(b *testing.B) {
	peers := chosenPeers(b)
	ibchip := filepath.Join(b.TempDir(), "ibchip")
	output, err := exec.Command("go", "build", "-o", ibchip, "../ibchip").CombinedOutput()
	require.NoError(b, err, "%s", output)

	var rows []row
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			r := alternate(b, ibchip, peers, w)
			rows = append(rows, r)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(speeds(r.ibchip))/1e6, "ibchip-Mflits/s")
			b.ReportMetric(r.peakMiB(), "peak-MiB")
			for _, p := range peers {
				b.Logf("ratio to %s in each round: %.2f", p.name, r.ratios(p))
				b.ReportMetric(median(speeds(r.peers[p.name]))/1e6, p.flag+"-Mflits/s")
				b.ReportMetric(median(r.ratios(p)), "times-"+p.flag)
			}
		})
	}
	if len(rows) > 0 {
		// The benchmark's log would indent the table and cut it short.
		fmt.Printf("\n%s\n", table(peers, rows))
	}
}

// chosenPeers gives the peers whose binaries were named, and skips the benchmark if none was.
func chosenPeers(b *testing.B) []peer {
	b.Helper()
	var peers []peer
	for _, p := range knownPeers {
		if *p.binary == "" {
			continue
		}
		if _, err := exec.LookPath(*p.binary); err != nil {
			b.Fatalf("-%s needs the absolute path of a %s binary: %v", p.flag, p.name, err)
		}
		peers = append(peers, p)
	}
	if len(peers) == 0 {
		b.Skip("needs a peer's binary: pass -booksim PATH or -cnsim PATH, or set IBCHIP_BOOKSIM or IBCHIP_CNSIM")
	}
	return peers
}

func alternate(b *testing.B, ibchip string, peers []peer, w workload) row {
	b.Helper()
	r := row{title: w.title, peers: map[string][]sample{}}
	for b.Loop() {
		for range rounds {
			for i, p := range peers {
				r.peers[p.name] = append(r.peers[p.name], p.run(b, w))
				if i == 0 { // second in the round, ibchip is a neighbour of both peers
					r.ibchip = append(r.ibchip, runIbchip(b, ibchip, w))
				}
			}
		}
	}
	return r
}

func runIbchip(b *testing.B, ibchip string, w workload) sample {
	b.Helper()
	args := []string{"run", w.scenario, "--json", "--workers", "1", "--set", "run.duration=" + w.duration}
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
	require.InDelta(b, load, carried, loadTolerance, "ibchip did not carry the load")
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
