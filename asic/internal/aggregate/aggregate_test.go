package aggregate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/internal/chip/chiptest"
	"github.com/ibchip/ibchip/asic/internal/core/xbar"
	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const engineLID = 9

// root returns a switch whose engine sums the vectors of ports 1 and 2, at 4 bytes a cycle and with a latency of 30.
func root(t *testing.T, slots int) *chiptest.Bench {
	s := chiptest.Switch(3)
	s.Aggregator = &sim.Aggregator{LID: engineLID, Width: 4, Latency: 30, Trees: []sim.TreeNode{{
		Slots: slots, Children: []sim.Branch{{Port: 1, LID: 1, Hosts: []int{0}}, {Port: 2, LID: 2, Hosts: []int{1}}},
	}}}
	return chiptest.New(t, s, xbar.New)
}

// segment returns a packet of 66 bytes with two 32-bit integers.
func segment(a, b byte) packet.Packet {
	p := packet.Packet{DLID: engineLID}
	p.Carry(&packet.Segment{Data: []byte{a, 0, 0, 0, b, 0, 0, 0}, Target: packet.Everyone, Way: packet.Up, Operator: uint8(sharp.Sum), Type: uint8(sharp.Int32)})
	return p
}

func TestTheSumGoesDownOnceEveryChildIsIn(t *testing.T) {
	b := root(t, 1)
	b.Send(0, 1, segment(1, 2))
	b.Send(100, 2, segment(10, 20))
	b.RunTo(1000)
	assert.Equal(t, []units.Cycle{77, 177}, b.Cycles(sim.Absorb), "a cycle after each tail")
	assert.Equal(t, []units.Cycle{177 + 2 + 30, 177 + 2 + 30}, b.Cycles(sim.Emit))
	for _, e := range b.Of(sim.Transmit) {
		assert.Equal(t, []byte{11, 0, 0, 0, 22, 0, 0, 0}, e.Packet.Segment().Data)
	}
	memory := sim.Occupancy{Mean: (8*100 + 16*32) / 1000.0, Peak: 16}
	assert.Equal(t, sim.AggregatorStats{Memory: memory, Busy: 2, Segments: 1, Combined: 16, Absorbed: 2, Emitted: 2}, b.Stats().Aggregators[0])
}

func TestASegmentWithoutASlotHoldsItsInputBuffer(t *testing.T) {
	for slots, want := range map[int]units.Bytes{1: 2 * 128, 3: 0} {
		b := root(t, slots)
		for range 3 {
			b.Send(0, 1, segment(1, 2))
		}
		b.RunTo(1000)
		assert.Equal(t, want, b.Port(0).Flow.Held(0))
	}
}

func TestASegmentFromOutsideTheTreeIsRoutedLikeAnyPacket(t *testing.T) {
	b := root(t, 1)
	b.Send(0, 3, segment(1, 2))
	b.RunTo(1000)
	drops := b.Of(sim.Drop)
	require.Len(t, drops, 1)
	assert.Equal(t, packet.DropNoRoute, drops[0].Reason)
}
