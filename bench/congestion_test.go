package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/testenv"
)

// parkingLot has two switches joined at twice the hosts' rate. The victim shares only that link.
const parkingLot = `
congestion_control: {enabled: true}
link: {speed: HDR}
fabric:
  switches:
    - {name: far, ports: 4, hosts: [remote0, remote1, victim]}
    - {name: near, ports: 5, hosts: [local0, local1, sink, bystander]}
  cables: [{from: far, to: near, speed: NDR}]
traffic:
  - {name: remote, pattern: incast, from: [remote0, remote1], to: sink, load: 1}
  - {name: local, pattern: incast, from: [local0, local1], to: sink, load: 1}
  - {name: victim, from: victim, to: bystander, load: 1}
run: {warmup: 200us, duration: 1ms}
`

func underControl(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err)
	r := benchtest.Run(t.Context(), t, s, bench.Options{})
	require.Zero(t, r.Packets.Dropped)
	return r
}

func requireFairAndFree(t *testing.T, r *bench.Result, unhindered float64) {
	t.Helper()
	sink := 2 * (r.Traffic[0].Throughput + r.Traffic[1].Throughput)
	for _, entry := range r.Traffic[:2] {
		for _, s := range entry.Sources {
			assert.InEpsilon(t, sink/4, s.Throughput, 0.15, "host %d", s.Host)
		}
	}
	assert.GreaterOrEqual(t, r.Traffic[2].Throughput, 0.7*unhindered)
	assert.Greater(t, sink, 0.9)
	assert.Equal(t, r.Packets.Injected, r.Packets.Delivered+r.Packets.InFlight)
	t.Logf("the sink's link is %.3f full, and the victim gets %.3f", sink, r.Traffic[2].Throughput/unhindered)
}

func TestCongestionControlIsFairAndFreesTheVictim(t *testing.T) {
	const off, short = "congestion_control.enabled=false", "run.duration=200us"
	unhindered := underControl(t, parkingLot, off, short, "traffic=[{from: victim, to: bystander, load: 1}]").Traffic[0].Throughput
	require.Greater(t, unhindered, 0.99)

	without := underControl(t, parkingLot, off, short)
	for entry, share := range []float64{1.0 / 6, 1.0 / 3, 1.0 / 6} {
		assert.Nil(t, without.Traffic[entry].CongestionControl)
		for _, s := range without.Traffic[entry].Sources {
			assert.InDelta(t, share, s.Throughput, 0.003, "host %d", s.Host)
		}
	}
	for seed := range testenv.Pick(5, 40) {
		requireFairAndFree(t, underControl(t, parkingLot, fmt.Sprint("run.seed=", seed)), unhindered)
	}
	for _, op := range []string{"ud-send", "send", "rdma-write"} {
		t.Run(op, func(t *testing.T) {
			requireFairAndFree(t, underControl(t, parkingLot, "traffic.remote.op="+op, "traffic.local.op="+op, "traffic.victim.op="+op), unhindered)
		})
	}
}

// With an increase of 0 the queues stay full, so the link between the switches stays a victim.
func TestRootsMarkAndVictimsDoNot(t *testing.T) {
	marks := func(sets ...string) (byPort map[string]uint64, victim int64) {
		r := underControl(t, parkingLot, append(sets, "congestion_control.ccti_increase=0", "run.warmup=20us", "run.duration=40us")...)
		byPort = map[string]uint64{}
		for _, p := range r.Ports {
			if n := p.Counters.PortXmitFECNMarks; n != 0 {
				byPort[fmt.Sprint(p.Switch, "/", p.Port)] = n
			}
		}
		return byPort, r.Traffic[2].CongestionControl.Marks
	}
	const sink, trunk = "near/3", "far/4"
	byPort, victim := marks()
	assert.Greater(t, byPort[sink], uint64(300))
	assert.Less(t, byPort[trunk], uint64(30), "it is a root only until its credit first runs out")
	assert.Zero(t, victim)

	for _, mask := range []string{"all", "4", "0x10"} {
		byPort, victim = marks("congestion_control.victim_mask=" + mask)
		assert.Greater(t, byPort[trunk], uint64(150), mask)
		assert.Positive(t, victim, mask)
	}

	// A slow host leaves its port without credit, so only the mask makes that port mark.
	const slow = "host.drain=50Gb/s"
	masked, _ := marks(slow)
	unmasked, _ := marks(slow, "congestion_control.victim_mask=none")
	assert.Greater(t, masked[sink], unmasked[sink]+40)

	for _, never := range []string{"threshold=0", "packet_size=8KiB"} {
		byPort, _ = marks("congestion_control." + never)
		assert.Empty(t, byPort, never)
	}
	all, _ := marks()
	byPort, _ = marks("congestion_control.marking_rate=3")
	assert.InEpsilon(t, float64(all[sink])/4, float64(byPort[sink]), 0.25)
}

func TestCongestionControlSparesUniformTraffic(t *testing.T) {
	const text = "traffic: [{load: 0.7}]\nrun: {warmup: 10us, duration: 40us}"
	off, on := underControl(t, text).Traffic[0], underControl(t, text, "congestion_control.enabled=true").Traffic[0]
	assert.Positive(t, on.CongestionControl.Marks)
	assert.InEpsilon(t, off.Throughput, on.Throughput, 0.002)
	assert.InEpsilon(t, off.Latency.Mean, on.Latency.Mean, 0.02)
}

func TestTheMostEagerThresholdSparesSmallPackets(t *testing.T) {
	const text = `
chip: {ports: 32}
congestion_control: {enabled: true, threshold: 15, ccti_increase: 0}
traffic: [{size: 256, load: 0.6}]
run: {warmup: 1us, duration: 4us}`
	for _, mtu := range []string{"256", "1024", "4096"} {
		e := underControl(t, text, "chip.mtu="+mtu).Traffic[0]
		assert.Less(t, float64(e.CongestionControl.Marks), 0.01*float64(e.Packets), mtu)
	}
}

func TestTheTableSetsTheRate(t *testing.T) {
	const text = `
congestion_control: {enabled: true, table: "0:7,3:9,1:5,0:1,0:2,1:3,2:1", ccti_min: 2}
traffic: [{name: a, from: 0, to: 1, load: 1}]
run: {warmup: 2us, duration: 100us}`
	flows := filepath.Join(t.TempDir(), "flows.csv")
	require.NoError(t, os.WriteFile(flows, []byte("start_us,source,destination,size_bytes\n0,0,1,64000000\n0,0,2,64000000\n"), 0o600))
	for _, c := range []struct {
		want float64
		sets []string
	}{
		{0.4, nil},
		{0.4, []string{"traffic.a.size=64", "run.duration=5us"}}, // a pause is no whole number of cycles
		{8.0 / 9, []string{"congestion_control.ccti_min=1"}},
		{1, []string{"congestion_control.ccti_min=3"}},
		{0.5, []string{"congestion_control.ccti_min=4"}},
		{2.0 / 3, []string{"congestion_control.ccti_min=5"}},
		{1, []string{"congestion_control.ccti_min=6"}}, // no faster than the link
		{1, []string{"congestion_control.ccti_min=0"}}, // whatever entry 0 says
		{0.5, []string{"congestion_control.ccti_min=3", "version=1"}},
		{0.125, []string{"congestion_control.ccti_min=0", "congestion_control.table_sets=pause"}},
		{0.8, []string{"traffic.a.qps=2"}},
		{0.4, []string{"traffic.a.qps=2", "congestion_control.control=sl"}},
		{1, []string{"congestion_control.sls=1-3"}},
		{0.4, []string{"traffic.a.op=ud-send", "traffic.a.to=1-3"}},
		{0.4, []string{"traffic.a.op=send", "traffic.a.size=64KiB"}},
		{0.4, []string{"traffic.a.op=rdma-write", "traffic.a.size=64KiB"}},
		{0.4, []string{"traffic.a.op=rdma-read", "traffic.a.size=64KiB"}},
		{0.4, []string{"traffic=[{pattern: multicast, from: 0, to: 1-2, load: 1}]"}},
		{0.8, []string{fmt.Sprintf("traffic=[{flows: %q}]", flows)}},
	} {
		entry := benchtest.Measured(t, text, c.sets...).Traffic[0]
		assert.InDelta(t, c.want, entry.Throughput, 0.005, c.sets)
		assert.InDelta(t, 1-c.want, entry.CongestionControl.Paused, 0.01, c.sets)
	}
}

func TestNotificationsAreCountedApart(t *testing.T) {
	const text = `
congestion_control: {enabled: true}
traffic: [{pattern: incast, from: 1-4, to: 0, load: 1, messages: 100}]`
	r := benchtest.Measured(t, text)
	entry, control := r.Traffic[0], r.Traffic[0].CongestionControl
	assert.Equal(t, bench.StatusOK, r.Status)
	assert.EqualValues(t, 400, entry.Packets)
	assert.EqualValues(t, 400, entry.Latency.Samples)
	assert.Positive(t, control.Notifications)
	assert.Equal(t, control.Marks, control.Notifications)
	assert.EqualValues(t, control.Marks, r.Ports[0].Counters.PortXmitFECNMarks)
	assert.EqualValues(t, control.Notifications, r.Ports[0].Counters.PortRcvPkts)
	assert.Equal(t, bench.Packets{Injected: 400 + control.Notifications, Delivered: 400 + control.Notifications}, r.Packets)
	assert.Greater(t, float64(control.PeakIndex), control.MeanIndex)

	limited := benchtest.Measured(t, text, "congestion_control.ccti_limit=3").Traffic[0].CongestionControl
	assert.Equal(t, 3, limited.PeakIndex)

	// Packets that are given one by one are marked, and keep their times.
	listed := benchtest.Measured(t, "congestion_control: {enabled: true}\npackets: [{from: 1, to: 0, count: 40, size: 4KiB}, {from: 2, to: 0, count: 40, size: 4KiB}]")
	assert.Positive(t, listed.Traffic[0].CongestionControl.Marks)
	assert.EqualValues(t, 80, listed.Packets.Injected)
}

func TestCongestionControlRunsAgainAsFilledIn(t *testing.T) {
	for _, keys := range []string{"{enabled: true}", `{enabled: true, victim_mask: 0x6, sls: [0, 2], control: sl, table: "0:0,2:5,0:9", ccti_limit: 1}`} {
		first := benchtest.Measured(t, "traffic: [{pattern: incast, to: 0, load: 1, messages: 20}]\ncongestion_control: "+keys)
		again := benchtest.Measured(t, string(first.Scenario))
		first.Perf, again.Perf = bench.Perf{}, bench.Perf{}
		a, _ := json.Marshal(first) // resultOf has marshalled both
		b, _ := json.Marshal(again)
		assert.JSONEq(t, string(a), string(b))
	}
}
