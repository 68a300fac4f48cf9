package check_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/internal/check"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

const incast = `
chip: {ports: 4, vls: 2, buffer: {per_vl: 9KiB}}
host: {buffer: 5KiB}
traffic: [{from: 0-1, to: 2, messages: 150, size: 256}]
run: {warmup: 0ns, duration: 8us}`

// change alters a network.
type change func(*sim.Network)

func bitErrors(e sim.Errors) change {
	return func(n *sim.Network) {
		for i := range n.Links {
			n.Links[i].Errors = e
		}
	}
}

func outputs(change func(*sim.PortSettings)) change {
	return func(n *sim.Network) {
		for _, p := range n.Switches[0].Ports {
			change(p)
		}
	}
}

func outages(n *sim.Network) {
	n.Outages = []sim.Outage{{Link: 0, Interval: sim.Interval{From: 203, Until: 900}}, {Link: 2, Interval: sim.Interval{From: 600, Until: 1200}}}
}

func pause(n *sim.Network) { n.Hosts[2].Pauses = []sim.Interval{{From: 300, Until: 4000}} }

func lifetimes(l sim.Lifetimes) change {
	return func(n *sim.Network) {
		pause(n)
		outputs(func(p *sim.PortSettings) { p.Lifetimes = l })(n)
	}
}

func marking(m sim.Marking) change { return outputs(func(p *sim.PortSettings) { p.Marking = m }) }

func reroute(at units.Cycle) change {
	return func(n *sim.Network) {
		lft := slices.Clone(n.Switches[0].LFT)
		lft[3] = 4
		n.Switches[0].Reroutes = []sim.Reroute{{At: at, LFT: lft}}
	}
}

func adaptive(group ...units.Port) change {
	return func(n *sim.Network) {
		n.Switches[0].Adaptive = sim.Adaptive{SLs: 1, Group: []uint16{0, 0, 0, 1}, Groups: [][]units.Port{nil, group}}
	}
}

func changed(t *testing.T, alter change) *sim.Network {
	t.Helper()
	s, err := bench.Parse("incast.yaml", []byte(incast))
	require.NoError(t, err)
	n := s.Network()
	alter(n)
	return n
}

func eventsOf(t *testing.T, alter change) (es events) {
	t.Helper()
	s, err := bench.Parse("incast.yaml", []byte(incast))
	require.NoError(t, err)
	_, err = bench.Run(context.Background(), s, bench.Options{Probe: &es, Engine: func(setup sim.Setup) (sim.Engine, error) {
		setup.Network = changed(t, alter)
		return asic.NewEngine(setup)
	}})
	require.NoError(t, err)
	return es
}

func judge(n *sim.Network, es events) (failure error) {
	checker := check.New(n, func(err error) { failure = err })
	for i := range es {
		checker.Observe(&es[i])
	}
	return failure
}

var (
	noisy    = sim.Errors{Unit: 1, Spacing: 4000, KeepAlive: 64}
	replayed = sim.Errors{Unit: 1000, Spacing: 40, Replay: 30, KeepAlive: 64}
)

func TestARunFailsTheRulesOfAnotherNetwork(t *testing.T) {
	none := func(*sim.Network) {}
	hoq := sim.Lifetimes{HeadOfQueue: 100 * units.Nanosecond, StallCount: 2}
	for _, c := range []struct {
		ran, judged change
		want        string
	}{
		{bitErrors(noisy), none, "brings no new credit"},
		{bitErrors(noisy), bitErrors(replayed), "may add 0x0"},
		{bitErrors(noisy), bitErrors(sim.Errors{Unit: 1, KeepAlive: 1 << 20}), "brings no new credit"},
		{bitErrors(replayed), none, "ticks on the wire"},
		{bitErrors(replayed), bitErrors(sim.Errors{Unit: 1000, Replay: 29, KeepAlive: 64}), "and its replays 29000"},
		{outages, none, "a host discards only for an outage|errors and outages explain"},
		{none, outages, "sent on a link that is down|errors and outages explain"},
		{none, func(n *sim.Network) { n.Outages = []sim.Outage{{Interval: sim.Interval{Until: 99}}} }, "sent on a link that is down"},
		{func(n *sim.Network) { n.Outages = []sim.Outage{{Link: 3, Interval: sim.Interval{Until: 99}}} }, bitErrors(noisy), "a keep-alive came"},
		{none, pause, "delivered in a pause"},
		{lifetimes(hoq), pause, "discarded for hoq-lifetime, where outages and lifetimes give none"},
		{lifetimes(hoq), lifetimes(sim.Lifetimes{HeadOfQueue: hoq.HeadOfQueue + units.Nanosecond}), "give none"},
		{lifetimes(hoq), lifetimes(sim.Lifetimes{HeadOfQueue: hoq.HeadOfQueue}), "discarded for vl-stalled"},
		{lifetimes(sim.Lifetimes{Switch: units.Microsecond}), lifetimes(sim.Lifetimes{Switch: 1001 * units.Nanosecond}), "discarded for switch-lifetime"},
		{pause, lifetimes(hoq), "due to be discarded for hoq-lifetime"},
		{reroute(300), none, "not routed to port 4"},
		{reroute(300), reroute(320), "not routed to port 4"},
		{reroute(300), reroute(67), "not routed to port 3"},
		{adaptive(3, 4), none, "not routed to port 4"},
		{adaptive(3, 4), adaptive(4), "not routed to port 3"},
		{marking(sim.Marking{Threshold: 1000}), none, "a port that does not mark"},
		{marking(sim.Marking{Threshold: 1000}), marking(sim.Marking{Threshold: 1000, Shortest: 300}), "not eligible"},
		{marking(sim.Marking{Threshold: 1000}), marking(sim.Marking{Threshold: 2000}), "under the threshold of 2000"},
	} {
		es := eventsOf(t, c.ran)
		require.NoError(t, judge(changed(t, c.ran), es), c.want)
		assert.Regexp(t, c.want, judge(changed(t, c.judged), es))
	}
}

func TestEachRuleOfErrorsAndOutagesCanFail(t *testing.T) {
	type pick = func(*sim.Event) bool
	repairs := func(e *sim.Event) bool { return e.Kind == sim.CreditIn && e.Level > 0 }
	damaged := func(e *sim.Event) bool { return e.Kind == sim.CreditIn && e.Reason != packet.NotDropped }
	kind := func(k sim.Kind) pick { return func(e *sim.Event) bool { return e.Kind == k } }
	flagged := func(k sim.Kind, f packet.Flags) pick {
		return func(e *sim.Event) bool { return e.Kind == k && e.Packet.Flags&f != 0 }
	}
	switchDiscard := func(e *sim.Event) bool { return e.Kind == sim.Discard && e.Node == 0 }
	errs := bitErrors(noisy)
	for _, c := range []struct {
		ran   change
		first pick
		spoil func(*sim.Event)
		want  string
	}{
		{errs, repairs, func(e *sim.Event) { e.Level = 0 }, "updates have repaired 0 blocks"},
		{errs, repairs, func(e *sim.Event) { e.Level *= 2 }, "updates have repaired"},
		{errs, repairs, func(e *sim.Event) { e.Level++ }, "no number of blocks"},
		{errs, damaged, func(e *sim.Event) { e.Level = 64 }, "a damaged update repairs"},
		{errs, flagged(sim.Receive, packet.BadHeader), func(e *sim.Event) { e.Level += 320 }, "said to hold"},
		{errs, flagged(sim.Receive, packet.BadHeader), func(e *sim.Event) { e.Packet.Flags &^= packet.BadCRC }, "it has flags"},
		{errs, flagged(sim.Drop, packet.BadHeader), func(e *sim.Event) { e.Reason = packet.DropBadCRC }, "on the wire is bad-header"},
		{errs, func(e *sim.Event) bool { return e.Kind == sim.Drop && e.Node != 0 && e.Reason == packet.DropBadCRC }, func(e *sim.Event) { e.Kind = sim.Deliver }, "delivered damaged"},
		{pause, kind(sim.Deliver), func(e *sim.Event) { e.Kind, e.Reason = sim.Drop, packet.DropBadCRC }, "which is right"},
		{pause, kind(sim.CreditIn), func(e *sim.Event) { e.Reason = packet.DropBadCRC }, "no bit error can do that"},
		{pause, kind(sim.CreditOut), func(e *sim.Event) { e.FCTBS++ }, "the update's FCTBS"},
		{pause, kind(sim.Transmit), func(e *sim.Event) { e.Packet.Flags |= packet.Cut }, "lost before it has left"},
		{outages, flagged(sim.Receive, packet.Cut), func(e *sim.Event) { e.Packet.Flags &^= packet.Cut }, "it has flags"},
		{outages, flagged(sim.Drop, packet.Cut), func(e *sim.Event) { e.Kind, e.Out = sim.Request, 3 }, "never stored"},
		{outages, kind(sim.Discard), func(e *sim.Event) { e.Reason = packet.DropHOQLifetime }, "a host discards only"},
		{outages, switchDiscard, func(e *sim.Event) { e.Packet.Seq++ }, "front of the egress queue"},
		{outages, switchDiscard, func(e *sim.Event) { e.Level++ }, "said to hold"},
		{outages, switchDiscard, func(e *sim.Event) { e.Reason = packet.DropHOQLifetime }, "give inactive"},
	} {
		es := eventsOf(t, c.ran)
		i := slices.IndexFunc(es, func(e sim.Event) bool { return c.first(&e) })
		require.GreaterOrEqual(t, i, 0, c.want)
		c.spoil(&es[i])
		assert.Regexp(t, c.want, judge(changed(t, c.ran), es))
	}
}

func TestFECNStays(t *testing.T) {
	es := eventsOf(t, pause)
	for i := range es {
		if e := &es[i]; e.Node != 0 || e.Kind != sim.Transmit {
			e.Packet.Flags |= packet.FECN
		}
	}
	assert.ErrorContains(t, judge(changed(t, pause), es), "lost its FECN")
}
