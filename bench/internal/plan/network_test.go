package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

func TestSingleSwitch(t *testing.T) {
	source, err := scenario.Parse("s.yaml", []byte(`
chip: {preset: edr36, ports: 5, vls: 2, queueing: fifo, buffer: {per_vl: [8KiB, 16KiB]}}
fabric: {hosts: 4}
links:
  - {hosts: 1, length: 100m, medium: fibre}
  - {hosts: 2, vls: 1, credit_block: 128, host: {drain: 10Gb/s}}
traffic: [{pattern: multicast, to: "1,3"}, {}, {pattern: multicast, to: 0}]
run: {seed: 7}`))
	require.NoError(t, err)
	s, err := New(source, &Cache{})
	require.NoError(t, err)
	n := s.Network()
	require.NoError(t, n.Validate())

	chip := n.Switches[0]
	assert.Equal(t, uint64(7), n.Seed)
	assert.True(t, chip.FIFO)
	assert.Equal(t, []units.Port{units.NoPort, 1, 2, 3, 4}, chip.LFT)
	assert.Equal(t, map[units.LID][]units.Port{0xC000: {2, 4}, 0xC001: {1}}, chip.MFT)
	assert.Equal(t, [16]units.Bytes{0: 8192, 1: 16384, 15: 1024}, chip.Ports[0].Input)
	assert.Equal(t, [16]units.Bytes{0: 16384, 15: 1024}, chip.Ports[2].Egress)
	assert.Same(t, chip.Ports[0], chip.Ports[1], "a longer cable changes no port setting")
	assert.Same(t, chip.Ports[0], chip.Ports[4])

	require.Len(t, n.Links, 4)
	assert.Equal(t, sim.Link{
		Ends: [2]sim.End{{Node: 0, Port: 2}, {Node: 2, Port: 1}},
		Rate: units.Rate{Bits: 100e9, Seconds: 1}, Framing: 2, PacketSpacing: 64, Cable: 513 * units.Nanosecond, PHY: s.Link.PHYLatency,
		VLs: 2, MTU: 4096, CreditBlock: 64, UpdateBlocks: 16, UpdateTimeout: 50 * units.Nanosecond,
	}, n.Links[1])
	assert.Equal(t, sim.Host{
		Name: "host2", LID: 3, Drain: units.Rate{Bits: 10e9, Seconds: 1},
		Port: &sim.PortSettings{
			Input: [16]units.Bytes{0: 256 * units.KiB, 15: 256 * units.KiB},
			VLArb: sim.VLArb{Low: []sim.VLWeight{{VL: 0, Weight: 64}}},
		},
	}, n.Hosts[2])
}
