package egress_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/link/linktest"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// bench is one output whose far end has credit for 8 blocks on each VL, and never returns it.
type bench struct {
	egress.Ports
	*linktest.Events
	out *egress.Port
}

func newBench(outages ...sim.Interval) *bench {
	g, events := linktest.NewGroup(1, true)
	config, _ := linktest.Ends(linktest.Link(), 1)
	config.Outages = outages
	b, settings := &bench{Events: events}, linktest.Settings()
	b.Init(g, []link.Config{config}, []*sim.PortSettings{settings})
	b.out = &b.All[0]
	link.NewCredits(&b.out.Port, &settings.Input, &settings.Input)
	return b
}

// push queues packets of 256 bytes on some VLs.
func (b *bench) push(now units.Cycle, vls ...units.VL) {
	b.runTo(now)
	for _, vl := range vls {
		d := linktest.Packet(b.out.Group, vl, 256)
		d.Value.Head = now.Tick()
		b.out.Push(now, d)
	}
}

func (b *bench) runTo(end units.Cycle) {
	c := &b.out.Group.Calendar
	for now := c.Next(); now < end; now = c.Next() {
		c.Open(now)
		b.FollowSchedule(now)
		b.out.Release(now)
		b.Transmit(now, 0, 1)
		c.Close()
	}
	c.SkipTo(end)
}

func reasons(events []sim.Event) (list []packet.Drop) {
	for _, e := range events {
		list = append(list, e.Reason)
	}
	return list
}

func TestVL15GoesFirstAndDataVLsTakeTurnsWhileTheyHaveCredit(t *testing.T) {
	b := newBench()
	b.push(0, 0, 0, 0, 1, 15)
	b.runTo(2000)
	var order []units.VL
	for _, e := range b.Of(sim.Transmit) {
		order = append(order, e.VL)
	}
	assert.Equal(t, []units.VL{15, 0, 1, 0}, order)

	// The third packet of VL0 waits all the time, and from its turn on for credit.
	wait := b.Report(meter.Window{End: 2000, Now: 2000})[0].Lanes[0].Wait
	assert.Equal(t, [sim.Causes]units.Cycle{sim.VLArbitration: 3*256 + 2*256, sim.BusyWire: 2*256 + 256, sim.NoCredit: 2000 - 1024}, wait)
}

func TestAVLIsClosedWhileTheLongestPacketWouldNotFit(t *testing.T) {
	b := newBench()
	var opened []units.Cycle
	b.OnOpen(func(now units.Cycle, _ *egress.Port, _ units.VL) { opened = append(opened, now) })
	b.push(0, 0, 0)
	assert.True(t, b.out.Open.Has(0))
	b.push(0, 0) // 768 of 1024 bytes, and the longest has 382
	assert.False(t, b.out.Open.Has(0))
	b.runTo(1000)
	assert.Equal(t, []units.Cycle{256}, opened)
}

func TestALinkThatIsDownDiscardsItsQueues(t *testing.T) {
	b := newBench(sim.Interval{From: 100, Until: 900})
	b.push(0, 0, 0, 1)
	b.push(1000, 1)
	b.runTo(2000)
	assert.Equal(t, []units.Cycle{100, 100}, b.Cycles(sim.Discard))
	assert.Equal(t, []units.Cycle{0, 1000}, b.Cycles(sim.Transmit))
}

func TestLifetimes(t *testing.T) {
	const far = 30 * kernel.Horizon * units.Nanosecond
	for name, c := range map[string]struct {
		sim.Lifetimes
		at      []units.Cycle
		reasons []packet.Drop
	}{
		// The third packet comes to the head when the second starts, in cycle 256.
		"head of queue": {sim.Lifetimes{HeadOfQueue: 500 * units.Nanosecond}, []units.Cycle{756, 1256}, []packet.Drop{packet.DropHOQLifetime, packet.DropHOQLifetime}},
		"stalled":       {sim.Lifetimes{HeadOfQueue: 500 * units.Nanosecond, StallCount: 1}, []units.Cycle{756, 756}, []packet.Drop{packet.DropHOQLifetime, packet.DropVLStalled}},
		"switch":        {sim.Lifetimes{Switch: far}, []units.Cycle{30 * kernel.Horizon, 30*kernel.Horizon + 300}, []packet.Drop{packet.DropSwitchLifetime, packet.DropSwitchLifetime}},
	} {
		b := newBench()
		b.out.AddLifetimes(c.Lifetimes, linktest.Clock)
		b.push(0, 0, 0, 0)
		b.push(300, 0)
		b.runTo(100_000)
		assert.Equal(t, c.at, b.Cycles(sim.Discard), name)
		assert.Equal(t, c.reasons, reasons(b.Of(sim.Discard)), name)
	}
}

func TestALongLifetimeLeavesNoWakeUpBehindAPacketThatGoes(t *testing.T) {
	b := newBench()
	b.out.AddLifetimes(sim.Lifetimes{Switch: units.Second}, linktest.Clock)
	b.push(0, 0, 0)
	b.runTo(1000)
	assert.Len(t, b.Of(sim.Transmit), 2)
	assert.Equal(t, units.Never, b.out.Group.Calendar.Next())
}

func TestAPacketIsMarkedIfEnoughWaitsBehindIt(t *testing.T) {
	b := newBench()
	b.out.AddMarking(sim.Marking{Threshold: 512}, 1)
	b.push(0, 0, 0, 0)
	b.runTo(1000)
	sent := b.Of(sim.Transmit)
	require.Len(t, sent, 2)
	assert.Equal(t, [2]packet.Flags{packet.FECN, 0}, [2]packet.Flags{sent[0].Packet.Flags, sent[1].Packet.Flags})
}

// A packet that is sent between two time-outs keeps the VL from stalling, also if it passes the queue by.
func TestASentPacketEndsARunOfTimeOuts(t *testing.T) {
	b := newBench()
	b.out.AddLifetimes(sim.Lifetimes{HeadOfQueue: 100 * units.Nanosecond, StallCount: 2}, linktest.Clock)
	roomy := [16]units.Bytes{units.MiB, units.MiB}
	link.NewCredits(&b.out.Port, &roomy, &roomy)
	b.push(0, 0, 0) // the second times out behind the first

	b.runTo(1000)
	d := linktest.Packet(b.out.Group, 0, 256)
	d.Value.Due = 1001
	b.out.Accept(1000, b.out.Lane(0), d)

	b.push(1100, 0, 0) // the first times out behind that one, and the second goes
	b.runTo(2000)
	assert.Equal(t, []packet.Drop{packet.DropHOQLifetime, packet.DropHOQLifetime}, reasons(b.Of(sim.Discard)))
	assert.Equal(t, []units.Cycle{0, 1001, 1257}, b.Cycles(sim.Transmit))
}
