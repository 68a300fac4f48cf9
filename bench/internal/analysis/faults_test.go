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

const (
	shortRun    = "run: {warmup: 5us, duration: 60us}\n"
	lonePair    = "chip: {ports: 4}\ntraffic: [{name: a, from: 0, to: 1}]\n"
	managedTree = "chip: {ports: 8}\nfabric: {topology: fat-tree, hosts: 16}\nsubnet_manager: {sweep_delay: 10us}\n"
	noisy       = "link: {speed: EDR, fec: none, ber: 2e-6}\n"
)

func TestTheVerdictNamesWhatWentWrong(t *testing.T) {
	t.Parallel()
	const ok, saturated, stuck = bench.StatusOK, bench.StatusSaturated, bench.StatusDeadlock
	for _, c := range []struct {
		cause  bench.Cause
		status bench.Status
		says   string
		text   string
		sets   []string
	}{
		{bench.CauseBitErrors, ok, "a loses", lonePair + noisy + shortRun, nil},
		{bench.CauseBitErrors, ok, "all damage is on the link from switch0/2 to host1", lonePair + shortRun + "links: [{hosts: 1, fec: none, ber: 2e-6}]", nil},
		{bench.CauseReplays, saturated, "replays", lonePair + shortRun + "link: {ber: 1.6e-3, retransmission: true}", nil},
		{bench.CauseOversubscribed, saturated, "port 1 ", "chip: {ports: 8}\ntraffic: [{pattern: incast}]\nlink: {ber: 1.6e-3, retransmission: true}\n" + shortRun, nil},
		{bench.CauseLostCredit, saturated, "keep-alive", lonePair + "link: {fec: none, ber: 2e-5, credit_update: {keep_alive: 500us}}\nrun: {duration: 1ms}", []string{"traffic.a.size=256", "chip.mtu=256", "chip.buffer.per_vl=512"}},
		{bench.CauseCreditLoop, saturated, "buffer binds", lonePair + "link: {ber: 1.2e-3, length: 1km, medium: fibre}\nrun: {duration: 1ms}", nil},
		{bench.CauseLostCredit, stuck, "not in a credit loop: the link from host0 to switch0/1 is dead", lonePair + "link: {ber: 1}", []string{"traffic.a.messages=100"}},

		{bench.CauseOutage, ok, "between switch0/2 and host1 is out of use from 20.0 µs on.", lonePair + shortRun + "events: [{at: 20us, link_down: switch0/2}]", []string{"subnet_manager.sweep_delay=1ms"}},
		{bench.CauseOutage, ok, "switch spine0 is out of use from 20.0 µs on, and the tables change at 30.0 µs", managedTree + shortRun + "traffic: [{load: 0.3}]\nevents: [{at: 20us, switch_down: spine0}]", nil},
		{bench.CauseNoRoute, ok, "switch leaf3 is out of use", managedTree + shortRun + "traffic: [{from: 0-3, load: 0.3}]\nevents: [{at: 6us, switch_down: leaf3}]", nil},
		{bench.CauseOversubscribedTier, saturated, "the 3 links", managedTree + "run: {warmup: 20us, duration: 20us}\ntraffic: [{pattern: shift, offset: 4}]\nevents: [{at: 1us, switch_down: spine0}]", nil},

		{bench.CauseStalledHost, saturated, "host1 takes no packets from 20.0 µs to 40.0 µs", lonePair + shortRun + "events: [{at: 20us, host_stall: 1}, {at: 40us, host_resume: 1}]", nil},
		{bench.CauseStalledHost, stuck, "not in a credit loop: host1 stops taking packets at 20.0 µs", lonePair + shortRun + "events: [{at: 20us, host_stall: 1}]", nil},
		{bench.CauseStalledHost, saturated, "lifetimes discard", lonePair + shortRun + "events: [{at: 20us, host_stall: 1}]", []string{"chip.lifetimes.switch=1us"}},
		{bench.CauseLifetime, ok, "port 1 (to host0), whose wire is 100% full", "chip: {ports: 4, lifetimes: {switch: 500ns}}\ntraffic: [{pattern: incast}]\n" + shortRun, nil},

		{bench.CauseRetransmission, saturated, "bit errors", lonePair + noisy + shortRun + "reliable: {timeout: 10us}", []string{"traffic.a.op=send"}},
		{bench.CauseRetransmission, saturated, "stand still", lonePair + "link: {fec: none, ber: 3e-6}\nrun: {warmup: 0us, duration: 1ms}", []string{"traffic.a.op=send"}},
		{bench.CauseRetransmission, saturated, "adaptive routing reorders", managedTree + "run: {warmup: 1us, duration: 4us}\ntraffic: [{pattern: permutation, op: send, size: {64B: 1, 4KiB: 1}}]\nreliable: {timeout: 10us, out_of_order: false}", []string{"fabric.adaptive=true"}},
		{bench.CauseRetransmission, ok, "stand still", lonePair + "events: [{at: 2us, link_down: switch0/2}, {at: 3us, link_up: switch0/2}]\nsubnet_manager: {sweep_delay: 1us}", []string{"traffic.a.op=send", "traffic.a.messages=30"}},
		{bench.CauseConnectionFailed, bench.StatusFailed, "is out of use", lonePair + shortRun + "reliable: {timeout: 3us, retries: 1}\nevents: [{at: 20us, link_down: switch0/2}]", []string{"traffic.a.op=send"}},

		{bench.CauseCongestionControl, saturated, "port 1 (to host0)", "chip: {ports: 4}\ntraffic: [{pattern: incast}]\ncongestion_control: {enabled: true}\nrun: {warmup: 300us, duration: 200us}", nil},

		{bench.CauseOversubscribed, saturated, "host0 is offered", managedTree + shortRun + "traffic: [{pattern: incast}]", []string{"fabric.adaptive=true"}},
		{bench.CauseOversubscribedTier, saturated, "adaptive routing fills", managedTree + shortRun + "traffic: [{pattern: shift, offset: 8}]", []string{"fabric.adaptive=true", "fabric.oversubscription=3", "fabric.hosts=18"}},
		{bench.CauseOutputContention, saturated, "adaptive", managedTree + shortRun + "traffic: [{size: 64KiB}]", []string{"fabric.adaptive=true"}},
	} {
		t.Run(string(c.cause), func(t *testing.T) {
			r := benchtest.Written(t, c.text, bench.Options{Check: true}, c.sets...)
			t.Log(r.Status, r.Bottleneck)
			assert.Equal(t, c.cause, r.BottleneckCause)
			assert.Equal(t, c.status, r.Status)
			assert.Contains(t, r.Bottleneck, c.says)
			benchtest.CheckTimeline(t, r)
			checkLossesAreCounted(t, r)
		})
	}
}

// checkLossesAreCounted finds every lost packet in a counter. A damaged one may raise a counter at each hop.
func checkLossesAreCounted(t *testing.T, r *bench.Result) {
	t.Helper()
	if r.Packets.Dropped == 0 {
		return
	}
	lost := func(c bench.Counters) (damaged, discarded int64) {
		return int64(c.PortRcvErrors - c.PortRcvBadLinkPkts + c.PortRcvRemotePhysicalErrors), int64(c.PortXmitDiscards + c.PortRcvSwitchRelayErrors)
	}
	require.NotNil(t, r.Errors)
	damaged, discarded := lost(r.Errors.Totals)
	assert.GreaterOrEqual(t, damaged+discarded, r.Packets.Dropped)
	assert.LessOrEqual(t, discarded, r.Packets.Dropped)
	for _, port := range r.Errors.Ports {
		a, b := lost(port.Counters)
		damaged, discarded = damaged-a, discarded-b
	}
	assert.Zero(t, damaged)
	assert.Zero(t, discarded)
}

func TestErrorTotalsCoverPortsThatAreLeftOut(t *testing.T) {
	t.Parallel()
	const text = "chip: {preset: edr36}\nfabric: {topology: fat-tree, hosts: 216}\nlink: {fec: none, ber: 5e-5}\n" +
		"traffic: [{messages: 8, size: 1KiB}]\nrun: {warmup: 0us, duration: 2us}"
	some, all := benchtest.Written(t, text, bench.Options{}), benchtest.Written(t, text, bench.Options{AllPorts: true})
	checkLossesAreCounted(t, all)
	assert.Equal(t, all.Errors.Totals, some.Errors.Totals)
	assert.Positive(t, some.Errors.PortsLeftOut)
	assert.Len(t, all.Errors.Ports, len(some.Errors.Ports)+some.Errors.PortsLeftOut)
}

func TestEachSenderOfFlowsHasItsOwnLoad(t *testing.T) {
	t.Parallel()
	for flows, says := range map[string]string{
		"0,4,4000000,0\n1,2,4000,0\n":                  "host4 is offered 400% of its link's rate by 1 sender",
		"0,4,1000000,0\n1,2,4000000,0\n":               "host4 is offered 400% of its link's rate by 1 sender",
		"0,4,1000000,0\n1,4,1000000,0\n2,3,4000,0\n":   "host4 is offered 800% of its link's rate by 2 senders",
		"0,4,1000000,0\n1,4,1000000,90us\n2,3,400,0\n": "host4 is offered 400% of its link's rate by 2 senders",
	} {
		file := filepath.Join(t.TempDir(), "flows.csv")
		require.NoError(t, os.WriteFile(file, []byte("src,dst,size,start\n"+flows), 0o600))
		r := benchtest.Written(t, fmt.Sprintf("chip: {ports: 4}\nfabric: {topology: fat-tree, hosts: 8}\nlinks: [{hosts: 4, speed: EDR}]\ntraffic: [{flows: %q}]", file), bench.Options{})
		assert.Contains(t, r.Bottleneck, says)
	}
}
