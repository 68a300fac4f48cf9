package analysis_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

func TestSlowHostsAreNotBlamedOnTheBufferOrTheFIFO(t *testing.T) {
	for _, c := range []struct {
		text, other string
		lifted      float64
	}{
		{"link: {length: 150m}, traffic: [{load: 0.9}]", "chip.buffer.per_vl=128KiB", 0.698},
		{"chip: {queueing: fifo}, traffic: [{load: 1}]", "chip.queueing=voq", 0.777},
	} {
		text := "{host: {drain: 250Gb/s}, run: {warmup: 20us, duration: 200us}, " + c.text + "}"
		r := benchtest.Unchecked(t, text)
		assert.Equal(t, bench.CauseReceiver, r.BottleneckCause, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, "drains slowly, at 250 Gb/s")
		assert.InDelta(t, c.lifted, benchtest.Unchecked(t, text, "host.drain=link").Traffic[0].Throughput, 0.01)
		assert.Less(t, benchtest.Unchecked(t, text, c.other).Traffic[0].Throughput, 1.03*r.Traffic[0].Throughput)
	}
}

func TestASecondLimitIsNamedIfLiftingTheFirstWouldDoLittle(t *testing.T) {
	const text = "{traffic: [{from: 0, to: 1}], host: {drain: 200Gb/s}, run: {warmup: 100us, duration: 20us}}"
	assert.NotContains(t, benchtest.Measured(t, text).Bottleneck, "nearly as tight")
	r := benchtest.Measured(t, text, "chip.datapath=27B")
	assert.Equal(t, bench.CauseReceiver, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, "; nearly as tight is the crossbar of switch0.")
}

func TestAPeriodicBurstIsNamedAsThat(t *testing.T) {
	const text = `
link: {length: 3m}
traffic:
  - {name: bulk, load: 0.4}
  - {name: ckpt, pattern: incast, from: 1-8, to: 0, size: 64KiB, period: 200us, burst: 4us, start: 100us}
  - {name: probe, from: 3, to: 12, load: 0.002, size: 64B}
run: {warmup: 20us, duration: 600us}`
	for _, sets := range [][]string{{"chip.ports=16"}, {"fabric={topology: fat-tree, hosts: 16}"}} {
		r := benchtest.Unchecked(t, text, sets...)
		assert.Equal(t, bench.CauseBurst, r.BottleneckCause, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, "A periodic burst: for 4.00 µs in every 200 µs, ckpt aims ")
		assert.NotContains(t, r.Bottleneck, "oversubscribed")
	}
	// Bursts that are too much on average leave the wire no room.
	r := benchtest.Unchecked(t, text, "chip.ports=16", "traffic.ckpt.burst=40us", "traffic.ckpt.load=0.9", "run={warmup: 100us, duration: 400us}")
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause, r.Bottleneck)
}

func TestIdleTimeDoesNotDiluteTheVerdictsFigures(t *testing.T) {
	const late = "2,2,1,200000\n2.000001,3,1,200000\n"
	for _, c := range []struct{ flows, keys, says string }{
		{late, "", "port 2 (to host1) is oversubscribed: its wire is "},
		{"0,2,1,200000\n" + late, "", "is oversubscribed: its wire is full while its senders are active"},
		{"0,2,1,200000\n" + late, smallTree, "whose wire is full while its senders are active"},
		{"0,2,1,200000\n" + late, "links: [{hosts: 2-3, length: 1km}], ", "% of the time spent active"},
		{"0,2,1,200000\n" + late, "host: {drain: 50Gb/s}, ", "% of the time spent active"},
	} {
		path := filepath.Join(t.TempDir(), "flows.csv")
		require.NoError(t, os.WriteFile(path, []byte("start_s,source,destination,size_bytes\n"+c.flows), 0o600))
		r := benchtest.Measured(t, fmt.Sprintf("{%straffic: [{flows: %q}]}", c.keys, path))
		assert.Contains(t, r.Bottleneck, c.says)
		assert.NotRegexp(t, `under 0.1% (full|of the time)`, r.Bottleneck)
	}
}

func TestControlIsNotBlamedForAFullWire(t *testing.T) {
	r := benchtest.Unchecked(t, `{congestion_control: {enabled: true}, run: {warmup: 3ms, duration: 200us},
		traffic: [{name: in, pattern: incast, from: 1-32, to: 0}, {name: victim, from: 1, to: 63, load: 0.5}]}`, "chip.ports=64")
	assert.InDelta(t, 0.499, r.Traffic[1].Throughput, 0.03)
	assert.Equal(t, bench.CauseOversubscribed, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, "port 1 (to host0) is oversubscribed")
}

func TestLostMessagesReachTheVerdict(t *testing.T) {
	const (
		reordered = smallTree + "traffic: [{name: a, pattern: permutation, size: 64KiB, op: uc-send, adaptive: true, load: 0.5}"
		damaged   = "link: {fec: none, ber: 1e-7}, run: {warmup: 5us, duration: 200us}, traffic: [{name: a, from: 0, to: 1, size: 256KiB, load: 0.8}"
	)
	r := onFabric(t, reordered+"]", "fabric.adaptive=true")
	require.Zero(t, r.Packets.Dropped)
	assert.Equal(t, bench.CauseReordering, r.BottleneckCause)
	assert.Contains(t, r.Bottleneck, fmt.Sprintf("a loses %d messages (", r.Traffic[0].Delivery.LostMessages))

	// A few dropped packets cost many messages, which outweighs another entry's queue.
	r = benchtest.Measured(t, "{"+damaged+", {name: b, pattern: incast, from: 3-4, to: 2}]}")
	a := r.Traffic[0]
	require.Less(t, a.ShareOfPackets(a.DroppedPackets), 0.01)
	assert.Equal(t, bench.CauseBitErrors, r.BottleneckCause)
	assert.Regexp(t, fmt.Sprintf(`a loses %d packets \(0.\d%%\) and %d messages`, a.DroppedPackets, a.Delivery.LostMessages), r.Bottleneck)

	// Under 1% of them follow the verdict on what is held back.
	r = benchtest.Measured(t, "{"+damaged+", {name: b, pattern: incast, from: 3-4, to: 2}]}", "traffic.a.size=8KiB", "link.ber=0", "links=[{hosts: 1, ber: 1e-7}]")
	assert.Regexp(t, `; a also loses \d+ packets \(0.\d%\) and \d+ messages \(0.\d%\)\.$`, r.Bottleneck)
}

func TestReadsAndACKsAreFollowedTheWayTheyGo(t *testing.T) {
	for _, c := range []struct {
		cause      bench.Cause
		text, says string
	}{
		{bench.CauseReceiver, "traffic: [{from: 0, to: 1, op: rdma-read}], links: [{hosts: 0, host: {drain: 100Gb/s}}]", "host0 drains slowly"},
		{bench.CauseCreditLoop, "traffic: [{from: 0, to: 1, op: rdma-read, size: 64KiB}], links: [{hosts: 1, length: 500m}]", "host1 lacks credit"},
		{bench.CauseWindow, "traffic: [{from: 0, op: rdma-read, size: 512B}], links: [{hosts: 0, length: 700m}]", "16 reads outstanding"},
		{bench.CauseOversubscribed, "traffic: [{from: 0, to: 1, op: rdma-read}, {from: 0, to: 2, op: rdma-read}]", "port 1 (to host0)"},
		// The ACKs that host1 owes fill its input buffer, since they wait for a slow host.
		{
			bench.CauseReceiver, `traffic: [{from: 0, to: 1, op: send, size: 256, load: 0.3}, {from: 1, to: 2}, {from: 3, to: 0, load: 0.3}],
			links: [{hosts: 0, host: {drain: 100Gb/s}}], chip: {buffer: {per_vl: 16KiB}}`, "host0 drains slowly",
		},
	} {
		r := benchtest.Measured(t, "{run: {warmup: 30us, duration: 30us}, "+c.text+"}")
		assert.Equal(t, c.cause, r.BottleneckCause, "%s\n%s", c.text, r.Bottleneck)
		assert.Contains(t, r.Bottleneck, c.says, c.text)
	}
}

func TestAFullWireDoesNotBindASenderBelowItsFairShare(t *testing.T) {
	// Host 1 takes all of port 3 that far leaves, and would give up half.
	const text = `{run: {warmup: 30us, duration: 60us}, links: [{hosts: 0, length: 500m}], chip: {buffer: {per_vl: 32KiB}},
		traffic: [{name: far, from: 0, to: 2}, {name: near, from: 1, to: 2}]}`
	r := benchtest.Measured(t, text)
	assert.Equal(t, bench.CauseCreditLoop, r.BottleneckCause, r.Bottleneck)
	assert.NotContains(t, r.Bottleneck, "nearly as tight")
}
