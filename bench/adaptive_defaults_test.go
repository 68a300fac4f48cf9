package bench_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

const adaptiveTree = "chip: {ports: 8}\nfabric: {topology: fat-tree, hosts: 32, adaptive: true}\n"

func TestAdaptiveRoutingLosesNoMessageByDefault(t *testing.T) {
	e := underControl(t, adaptiveTree+"traffic: [{pattern: permutation, size: 64KiB, load: 0.9}]\nrun: {warmup: 100us, duration: 200us}").Traffic[0]
	assert.InDelta(t, 0.88, e.Throughput, 0.02)
	assert.Positive(t, e.Delivery.ReorderedPackets)
	assert.Zero(t, e.Delivery.LostMessages+e.RetransmittedPackets)
	assert.False(t, e.Delivery.KeptToTables)
	assert.InEpsilon(t, e.GoodputGbps, float64(e.MessagesCompleted)*8*65536/200_000, 0.01)
}

func TestAdaptiveWritesSendNothingTwiceByDefault(t *testing.T) {
	const text = adaptiveTree + "traffic: [{pattern: all-to-all, size: 32KiB, messages: 31, qps: 8, op: rdma-write}]"
	// The bytes alone take 20.5 µs. Senders that are out of step also wait for each other at the receivers.
	for inStep, ns := range map[string]float64{"true": 22_000, "false": 25_000} {
		r := underControl(t, text, "traffic.in_step="+inStep)
		assert.InDelta(t, ns, float64(r.Cycles), 1000)
		assert.EqualValues(t, 32*31, r.Traffic[0].MessagesCompleted)
		assert.Zero(t, r.Traffic[0].RetransmittedPackets)
	}
}

func TestTrafficThatNeedsOrderKeepsToTheTables(t *testing.T) {
	const text = adaptiveTree + "traffic: [{pattern: permutation, size: {64B: 1, 20KiB: 1}}]\nrun: {warmup: 0us, duration: 5us}"
	for _, keys := range [][]string{
		{"traffic.op=uc-send"},
		{"traffic.op=ud-send"},
		{"traffic.op=uc-send", "traffic.pattern=ping-pong", "traffic.offset=5"},
		{"traffic.op=rdma-write", "traffic.adaptive=false"},
		{"traffic.op=rdma-read", "traffic.adaptive=false"},
	} {
		e, static := underControl(t, text, keys...).Traffic[0], underControl(t, text, append(keys, "fabric.adaptive=false")...).Traffic[0]
		assert.Equal(t, &bench.Delivery{KeptToTables: true}, e.Delivery, keys)
		assert.Equal(t, static.Latency, e.Latency, keys)
		assert.Positive(t, e.MessagesCompleted, keys)
	}
	single := underControl(t, text, "traffic.size=4KiB").Traffic[0]
	assert.Nil(t, single.Reliable)
	assert.Positive(t, single.Delivery.ReorderedPackets, "messages of one packet need no order")
}

func TestFlowsFinishUnderAdaptiveRouting(t *testing.T) {
	const flows = "0,0,4,400KiB\n0,1,5,400KiB\n0,2,6,400KiB\n0,3,4,400KiB\n0,8,5,400KiB"
	for op, byTable := range map[string]bool{"null": false, "uc-send": true} {
		s := loadFlows(t, flows, "chip.ports=8", "fabric={topology: fat-tree, hosts: 32, adaptive: true}", "traffic.w.op="+op)
		r := benchtest.Run(t.Context(), t, s, bench.Options{})
		e := r.Traffic[0]
		require.EqualValues(t, 5, e.Flows.Finished, op)
		assert.Zero(t, e.RetransmittedPackets, op)
		assert.Equal(t, byTable, e.Delivery.KeptToTables, op)
		assert.Equal(t, byTable, e.Delivery.ReorderedPackets == 0, op)
		assert.Equal(t, r.Traffic, underControl(t, string(r.Scenario)).Traffic, "as filled in")
	}
}
