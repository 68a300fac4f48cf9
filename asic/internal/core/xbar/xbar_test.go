package xbar_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/asic/internal/chip/chiptest"
	"github.com/ibchip/ibchip/asic/internal/core/xbar"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

func to(lid units.LID) packet.Packet { return packet.Packet{DLID: lid, Length: 100} }

// A packet that starts in cycle 0 has its header in at 18, its request at 20 and its tail in at 110.
func TestATransferCannotEndBeforeTheTailIsIn(t *testing.T) {
	b := chiptest.New(t, chiptest.Switch(4), xbar.New)
	b.Send(0, 1, to(3))
	b.Send(0, 2, to(3))
	b.RunTo(1000)
	assert.Equal(t, []units.Cycle{20, 111}, b.Cycles(sim.Grant))
	assert.Equal(t, []units.Cycle{111, 111 + 50}, b.Cycles(sim.Release), "the second crosses at the datapath's speed")
	assert.Equal(t, []units.Cycle{21, 121}, b.Cycles(sim.Transmit))
	assert.EqualValues(t, 111-20, b.Stats().Switches[0][2].Lanes[0].Wait[sim.Crossbar])
}

func TestAFIFOHoldsAPacketBehindOneForABusyOutput(t *testing.T) {
	for fifo, want := range map[bool]units.Cycle{false: 120, true: 271 + 50} {
		s := chiptest.Switch(4)
		s.FIFO = fifo
		b := chiptest.New(t, s, xbar.New)
		b.Send(0, 1, packet.Packet{DLID: 3, Length: 260}) // it holds output 3 until cycle 271
		b.Send(0, 2, to(3))
		b.Send(0, 2, to(4))
		b.RunTo(1000)
		grants := b.Of(sim.Grant)
		assert.Equal(t, want, grants[slices.IndexFunc(grants, func(e sim.Event) bool { return e.Out == 4 })].Cycle)
		assert.Equal(t, want-120, b.Stats().Switches[0][1].Lanes[0].Wait[sim.HeadOfLine])
	}
}

func TestMulticastCopiesShareTheReadPortsAndFreeTheBufferOnce(t *testing.T) {
	for readPorts, want := range map[int][]units.Cycle{1: {20, 111, 161}, 2: {20, 20, 111}} {
		s := chiptest.Switch(4)
		s.ReadPorts, s.MFT = readPorts, map[units.LID][]units.Port{0xC000: {1, 2, 3, 4}}
		b := chiptest.New(t, s, xbar.New)
		b.Send(0, 1, to(0xC000))
		b.RunTo(1000)
		assert.Equal(t, want, b.Cycles(sim.Grant))
		assert.Equal(t, []units.Cycle{want[2] + 50}, b.Cycles(sim.Release))
		assert.Equal(t, 3, b.Group.Descriptors.InUse(), "only the copies are left, at the far ends")
	}
}

func TestPortsBeyondTheFirstWordAreServed(t *testing.T) {
	b := chiptest.New(t, chiptest.Switch(200), xbar.New)
	b.Send(0, 130, to(70))
	b.Send(0, 3, to(200))
	b.RunTo(1000)
	assert.Equal(t, []units.Cycle{21, 21}, b.Cycles(sim.Transmit))
	assert.Equal(t, []units.Cycle{111, 111}, b.Cycles(sim.Release))
}

// Input 1 is busy with output 4 whenever output 3 comes free, and input 2 keeps output 3 fed.
func TestARequestThatIsAlwaysPassedOverReservesItsInput(t *testing.T) {
	s := chiptest.Switch(4)
	s.Datapath = 1
	for _, p := range s.Ports {
		p.Input[0] = 64 * units.KiB
	}
	b := chiptest.New(t, s, xbar.New)
	b.Send(0, 1, packet.Packet{DLID: 4, Length: 200})
	for i := range 30 {
		b.Send(50, 2, to(3))
		if i == 0 {
			b.Send(0, 1, packet.Packet{DLID: 3, Length: 1})
		}
		b.Send(0, 1, to(4))
	}
	b.RunTo(10_000)
	var sources []units.LID
	for _, e := range b.Of(sim.Grant) {
		if e.Out == 3 {
			sources = append(sources, e.Packet.SLID)
		}
	}
	// Two packets cross before it asks, and it is passed over three times.
	assert.Equal(t, 2+3, slices.Index(sources, 1))
}
