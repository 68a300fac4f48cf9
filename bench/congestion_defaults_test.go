package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/internal/testenv"
)

// The tests in this file measure the tables of docs/reference/congestion.md. Run them with -v to see the figures.

const controlOff = "congestion_control.enabled=false"

func TestTheDefaultsFreeAVictimBesideAnyIncast(t *testing.T) {
	const text = `
chip: {ports: %d}
congestion_control: {enabled: true}
traffic: [{name: in, pattern: incast, from: 1-%d, to: 0}, {name: victim, from: 1, to: %d, load: 0.5}]
run: {warmup: %s, duration: 2ms}`
	for _, c := range []struct {
		ports, senders int
		warmup         string
		sink           float64
	}{{64, 2, "200us", 0.85}, {64, 8, "200us", 0.93}, {64, 32, "1ms", 0.95}, {64, 62, "2ms", 0.95}, {254, 252, "10ms", 0.95}} {
		r := underControl(t, fmt.Sprintf(text, c.ports, c.senders, c.ports-1, c.warmup))
		sink, victim := float64(c.senders)*r.Traffic[0].Throughput, r.Traffic[1]
		t.Logf("%d senders: the victim gets %.3f in %.0f ns, and the sink's link is %.3f full", c.senders, victim.Throughput, victim.Latency.Mean, sink)
		assert.InDelta(t, 0.5, victim.Throughput, 0.01, "%d senders", c.senders)
		assert.Less(t, victim.Latency.Mean, 2000.0, "%d senders", c.senders)
		assert.Greater(t, sink, c.sink, "%d senders", c.senders)
	}
}

func TestTheDefaultsFreeAVictimBehindSmallBuffers(t *testing.T) {
	for _, size := range []string{"16KiB", "32KiB"} {
		assert.Greater(t, underControl(t, parkingLot, "chip.buffer.per_vl="+size).Traffic[2].Throughput, 0.98, size)
	}
}

func TestTheDefaultsCostUniformMessagesNoThroughput(t *testing.T) {
	const text = `
chip: {ports: 8}
congestion_control: {enabled: true}
traffic: [{load: 0.7, size: 64KiB}]
run: {warmup: 1ms, duration: 1ms}`
	cases := [][]string{nil, {"traffic.op=rdma-write"}, {"traffic.load=1"}, {"chip.ports=64"}, {"traffic.qps=8"}, {"congestion_control.ccti_timer=41"}}
	for _, sets := range cases[:testenv.Pick(3, len(cases))] {
		off, on := underControl(t, text, append(sets, controlOff)...).Traffic[0], underControl(t, text, sets...).Traffic[0]
		t.Logf("%v: %.3f, mean %.0f ns, p99 %.0f ns without control; %.3f, %.0f, %.0f with it",
			sets, off.Throughput, off.Latency.Mean, off.Latency.P99, on.Throughput, on.Latency.Mean, on.Latency.P99)
		assert.Greater(t, on.CongestionControl.MeanIndex, 1.0, sets)
		assert.Greater(t, on.Throughput, 0.99*off.Throughput, sets)
	}
}

func TestASwampedDestinationHoldsUpNoOther(t *testing.T) {
	const text = `
chip: {ports: 16}
congestion_control: {enabled: true}
traffic: [{pattern: hotspot, from: 1-15, hot_share: 0.4, load: 0.5}]
run: {warmup: 500us, duration: 500us}`
	// All that is not for host 0 arrives, and the senders share its link.
	const want = 0.5*0.6*14/15 + 1.0/15
	for _, op := range []string{"uc-send", "rdma-write"} {
		e := underControl(t, text, "traffic.op="+op).Traffic[0]
		t.Logf("%s: %.3f", op, e.Throughput)
		assert.InDelta(t, want, e.Throughput, 0.006, op)
		assert.InDelta(t, 0.5, e.Offered, 0.006, op)
		assert.Greater(t, e.Latency.OldestPending, 500_000.0, "the messages for host 0 still wait")
	}
	off := underControl(t, text, controlOff).Traffic[0].Throughput
	t.Logf("without control: %.3f", off)
	assert.Less(t, off, want/2)
}
