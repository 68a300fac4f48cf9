package pcap

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/packetfmt/capture"
)

// census counts a capture's records as "interface kind state".
func census(t *testing.T, text string) (map[string]uint64, *bench.Result) {
	t.Helper()
	s, err := bench.Parse("errors.yaml", []byte(text))
	require.NoError(t, err)
	r, counts := record(t, s, everything(t, s)), map[string]uint64{}
	require.True(t, slices.IsSortedFunc(r.records, func(a, b capture.Record) int { return a.Time.Compare(b.Time) }))
	for _, c := range r.records {
		kind, good := "data", !c.Link && packetfmt.CheckVCRC(c.Data)
		if c.Link {
			kind, good = "update", new(packetfmt.FlowControl).Decode(c.Data) == nil
		}
		counts[fmt.Sprint(c.InterfaceName, " ", kind, " ", map[bool]string{true: "good", false: "bad"}[good])]++
	}
	return counts, r.result
}

func TestDamageShowsOnArrivalAlone(t *testing.T) {
	counts, result := census(t, `
chip: {preset: edr36, ports: 2, forwarding: store-and-forward}
link: {fec: none, ber: 5e-4, credit_update: {keep_alive: 100ns}}
traffic: [{pattern: shift, size: 64, messages: 600}]
run: {warmup: 0ns, duration: 40us}`)
	for _, p := range result.Ports {
		name, c := fmt.Sprintf("switch0/%d:", p.Port), p.Counters
		require.Positive(t, c.PortRcvBadLinkPkts)
		assert.Equal(t, c.PortRcvBadLinkPkts, counts[name+"in update bad"])
		assert.Equal(t, c.PortRcvErrors-c.PortRcvBadLinkPkts, counts[name+"in data bad"])
		assert.Equal(t, c.PortXmitPkts, counts[name+"out data good"])
		assert.Zero(t, counts[name+"out data bad"]+counts[name+"out update bad"])
	}
}

// A packet takes 82.48 ns and the link 65.12 ns, so at 500 ns five are in, a sixth is on its way in, and a seventh has left.
func TestAnOutageCutsPacketsOffAndDiscardsAreNotOnTheWire(t *testing.T) {
	counts, result := census(t, `
chip: {ports: 4}
traffic: [{from: 0, to: 1, messages: 20}, {from: 2, to: 3, messages: 20}]
events: [{at: 500ns, link_down: [host0, host3]}]`)
	assert.EqualValues(t, 7, result.Ports[0].Counters.PortRcvPkts)
	assert.EqualValues(t, 5, counts["switch0/1:in data good"])
	assert.EqualValues(t, 1, counts["switch0/1:in data bad"])
	assert.EqualValues(t, 15, result.Ports[3].Counters.PortXmitDiscards)
	assert.EqualValues(t, 5, counts["switch0/4:out data good"])
	assert.EqualValues(t, 2, counts["switch0/4:in update good"], "those of the packets delivered at 288 and 371 ns")
}

func TestALinkDamagesAPacketThatWasGivenAsBytes(t *testing.T) {
	given, err := frame.Describe(frame.Append(nil, &packet.Packet{Length: 90, DLID: 1, Opcode: uint8(packetfmt.UCSendOnly)}))
	require.NoError(t, err)
	require.True(t, packetfmt.CheckVCRC(frame.Append(nil, &given)))
	given.Flags |= packet.BadCRC
	assert.False(t, packetfmt.CheckVCRC(frame.Append(nil, &given)))
}
