package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/units"
)

func TestDirectedPacketsAreAsWritten(t *testing.T) {
	s := mustLoad(t, `
packets:
  - {at: 9ns, from: 1, dlid: 77, slid: 5, sl: 2, vl: 3, opcode: rc-rdma-write-only, qp: 9, psn: 0xFFFFFF, size: 5, grh: true,
     count: 2, spacing: 2ns, damage: [bad-crc, bad-lver], ignore_credit: true}
  - {at: 10ns, from: 1, to: 0, sl: 5}`)
	require.Len(t, s.Traffic, 1, "no default traffic")
	assert.True(t, s.Run.UntilDone)
	first := packet.Packet{
		Length: 8 + 40 + 12 + 16 + 8 + 6, DLID: 77, SLID: 5, SL: 2, VL: 3, Opcode: 0x0A, QP: 9, PSN: 0xFFFFFF, Pad: 3,
		Flags: packet.GRH | packet.BadCRC | packet.BadLVer | packet.IgnoreCredit,
	}
	second := first
	second.PSN = 0
	assert.Equal(t, []*Listed{
		{9 * units.Nanosecond, first},
		{10 * units.Nanosecond, packet.Packet{Length: 4122, DLID: 1, SLID: 2, SL: 5, VL: 1, Opcode: 0x24, QP: 2}},
		{11 * units.Nanosecond, second},
	}, s.Traffic[0].List.Scripts[0].Packets)

	onWire, err := frame.Describe(frame.Append(nil, &first))
	require.NoError(t, err)
	onWire.Raw, onWire.Flags = nil, onWire.Flags|packet.IgnoreCredit
	assert.Equal(t, first, onWire)
}

func TestDirectedScenariosRoundTrip(t *testing.T) {
	texts := []string{`
host: {withhold: [{vls: "0,2", from: 1us}]}
links: [{hosts: 1, host: {withhold: []}}]
packets:
  - {from: 0, hex: "0002 0002 0003 0001 DEADBEEF 0000", damage: bad-end, count: 2}
  - {from: 0, to: 1, opcode: 0xC0, size: 8164}`}
	for seed := range uint64(90) {
		if randscenario.Directed(seed) {
			texts = append(texts, randscenario.YAML(seed))
		}
	}
	for _, text := range texts {
		s := mustLoad(t, text)
		again := mustLoad(t, filledIn(t, s))
		require.Equal(t, filledIn(t, s), filledIn(t, again), text)
		require.Equal(t, s.Traffic[len(s.Traffic)-1].List, again.Traffic[len(again.Traffic)-1].List, text)
		require.Equal(t, s.Fabric, again.Fabric, text)
		for h := range s.Ports {
			require.Equal(t, s.Ports[h].Host, again.Ports[h].Host, text)
		}
	}
}

func TestDirectedRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"packets:":                                                         "has no entries",
		"packets: [{to: 1}]":                                               "which host sends",
		"packets: [{from: 0}]":                                             "no destination",
		"packets: [{from: 64, to: 1}]":                                     "use 0 to 63",
		"packets: [{from: 0, to: 1, dlid: 2}]":                             "already gives the DLID",
		"packets: [{from: 0, to: 1, size: 8165}]":                          "out of range",
		"packets: [{from: 0, to: 1, opcode: uc-send-onlx}]":                "such as uc-send-only",
		"packets: [{from: 0, to: 1, count: 1e6, spacing: 60s}]":            "after 60s",
		"packets: [{from: 0, to: 1}, {from: 0, to: 1, count: 1e6}]":        "more than 1000000",
		"packets: [{from: 0, hex: abc}]":                                   "not bytes in hex",
		"packets: [{from: 0, hex: abcd}]":                                  "2 bytes cannot be sent",
		"packets: [{from: 0, hex: a0000000000000000000, sl: 1}]":           "does not apply with hex",
		"packets: [{from: 0, hex: a0000000000000000000, damage: bad-crc}]": "only bad-end",
		"{packets: [{from: 0, to: 1}], traffic: [{name: packets}]}":        "under this name",
		"host: {withhold: [{vls: 15}]}":                                    "VL15 has no credits",
		"host: {withhold: [{untl: 1us}]}":                                  "did you mean until",
		"host: {withhold: [{from: 1us, until: 1us}]}":                      "end before it starts",
		"fabric: {routes: {2: none}}":                                      "needs LID 2 to lead to host 1",
		"fabric: {routes: {100: 65}}":                                      "use 0 to 64",
		"fabric: {routes: {100: 1, 0x64: 2}}":                              "twice",
		"fabric: {groups: {5: 1-2}}":                                       "out of range",
	} {
		_, err := load(text)
		assert.ErrorContains(t, err, want, text)
	}
}
