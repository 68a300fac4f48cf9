package critical_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// goal returns a scenario whose workload has these ranks. Semicolons separate their statements.
func goal(t *testing.T, ranks ...string) string {
	t.Helper()
	text := fmt.Sprintf("num_ranks %d\n", len(ranks))
	for i, rank := range ranks {
		text += fmt.Sprintf("rank %d {\n%s\n}\n", i, strings.ReplaceAll(rank, "; ", "\n"))
	}
	path := filepath.Join(t.TempDir(), "app.goal")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return fmt.Sprintf("{chip: {ports: 8}, host: {adapter: {preset: ideal, eager: 8KiB}}, workloads: [{name: a, goal: %q}]}", path)
}

func llm(keys string) string {
	return "{chip: {ports: 8}, host: {adapter: ideal}, workloads: [{name: a, llm: {layers: 4, hidden: 256, sequence: 128, " + keys + "}}]}"
}

// finish runs a scenario, and checks what holds for every workload that finishes.
func finish(t *testing.T, text string, sets ...string) (*bench.Result, *bench.WorkloadResult) {
	t.Helper()
	r := benchtest.Run(t.Context(), t, benchtest.Parse(t, text, sets...), bench.Options{Operations: true})
	w := &r.Workloads[0]
	require.True(t, w.Finished, r.Bottleneck)
	p, at, critical := w.CriticalPath, 0.0, 0.0
	for _, s := range p.Stretches {
		require.InDelta(t, at, s.StartNS, 1e-6, "a gap in the path")
		at += s.TimeNS
	}
	for _, l := range w.Labels {
		critical += l.CriticalNS
	}
	assert.InDeltaSlice(t, []float64{w.TimeNS, w.TimeNS, w.TimeNS, p.FabricNS},
		[]float64{at, critical, p.ComputeNS + p.ServerNS + p.FabricNS, p.BusyNS + p.StalledNS + p.LatencyNS + p.UnresolvedNS}, 1e-3)
	assert.GreaterOrEqual(t, w.ExposedCommunicationNS, 0.0)
	assert.LessOrEqual(t, w.ExposedCommunicationNS, p.ServerNS+p.FabricNS+1e-6, "no more than the path's communication can be saved")
	return r, w
}

func places(w *bench.WorkloadResult) (all []string) {
	for _, s := range w.CriticalPath.Stretches {
		all = append(all, fmt.Sprintf("%d>%d %s", s.FromRank, s.Rank, s.Medium))
	}
	return all
}

func TestComputingHidesCommunication(t *testing.T) {
	_, alone := finish(t, goal(t, "send 1000000b to 1", "recv 1000000b from 0"))
	assert.InDelta(t, 20_500, alone.TimeNS, 700, "1 MB at 400 Gb/s")
	assert.InDelta(t, alone.TimeNS, alone.ExposedCommunicationNS, 0)

	_, partly := finish(t, goal(t, "send 1000000b to 1", "recv 1000000b from 0; calc 15000"))
	assert.InDelta(t, alone.TimeNS-15_000, partly.ExposedCommunicationNS, 1e-6)

	r, wholly := finish(t, goal(t, "send 1000000b to 1", "recv 1000000b from 0; calc 50000"))
	assert.Zero(t, wholly.ExposedCommunicationNS)
	assert.Equal(t, bench.CauseCompute, r.BottleneckCause)

	_, queued := finish(t, goal(t, "calc 100; calc 200; calc 50 cpu 1"))
	assert.Equal(t, []float64{300, 0, 300}, []float64{queued.TimeNS, queued.ExposedCommunicationNS, queued.Ranks[0].ComputeNS})
}

func TestAWaitForAPeersComputingIsNotTheNetworks(t *testing.T) {
	const thinks = "c: calc 100000; m: %s; m requires c"
	for name, c := range map[string]struct {
		ranks []string
		path  []string
	}{
		"a late sender":   {[]string{fmt.Sprintf(thinks, "send 64b to 1"), "recv 64b from 0"}, []string{"0>0 compute", "0>1 fabric"}},
		"a late receiver": {[]string{"send 20000b to 1", fmt.Sprintf(thinks, "recv 20000b from 0")}, []string{"1>1 compute", "1>0 fabric"}},
	} {
		for _, software := range []string{"verbs", "mpi"} {
			_, w := finish(t, goal(t, c.ranks...), "host.software="+software)
			assert.Equal(t, c.path, places(w), name)
			assert.InDelta(t, w.TimeNS-100_000, w.ExposedCommunicationNS, 1e-6, name)
			assert.Less(t, w.Labels[1].TimeNS, 2000.0, "%s: the time of messages", name)
		}
	}
}

func TestAMessageThatWasWaitingIsNotOnThePath(t *testing.T) {
	const receiver = "a: calc 9000; m: recv 64b from 0; m requires a; b: calc 5000; b requires m"
	_, w := finish(t, goal(t, "send 64b to 1", receiver))
	assert.Equal(t, []string{"1>1 compute", "1>1 compute"}, places(w))
	_, w = finish(t, goal(t, "send 20000b to 1", receiver), "host.software=mpi")
	assert.Equal(t, []string{"1>1 compute", "1>1 fabric", "1>1 compute"}, places(w), "only its request to send was waiting")
}

func TestAPipelinesBubbleIsNotExposedCommunication(t *testing.T) {
	const stages, microbatches = 4, 4
	r, w := finish(t, llm(fmt.Sprintf("pipeline: %d, microbatches: %d, tflops: 4", stages, microbatches)))
	assert.InEpsilon(t, w.Ranks[0].ComputeNS*(microbatches+stages-1)/microbatches, w.TimeNS-w.ExposedCommunicationNS, 1e-6)
	assert.Equal(t, bench.CauseCompute, r.BottleneckCause)
}

func TestBytesAndAlgorithmsByLabel(t *testing.T) {
	const activation, gradients = 128 * 256 * 2, 12 * 4 * 256 * 256 / 2 * 2
	_, w := finish(t, llm("data: 4, tensor: 2"), "workloads.a.server.ranks=4")
	sent := map[string]bench.Payload{}
	for _, l := range w.Labels {
		sent[l.Label] = l.Payload
	}
	const tensor, data = 8 * 4 * 4 * activation, 8 * gradients * 3 / 2
	assert.Equal(t, bench.Payload{Bytes: tensor, ServerBytes: tensor}, sent["tensor"])
	assert.Equal(t, bench.Payload{Bytes: data, FabricBytes: data / 2, ServerBytes: data / 2}, sent["data"], "every other hop of a ring stays in its server")
	assert.Equal(t, bench.Payload{Bytes: tensor + data, FabricBytes: data / 2, ServerBytes: tensor + data/2}, w.Payload)
	assert.Equal(t, []bench.AlgorithmUse{
		{Label: "data", Op: "allreduce", Algorithm: "ring", Groups: 2, Calls: 8}, {Label: "tensor", Op: "allreduce", Algorithm: "ring", Groups: 4, Calls: 64},
	}, w.Algorithms)
}

func TestAGroupWithoutItsTreeShows(t *testing.T) {
	r, w := finish(t, llm("data: 4, tensor: 2"), "workloads.a.algorithm=sharp", "chip.sharp.streaming_trees=1")
	assert.Equal(t, []bench.AlgorithmUse{
		{Label: "data", Op: "allreduce", Algorithm: "ring", FellBack: true, Groups: 1, Calls: 4},
		{Label: "data", Op: "allreduce", Algorithm: "sharp-sat", Groups: 1, Calls: 4},
		{Label: "tensor", Op: "allreduce", Algorithm: "ring", Groups: 4, Calls: 64},
	}, w.Algorithms)
	assert.Contains(t, fmt.Sprint(r.Warnings), "workloads.a: 1 group got no tree for allreduce, and ran 4 calls as ring")
}

// randomRanks returns a program whose operations wait only for earlier ones, so that it can always finish.
func randomRanks(draw *rand.Rand, ranks int) []string {
	programs, counts := make([]string, ranks), make([]int, ranks)
	add := func(rank int, op string) {
		programs[rank] += fmt.Sprintf("o%d: %s; ", counts[rank], op)
		for range min(counts[rank], 2) {
			programs[rank] += fmt.Sprintf("o%d %s o%d; ", counts[rank], []string{"requires", "irequires"}[draw.IntN(2)], draw.IntN(counts[rank]))
		}
		counts[rank]++
	}
	for tag := range 30 {
		from, to, size := draw.IntN(ranks), draw.IntN(ranks), []int{0, 64, 20_000}[draw.IntN(3)]
		add(from, fmt.Sprintf("calc %d cpu %d", 500*draw.IntN(4), tag+1))
		add(from, fmt.Sprintf("send %db to %d tag %d", size, to, tag))
		if from == to { // nothing may come between a long send and its receive
			programs[to] += fmt.Sprintf("recv %db from %d tag %d; ", size, from, tag)
		} else {
			add(to, fmt.Sprintf("recv %db from %d tag %d", size, from, tag))
		}
	}
	return programs
}

func TestExposedCommunicationIsWhatAFreeNetworkSaves(t *testing.T) {
	for seed := range uint64(12) {
		// Computing a thousand times as long makes communication as good as free.
		ranks := randomRanks(rand.New(rand.NewPCG(seed, 1)), 4)
		sets := []string{"host.software=" + []string{"verbs", "mpi"}[seed%2], fmt.Sprint("workloads.a.server.ranks=", 1+seed%3)}
		_, w := finish(t, goal(t, ranks...), sets...)
		for i := range ranks {
			ranks[i] = strings.ReplaceAll(ranks[i], " cpu ", "000 cpu ")
		}
		_, slow := finish(t, goal(t, ranks...), sets...)
		assert.InDelta(t, slow.TimeNS/1e3, w.TimeNS-w.ExposedCommunicationNS, 25, "seed %d", seed)
	}
}
