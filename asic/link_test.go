package asic_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/packetfmt"
)

// small returns a chip whose partners hold two full packets, with LID 2 routed to port 2, and such a packet of 65 blocks.
func small(t *testing.T) (*asic.Chip, []byte) {
	t.Helper()
	config, err := asic.Preset("edr36")
	require.NoError(t, err)
	config.Ports, config.Port.Partner = 4, 130*64
	chip, err := asic.New(config)
	require.NoError(t, err)
	require.NoError(t, chip.Route(2, 2))
	p := packetfmt.Packet{
		LRH: packetfmt.LRH{LNH: packetfmt.LNHLocal, SLID: 1, DLID: 2},
		BTH: packetfmt.BTH{Opcode: packetfmt.UCSendOnly, PKey: 0xFFFF}, Payload: make([]byte, 4096),
	}
	return chip, p.Seal(nil)
}

func laneOf(t *testing.T, chip *asic.Chip, port asic.Port) asic.LaneState {
	t.Helper()
	state, err := chip.Lane(port, 0)
	require.NoError(t, err)
	return state
}

func countersOf(t *testing.T, chip *asic.Chip, port asic.Port) asic.Counters {
	t.Helper()
	c, err := chip.Counters(port)
	require.NoError(t, err)
	return c
}

func TestWithheldCreditBacksPacketsUpUntilItIsGiven(t *testing.T) {
	chip, p := small(t)
	assert.Equal(t, asic.LaneState{In: buffers.Credit{FCCL: 1024}, Out: buffers.Credit{FCCL: 130}}, laneOf(t, chip, 2))
	require.NoError(t, chip.WithholdCredit(2, 0))
	for range 8 {
		require.NoError(t, chip.Send(1, p))
	}
	chip.RunTo(10_000)
	// Two have left on the first credit, three fill the egress queue of 16 KiB, and three wait at the input.
	assert.Len(t, chip.Receive(), 2)
	out, in := laneOf(t, chip, 2), laneOf(t, chip, 1)
	assert.Equal(t, buffers.Credit{FCTBS: 130, FCCL: 130}, out.Out)
	assert.EqualValues(t, 3*len(p), out.Egress)
	assert.EqualValues(t, 3*65*64, in.Input)
	assert.Equal(t, buffers.Credit{FCTBS: 8 * 65, FCCL: 1024 + 5*65}, in.In)
	assert.Positive(t, countersOf(t, chip, 2).PortXmitWait)

	require.NoError(t, chip.WithholdCredit(2))
	chip.RunTo(20_000)
	assert.Len(t, chip.Receive(), 6)
	assert.Equal(t, buffers.Credit{FCTBS: 8 * 65, FCCL: 10 * 65}, laneOf(t, chip, 2).Out)
	assert.Zero(t, laneOf(t, chip, 1).Input)
}

func TestABadEndIsPassedOnAndCountedAsRemote(t *testing.T) {
	chip, p := small(t)
	require.NoError(t, chip.SendBadEnd(1, p))
	chip.RunTo(2000)
	outputs := chip.Receive()
	require.Len(t, outputs, 1)
	assert.True(t, outputs[0].BadEnd)
	c := countersOf(t, chip, 1)
	assert.Equal(t, [2]uint64{1, 0}, [2]uint64{c.PortRcvRemotePhysicalErrors, c.PortRcvErrors})
}

func TestARemovedRouteDrops(t *testing.T) {
	chip, p := small(t)
	require.NoError(t, chip.RemoveRoute(2))
	require.NoError(t, chip.Send(1, p))
	chip.RunTo(2000)
	assert.Empty(t, chip.Receive())
	assert.EqualValues(t, 1, countersOf(t, chip, 1).PortDLIDMappingErrors)
	assert.ErrorContains(t, chip.RemoveRoute(0xC000), "not a unicast LID")
}

func TestADroppedLinkDiscardsAndComesBackWithAllItsCredit(t *testing.T) {
	chip, p := small(t)
	// A packet takes 330 cycles, so the second is on the wire when the link goes down.
	require.NoError(t, chip.DropLink(2, 600, 5000))
	for range 4 {
		require.NoError(t, chip.Send(1, p))
	}
	chip.RunTo(6000)
	assert.Len(t, chip.Receive(), 2)
	c := countersOf(t, chip, 2)
	assert.Equal(t, [2]uint64{1, 2}, [2]uint64{c.LinkDownedCounter, c.PortInactiveDiscards})
	credit := laneOf(t, chip, 2).Out
	assert.EqualValues(t, 130, credit.Available())

	require.NoError(t, chip.Send(1, p))
	chip.RunTo(6200)
	assert.ErrorContains(t, chip.DropLink(2, 6200, asic.Never), "at the earliest")
	require.NoError(t, chip.DropLink(2, 7000, asic.Never))
	chip.RunTo(8000)
	assert.Len(t, chip.Receive(), 1)
	assert.EqualValues(t, 2, countersOf(t, chip, 2).LinkDownedCounter)
	assert.ErrorContains(t, chip.DropLink(2, 9000, 9001), "for ever")
	assert.ErrorContains(t, chip.DropLink(3, 9000, 9000), "empty")
}

func TestOnlyDataVLsOfCabledPortsHaveAState(t *testing.T) {
	chip, _ := small(t)
	_, err := chip.Lane(1, 4)
	assert.ErrorContains(t, err, "no data VL 4")
	_, err = chip.Lane(5, 0)
	assert.ErrorContains(t, err, "no port 5")
	assert.ErrorContains(t, chip.WithholdCredit(1, 15), "no data VL 15")
}
