package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/golden"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/tools/internal/pcap"
	"github.com/ibchip/ibchip/tools/internal/selection"
)

// .ci/run also runs every test whose name starts with TestWorkers under the race detector.

// Each of these fabrics splits seven ways.
const (
	twoLevels   = "chip: {ports: 8, mtu: 1024}\nfabric: {topology: fat-tree, levels: 2, hosts: 28}\n"
	threeLevels = "chip: {ports: 4, mtu: 1024}\nfabric: {topology: fat-tree, levels: 3, hosts: 16}\n"
	oddRing     = "chip: {ports: 4, mtu: 1024}\nfabric: {topology: ring, switches: 7, hosts: 14, routing: updn}\n"
	evenRing    = "chip: {ports: 4, mtu: 1024}\nfabric: {topology: ring, switches: 14, hosts: 14, routing: updn}\n"
	lockingRing = "chip: {ports: 4, buffer: {per_vl: 9KiB}}\nfabric: {topology: ring, switches: 7, hosts: 14, routing: minhop}\n"

	briefly = "\nrun: {warmup: 700ns, duration: 1500ns}"
)

// outputs is what a run leaves behind, apart from its cost.
type outputs struct {
	result                   *bench.Result
	workers                  int
	document, trace, capture []byte
}

// runOn runs a scenario with no probe at all, or with the checker, a trace and a capture.
func runOn(t *testing.T, s *bench.Scenario, workers int, probed bool) (out outputs) {
	t.Helper()
	o := bench.Options{Workers: workers, AllPorts: true}
	var err error
	if probed {
		var trace, capture bytes.Buffer
		recorder, err := golden.NewRecorder(&trace, filepath.Join(t.TempDir(), "run.trace"), s, func() {})
		require.NoError(t, err)
		net := s.Network()
		ports, err := selection.Ports(net, "")
		require.NoError(t, err)
		pins := pcap.New(&capture, net, pcap.Options{Selection: selection.Selection{Ports: ports, Until: selection.Forever}, In: true, Credits: true})
		o.Check, o.Probe = true, sim.Probes{recorder, pins}
		out.result, err = bench.Run(t.Context(), s, o)
		require.NoError(t, err)
		_, err = recorder.Close(out.result)
		require.NoError(t, err)
		_, err = pins.Close()
		require.NoError(t, err)
		out.trace, out.capture = trace.Bytes(), capture.Bytes()
	} else {
		out.result, err = bench.Run(t.Context(), s, o)
		require.NoError(t, err)
	}
	out.workers, out.result.Perf = out.result.Perf.Workers, bench.Perf{}
	out.document, err = json.Marshal(out.result)
	require.NoError(t, err)
	return out
}

// requireSameBytes shows the first line that differs, as a whole trace is too long to read.
func requireSameBytes(t *testing.T, want, got []byte, what string) {
	t.Helper()
	if bytes.Equal(want, got) {
		return
	}
	a, b := bytes.Split(want, []byte("\n")), bytes.Split(got, []byte("\n"))
	for i := range min(len(a), len(b)) {
		if !bytes.Equal(a[i], b[i]) {
			t.Fatalf("%s differs in line %d:\nwant %.300q\ngot  %.300q", what, i+1, a[i], b[i])
		}
	}
	t.Fatalf("%s has %d bytes, not %d", what, len(got), len(want))
}

// requireSameForAnyWorkers returns the result, and the most workers that a run used.
func requireSameForAnyWorkers(t *testing.T, text string) (r *bench.Result, most int) {
	t.Helper()
	s, err := bench.Parse("test", []byte(text))
	require.NoError(t, err, text)
	want := runOn(t, s, 1, true)
	for _, workers := range []int{1, 2, 3, 7} {
		for _, probed := range []bool{false, true} {
			if workers == 1 && probed {
				continue
			}
			got, with := runOn(t, s, workers, probed), fmt.Sprintf(" of\n%s\nwith %d workers (probed: %t)", text, workers, probed)
			require.Equal(t, want.result, got.result, "the result"+with) // with its vectors and flow times
			requireSameBytes(t, want.document, got.document, "the document"+with)
			if probed {
				requireSameBytes(t, want.trace, got.trace, "the trace"+with)
				requireSameBytes(t, want.capture, got.capture, "the capture"+with)
			}
			most = max(most, got.workers)
		}
	}
	return want.result, most
}

func TestWorkersChangeNoByteOfTraffic(t *testing.T) {
	random, rows := rand.New(rand.NewPCG(8, 8)), "start,source,destination,size\n"
	for range 60 {
		from := random.IntN(28)
		rows += fmt.Sprintf("%dns,%d,%d,%d\n", random.IntN(3000), from, (from+1+random.IntN(27))%28, 1+random.IntN(5000))
	}
	flows := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(flows, []byte(rows), 0o600))

	const mixed = "traffic: [{load: 0.15, size: 2KiB}, {load: 0.02, sl: 1, size: {100: 1, 900: 1}, arrivals: bursty}]"
	for name, text := range map[string]string{
		"two levels":   twoLevels + mixed + briefly,
		"three levels": threeLevels + mixed + briefly,
		"odd ring":     oddRing + mixed + briefly,
		"even ring":    evenRing + mixed + briefly,
		"deadlock":     lockingRing + "traffic: [{pattern: shift, offset: 4, load: 1, size: 4KiB}]\nrun: {warmup: 0us, duration: 200us}",
		"ping-pong":    twoLevels + "traffic: [{pattern: ping-pong, offset: 14, size: 1500, messages: 3}]",
		"workload":     twoLevels + fmt.Sprintf("traffic: [{flows: %q}]", flows),
		"multicast":    threeLevels + "traffic: [{pattern: multicast, from: '0,7,15', to: 2-13, load: 0.1, size: 1KiB, messages: 8}]",
		"idle between": oddRing + "traffic: [{size: 300B, messages: 3}, {size: 300B, messages: 3, start: 1ms}]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, most := requireSameForAnyWorkers(t, text)
			assert.Equal(t, 7, most)
			assert.Positive(t, r.Packets.Injected)
			assert.Equal(t, name == "deadlock", r.Status == bench.StatusDeadlock)
		})
	}
}

func TestWorkersChangeNoByteOfCollectives(t *testing.T) {
	output := fmt.Sprintf("output: %q, ", filepath.Join(t.TempDir(), "sum.bin"))
	const twice = "repeat: 2, skew: 400ns, "
	for name, c := range map[string]struct {
		jobs  string
		wrong bool
	}{
		"sharp-llt": {jobs: "{" + output + twice + "algorithm: sharp-llt, size: 1500B}, {op: barrier, algorithm: sharp-llt}"},
		"multicast": {jobs: "{" + twice + "algorithm: sharp-llt, size: 600B, results: multicast}"},
		"sharp-sat": {jobs: "{" + output + twice + "algorithm: sharp-sat, size: 5KiB}"},
		"locked": {jobs: "{op: reduce-scatter, algorithm: sharp-sat, size: 2KiB}, {op: reduce, root: 9, algorithm: sharp-sat, size: 2KiB, when_locked: wait}," +
			"{op: broadcast, root: 3, algorithm: sharp-sat, size: 2KiB, when_locked: wait}"},
		"ring":               {jobs: "{" + output + "algorithm: ring, hosts: 1-13, size: 2KiB}, {op: allgather, algorithm: ring, hosts: '0,5,10,15', size: 1500B}"},
		"recursive-doubling": {jobs: "{" + output + twice + "algorithm: recursive-doubling, hosts: 1-13, size: 1500B}"},
		"corrupt":            {jobs: "{algorithm: sharp-sat, size: 3KiB, corrupt: 11}", wrong: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, most := requireSameForAnyWorkers(t, threeLevels+"traffic: [{load: 0.1, size: 1KiB, messages: 2}]\ncollectives: ["+c.jobs+"]")
			assert.Equal(t, 7, most)
			require.NotEmpty(t, r.Collectives)
			for _, job := range r.Collectives {
				assert.True(t, job.Finished)
				assert.Equal(t, c.wrong, job.Wrong())
			}
		})
	}
}

func TestWorkersChangeNoByteOfRandomFabrics(t *testing.T) {
	for seed := range testenv.Pick[uint64](6, 300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			requireSameForAnyWorkers(t, randscenario.Fabric(seed))
		})
	}
}

func TestWorkersChangeNoByteOfRandomHosts(t *testing.T) {
	for seed := range testenv.Pick[uint64](8, 300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			requireSameForAnyWorkers(t, randscenario.Hosts(t, seed, ""))
		})
	}
}
