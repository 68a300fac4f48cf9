package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/testenv"
)

// finishedWorkload runs one on ideal adapters.
func finishedWorkload(t *testing.T, keys string, sets ...string) result.WorkloadResult {
	t.Helper()
	s := benchtest.Parse(t, "{chip: {ports: 8}, host: {adapter: ideal}, workloads: [{name: w, "+keys+"}]}", sets...)
	r := benchtest.Run(t.Context(), t, s, bench.Options{})
	require.Equal(t, bench.StatusOK, r.Status)
	require.True(t, r.Workloads[0].Finished)
	return r.Workloads[0]
}

// The times are those that LogGOPSim gives with L = 1000 ns and o = g = G = 0.
func TestGOALFinishesAtLogGOPSimsTimes(t *testing.T) {
	const exchange = "num_ranks 2\n" +
		"rank 0 {\na: calc 5000\nb: send 1001b to 1 tag 1\nc: recv 4001b from 1 tag 2\nb requires a\nc requires b\n}\n" +
		"rank 1 {\na: recv 1001b from 0 tag 1\nb: calc 2000\nc: send 4001b to 0 tag 2\nb requires a\nc requires b\n}\n"
	doubling := "num_ranks 4\n"
	for rank := range 4 {
		doubling += fmt.Sprintf("rank %d {\nwork0: calc %d\n", rank, rank/3*10000)
		for k := 1; k <= 2; k++ {
			doubling += fmt.Sprintf("out%d: send 4097b to %d tag %[1]d\nin%[1]d: recv 4097b from %[2]d tag %[1]d\nwork%[1]d: calc 1000\n"+
				"out%[1]d requires work%[3]d\nin%[1]d requires work%[3]d\nwork%[1]d requires out%[1]d\nwork%[1]d requires in%[1]d\n", k, rank^k, k-1)
		}
		doubling += "}\n"
	}
	fast := []string{"link={speed: XDR, width: 12x}", "chip.datapath=512B"} // so that a size hardly matters
	path := finishedWorkload(t, fmt.Sprintf("goal: %q", saved(t, "a.goal", "num_ranks 2\nrank 0 {\nsend 4001b to 1\n}\nrank 1 {\nrecv 4001b from 0\n}")), fast...).TimeNS
	for text, want := range map[string][]float64{exchange: {9000, 8000}, doubling: {14000, 13000, 13000, 12000}} {
		w := finishedWorkload(t, fmt.Sprintf("goal: %q", saved(t, "a.goal", text)), append(fast, fmt.Sprintf("host.latency=%.3fns", 1000-path))...)
		for rank, r := range w.Ranks {
			assert.InEpsilon(t, want[rank], r.FinishNS, 0.01, "rank %d of %d", rank, len(want))
		}
	}
}

func TestWorkloadsWithNothingToSendFinish(t *testing.T) {
	for text, want := range map[string]float64{"num_ranks 2\nrank 0 {\n}\nrank 1 {\n}": 0, "num_ranks 1\nrank 0 {\ncalc 700\n}": 700} {
		for _, sets := range [][]string{nil, {"workloads.w.start=3us", "workloads.w.server.ranks=8"}, {"traffic=[{load: 0.1}]"}} {
			assert.InDelta(t, want, finishedWorkload(t, fmt.Sprintf("goal: %q", saved(t, "a.goal", text)), sets...).TimeNS, 1e-6, sets)
		}
	}
}

// Four rings on two hosts each would share one link to a spine, if they kept to the tables.
func TestRingsAreRoutedAdaptively(t *testing.T) {
	for adaptive, want := range map[bool]float64{false: 85.7e3, true: 23e3} {
		r := simulateLong(t, `
chip: {ports: 8}
fabric: {topology: fat-tree, hosts: 32, adaptive: %t}
host: {adapter: ideal}
collectives:
  - {algorithm: ring, hosts: "0,4"}
  - {algorithm: ring, hosts: "1,8"}
  - {algorithm: ring, hosts: "2,12"}
  - {algorithm: ring, hosts: "3,16"}`, adaptive)
		var slowest float64
		for _, c := range r.Collectives {
			assert.True(t, c.Correct)
			slowest = max(slowest, c.TimeNS)
		}
		assert.InEpsilon(t, want, slowest, 0.05, adaptive)
	}
}

func TestARingIsPacedLikeItsNeighbour(t *testing.T) {
	const text = `
chip: {ports: 8}
host: {adapter: ideal}
congestion_control: {enabled: %t}
traffic: [{pattern: shift, from: 0, to: 1, load: 1}]
collectives: [{hosts: 1-2, algorithm: ring, size: 8MiB, data: none}]`
	free, paced := simulateLong(t, text, false), simulateLong(t, text, true)
	assert.Greater(t, paced.Collectives[0].TimeNS, free.Collectives[0].TimeNS)
	assert.InEpsilon(t, paced.Collectives[0].BusbwGbps, paced.Traffic[0].GoodputGbps, 0.15, "they share host 1's link evenly")
}

func TestAnLLMStepSendsTheUsualVolumes(t *testing.T) {
	const (
		layers, hidden, microbatches, topK = 4, 64, 3, 2
		data, tensor, pipeline, experts    = 4, 2, 2, 2

		ranks     = data * tensor * pipeline
		passes    = ranks * layers / pipeline * microbatches
		activated = 16 * hidden * 2
		gradients = 12 * layers * hidden * hidden * 2 / (tensor * pipeline)
	)
	for _, c := range []struct {
		keys                 string
		collectives, scatter sim.Bytes
	}{{"sharding: none", 2, 1}, {"sharding: full, scatter: true", 3, tensor}} {
		w := finishedWorkload(t, fmt.Sprintf("llm: {layers: %d, hidden: %d, sequence: 16, microbatches: %d, top_k: %d, data: %d, tensor: %d, pipeline: %d, experts: %d, %s}",
			layers, hidden, microbatches, topK, data, tensor, pipeline, experts, c.keys), "chip.ports=16")
		got := map[string]sim.Bytes{}
		for _, l := range w.Labels {
			if l.Bytes != 0 {
				got[l.Label] = l.Bytes
			}
		}
		assert.Equal(t, map[string]sim.Bytes{
			"data":     ranks * c.collectives * gradients * (data - 1) / data,
			"tensor":   passes * 8 * activated * (tensor - 1) / tensor,
			"expert":   passes * 4 * topK * activated * (experts - 1) / experts,
			"pipeline": data * tensor * (pipeline - 1) * microbatches * 2 * activated / c.scatter,
		}, got, c.keys)
		assert.Equal(t, got["tensor"], w.ServerBytes)
	}
}

func TestAnLLMStepHasTheUsualBubble(t *testing.T) {
	for _, c := range []struct{ stages, microbatches float64 }{{4, 1}, {4, 8}, {2, 3}, {8, 5}} {
		w := finishedWorkload(t, fmt.Sprintf("llm: {layers: 8, hidden: 64, sequence: 16, tflops: 0.001, pipeline: %g, microbatches: %g}", c.stages, c.microbatches))
		assert.InDelta(t, (c.stages-1)/(c.microbatches+c.stages-1), 1-w.Ranks[0].ComputeNS/w.TimeNS, 1e-3, c)
	}
}

func TestASTRASimsSamplesRun(t *testing.T) {
	for name, want := range map[string]sim.Bytes{"all_reduce": 6 << 20, "all_to_all": 3 << 20} {
		prefix := strings.TrimSuffix(testenv.Data(t, "workloads", name+".0.et"), ".0.et")
		assert.Equal(t, want, finishedWorkload(t, fmt.Sprintf("chakra: %q", prefix)).Bytes, name)
	}
}

func TestMoreHostsThanAChakraTraceHasFilesGetAWarning(t *testing.T) {
	const metadata, computation = "\x00", "\x02\x18\x04" // records, each after its length
	text := fmt.Sprintf("workloads: [{chakra: %q}]", strings.TrimSuffix(saved(t, "step.0.et", metadata+computation), ".0.et"))
	assert.Empty(t, parsed(t, text, "workloads.hosts=0").Warnings())
	assert.Contains(t, strings.Join(parsed(t, text, "workloads.hosts=0-1").Warnings(), "\n"), "no file for rank 1")
}

func TestARealChakraTraceRuns(t *testing.T) {
	trace := testenv.FirstInArchive(t, "workloads", "feeder_tests_trace.tar.gz")
	prefix := filepath.Join(t.TempDir(), "step")
	for rank := range 2 {
		require.NoError(t, os.WriteFile(fmt.Sprintf("%s.%d.et", prefix, rank), trace, 0o600))
	}
	// Each of two ranks sends the size of an allreduce, and one of them that of a broadcast.
	assert.EqualValues(t, 2*102_228_128+212_904, finishedWorkload(t, fmt.Sprintf("chakra: %q", prefix)).Bytes)
}

func TestSizesAboveTheLongestMessage(t *testing.T) {
	if !testenv.Full() {
		t.Skip("it moves 20 GiB")
	}
	const size = 5 << 30
	wireNS := size * (4096 + 26 + 2) / 4096 * 8 / 400.0
	c := simulateLong(t, "{chip: {ports: 2}, host: {adapter: ideal}, collectives: [{algorithm: ring, size: %d, data: none}]}", size).Collectives[0]
	assert.True(t, c.Finished)
	assert.InEpsilon(t, wireNS, c.TimeNS, 0.02)

	goal := saved(t, "a.goal", fmt.Sprintf("num_ranks 2\nrank 0 {\nsend %db to 1\n}\nrank 1 {\nrecv %[1]db from 0\n}", size))
	for _, software := range []string{"verbs", "mpi"} {
		r := simulateLong(t, "{chip: {ports: 2}, host: {adapter: ideal, software: %s}, workloads: [{goal: %q}]}", software, goal)
		assert.InEpsilon(t, wireNS, r.Workloads[0].TimeNS, 0.02, software)
	}
}

// The endless entry's connections fail too, and go on flushing messages.
func TestAFailedConnectionEndsARunBesideEndlessTraffic(t *testing.T) {
	for _, work := range []string{
		"traffic: [{name: e, from: 2, to: 1, op: send, load: 0.1}, {from: 0, to: 1, op: send, size: 1MiB, messages: 1}]",
		"traffic: [{name: e, from: 2, to: 1, op: send, load: 0.1}]\ncollectives: [{hosts: 0-1, algorithm: ring}]",
	} {
		r := simulateLong(t, "chip: {ports: 3}\nhost: {adapter: ideal, software: mpi}\nreliable: {timeout: 4us, retries: 0}\nevents: [{at: 0ns, link_down: 1}]\n%s", work)
		assert.Equal(t, bench.StatusFailed, r.Status)
		assert.Less(t, r.Window.LengthNS, 200e3)
	}
}

func TestRefusalsOfAdaptersAndPlacements(t *testing.T) {
	const pair = "workloads: [{name: w, llm: {data: 2}, %s}]"
	for text, want := range map[string]string{
		"host: {adapter: hdt}":                                     "hdr",
		"host: {adapter: {pots: 1ns}}":                             "post",
		"host: {adapter: {post: -1ns}}":                            "host.adapter.post",
		"host: {adapter: {pcie: 0Gb/s}}":                           "host.adapter.pcie",
		"host: {adapter: {message_rate: 0}}":                       "host.adapter.message_rate",
		"host: {software: nccl}":                                   "verbs",
		fmt.Sprintf(pair, "placement: [1, 1]"):                     "lists host 1 twice",
		fmt.Sprintf(pair, "placement: [1]"):                        "lists 1 hosts, and the workload has 2 ranks",
		fmt.Sprintf(pair, "placement: [1, 9]"):                     "workloads.w.placement",
		fmt.Sprintf(pair, "placement: randon"):                     "did you mean random?",
		fmt.Sprintf(pair, "placement: []"):                         "workloads.w.placement",
		fmt.Sprintf(pair, "placement: [1, 2], hosts: 0-1"):         "host 2 is not among the entry's hosts",
		fmt.Sprintf(pair, "hosts: 3"):                              "a host for each of its 2 ranks, and it has 1",
		fmt.Sprintf(pair, "goal: a.goal"):                          "it has 2 of the keys",
		fmt.Sprintf(pair, "server: {latency: 1ns}"):                "server.latency",
		fmt.Sprintf(pair, "algorithm: pairwise"):                   "recursive-doubling",
		"workloads: [{name: w}]":                                   "it has 0 of the keys",
		"workloads: [{llm: {data: 3}}, {llm: {data: 2}}]":          "only 1 are free",
		"collectives: [{hosts: 0-2, placement: [2, 0]}]":           "lists 2 of the entry's 3 hosts",
		"collectives: [{op: alltoall, algorithm: ring}]":           "use pairwise",
		"collectives: [{algorithm: ring, data: none, corrupt: 1}]": "data: real",
	} {
		_, err := bench.Parse("test", []byte("chip: {ports: 4}\n"+text))
		assert.ErrorContains(t, err, want, text)
	}
}
