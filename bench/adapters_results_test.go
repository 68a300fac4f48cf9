package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestAResultCountsItsHostsByAdapter(t *testing.T) {
	const text = "{chip: {ports: 8}, traffic: [{from: 0-2, to: 3, messages: 1}]}"
	assert.Nil(t, benchtest.ByDefault(t, text).Hosts)
	assert.Nil(t, benchtest.ByDefault(t, text, "links=[{hosts: 7, host: {adapter: hdr}}]").Hosts)
	assert.Equal(t, []bench.HostGroup{
		{For: bench.ForTraffic, Hosts: 3, Adapter: "ideal", Software: "verbs"},
		{For: bench.ForTraffic, Hosts: 1, Adapter: "hdr", Changed: true, Software: "mpi"},
		{For: bench.ForJobs, Hosts: 2, Adapter: "ndr", Software: "verbs"},
	}, benchtest.ByDefault(t, text, "links=[{hosts: 0, host: {software: mpi, adapter: {preset: hdr, post: 1ns}}}]", "collectives=[{op: barrier, hosts: 4-5}]").Hosts)
}

func TestAFlowAloneHasItsIdealTimeWithAnyAdapter(t *testing.T) {
	const costs = "post: 100ns, latency: 400ns, fetch: 300ns, inline: 64B, fragment: 8KiB, fragment_rate: 80Gb/s, eager: 8KiB, copy: 100Gb/s"
	path := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(path, []byte("start_s,source,destination,size_bytes\n0,0,1,8\n0.001,0,1,5000\n0.002,0,1,8193\n0.003,0,1,300000\n"), 0o600))
	for _, hosts := range []string{
		"host: {adapter: {%s}}", "host: {latency: 1us, software: mpi, adapter: {%s}}", "host: {adapter: {%s, pcie: 100Gb/s}}",
		"links: [{hosts: 0, host: {software: mpi, adapter: {%s, pcie: 100Gb/s}}}]", "links: [{hosts: 1, length: 30m, host: {adapter: {%s, pcie: 100Gb/s}}}]",
	} {
		r := benchtest.ByDefault(t, fmt.Sprintf("{chip: {ports: 4}, "+hosts+", traffic: [{flows: %q}]}", costs, path))
		for _, f := range r.Traffic[0].Flows.Each {
			// The ideal leaves out waits for clock edges, and with a handshake there are three crossings.
			assert.InDelta(t, f.CompletionNS, f.IdealNS, 10, "%s: %d bytes", hosts, f.Size)
		}
	}
}

func TestDemandsKnowWhatAnAdapterCanSend(t *testing.T) {
	const text = "{chip: {ports: 4}, run: {warmup: 50us, duration: 100us}, traffic: [{from: 0, to: 1, size: 1KiB}]}"
	for d := range benchtest.Parse(t, text).Demands() {
		assert.Zero(t, d.Ceiling)
	}
	for _, adapter := range []string{
		"post: 100ns", "message_rate: 2e7", "software: mpi, post: 20ns, complete: 30ns, copy: 100Gb/s", "software: mpi, eager: 64B, post: 50ns, complete: 10ns",
	} {
		set, ceiling := "host.adapter={"+adapter+"}", 0.0
		for d := range benchtest.Parse(t, text, set).Demands() {
			ceiling = d.Ceiling
		}
		assert.InEpsilon(t, benchtest.ByDefault(t, text, set).Traffic[0].Throughput, ceiling, 0.02, adapter)
	}
}

func TestASlowCPUKeepsItsMessagesOutOfTheWarmUp(t *testing.T) {
	const text = "{chip: {ports: 4}, run: {warmup: 20us, duration: 20us}, traffic: [{from: 0, to: 1, size: 64B, messages: 500}]}"
	assert.Contains(t, fmt.Sprint(benchtest.ByDefault(t, text).Warnings), "before the warm-up ends")
	assert.Empty(t, benchtest.ByDefault(t, text, "host.adapter.post=100ns").Warnings)
}

func TestAnOpThatGoesRoundMPIIsWarnedOf(t *testing.T) {
	const text = "{chip: {ports: 4}, host: {software: mpi}, traffic: [{from: 0, to: 1, messages: 1}]}"
	assert.Empty(t, benchtest.ByDefault(t, text).Warnings)
	assert.Contains(t, fmt.Sprint(benchtest.ByDefault(t, text, "traffic.0.op=uc-send").Warnings), "only send and rdma-write have MPI's copying")
}

func TestTheDefaultTimerCountsTheConnectionsOfJobs(t *testing.T) {
	timerOf := func(work string) string {
		filled, err := benchtest.Parse(t, "{chip: {ports: 64}, congestion_control: {enabled: true}, "+work+"}").MarshalJSON()
		require.NoError(t, err)
		return regexp.MustCompile(`"ccti_timer":\s*\d+`).FindString(string(filled))
	}
	incast := timerOf("traffic: [{pattern: incast, from: 1-63, to: 0}]")
	assert.Equal(t, incast, timerOf("collectives: [{op: alltoall, size: 64KiB}]"))
	assert.NotEqual(t, incast, timerOf("collectives: [{algorithm: ring}]"))
}
