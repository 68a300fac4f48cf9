package closedform_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// idleChips vary all that the idle latency of a switch depends on.
var idleChips = [][]string{
	{},
	{"chip.iterations=7"},
	{"chip.pipeline=3", "chip.clock=625MHz", "chip.datapath=128B"},
	{"chip.forwarding=store-and-forward"},
	{"chip.organisation=tiled"},
	{"chip.organisation=crosspoint", "chip.forwarding=store-and-forward"},
	{"chip.organisation=shared-memory"},
	{"chip.preset=edr36"},
	{"links=[{hosts: 0, speed: EDR}]"},
	{"links=[{hosts: 1, speed: EDR}]"},
	{"links=[{hosts: 0, speed: EDR}]", "chip.organisation=tiled"},
}

func idleRun(t *testing.T, text string, sets []string) (*sim.Network, *bench.Result) {
	t.Helper()
	s, err := bench.Parse("test", []byte(text), sets...)
	require.NoError(t, err)
	r, err := bench.Run(t.Context(), s, bench.Options{})
	require.NoError(t, err)
	return s.Network(), r
}

// assertLeast checks that a closed form is never above what was measured, and below it by no more than waits for clock edges.
func assertLeast(t *testing.T, net *sim.Network, form, measured, edges float64, what ...any) {
	t.Helper()
	const rounding = 0.01 // of times to ticks
	assert.LessOrEqual(t, form, measured+rounding, "%v", what)
	assert.Less(t, measured, form+edges*float64(units.GHz)/float64(net.Clock), "%v", what)
}

func TestForwardingAndAPathsTimeAreThoseOfAnIdleRun(t *testing.T) {
	const headers, mtu = 26, 4096
	for _, sets := range idleChips {
		for _, size := range []units.Bytes{8, 1000, 4096, 3*mtu + 8} {
			net, r := idleRun(t, fmt.Sprintf("{chip: {ports: 2}, traffic: [{from: 0, to: 1, messages: 1, size: %d}]}", size), sets)
			chip, in, out := closedform.ChipOf(net.Clock, &net.Switches[0]), &net.Links[0], &net.Links[1]
			full := (size - 1) / mtu
			m := closedform.Message{FullPackets: int64(full), FullLength: mtu + headers, LastLength: size - full*mtu + headers}
			path := closedform.Path{First: closedform.WireOf(in), Legs: []closedform.Leg{{Chip: chip, Out: closedform.WireOf(out)}}}
			assertLeast(t, net, path.Time(m).Nanoseconds(), r.Traffic[0].Latency.Max, 2, sets, size)
			if full == 0 {
				pins := (in.ReceiveLatency() + out.TransmitLatency()).Nanoseconds()
				assertLeast(t, net, pins+chip.Forwarding(m.LastLength, path.First, path.Legs[0].Out), r.HopLatency.Max, 2, sets, size)
			}
		}
	}
}

func TestStayIsHowLongALonePacketHoldsItsBuffer(t *testing.T) {
	for _, sets := range append(idleChips[:8:8], []string{"chip.organisation=shared-memory", "chip.buffer={banks: 2, cell: 16B}"}) {
		for _, size := range []units.Bytes{8, 1000, 4096} {
			net, r := idleRun(t, fmt.Sprintf("{chip: {ports: 2}, traffic: [{from: 0, to: 1, messages: 1, size: %d}]}", size), sets)
			loop := closedform.CreditLoopInto(net, &net.Links[0], net.Links[0].Ends[0], size+26)
			held := r.Ports[0].VLs[0].Input.Mean * r.Window.LengthNS / float64(loop.Footprint())
			assert.InDelta(t, loop.Stay, held, float64(units.GHz)/float64(net.Clock), "%v %d", sets, size) // a cycle
		}
	}
}

func TestToEngineGivesTheTimeOfASmallAllreduce(t *testing.T) {
	for _, sets := range idleChips[:7] {
		for _, size := range []units.Bytes{8, 2048} {
			net, r := idleRun(t, fmt.Sprintf("{chip: {ports: 2}, host: {adapter: ideal}, collectives: [{size: %d, algorithm: sharp-sat}]}", size), sets)
			engine, wire, length := net.Switches[0].Aggregator, closedform.WireOf(&net.Links[0]), size+packet.SegmentHeader+26
			arithmetic := net.Clock.Duration((engine.Latency + units.Cycle(units.BlocksOf(size, engine.Width))).Tick()).Nanoseconds()
			form := 2*wire.Delay.Nanoseconds() + closedform.ChipOf(net.Clock, &net.Switches[0]).ToEngine(length, wire) + arithmetic + wire.Packet(length)
			assertLeast(t, net, form, r.Collectives[0].TimeNS, 2, sets, size)
		}
	}
}
