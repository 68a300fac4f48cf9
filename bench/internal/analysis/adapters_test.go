package analysis_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// Each case has its goodput from a hand calculation, and a relief that the verdict names.
func TestTrafficThatAHostLimitsIsBlamedOnTheHost(t *testing.T) {
	const everyHost, pair = "host: {adapter: {%s}}, ", "from: 0, to: 1, "
	adapter := func(keys string) string { return fmt.Sprintf(everyHost, keys) }
	for _, c := range []struct {
		cause              bench.Cause
		hosts, entry, says string
		gbps               float64
		relief             string
	}{
		{bench.CauseHostCPU, adapter("post: 200ns"), pair + "size: 64B", "host0 is posting messages for 100%", 512.0 / 200, "host.adapter.post=100ns"},
		{bench.CauseHostCPU, adapter("post: 200ns"), pair + "size: 64B, op: rdma-read, load: 0.5", "lower host.adapter.post", 512.0 / 200, "host.adapter.post=100ns"},
		{bench.CauseHostCPU, adapter("post: 200ns"), "from: 0, to: 1-3, pattern: multicast, size: 64B", "host0 is posting", 512.0 / 200, "host.adapter.post=100ns"},
		{bench.CauseHostCPU, adapter("post: 200ns"), pair + "size: 64B, period: 10us, burst: 4us", "host0 is posting", 21 * 512.0 / 10000, "host.adapter.post=100ns"},
		{bench.CauseHostCPU, adapter("software: mpi, mpi_post: 50ns, complete: 150ns"), pair + "size: 64B", "mpi_post or complete", 512.0 / 200, "host.adapter.complete=50ns"},
		{bench.CauseHostCPU, adapter("software: mpi, copy: 50Gb/s"), pair + "size: 4KiB", "copying eager messages", 50, "host.adapter.copy=100Gb/s"},
		{
			bench.CauseHostCPU, adapter("software: mpi, eager: 1KiB, post: 100ns"), "from: 1-4, to: 0, pattern: incast, size: 2KiB",
			"host0 is answering handshakes", 8 * 2048.0 / 100, "host.adapter.eager=2KiB",
		},
		{bench.CauseHostMessageRate, adapter("message_rate: 1e7"), pair + "size: 64B", "10 million messages a second", 5.12, "host.adapter.message_rate=2e7"},
		{bench.CauseHostBus, "links: [{hosts: 0, " + adapter("pcie: 100Gb/s") + "}], ", pair, "host0 can send 100 Gb/s", 100, "links.0.host.adapter.pcie=200Gb/s"},
		{bench.CauseHostBus, "links: [{hosts: 1, " + adapter("pcie: 100Gb/s") + "}], ", pair + "op: rdma-read", "host1 can send 100 Gb/s", 100, "links.0.host.adapter.pcie=200Gb/s"},
		{bench.CauseHostBus, "links: [{hosts: 1, " + adapter("pcie: 100Gb/s") + "}], ", pair, "Receiver host1 takes only the 100 Gb/s of its PCIe bus", 100 * 4096.0 / 4124, "links.0.host.adapter.pcie=200Gb/s"},
		{bench.CauseHostLatency, adapter("latency: 2us"), pair + "size: 64B", "keeps up to 128 messages posted", 128 * 512.0 / 2000, "traffic.0.qps=2"},
		// Five latencies and two crossings of 206 ns.
		{bench.CauseHostHandshake, adapter("software: mpi, eager: 32B, latency: 1us"), pair + "size: 64B", "raise host.adapter.eager", 128 * 512.0 / 5412, "host.adapter.eager=64B"},
		{bench.CauseHostLatency, adapter("post: 100ns, latency: 200ns"), pair + "size: 64B, pattern: ping-pong", "take 1.00 µs of its 1.41 µs", 512.0 / 1414, "host.adapter.latency=0ns"},
		{bench.CauseHostHandshake, adapter("software: mpi, eager: 32B"), pair + "size: 64B, pattern: ping-pong", "handshakes take about", 512.0 / (6 * 207), "host.adapter.eager=64B"},
	} {
		text := "{run: {warmup: 100us, duration: 100us}, " + c.hosts + "traffic: [{" + c.entry + "}]}"
		t.Run(text, func(t *testing.T) {
			r := benchtest.Unchecked(t, text)
			assert.Equal(t, c.cause, r.BottleneckCause, r.Bottleneck)
			assert.Contains(t, r.Bottleneck, c.says)
			assert.InEpsilon(t, c.gbps, r.Traffic[0].GoodputGbps, 0.03)
			assert.Greater(t, benchtest.Unchecked(t, text, c.relief).Traffic[0].GoodputGbps, 1.5*c.gbps)
		})
	}
}

func TestFiniteWorkThatKeepsACPUBusyIsBlamedOnIt(t *testing.T) {
	const text = "{host: {adapter: {post: 100ns, latency: 500ns}}, traffic: [{from: 0, to: 1, size: 64B, messages: 200, start: 50us}]}"
	r := benchtest.Measured(t, text)
	assert.Equal(t, bench.StatusOK, r.Status)
	assert.Equal(t, bench.CauseHostCPU, r.BottleneckCause, r.Bottleneck)
	assert.Equal(t, bench.CauseNone, benchtest.Measured(t, text, "traffic.0.load=0.005").BottleneckCause)
}

func TestABusyHostIsNotBlamedForTheNetwork(t *testing.T) {
	const text = "{host: {adapter: {post: 120ns, latency: 500ns, pcie: 450Gb/s}}, run: {warmup: 50us, duration: 50us}, traffic: [{from: 1-2, to: 0, pattern: incast}]}"
	r := benchtest.Measured(t, text)
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause, r.Bottleneck)
	r = benchtest.Measured(t, text, "traffic.0.from=1", "link.length=1km")
	assert.Equal(t, bench.CauseCreditLoop, r.BottleneckCause, r.Bottleneck)
}

func TestAMessageOnItsWayThroughItsHostIsNoBacklog(t *testing.T) {
	r := benchtest.Measured(t, "{host: {adapter: {latency: 10us}}, run: {warmup: 0us, duration: 15us}, traffic: [{from: 0, to: 1, load: 0.3}]}")
	assert.Equal(t, bench.StatusOK, r.Status)
	assert.False(t, r.Settled)
}

func TestTheVerdictOnCollectivesKnowsTheAdapter(t *testing.T) {
	const ring, tree = "hosts: 0-3, algorithm: ring, ", "hosts: 0-3, "
	for _, c := range []struct {
		cause              bench.Cause
		adapter, job, says string
	}{
		{bench.CauseHostLatency, "post: 100ns, latency: 500ns", "op: barrier", "1.10 µs of it all is spent in adapters"},
		{bench.CauseHostLatency, "latency: 500ns, fetch: 1us", ring + "size: 4KiB", "6 steps of at least 2.20 µs each; 12.0 µs of it all"},
		{bench.CauseHostLatency, "fragment: 16KiB, fragment_rate: 40Gb/s", ring + "size: 64KiB", "raise fragment_rate"},
		{bench.CauseHostLatency, "software: mpi, collective_start: 5us", "op: barrier", "MPI takes 5.00 µs to begin it"},
		{bench.CauseHostLatency, "latency: 1us", "op: alltoall, size: 8KiB", "1 step of"},
		{bench.CauseHostLatency, "latency: 1us, software: mpi", "op: alltoall, size: 8KiB", "7 steps of"},
		{bench.CauseLatency, "latency: 20ns", ring + "size: 64B", "6 steps"},
		{bench.CauseHostHandshake, "software: mpi, eager: 1KiB, latency: 1us", ring + "size: 8KiB", "6 steps of 2 KiB waits at least 4.4"},
		// Three of the four shares, at 8 Gb/s.
		{bench.CauseHostReduction, "reduce: {verbs: 8Gb/s}", ring + "size: 40000B", "reduces for 30.0 µs; raise host.adapter.reduce.verbs"},
		{bench.CauseHostCPU, "post: 1us", "op: alltoall, size: 8KiB", "posting messages for 7.00 µs"},
		{bench.CauseHostCPU, "post: 100ns", tree + "size: 64KiB, algorithm: sharp-llt", "posting messages for 6.40 µs"},
		{bench.CauseHostMessageRate, "message_rate: 1e6", "op: alltoall, size: 8KiB", "needs 7.00 µs"},
		{bench.CauseHostBus, "pcie: 100Gb/s", ring + "size: 1MiB", "raise host.adapter.pcie"},
		{bench.CauseHostBus, "pcie: 100Gb/s", tree + "size: 1MiB", "raise host.adapter.pcie"},
		{bench.CauseSenderLink, "post: 100ns, latency: 500ns", "op: alltoall, size: 1MiB", "The links' rate"},
	} {
		text := fmt.Sprintf("{chip: {ports: 8}, host: {adapter: {%s}}, collectives: [{%s, data: none}]}", c.adapter, c.job)
		t.Run(text, func(t *testing.T) {
			r := benchtest.ByDefault(t, text)
			assert.Equal(t, c.cause, r.BottleneckCause, r.Bottleneck)
			assert.Contains(t, r.Bottleneck, c.says)
		})
	}
}

func TestACollectiveIsFollowedOverEveryChoiceOfAdaptiveRouting(t *testing.T) {
	for spine := range 2 {
		r := benchtest.ByDefault(t, fmt.Sprintf(`{chip: {ports: 8}, host: {adapter: ideal}, chips: [{switches: spine%d, link: {speed: sdr}}],
			fabric: {topology: fat-tree, hosts: 16, levels: 2, adaptive: true}, collectives: [{hosts: [0, 4], algorithm: ring, size: 256KiB}]}`, spine))
		assert.Equal(t, bench.CauseSharedLink, r.BottleneckCause, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, fmt.Sprintf("spine%d", spine))
	}
}
