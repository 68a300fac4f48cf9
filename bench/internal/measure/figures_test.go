package measure_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/units"
)

// packetNS is the time of a 4096 B UC packet on NDR: 4124 wire bytes at 50 a nanosecond.
const packetNS = 82.48

func TestRatesOfASteadyFlow(t *testing.T) {
	for _, clock := range []string{"chip.clock=1GHz", "chip.clock=1.3GHz"} {
		r := benchtest.Measured(t, `
links: [{hosts: 1, speed: HDR}]
traffic: [{pattern: shift, from: 0-1, to: 4-5, load: 0.5, size: 8KiB, arrivals: constant}]`, clock)
		e := r.Traffic[0]
		assert.InDelta(t, 200e3, r.Window.LengthNS, 1e-6)
		assert.InDelta(t, 0.5, e.Offered, 0.002)
		assert.InDelta(t, 0.5, e.MinThroughput, 0.002)
		assert.InDelta(t, 1, e.DeliveredShare, 0.004)
		assert.InEpsilon(t, (200+100)*4096.0/4124, e.GoodputGbps, 0.003)
		assert.InDelta(t, 0.75*200e3/packetNS, e.Packets, 4)
		assert.InDelta(t, e.Packets/2, e.MessagesCompleted, 2)
		assert.Equal(t, e.MessagesCompleted, e.Latency.Samples)
		assert.InDelta(t, packetNS, e.Latency.Min-e.NetworkLatency.Min, 2, "the second packet waits for the first")

		in, out := r.Ports[1], r.Ports[4]
		assert.Equal(t, []string{"host1", "host4"}, []string{in.Peer, out.Peer})
		assert.InDelta(t, 0.5, in.RxUtilization, 0.002)
		assert.InDelta(t, 0.25, out.TxUtilization, 0.002)
		assert.Equal(t, out.TxUtilization, out.VLs[0].TxUtilization)
		assert.InDelta(t, in.VLs[0].RxPackets, out.VLs[0].TxPackets, 2)
		assert.InDelta(t, 1.1*float64(out.VLs[0].TxPackets), out.Counters.PortXmitPkts, 4, "counters include the warm-up")
	}
}

func TestOfferedIsWhatWasCreated(t *testing.T) {
	for keys, want := range map[string]float64{
		"load: 1":                          1,
		"load: 1, start: 120us":            0.5,
		"load: 1, stop: 70us":              1,
		"period: 10us, burst: 1us":         0.1,
		"load: 0.8, arrivals: constant":    0.8, // far more than gets through
		"load: 0.8, size: 0":               0.8, // too many to look at one by one
		"load: 0.8, size: 0, stop: 120us":  0.8,
		"load: 1, messages: 1, start: 1ms": 0,
	} {
		r := benchtest.Unchecked(t, "{traffic: [{pattern: incast, "+keys+"}], run: {warmup: 20us, duration: 200us}, host: {drain: 10Gb/s}}")
		assert.InDelta(t, want, r.Traffic[0].Offered, 0.003, keys)
	}
}

func TestHostLatencyIsAddedToMessagesAlone(t *testing.T) {
	const text = "traffic: [{from: 0, to: 1, messages: 1}]"
	plain, slow := benchtest.Measured(t, text).Traffic[0], benchtest.Measured(t, text, "links=[{hosts: 1, host: {latency: 300ns}}]").Traffic[0]
	assert.Equal(t, plain.NetworkLatency, plain.Latency.Latency)
	assert.Equal(t, plain.NetworkLatency, slow.NetworkLatency)
	assert.InDelta(t, plain.Latency.Max+300, slow.Latency.Max, 1e-9)
	assert.Nil(t, plain.RoundTrip)
}

func TestPingPong(t *testing.T) {
	r := benchtest.Measured(t, "{host: {latency: 100ns}, traffic: [{pattern: ping-pong, from: 0, to: 1, size: 5000, messages: 50}]}")
	e := r.Traffic[0]
	assert.EqualValues(t, 50, e.MessagesCompleted)
	assert.EqualValues(t, 100, e.Latency.Samples)
	assert.EqualValues(t, 200, e.Packets)
	require.NotNil(t, e.RoundTrip)
	assert.EqualValues(t, 50, e.RoundTrip.Samples)
	assert.InDelta(t, 2*e.Latency.Mean, e.RoundTrip.Mean, 1e-6)
	assert.InDelta(t, 50*e.RoundTrip.Mean-100, r.Window.LengthNS, 2, "back to back")
	assert.InDelta(t, 50*(4124+932)/50.0/r.Window.LengthNS, e.Throughput, 1e-9)
	assert.InDelta(t, e.Offered, e.Throughput, 1e-9)
	assert.Equal(t, r.Ports[0].Counters.PortRcvData, r.Ports[1].Counters.PortRcvData, "answers have the pings' size")

	paced := benchtest.Measured(t, "traffic: [{pattern: ping-pong, from: 0, to: 1, load: 0.01, arrivals: constant}]")
	assert.InDelta(t, 0.01, paced.Traffic[0].Throughput, 0.0005)

	many := benchtest.Measured(t, "traffic: [{pattern: ping-pong, to: 0, size: {8: 1, 9000: 1}, messages: 40}]")
	assert.EqualValues(t, 7*40, many.Traffic[0].RoundTrip.Samples)
	for _, p := range many.Ports {
		assert.Equal(t, p.Counters.PortRcvData, p.Counters.PortXmitData)
	}
}

func TestMulticastCountsPerFanOut(t *testing.T) {
	r := benchtest.Measured(t, "traffic: [{pattern: multicast, from: [0, 7], to: 0-3, load: 0.1, size: 1KiB, messages: 100}]")
	e := r.Traffic[0]
	assert.Equal(t, bench.Packets{Injected: 200, Delivered: 100*3 + 100*4}, r.Packets)
	assert.EqualValues(t, 200, e.MessagesCompleted)
	assert.EqualValues(t, 700, e.Latency.Samples)
	for _, s := range e.Sources {
		assert.InDelta(t, 100*(1024+74+2)/50.0/r.Window.LengthNS, s.Throughput, 1e-9)
	}
}

func TestOldestPendingCoversSourcesAndWires(t *testing.T) {
	const run = "run: {warmup: 0us, duration: 4us}"
	onTheWire := benchtest.Measured(t, "{link: {length: 1km, medium: fibre}, traffic: [{from: 0, to: 1, messages: 1, start: 1us}], "+run+"}")
	assert.Equal(t, 3000.0, onTheWire.Traffic[0].Latency.OldestPending)
	assert.Equal(t, bench.Packets{Injected: 1, InFlight: 1}, onTheWire.Packets)
	assert.Contains(t, onTheWire.Warnings[len(onTheWire.Warnings)-1], "no message arrived")

	atTheSource := benchtest.Measured(t, "{traffic: [{from: 0, to: 1, messages: 1, size: 1MiB, start: 1us}], "+run+"}")
	assert.Equal(t, 3000.0, atTheSource.Traffic[0].Latency.OldestPending)

	assert.Zero(t, benchtest.Measured(t, "{traffic: [{from: 0, to: 1, start: 5us}], "+run+"}").Traffic[0].Latency.OldestPending)
}

func TestPercentilesSayWhenSamplesAreFew(t *testing.T) {
	for messages, want := range map[int][]string{
		19: {"p50", "p99", "p999"}, 20: {"p99", "p999"}, 999: {"p99", "p999"}, 1000: {"p999"}, 10_000: {},
	} {
		r := benchtest.Measured(t, fmt.Sprintf("traffic: [{from: 0, to: 1, size: 8, messages: %d}]", messages))
		assert.Equal(t, want, r.Traffic[0].Latency.TooFewSamples, messages)
	}
}

func TestSRAMAddsUpEveryPort(t *testing.T) {
	r := benchtest.Measured(t, `
chip: {vls: 2, buffer: {per_vl: [64KiB, 8KiB], egress: 16KiB, vl15: 1KiB}}
links: [{hosts: 0, buffer: {per_vl: 128KiB}}]
traffic: []`)
	assert.Equal(t, bench.SRAM{Input: (7*72 + 256) * units.KiB, Egress: 8 * 32 * units.KiB, VL15: 16 * units.KiB}, r.SRAM)
	assert.Equal(t, r.SRAM.Input+r.SRAM.Egress+r.SRAM.VL15, r.SRAMBytes)
	assert.Equal(t, 8*units.KiB, r.Ports[1].VLs[1].Input.Capacity)
}

func TestDropsAreCountedByReasonAndEntry(t *testing.T) {
	r := benchtest.Measured(t, `
chip: {sl2vl: [0, 15]}
traffic: [{name: kept, load: 0.1}, {name: lost, sl: 1, load: 0.1, arrivals: constant}]`)
	assert.Equal(t, []bench.Drop{{Reason: "vl-mapping", Packets: r.Packets.Dropped}}, r.Drops)
	assert.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.Dropped+r.Packets.InFlight)
	assert.Zero(t, r.Traffic[0].DroppedPackets)
	assert.InDelta(t, 8*0.1*200e3/packetNS, r.Traffic[1].DroppedPackets, 8, "in the window alone")
	assert.Equal(t, bench.StatusOK, r.Status, "what is dropped is no backlog")
}

// One of n incast senders has the wire for 1/n of the time, and stalls for the rest.
func TestWaitsAndStallsOfAnIncast(t *testing.T) {
	r := benchtest.Measured(t, "traffic: [{pattern: incast, from: 1-4}]")
	assert.InDelta(t, 0.75, r.SenderCreditStall, 0.01)
	assert.InDelta(t, 0.75, r.Traffic[0].Sources[0].CreditStall, 0.01)
	assert.InDelta(t, 0.75, r.Ports[1].VLs[0].PeerCreditStall, 0.01)
	assert.Equal(t, r.Wait, r.Ports[0].VLs[0].Wait)
	idle := benchtest.Measured(t, "traffic: [{from: 1, to: 0, messages: 1}]").HopLatency.Mean
	assert.InEpsilon(t, r.HopLatency.Mean-idle, r.Wait.Total(), 0.01, "the causes account for all waiting")
}
