package bench_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestAnUnreliableTreeThatLosesASegmentNeverFinishes(t *testing.T) {
	const text = `
chip: {preset: hdr40, ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2}
subnet_manager: {sweep_delay: 100ns}
collectives: [{%s, transport: unreliable, repeat: 2, output: vectors.bin}]
run: {seed: %d}
%s`
	jobs := []string{
		"op: allreduce, algorithm: sharp-sat, size: 65024", "op: allreduce, algorithm: sharp-llt, size: 32KiB",
		"op: allreduce, algorithm: sharp-llt, size: 32KiB, results: multicast", "op: reduce, algorithm: sharp-sat, size: 65024",
		"op: broadcast, algorithm: sharp-llt, size: 32KiB", "op: reduce-scatter, algorithm: sharp-sat, size: 65024",
		"op: allgather, algorithm: sharp-sat, size: 8128", "op: allreduce, algorithm: sharp-sat, size: 60000",
		"op: reduce-scatter, algorithm: sharp-llt, size: 20000", "op: allgather, algorithm: sharp-llt, size: 5000",
	}
	seeds, lossy := 2*len(jobs), 0
	for seed := range seeds {
		at := 300 + seed*137%1500
		flap := fmt.Sprintf("events: [{at: %dns, link_down: host%d}, {at: %dns, link_up: host%[2]d}]", at, seed%8, at+300)
		for _, hazard := range []string{flap, "link: {fec: none, ber: 2e-7}"} {
			scenario := fmt.Sprintf(text, jobs[seed%len(jobs)], seed, hazard)
			s, err := bench.Parse("loss.yaml", []byte(scenario))
			require.NoError(t, err)
			r, err := bench.Run(context.Background(), s, bench.Options{Check: true})
			require.NoError(t, err, scenario)
			job, intact := r.Collectives[0], r.Packets.Dropped == 0
			assert.Equal(t, []bool{intact, intact, intact, intact}, []bool{job.Finished, job.Correct, job.Output != nil, job.OutputFile != ""}, scenario)
			if !intact {
				lossy++
			}
		}
	}
	t.Logf("%d of %d runs lost packets", lossy, 2*seeds)
	assert.Greater(t, lossy, seeds)
}

// Each host sends its whole vector within the tree's slots, but the answers stop with the link.
func TestAnUnfinishedCollectiveIsOnlyAsFarAsItsAnswers(t *testing.T) {
	s := parsed(t, "{chip: {ports: 4}, host: {adapter: ideal}, collectives: [{op: allreduce, size: 1MiB}], events: [{at: 5us, link_down: switch0/2}]}")
	r := benchtest.Run(t.Context(), t, s, bench.Options{})
	// In 5 µs, less the first 0.3 or so, 400 Gb/s bring back nearly 22% of 1 MiB. Progress is rounded down, so it is never 100%.
	assert.Contains(t, r.Bottleneck, "the run ended with 21% of it done")
	assert.Contains(t, r.Warnings, "collectives.collectives0: the run ended with 21% of it done, so it has no time and is not correct")
}

func TestAJobWithAFailedConnectionIsNotToldToRunLonger(t *testing.T) {
	for _, job := range []string{
		"collectives: [{algorithm: ring, size: 1MiB}]",
		"workloads: [{llm: {layers: 1, hidden: 256, microbatches: 1, data: 4, tflops: off}, server: {ranks: 1}}]",
	} {
		r := benchtest.Run(t.Context(), t, parsed(t, "{chip: {ports: 4}, events: [{at: 5us, link_down: host1}], "+job+"}"), bench.Options{})
		assert.Equal(t, bench.StatusFailed, r.Status, job)
		assert.False(t, r.Settled, job)
		assert.Empty(t, r.Unsettled, job)
	}
}
