package bench_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
)

func manyEntries(list string, n int, entry string) []byte {
	return fmt.Appendf(nil, "fabric: {topology: fat-tree, hosts: 2048}\nrun: {warmup: 0ns, duration: 1us}\n%s: [%s]", list, strings.Repeat(entry+",", n))
}

func TestScenarioTooLargeForMemoryIsRefused(t *testing.T) {
	t.Parallel()
	for _, text := range [][]byte{
		manyEntries("traffic", 1024, "{load: 0.0005}"),
		manyEntries("traffic", 500, "{load: 0.0005, op: send}"),
		manyEntries("traffic", 32, "{load: 0.0005, qps: 1024}"),
		manyEntries("collectives", 1024, "{algorithm: ring, size: 8B}"),
	} {
		_, err := bench.Parse("large.yaml", text)
		assert.ErrorContains(t, err, "large.yaml:3: ")
		assert.ErrorContains(t, err, "more than the limit of 2GiB of memory")
	}
}

func TestOneEntryTooLargeForMemoryIsRefused(t *testing.T) {
	t.Parallel()
	queuePairs := manyEntries("traffic", 1, "{qps: 128}")
	_, err := bench.Parse("large.yaml", queuePairs)
	require.NoError(t, err)
	for _, text := range [][]byte{append(queuePairs, "\nhost: {adapter: {post: 100ns}}"...), manyEntries("collectives", 1, "{op: alltoall, size: 8KiB}")} {
		_, err := bench.Parse("large.yaml", text)
		assert.ErrorContains(t, err, "one of its entries alone needs about")
	}
}

func TestManyEntriesLeaveMemoryForFewerWorkers(t *testing.T) {
	t.Parallel()
	for entries, workers := range map[int]int{1: bench.MaxWorkers, 4: bench.MaxWorkers, 256: 7, 1024: 1} {
		s, err := bench.Parse("test", manyEntries("traffic", entries, "{from: 0, to: 1, load: 0.0005}"))
		require.NoError(t, err)
		assert.Equal(t, workers, s.MostWorkers(), "%d entries", entries)
	}
}

func TestWorkloadsTooLargeForMemoryAreRefused(t *testing.T) {
	t.Parallel()
	const experts = "{hosts: 0-1279, llm: {layers: 1, microbatches: 1, data: 1280, experts: 1280}}"
	_, err := bench.Parse("large.yaml", manyEntries("workloads", 2, experts))
	assert.ErrorContains(t, err, "workloads1: with its 11520 operations and 1637120 connections, the workloads need about 10.1 GiB")

	_, err = bench.Parse("large.yaml", manyEntries("workloads", 1, "{llm: {layers: 96, hidden: 128, microbatches: 64, data: 128, tensor: 8}}"))
	assert.ErrorContains(t, err, "more than 30000000 operations")
}

func TestAStepWithTooFewHostsIsNotBuilt(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := bench.Parse("large.yaml", []byte("workloads: [{llm: {layers: 32, hidden: 128, microbatches: 8, data: 128, tensor: 8}}]"))
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, "a host for each of its 1024 ranks")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(20<<20), "its 2 million operations would take over 100 MiB")
}
