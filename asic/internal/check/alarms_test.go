package check_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

// sound runs a scenario on a changed network, and requires that the checker finds nothing.
func sound(t *testing.T, text string, alter change) (n *sim.Network, es events) {
	t.Helper()
	s, err := bench.Parse("sound.yaml", []byte(text))
	require.NoError(t, err)
	other, err := bench.Parse("sound.yaml", []byte(text))
	require.NoError(t, err)
	n = other.Network()
	if alter != nil {
		alter(n)
	}
	_, err = bench.Run(context.Background(), s, bench.Options{Probe: &es, Engine: func(setup sim.Setup) (sim.Engine, error) {
		setup.Network = n
		return asic.NewEngine(setup)
	}})
	require.NoError(t, err)
	require.NoError(t, judge(n, es))
	return n, es
}

// spoiled returns a copy of the events with a change to the first that is picked.
func spoiled(t *testing.T, es events, pick func(sim.Event) bool, change func(*sim.Event)) events {
	t.Helper()
	i := slices.IndexFunc(es, pick)
	require.GreaterOrEqual(t, i, 0)
	es = slices.Clone(es)
	change(&es[i])
	return es
}

func TestAnOverrunIsRepairedByTheNextUpdate(t *testing.T) {
	n, es := sound(t, floods, nil)
	repairs := func(e sim.Event) bool { return e.Kind == sim.CreditIn && e.Level > 0 }
	assert.ErrorContains(t, judge(n, spoiled(t, es, repairs, func(e *sim.Event) { e.Level = 0 })), "have overrun the buffer")
	advertises := func(e sim.Event) bool { return e.Kind == sim.CreditOut && e.Node == 0 }
	assert.ErrorContains(t, judge(n, spoiled(t, es, advertises, func(e *sim.Event) { e.FCCL += 65 })), "credit is not conserved")
}

// floods overdraws its VL by more than 12 bits can tell, and then sends packets that respect credit.
const floods = `
chip: {ports: 2, buffer: {per_vl: 4160B}}
link: {credit_update: {keep_alive: 20us}}
packets: [{from: 0, to: 1, count: 100, ignore_credit: true}, {from: 0, to: 1, count: 40}]`

func TestAPacketGrantedOverAge(t *testing.T) {
	n, es := sound(t, `
chip: {ports: 8, lifetimes: {switch: 500ns}}
traffic: [{pattern: incast}]
run: {warmup: 0ns, duration: 2us}`, nil)
	granted := func(e sim.Event) bool { return e.Kind == sim.Grant && e.Done == e.Cycle+1 }
	i := slices.IndexFunc(es, granted)
	require.GreaterOrEqual(t, i, 0)
	discarded := func(e sim.Event) bool {
		return e.Kind == sim.Discard && e.Packet.Source == es[i].Packet.Source && e.Packet.Seq == es[i].Packet.Seq
	}
	for want, bad := range map[string]events{
		"its transfer lasts until": spoiled(t, es, granted, func(e *sim.Event) { e.Done += 100 }),
		"not the packet that was":  spoiled(t, es, discarded, func(e *sim.Event) { e.Packet.Seq++ }),
		"discarded for inactive":   spoiled(t, es, discarded, func(e *sim.Event) { e.Reason = packet.DropInactive }),
		"said to hold":             spoiled(t, es, discarded, func(e *sim.Event) { e.Level++ }),
		"not discarded in cycle":   spoiled(t, es, discarded, func(e *sim.Event) { e.Cycle++ }),
		"faster than the datapath": spoiled(t, es, func(e sim.Event) bool { return e.Kind == sim.Grant }, func(e *sim.Event) { e.Done = e.Cycle + 1 }),
	} {
		assert.ErrorContains(t, judge(n, bad), want)
	}
}

func TestAHostTakesOnlyItsOwnPartitions(t *testing.T) {
	n, es := sound(t, `
fabric: {hosts: 3, part_enforce: off, partitions: [{pkey: 0x10, full: 0, limited: 1-2}]}
packets: [{from: 1, to: 2, partition: 0x10}, {from: 1, to: 0, partition: 0x10}]`, nil)
	of := func(kind sim.Kind) func(sim.Event) bool { return func(e sim.Event) bool { return e.Kind == kind } }
	assert.ErrorContains(t, judge(n, spoiled(t, es, of(sim.Drop), func(e *sim.Event) { e.Kind = sim.Deliver })), "that the host lacks")
	assert.ErrorContains(t, judge(n, spoiled(t, es, of(sim.Deliver), func(e *sim.Event) { e.Kind, e.Reason = sim.Drop, packet.DropPartitionIn })), "which the host has")
}

func TestAPacketMayCatchUpWithItselfInALoop(t *testing.T) {
	n, es := sound(t, `
chip: {preset: qdr36, ports: 4, mtu: 4096, vls: 1, buffer: {per_vl: 32KiB}}
fabric: {topology: ring, switches: 3, hosts: 3}
traffic: [{from: 0, to: 1, size: 4KiB, messages: 1}]
run: {warmup: 0ns, duration: 5us}`, func(n *sim.Network) {
		for _, l := range n.Links {
			for i, end := range l.Ends {
				if far := l.Ends[1-i].Node; n.IsSwitch(end.Node) && far == (end.Node+1)%3 {
					n.Switches[end.Node].LFT[n.Hosts[1].LID] = end.Port
				}
			}
		}
	})
	twice := func(e sim.Event) bool { return e.Kind == sim.Release && e.Level > e.Packet.Length }
	assert.ErrorContains(t, judge(n, spoiled(t, es, twice, func(e *sim.Event) { e.Cycle-- })), "it leaves the buffer with")
}

func TestReplaysOfOneTick(t *testing.T) {
	// At FDR these packets take two thirds of a tick more than a whole number.
	n, es := sound(t, `
chip: {preset: fdr36, ports: 2}
traffic: [{from: 0, to: 1, size: 264, messages: 20}]
run: {warmup: 0ns, duration: 2us}`, bitErrors(sim.Errors{Unit: 1, Spacing: 100, Replay: 1, KeepAlive: 64}))
	assert.True(t, slices.ContainsFunc(es, func(e sim.Event) bool { return e.Reason == packet.DropBadCRC && e.Kind == sim.Drop }))
	sent := func(e sim.Event) bool { return e.Kind == sim.Transmit }
	assert.ErrorContains(t, judge(n, spoiled(t, es, sent, func(e *sim.Event) { e.Tail += 2 })), "ticks on the wire")
	assert.ErrorContains(t, judge(n, spoiled(t, es, sent, func(e *sim.Event) { e.Tail -= sim.MaxReplays + 2 })), "ticks on the wire")
}

func TestACoreMayNotKeepAnAnswerOut(t *testing.T) {
	// Host 0 gets the traffic and no answer, as it is in no tree. The checker is then told that it is a child.
	n, es := sound(t, `
chip: {ports: 4}
traffic: [{from: 3, to: 0, sl: 1, messages: 20}]
collectives: [{hosts: 1-2, size: 64B, algorithm: sharp-llt, down_sl: 1}]`, nil)
	first := slices.IndexFunc(es, func(e sim.Event) bool { return e.Kind == sim.Emit })
	checker := asic.NewChecker(n, func(err error) { assert.ErrorContains(t, err, "takes the turn of the aggregation engine"); es = nil })
	for i := 0; i < len(es); i++ {
		checker.Observe(&es[i])
		if i == first+1 {
			tree := &n.Switches[0].Aggregator.Trees[0]
			tree.Children = append(tree.Children, sim.Branch{Port: 1})
		}
	}
	assert.Nil(t, es, "the checker has not objected")
}

func TestOnlyATreeThatHasLostASegmentMaySkipOne(t *testing.T) {
	const tree = `
chip: {preset: hdr40, ports: 4}
collectives: [{hosts: 0-3, size: 260096, algorithm: sharp-sat}] # 64 whole segments
`
	renumber := func(kind sim.Kind, es events, from, by int64) events {
		pick := func(e sim.Event) bool { return e.Kind == kind && e.Packet.Segment().Number >= from }
		return spoiled(t, es, pick, func(e *sim.Event) {
			s := *e.Packet.Segment()
			s.Number += by
			e.Packet.Carry(&s)
		})
	}
	n, es := sound(t, tree, nil)
	for _, kind := range []sim.Kind{sim.Absorb, sim.Emit} {
		assert.ErrorContains(t, judge(n, renumber(kind, es, 3, 1)), "and 3 is next")
	}
	for _, alter := range []change{
		func(n *sim.Network) {
			n.Outages = []sim.Outage{{Link: 0, Interval: sim.Interval{From: 2000, Until: 3000}}}
		},
		bitErrors(sim.Errors{Unit: 1, Spacing: float64(4000 * units.TicksPerCycle), KeepAlive: 64}),
	} {
		n, es = sound(t, tree, alter)
		assert.ErrorContains(t, judge(n, renumber(sim.Absorb, es, 60, -60)), "is next", "order still holds")
		intact := slices.Clone(es)
		for i := range intact {
			if e := &intact[i]; e.Kind == sim.Drop || e.Kind == sim.Discard {
				s := *e.Packet.Segment()
				s.Tree++
				e.Packet.Carry(&s)
			}
		}
		assert.ErrorContains(t, judge(n, intact), "is next", "another tree's loss is no excuse")
	}
}

func TestAResetTreeStartsAtItsNewNumber(t *testing.T) {
	n, es := sound(t, `
chip: {preset: hdr40, ports: 4}
host: {adapter: ideal}
collectives: [{hosts: 0-3, size: 128KiB}]
subnet_manager: {sweep_delay: 0ns}
events: [{at: 2us, link_down: 1}, {at: 2.1us, link_up: 1}]`, nil)
	reset := func(e sim.Event) bool { return e.Kind == sim.Reset }
	resetTo := func(change int64) events {
		return spoiled(t, es, reset, func(e *sim.Event) {
			s := *e.Packet.Segment()
			s.Number += change
			e.Packet.Raw = &packet.Raw{Segment: &s}
		})
	}
	assert.ErrorContains(t, judge(n, resetTo(-20)), "has had those below")
	assert.ErrorContains(t, judge(n, resetTo(1)), "is next", "a segment from before the reset is passed on")
	assert.Error(t, judge(n, slices.DeleteFunc(slices.Clone(es), reset)), "the tree goes on after a gap")
}
