package measure_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
)

// One of 8 senders is blocked from the start, and makes its messages evenly over 100 µs.
func TestPercentilesCountPendingMessagesAtTheirAge(t *testing.T) {
	for _, kind := range [][]string{
		{"traffic.a.size=1KiB"}, {"traffic.a.size=8KiB", "traffic.a.qps=3"}, {"traffic.a.size=1KiB", "traffic.a.op=send"},
	} {
		r := benchtest.Measured(t, `{traffic: [{name: a, pattern: shift, load: 0.5, arrivals: constant}],
			events: [{at: 0, host_stall: 5}], run: {warmup: 0, duration: 100us}}`, kind...)
		l := r.Traffic[0].Latency
		assert.Less(t, l.P50, 1000.0, kind)
		assert.InDelta(t, 100e3*(1-8*0.01), l.P99, 500, kind)
		assert.InDelta(t, 100e3*(1-8*0.001), l.P999, 500, kind)
		assert.Equal(t, l.OldestPending, l.Max, kind)
		assert.Less(t, l.Mean, 1000.0, "the mean is of those that arrived")
		assert.Greater(t, r.Traffic[0].OldestInNetworkNS, 99e3, kind)
	}
}

// Over a long cable a message waits for its ACK for twice its latency.
func TestADeliveredMessageIsNotPending(t *testing.T) {
	l := benchtest.Measured(t, "{link: {length: 100m, medium: fibre}, traffic: [{pattern: shift, op: send, load: 0.3, arrivals: constant}]}").Traffic[0].Latency
	assert.InEpsilon(t, l.Min, l.Max, 0.1)
}

// The backlog is too long to be looked at message by message.
func TestALongBacklogCountsAtItsMeanRate(t *testing.T) {
	r := benchtest.Measured(t, `{traffic: [{pattern: shift, load: 0.5, size: 64B}], host: {withhold: [{vls: 0}]}, run: {warmup: 0, duration: 10ms}}`)
	l := r.Traffic[0].Latency
	assert.InEpsilon(t, 5e6, l.P50, 0.01)
	assert.InEpsilon(t, 9.9e6, l.P99, 0.002)
}

func TestLostMessagesCountAsTheSlowest(t *testing.T) {
	const lossy = "{link: {fec: none}, traffic: [{pattern: uniform, load: 0.5, size: 8KiB}], run: {warmup: 10us, duration: 1ms}}"
	assert.Nil(t, benchtest.Measured(t, lossy, "run.duration=20us").Traffic[0].Latency.CountingLost)
	e := benchtest.Measured(t, lossy, "link.ber=4e-8").Traffic[0]
	require.InDelta(t, 0.005, float64(e.LostMessages)/float64(e.MessagesCompleted), 0.002)
	assert.Equal(t, e.Delivery.LostMessages, e.LostMessages)
	assert.Greater(t, e.Latency.CountingLost["p99"], e.Latency.P99)
	assert.Less(t, e.Latency.CountingLost["p99"], e.Latency.P999)
	assert.NotContains(t, e.Latency.CountingLost, "p999")

	// No receiver counts what the tables drop.
	dropped := benchtest.Measured(t, "{chip: {sl2vl: [15]}, traffic: [{pattern: shift, size: 16KiB, messages: 5}]}").Traffic[0]
	assert.EqualValues(t, 8*5, dropped.LostMessages)
}

func flowsFile(t *testing.T, rows string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(path, []byte("start_s,source,destination,size_bytes\n"+rows), 0o600))
	return strconv.Quote(path)
}

func TestRatesOfFiniteWorkLeaveOutTheTimeBeforeIt(t *testing.T) {
	early := benchtest.ByDefault(t, "traffic: [{flows: "+flowsFile(t, "0,2,1,200000\n0.000001,3,1,200000\n")+"}]")
	file := flowsFile(t, "2,2,1,200000\n2.000001,3,1,200000\n")
	late := benchtest.ByDefault(t, "traffic: [{flows: "+file+"}]")
	assert.InDelta(t, 387, early.Traffic[0].GoodputGbps, 1)
	assert.InDelta(t, 387, late.Traffic[0].GoodputGbps, 1)
	assert.Equal(t, early.Bottleneck, late.Bottleneck)
	assert.Greater(t, late.Ports[1].TxUtilization, 0.95)

	beside := benchtest.ByDefault(t, "traffic: [{from: 5, to: 6, messages: 1}, {flows: "+file+"}]")
	assert.InDelta(t, 387, beside.Traffic[1].GoodputGbps, 1)
	assert.Equal(t, bench.StatusOK, beside.Status)
}

func TestFlowsUnderWayCountAtTheirAge(t *testing.T) {
	r := benchtest.ByDefault(t, "{run: {warmup: 0, duration: 10us}, traffic: [{flows: "+flowsFile(t, "0,0,1,64\n0,2,3,1000000\n1,4,5,64\n")+"}]}")
	f := r.Traffic[0].Flows
	assert.EqualValues(t, 2, f.Unfinished)
	assert.InDelta(t, 10e3, f.Completion.P99, 1)
	assert.Less(t, f.Completion.P50, 1e3)
}

func TestRatesOfAnEntryThatStopsAreOverItsOwnTime(t *testing.T) {
	const text = `{chip: {ports: 4}, link: {length: 100m, medium: fibre},
		traffic: [{name: job, from: 0, to: 1, load: 0.8, arrivals: constant, stop: 100us}, {name: bg, from: 2, to: 3, load: 0.5}]}`
	job := benchtest.ByDefault(t, text).Traffic[0]
	assert.InDeltaSlice(t, []float64{0.8, 0.8, 1}, []float64{job.Offered, job.Throughput, job.DeliveredShare}, 0.002)
	slow := benchtest.ByDefault(t, text, "links=[{hosts: 0, buffer: {per_vl: 16640B}}]").Traffic[0]
	assert.InDeltaSlice(t, []float64{0.8, 0.255, 0.255 / 0.8}, []float64{slow.Offered, slow.Throughput, slow.DeliveredShare}, 0.005)
}
