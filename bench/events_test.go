package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/fabric"
	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/internal/units"
)

// failingTree has 4 leaves of 2 hosts, with ports 3 and 4 to spine0 and spine1.
const failingTree = `
chip: {ports: 4}
fabric: {topology: fat-tree, hosts: 8, levels: 2}
traffic: [{name: u, load: 0.3}]
subnet_manager: {sweep_delay: 3us, takeover_delay: 4us}
run: {warmup: 0, duration: 20us, interval: 1us}
`

func failing(t *testing.T, text string, sets ...string) *bench.Scenario {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err)
	return s
}

func runFailing(t *testing.T, text string, sets ...string) *bench.Result {
	t.Helper()
	r, err := bench.Run(t.Context(), failing(t, text, sets...), bench.Options{AllPorts: true, Check: true})
	require.NoError(t, err)
	return r
}

func story(r *bench.Result) string {
	var lines []string
	for _, e := range r.Events {
		lines = append(lines, fmt.Sprintf("%g %s %s", e.AtNS/1000, e.Kind, e.Target))
	}
	return strings.Join(lines, ", ")
}

// between returns the first entry's throughput and drops in the slices from one microsecond to another.
func between(r *bench.Result, from, until float64) (throughput float64, dropped int64) {
	n := 0.0
	for i, end := range r.Timeline.EndsNS {
		if end > 1000*from && end <= 1000*until {
			throughput, dropped, n = throughput+r.Timeline.Traffic[0].Throughput[i], dropped+r.Timeline.Traffic[0].DroppedPackets[i], n+1
		}
	}
	return throughput / n, dropped
}

const tree648 = `
chip: {ports: 36}
fabric: {topology: fat-tree, hosts: 648, levels: 2}
traffic: [{name: u, load: 1, size: 4KiB}]
`

func TestUniformTrafficRecoversFromTheLossOfASpine(t *testing.T) {
	span := testenv.Pick(3.0, 40)
	for adaptive, load := range map[bool]float64{false: 0.45, true: 0.6} {
		fails := 3 + span
		r := benchtest.ByDefault(t, tree648, fmt.Sprint("fabric.adaptive=", adaptive), fmt.Sprint("traffic.u.load=", load),
			fmt.Sprintf("events=[{at: %gus, switch_down: spine0}]", fails), "subnet_manager.sweep_delay=2us",
			fmt.Sprintf("run={warmup: 3us, duration: %gus, interval: 1us}", 2*span+4))
		before, _ := between(r, 3, fails)
		_, lost := between(r, fails, fails+4)
		after, lostAfter := between(r, fails+4, fails+4+span)
		t.Logf("adaptive %t: %.4f before, %.4f after, %d lost", adaptive, before, after, lost)
		// A span has 10,000 packets or more, so 3% is two standard errors of the difference.
		assert.InEpsilon(t, load, before, 0.03)
		assert.InEpsilon(t, before, after, testenv.Pick(0.03, 0.01))
		assert.Positive(t, lost)
		assert.Zero(t, lostAfter)
		assert.Equal(t, 36, r.Events[1].SwitchesChanged)
	}
}

func TestAdaptiveRoutingAtSaturationLosesLittleWithASpine(t *testing.T) {
	if !testenv.Full() {
		t.Skip("filling the buffers of 648 hosts takes long; set IBCHIP_FULL")
	}
	r := runFailing(t, tree648, "fabric.adaptive=true", "events=[{at: 80us, switch_down: spine0}]", "run={warmup: 40us, duration: 120us, interval: 10us}")
	before, _ := between(r, 40, 80)
	after, _ := between(r, 120, 160)
	t.Logf("%.4f before, %.4f after: %.2f%% less", before, after, 100*(1-after/before))
	assert.Equal(t, bench.StatusSaturated, r.Status)
	assert.Greater(t, after, 0.93*before)
	assert.Less(t, after, before)
}

func TestAdaptiveRoutingLiftsPermutations(t *testing.T) {
	for seed := 1; seed <= testenv.Pick(1, 3); seed++ {
		run := func(adaptive bool) float64 {
			return benchtest.ByDefault(t, tree648, "traffic.u.pattern=permutation", fmt.Sprint("fabric.adaptive=", adaptive), fmt.Sprint("run.seed=", seed),
				testenv.Pick("run.warmup=3us", "run.warmup=20us"), testenv.Pick("run.duration=2us", "run.duration=20us")).Traffic[0].Throughput
		}
		static, adaptive := run(false), run(true)
		t.Logf("seed %d: %.3f static, %.3f adaptive", seed, static, adaptive)
		assert.InDelta(t, 0.67, static, 0.03)
		assert.GreaterOrEqual(t, adaptive, 0.85)
	}
}

func TestManagersTimeline(t *testing.T) {
	for _, c := range []struct{ manager, events, want string }{
		{"master=host0", "{at: 2us, switch_down: spine0}", "2 switch_down spine0, 5 reroute host0"},
		// A second change before the sweep is seen by it, and needs no other.
		{"master=host0", "{at: 2us, link_down: leaf1/3}, {at: 4us, link_down: leaf2/3}", "2 link_down leaf1/3, 4 link_down leaf2/3, 5 reroute host0"},
		{"master=null", "{at: 2us, switch_down: leaf0}", "2 switch_down leaf0, 6 takeover host7, 9 reroute host7"},
		// A master that fails takes its pending sweep with it, and does not take its office back.
		{
			"master=null", "{at: 1us, switch_down: spine0}, {at: 2us, link_down: host0}, {at: 10us, link_up: 0}",
			"1 switch_down spine0, 2 link_down host0, 6 takeover host7, 9 reroute host7, 10 link_up 0, 13 reroute host7",
		},
		{"master=null", "{at: 2us, link_down: host0}, {at: 3us, link_up: leaf0/1}", "2 link_down host0, 3 link_up leaf0/1, 6 reroute host0"},
		{"master=spine0", "{at: 2us, switch_down: spine0}", "2 switch_down spine0, 2 unmanaged spine0"},
		{"standby=[host1, spine1]", "{at: 2us, switch_down: leaf0}", "2 switch_down leaf0, 6 takeover spine1, 9 reroute spine1"},
		{
			"master=null", "{at: 2us, link_down: [host0, host7]}, {at: 5us, link_up: host7}",
			"2 link_down host0,host7, 2 unmanaged host0, 5 link_up host7, 9 takeover host7, 12 reroute host7",
		},
		{"master=null", "{at: 2us, host_stall: 0}, {at: 3us, host_resume: host0}", "2 host_stall 0, 3 host_resume host0"},
	} {
		assert.Equal(t, c.want, story(runFailing(t, failingTree, "subnet_manager."+c.manager, "events=["+c.events+"]")))
	}
}

func TestTakeoverDelaysTheRerouteByJustItsTime(t *testing.T) {
	var at []units.Cycle
	for master, lossEnds := range []float64{5, 9} {
		sets := []string{"events=[{at: 2us, switch_down: spine0}]", "subnet_manager.standby=host7", "subnet_manager.master=" + []string{"spine1", "spine0"}[master]}
		at = append(at, failing(t, failingTree, sets...).Network().Switches[0].Reroutes[0].At)
		r := runFailing(t, failingTree, sets...)
		_, last := between(r, lossEnds-1, lossEnds)
		_, later := between(r, lossEnds+1, 20)
		assert.Positive(t, last)
		assert.Zero(t, later)
	}
	assert.Equal(t, []units.Cycle{5000, 9000}, at)
}

func TestALinkWaitsForTheManager(t *testing.T) {
	outages := func(events string) (times []sim.Interval) {
		net := failing(t, failingTree, "events=["+events+"]").Network()
		for _, o := range net.Outages {
			if ends := net.Links[o.Link].Ends; slices.Contains(ends[:], sim.End{Node: 1, Port: 3}) {
				times = append(times, o.Interval)
			}
		}
		return times
	}
	assert.Equal(t, []sim.Interval{{From: 1000, Until: 8000}}, outages("{at: 1us, link_down: leaf1/3}, {at: 5us, link_up: spine0/2}"))
	assert.Equal(t, []sim.Interval{{From: 1000, Until: 13000}},
		outages("{at: 1us, link_down: leaf1/3}, {at: 2us, switch_down: spine0}, {at: 3us, link_up: leaf1/3}, {at: 10us, switch_up: spine0}"))
	assert.Equal(t, []sim.Interval{{From: 1000, Until: units.Never}},
		outages("{at: 1us, link_down: [leaf1/3, leaf0/3, leaf0/4]}, {at: 5us, link_up: leaf1/3}"), "the master is cut off from it")
}

func TestOnlyWhatTheManagerReachesIsRerouted(t *testing.T) {
	net := failing(t, failingTree, "events=[{at: 1us, link_down: [leaf3/3, leaf3/4]}, {at: 10us, link_up: [leaf3/3, leaf3/4]}]", "fabric.adaptive=true").Network()
	for _, s := range net.Switches {
		if s.Name == "leaf3" {
			assert.Empty(t, s.Reroutes)
			continue
		}
		require.Len(t, s.Reroutes, 2, s.Name)
		for h, host := range net.Hosts {
			assert.Equal(t, h >= 6, s.Reroutes[0].LFT[host.LID] == units.NoPort, "%s to %s", s.Name, host.Name)
		}
		assert.Empty(t, s.Reroutes[0].Adaptive.Ports(net.Hosts[7].LID, 0))
		assert.Same(t, &s.LFT[0], &s.Reroutes[1].LFT[0], "a fabric that is whole again has its old tables")
	}
}

func TestASingleChipKeepsItsListedRoutes(t *testing.T) {
	net := failing(t, `{chip: {ports: 4}, fabric: {routes: {100: 2}}, traffic: [{pattern: multicast, from: 0, to: 1-2}], events: [{at: 1us, link_down: switch0/2}]}`).Network()
	r := net.Switches[0].Reroutes[0]
	assert.Equal(t, units.Cycle(11000), r.At)
	assert.Equal(t, []units.Port{1, units.NoPort, 3, 2}, []units.Port{r.LFT[1], r.LFT[2], r.LFT[3], r.LFT[100]})
	assert.Equal(t, []units.Port{3}, r.MFT[units.FirstMulticastLID])
}

func TestMulticastTreesAreRebuilt(t *testing.T) {
	lost := int64(0)
	for _, spine := range []string{"spine0", "spine1"} {
		r := runFailing(t, failingTree, "traffic.u={pattern: multicast, from: 0, to: '2,5,7', load: 0.3, arrivals: constant}", "events=[{at: 2us, switch_down: "+spine+"}]")
		after, lostAfter := between(r, 6, 20)
		assert.InDelta(t, 0.3, after, 0.02)
		assert.Zero(t, lostAfter)
		lost += r.Packets.Dropped
	}
	assert.Positive(t, lost, "the tree had one of the spines")
}

func TestAnotherEngineIsNeverUsedSilently(t *testing.T) {
	r := runFailing(t, failingTree, "events=[{at: 2us, link_down: [leaf0/3, leaf1/4]}]", "traffic.u.load=0.1")
	_, lostAfter := between(r, 7, 20)
	assert.Zero(t, lostAfter)
	assert.Equal(t, "ftree", r.Events[1].Routing)
	assert.Contains(t, strings.Join(r.Warnings, "\n"), `their packets turn at "leaf2"`)

	// What is left is a chain through all leaves and spines, in which no switch reaches all hosts by going up and then down.
	r = runFailing(t, "{chip: {ports: 8}, fabric: {topology: fat-tree, hosts: 16}, traffic: [{load: 0.02}], run: {warmup: 0, duration: 20us}}",
		"subnet_manager.sweep_delay=2us", "events=[{at: 2us, link_down: [leaf0/6, leaf0/7, leaf0/8, leaf1/7, leaf1/8, leaf2/5, leaf2/8, leaf3/5, leaf3/6]}]")
	assert.Equal(t, "updn", r.Events[1].Routing)
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "ftree cannot route what is left")

	f, err := fabric.Read("test", strings.NewReader(failingTree), fabric.Options{})
	require.NoError(t, err)
	var tables strings.Builder
	_, err = f.Export(&tables, fabric.LFTs)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "lfts")
	require.NoError(t, os.WriteFile(path, []byte(tables.String()), 0o600))
	r = runFailing(t, failingTree, "fabric.lfts="+path, "events=[{at: 2us, switch_down: spine1}, {at: 8us, switch_up: spine1}]")
	assert.Equal(t, []string{"updn", "file"}, []string{r.Events[1].Routing, r.Events[3].Routing})
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "the imported tables do not fit")
}

func TestEveryPacketThatAnOutageLosesIsInACounter(t *testing.T) {
	for _, adaptive := range []string{"false", "true"} {
		var engine sim.Engine
		s := failing(t, failingTree, "fabric.adaptive="+adaptive, "traffic.u.stop=18us", "run.duration=30us",
			"events=[{at: 2us, switch_down: spine0}, {at: 3us, link_down: host3}, {at: 7us, switch_down: leaf0}, {at: 9us, switch_up: [spine0, leaf0]}]")
		r, err := bench.Run(t.Context(), s, spy(&engine))
		require.NoError(t, err)
		stats, counted := engine.Stats(r.Cycles), uint64(0)
		for _, port := range slices.Concat(append(stats.Switches, stats.Hosts)...) {
			c := port.Counters
			counted += c.PortXmitDiscards + c.PortRcvSwitchRelayErrors + c.PortRcvErrors + c.PortRcvRemotePhysicalErrors
		}
		// A packet cut short that a switch forwards is counted there too, and then at each later hop as a bad end.
		var cutShort int64
		for _, d := range r.Drops {
			if d.Reason == "bad-end" {
				cutShort = d.Packets
			}
		}
		assert.Zero(t, r.Packets.InFlight)
		assert.Greater(t, r.Packets.Dropped, int64(50))
		assert.Equal(t, r.Packets.Injected-r.Packets.Delivered, r.Packets.Dropped)
		assert.GreaterOrEqual(t, int64(counted), r.Packets.Dropped+cutShort)
		assert.LessOrEqual(t, int64(counted), r.Packets.Dropped+3*cutShort)
	}
}

func TestAStalledHostBacksTrafficUpAndItRecovers(t *testing.T) {
	r := runFailing(t, failingTree, "traffic.u={from: 0, to: 7, load: 0.5, arrivals: constant}", "run.duration=100us",
		"events=[{at: 10us, host_stall: 7}, {at: 40us, host_resume: 7}]")
	during, _ := between(r, 11, 39)
	catchingUp, _ := between(r, 42, 55)
	after, _ := between(r, 80, 100)
	assert.Zero(t, during)
	assert.Greater(t, r.Traffic[0].Sources[0].CreditStall, 0.1, "the stall reaches the sender, four links away")
	assert.Greater(t, catchingUp, 0.95)
	assert.InDelta(t, 0.5, after, 0.01)
	assert.Zero(t, r.Packets.Dropped)
}

func TestACollectiveOnACutTreeEndsAndSaysWhy(t *testing.T) {
	for _, traffic := range []string{"[]", "[{load: 0.05}]"} {
		for _, algorithm := range []string{"sharp-sat", "sharp-llt", "ring"} {
			r := runFailing(t, failingTree, "run=null", "host.adapter=ideal", "traffic="+traffic, "collectives=[{name: g, size: 256KiB, transport: unreliable, algorithm: "+algorithm+"}]",
				"events=[{at: 1us, switch_down: spine0}]")
			assert.False(t, r.Collectives[0].Finished)
			assert.Less(t, r.Cycles, units.Cycle(200_000))
			assert.Equal(t, algorithm != "ring", strings.Contains(strings.Join(r.Warnings, "\n"), "Aggregation trees are not rebuilt"))
		}
	}
}

func TestEventsAreFilledInAndRunAgain(t *testing.T) {
	s := failing(t, failingTree, "fabric.adaptive=true", "fabric.adaptive_sls=[0, 2]", "events=[{at: 2000ns, link_down: [3, leaf0/3]}, {at: 1us, host_stall: 1-2}]", "events.1.at=3us")
	document, err := json.Marshal(s)
	require.NoError(t, err)
	again := failing(t, string(document))
	assert.Equal(t, s.Network(), again.Network())
	twice, err := json.Marshal(again)
	require.NoError(t, err)
	assert.JSONEq(t, string(document), string(twice))
	assert.Equal(t, uint16(5), s.Network().Switches[0].Adaptive.SLs)
}

func TestEventsThatAreRefusedOrWarnedOf(t *testing.T) {
	for set, want := range map[string]string{
		"events=[{at: 1us, switch_down: spin0}]":                                 `did you mean "spine0"`,
		"events=[{at: 1us, link_down: laef0/3}]":                                 `did you mean "leaf0"`,
		"events=[{at: 1us, link_down: leaf0}]":                                   "is a switch, not a link",
		"events=[{at: 1us, link_down: leaf0/5}]":                                 "use 1 to 4",
		"events=[{at: 1us, link_down: host0/1}]":                                 "leave the port out",
		"events=[{at: 1us, switch_down: leaf0}, {at: 2us, link_up: leaf0/3}]":    "no link_down is in force",
		"events=[{at: 2us, host_stall: 1}, {at: 1us, host_resume: 1}]":           "no host_stall is in force for host 1 at 1us",
		"events=[{at: 1us, link_down: leaf0/3}, {at: 2us, link_down: spine0/1}]": "is already down, since 1us",
		"events=[{at: 1us, link_down: 0, host_stall: 1}]":                        "already has link_down",
		"events=[{at: 1us}]":                                                     "does not say what happens",
		"events=[{link_down: 0}]":                                                "has no time",
		"subnet_manager.master=hst0":                                             `did you mean "host0"`,
		"subnet_manager.master=leaf*":                                            "stands for 4 nodes",
		"subnet_manager.standby=0":                                               "already has a manager",
		"fabric.adaptive_sls=16":                                                 "not a set of SLs",
	} {
		_, err := bench.Parse("test", []byte(failingTree), set)
		assert.ErrorContains(t, err, want, set)
	}
	for set, want := range map[string]string{
		"events=[{at: 20us, link_down: 1}]": "the run is over by then",
		"events=[{at: 18us, link_down: 1}]": "over before the last reroute",
		"events=[]":                         "there are no events",
		"fabric.adaptive_sls=0":             "no effect while fabric.adaptive is false",
	} {
		assert.Contains(t, strings.Join(failing(t, failingTree, set).Warnings(), "\n"), want, set)
	}
	r := runFailing(t, failingTree, "run=null", "traffic.u.messages=1", "events=[{at: 1ms, link_down: 1}]")
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "before 1 of its events")
}
