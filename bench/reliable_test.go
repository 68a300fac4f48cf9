package bench_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/testenv"
)

var reliableOps = []string{"send", "rdma-write", "rdma-read"}

// rough is a seeded scenario of reliable traffic through bit errors and link flaps.
type rough struct {
	text     string
	messages int64
	window   int64
	latency  int // of a host, in ns
	anyOrder bool
}

const nearWrap = 1<<24 - 5

func roughCase(seed uint64) rough {
	random := rand.New(rand.NewPCG(seed, 9))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	op := reliableOps[seed%3]
	pattern := pick("uniform", "shift", "permutation", "hotspot", "all-to-all", "incast", "ping-pong")
	if pattern == "ping-pong" && op == "rdma-read" {
		pattern = "uniform"
	}
	const each = 8
	c := rough{messages: 8 * each, window: []int64{1, 3, 8, 4096}[random.IntN(4)]}
	c.latency = 70 * random.IntN(2)
	switch pattern {
	case "incast":
		c.messages -= each
	case "ping-pong":
		c.messages *= 2
	}
	fabric, flapping := "chip: {preset: edr36, ports: 8, mtu: 256}", "3"
	if random.IntN(3) != 0 {
		fabric = "chip: {preset: edr36, ports: 4, mtu: 256}\nsubnet_manager: {sweep_delay: 1us}\nfabric: {topology: fat-tree, levels: 2, hosts: 8, adaptive: " + pick("true", "true", "false") + "}"
		flapping = "leaf1/3"
	}
	// A short flap at the very start takes some requests of a burst, and leaves later ones.
	down, lasts := 300+random.IntN(2000), 1+random.IntN(3000)
	if random.IntN(2) == 0 {
		down, lasts = 0, 5
		flapping = "2"
	}
	c.text = fmt.Sprintf(`%s
link: {fec: none, ber: %s, credit_update: {keep_alive: 1us}}
host: {latency: %dns}
congestion_control: {enabled: %s, threshold: 15}
reliable: {timeout: 12us, window: %d, ack_every: %s, outstanding_reads: %s, first_psn: %d}
traffic: [{op: %s, pattern: %s, messages: %d, qps: %s, load: %s, size: {0: 1, 61: 1, 256: 1, 1001: 2, 3KiB: 1}}]
events: [{at: %dns, link_down: %s}, {at: %dns, link_up: %[15]s}, {at: 6us, link_down: 5}, {at: %[17]dns, link_up: 5}]
run: {seed: %d}`, fabric, pick("1e-6", "4e-6"), c.latency, pick("false", "false", "true"), c.window, pick("1", "4", "16"), pick("1", "2", "16"), nearWrap,
		op, pattern, each, pick("1", "3"), pick("1", "1", "0.3"), down, flapping, down+lasts, 6100+random.IntN(9000), seed)
	c.anyOrder = seed%5 == 4
	c.text = strings.Replace(c.text, "reliable: {", fmt.Sprintf("reliable: {out_of_order: %t, ", c.anyOrder), 1)
	return c
}

func parsed(t *testing.T, text string, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err, text)
	return benchtest.Briefly(t, s)
}

func TestReliableDeliversEachMessageOnceAndInOrder(t *testing.T) {
	var naks, timeouts, duplicates, dropped, reordered, wraps [3]int64
	for seed := range testenv.Pick[uint64](45, 300) {
		c := roughCase(seed)
		s := parsed(t, c.text)
		book := newPSNJudge(t, s.Network(), nearWrap, c.window)
		book.anyOrder = c.anyOrder
		r := benchtest.Run(t.Context(), t, s, bench.Options{Probe: book})
		e := r.Traffic[0]
		require.Equal(t, bench.StatusOK, r.Status, c.text)
		book.requireSettled()
		require.Equal(t, c.messages, book.messages, c.text)
		require.Equal(t, c.messages, e.Latency.Samples, c.text)
		require.Equal(t, []int64{book.packets, book.resent, book.acks, book.naks},
			[]int64{e.Packets, e.RetransmittedPackets, e.Reliable.ACKs, e.Reliable.NAKs}, c.text)
		require.InDelta(t, float64(book.latency)/1000/float64(book.messages)+float64(c.latency), e.Latency.Mean, 1e-6)
		if e.RoundTrip == nil {
			require.InEpsilon(t, float64(book.payload), e.GoodputGbps*r.Window.LengthNS/8, 1e-9, c.text)
			require.Equal(t, c.messages, e.MessagesCompleted, c.text)
		}
		require.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.Dropped, c.text)
		require.Zero(t, e.Latency.OldestPending)
		for sum, n := range map[*[3]int64]int64{
			&naks: e.Reliable.NAKs, &timeouts: e.Reliable.Timeouts, &duplicates: e.Reliable.DuplicatePackets,
			&dropped: r.Packets.Dropped, &reordered: e.Delivery.ReorderedPackets, &wraps: book.wraps,
		} {
			sum[seed%3] += n
		}
	}
	t.Log("by op: NAKs", naks, "time-outs", timeouts, "duplicates", duplicates, "dropped", dropped, "reordered", reordered, "wraps", wraps)
	for _, sum := range [][3]int64{naks, timeouts, duplicates, dropped, reordered, wraps} {
		assert.NotContains(t, sum, int64(0), "the cases miss something")
	}
}

func TestReliableResultsDoNotDependOnHowTheyAreRun(t *testing.T) {
	for seed := range testenv.Pick[uint64](6, 12) {
		c := roughCase(seed)
		// A time-out shorter than a round trip expires while ports are busy, and ends some connections.
		for _, sets := range [][]string{nil, {"reliable.timeout=330ns", "run.warmup=1us", "run.duration=4us"}} {
			s := parsed(t, c.text, sets...)
			document := func(o bench.Options) string {
				r := benchtest.Run(t.Context(), t, s, o)
				r.Perf = bench.Perf{}
				text, err := json.Marshal(r)
				require.NoError(t, err)
				return string(text)
			}
			want := document(bench.Options{Workers: 1})
			require.Equal(t, want, document(bench.Options{Workers: 3}), c.text)
			if sets != nil || testenv.Full() {
				require.Equal(t, want, document(bench.Options{WakeAll: true}), c.text)
			}
		}
	}
}

func TestNoErrorRateHangsReliableTraffic(t *testing.T) {
	for _, op := range reliableOps {
		for _, ber := range []string{"1e-5", "1e-4", "1e-3", "0.03", "0.5", "1"} {
			r := benchtest.Measured(t, "{chip: {preset: edr36}, link: {fec: none}, traffic: [{from: 0-1, to: 0-2, size: 9KiB, messages: 4}]}",
				"traffic.0.op="+op, "link.ber="+ber, "reliable.timeout=20us")
			e := r.Traffic[0]
			assert.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.Dropped+r.Packets.InFlight)
			if r.Status == bench.StatusOK {
				assert.EqualValues(t, 8, e.MessagesCompleted, op, ber)
			} else {
				assert.Positive(t, e.Reliable.FailedConnections, op, ber)
			}
			if ber == "1" {
				assert.Equal(t, bench.StatusFailed, r.Status, op)
				assert.Zero(t, e.MessagesCompleted)
				assert.EqualValues(t, 8, e.Reliable.FlushedMessages)
			}
		}
	}
}

func TestTheRetryLimitEndsInAReportedError(t *testing.T) {
	for _, op := range reliableOps {
		r := benchtest.Measured(t, `
reliable: {timeout: 10us, retries: 3}
events: [{at: 0ns, link_down: 1}]
traffic: [{name: lost, from: 0, to: 1, size: 64, messages: 5}, {name: fine, op: send, from: 0, to: 2, messages: 5}]`, "traffic.lost.op="+op)
		assert.Equal(t, bench.StatusFailed, r.Status)
		assert.Equal(t, bench.CauseConnectionFailed, r.BottleneckCause)
		assert.Equal(t, &bench.ReliableResult{
			Timeouts: 4, Connections: 1, FailedConnections: 1, FlushedMessages: 5,
			Failures: []bench.ConnectionFailure{{Host: 0, Peer: 1, QP: 2, AtNS: 40_000, Cause: "timeout"}},
		}, r.Traffic[0].Reliable)
		assert.EqualValues(t, 3*5, r.Traffic[0].RetransmittedPackets)
		assert.EqualValues(t, 40_001, r.Cycles)
		assert.EqualValues(t, 5, r.Traffic[1].MessagesCompleted)
		assert.Contains(t, r.Warnings[len(r.Warnings)-1]+r.Warnings[0], "ran out of retries")
	}
}

func TestASenderGoesOnWithItsOtherConnections(t *testing.T) {
	const text = `
reliable: {timeout: 2us, retries: 0}
events: [{at: 0ns, link_down: 1}]
traffic: [{op: send, pattern: all-to-all, from: 0, to: 1-2, messages: 200}]`
	e := benchtest.Measured(t, text).Traffic[0]
	assert.Equal(t, []int64{100, 100}, []int64{e.MessagesCompleted, e.Reliable.FlushedMessages})

	// Beside endless traffic, the run outlasts time-outs that are longer than its usual patience.
	r := benchtest.Measured(t, "{events: [{at: 0ns, link_down: 1}], traffic: [{op: send, from: 0, to: 1, messages: 1}, {from: 2, to: 3, load: 1e-5}]}",
		"reliable.timeout=6ms", "reliable.retries=1")
	assert.Equal(t, bench.StatusFailed, r.Status)
}

func TestReliableFollowsArithmeticOnAPerfectLink(t *testing.T) {
	const text = "{link: {framing: 2B}, run: {duration: 100us}, traffic: [{from: 0, to: 1, size: 256KiB}]}"
	for op, extensions := range map[string]float64{"send": 0, "rdma-write": 16, "rdma-read": 8} {
		r := benchtest.Measured(t, text, "traffic.0.op="+op)
		e := r.Traffic[0]
		assert.InDelta(t, 1, e.Throughput, 0.001, op)
		assert.InEpsilon(t, 256*1024/(64*(4096+28)+extensions), e.GoodputGbps/400/e.Throughput, 1e-5, op)
		assert.Zero(t, e.RetransmittedPackets)
		assert.Equal(t, bench.StatusOK, r.Status)
		if op != "rdma-read" {
			assert.InDelta(t, e.Packets/16, e.Reliable.ACKs, 1)
		}
	}

	// A window of one packet is stop-and-wait: a packet for each round trip.
	r := benchtest.Measured(t, text, "traffic.0.op=send", "reliable.window=1")
	there := r.Traffic[0].NetworkLatency.Mean
	back := there - (4096-4)*8/400.0
	assert.InEpsilon(t, 100_000/(there+back), r.Traffic[0].Packets, 0.01)
	assert.Equal(t, bench.CauseWindow, r.BottleneckCause)
	r = benchtest.Measured(t, text, "traffic.0.op=rdma-read", "traffic.0.size=4KiB", "reliable.outstanding_reads=1")
	assert.InEpsilon(t, 100_000/(there+back), r.Traffic[0].Packets, 0.01)
	assert.Equal(t, bench.CauseWindow, r.BottleneckCause)

	// Four requesters share the link of the host that they read from.
	r = benchtest.Measured(t, "{run: {duration: 50us}, traffic: [{op: rdma-read, from: 1-4, to: 0}]}")
	assert.InDelta(t, 0.25, r.Traffic[0].MinThroughput, 0.005)
	assert.Equal(t, bench.CauseSenderLink, r.BottleneckCause)
}

func TestReorderingCostsGoBackNButNotAnAdapterThatAcceptsIt(t *testing.T) {
	const text = `
chip: {preset: edr36, ports: 8}
fabric: {topology: fat-tree, levels: 2, hosts: 32, adaptive: true}
traffic: [{pattern: permutation, op: rdma-write, size: 256KiB}]
run: {duration: 30us}`
	entry := func(sets ...string) bench.TrafficResult {
		return benchtest.Run(t.Context(), t, parsed(t, text, sets...), bench.Options{}).Traffic[0]
	}
	static, strict, tolerant := entry("fabric.adaptive=false"), entry("reliable.out_of_order=false"), entry()
	assert.Less(t, strict.Throughput, static.Throughput/2)
	assert.Greater(t, tolerant.Throughput, static.Throughput)
	assert.Positive(t, tolerant.Delivery.ReorderedPackets)
	assert.Zero(t, tolerant.RetransmittedPackets)

	r := benchtest.Run(t.Context(), t, parsed(t, text, "traffic.0.op=rdma-read", "fabric.adaptive=false"), bench.Options{})
	assert.Equal(t, bench.CauseSharedLink, r.BottleneckCause)
}

func TestReliableFlowsFinishThroughLoss(t *testing.T) {
	s := loadFlows(t, "0,0,1,400KiB,0\n0,0,2,40KiB,1\n1us,1,0,0,1\n0,2,1,100KiB,0", "traffic.w.op=rdma-write", "traffic.w.qps=1",
		"reliable.timeout=10us", "events=[{at: 2us, link_down: 1}, {at: 3us, link_up: 1}]")
	book := newPSNJudge(t, s.Network(), 0, 4096)
	e := benchtest.Run(t.Context(), t, s, bench.Options{Probe: book}).Traffic[0]
	book.requireSettled()
	assert.Equal(t, []int64{4, 4}, []int64{e.Flows.Finished, book.messages})
	assert.Positive(t, e.RetransmittedPackets)
}

func TestTheWayBackIsChecked(t *testing.T) {
	const text = "{chip: {ports: 4}, links: [{hosts: 0, buffer: {egress: 1KiB}}], traffic: [{from: 0, to: 1, op: send}]}"
	parsed(t, text)
	_, err := bench.Parse("test", []byte(text), "traffic.0.op=rdma-read")
	assert.ErrorContains(t, err, "cannot hold a packet")
	_, err = bench.Parse("test", []byte(text), "links.0.buffer.egress=28B")
	assert.Error(t, err)
}

// assembler says from events which unreliable messages came whole and in order, by their senders' sequence numbers.
type assembler struct {
	net                       *sim.Network
	before                    map[[2]int64]int64 // by source and Seq: the Seq of the packet before it in its message
	open                      map[[3]int64]int64 // by source, LID and queue pair: the last Seq sent of an unfinished message
	last, latest              map[[3]int64]int64 // by source, receiver and queue pair: the last good Seq, and the highest
	sent, whole, late, packet int64
}

func (a *assembler) Observe(e *sim.Event) {
	p := &e.Packet
	if a.net.IsSwitch(e.Node) {
		return
	}
	id, ends := [2]int64{int64(p.Source), p.Seq}, p.Flags&packet.EndOfMessage != 0
	line := [3]int64{int64(p.Source), int64(p.DLID), int64(p.QP)}
	switch e.Kind {
	case sim.Transmit, sim.Discard:
		a.before[id], a.open[line] = a.open[line], p.Seq+1
		if ends {
			a.open[line] = 0
			a.sent++
		}
	case sim.Deliver:
		a.packet++
		if p.Seq < a.latest[line] {
			a.late++
		}
		a.latest[line] = max(a.latest[line], p.Seq)
		if a.before[id] != 0 && a.before[id] != a.last[line] {
			a.last[line] = -1
		} else if a.last[line] = p.Seq + 1; ends {
			a.whole++
		}
	default:
	}
}

func TestBrokenUnreliableMessagesDoNotComplete(t *testing.T) {
	const text = `
chip: {preset: edr36, ports: 4, mtu: 256}
link: {fec: none, credit_update: {keep_alive: 1us}}
fabric: {topology: fat-tree, levels: 2, hosts: 8}
traffic: [{messages: 40, qps: 2, size: {64: 1, 600: 1, 2KiB: 1}}]`
	for _, op := range []string{"uc-send", "ud-send"} {
		for _, hazard := range []string{"link.ber=1e-5", "fabric.adaptive=true"} {
			s := parsed(t, text, "traffic.0.op="+op, "traffic.0.adaptive=true", hazard)
			a := &assembler{net: s.Network(), before: map[[2]int64]int64{}, open: map[[3]int64]int64{}, last: map[[3]int64]int64{}, latest: map[[3]int64]int64{}}
			e := benchtest.Run(t.Context(), t, s, bench.Options{Probe: a}).Traffic[0]
			assert.Equal(t, []int64{a.whole, a.whole, a.sent - a.whole, a.late},
				[]int64{e.MessagesCompleted, e.Latency.Samples, e.Delivery.LostMessages, e.Delivery.ReorderedPackets}, op, hazard)
			assert.InDelta(t, float64(a.late)/float64(a.packet), e.Delivery.ReorderedShare, 1e-12)
			assert.Positive(t, e.Delivery.DiscardedMessages)
			assert.Equal(t, hazard == "fabric.adaptive=true", a.late != 0)
		}
	}
	assert.Nil(t, benchtest.Run(t.Context(), t, parsed(t, text), bench.Options{}).Traffic[0].Delivery)

	// With single packets, and a window that cuts through those in flight, each drop is a lost message.
	e := benchtest.Run(t.Context(), t, parsed(t, text, "link.ber=1e-5", "traffic.0.size=200", "traffic.0.messages=unlimited", "run={warmup: 2us, duration: 3us}"), bench.Options{}).Traffic[0]
	assert.Positive(t, e.DroppedPackets)
	assert.Equal(t, e.DroppedPackets, e.Delivery.LostMessages)
}

func TestALostPingOrSegmentEndsTheRunAndSaysWhy(t *testing.T) {
	const flap = "events: [{at: 1us, link_down: 1}, {at: 2us, link_up: 1}]\n"
	r := benchtest.Measured(t, flap+"traffic: [{pattern: ping-pong, from: 0, to: 1, size: 20KiB, messages: 10}]")
	assert.Less(t, r.Traffic[0].RoundTrip.Samples, int64(10))
	assert.Contains(t, fmt.Sprint(r.Warnings), "a ping or an answer was lost")

	for _, algorithm := range []string{"ring", "recursive-doubling", "sharp"} {
		r = benchtest.Measured(t, flap+"collectives: [{hosts: 0-3, size: 256KiB, transport: unreliable}]", "host.adapter=ideal", "collectives.0.algorithm="+algorithm)
		assert.Equal(t, bench.StatusDeadlock, r.Status, algorithm)
		assert.False(t, r.Collectives[0].Finished)
		assert.Contains(t, fmt.Sprint(r.Warnings), "collectives send nothing twice")
	}
}

func TestCongestionControlPacesReliableFlows(t *testing.T) {
	const text = "{run: {warmup: 100us, duration: 50us}, traffic: [{op: rdma-write, from: 1-4, to: 0, size: 64KiB}]}"
	free, paced := benchtest.Measured(t, text).Traffic[0], benchtest.Measured(t, text, "congestion_control.enabled=true").Traffic[0]
	assert.Less(t, paced.NetworkLatency.Mean, free.NetworkLatency.Mean/2)
	assert.Zero(t, paced.RetransmittedPackets)
}
