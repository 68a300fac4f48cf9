package hca

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

func TestOnlyWholeMessagesAreGoodput(t *testing.T) {
	// Two messages of 600 bytes are packets 0 to 2 and 3 to 5.
	for _, c := range []struct {
		arrive                   []int
		whole, discarded, behind int64
	}{
		{arrive: []int{0, 1, 2, 3, 4, 5}, whole: 2},
		{arrive: []int{0, 2, 3, 4, 5}, whole: 1, discarded: 1},
		{arrive: []int{1, 2, 3, 4, 5}, whole: 1, discarded: 1},
		{arrive: []int{0, 1, 3, 4, 5}, whole: 1},
		{arrive: []int{0, 1, 2, 3, 4}, whole: 1},
		{arrive: []int{0, 2, 1, 3, 4, 5}, whole: 1, discarded: 1, behind: 1},
	} {
		for _, op := range []string{"uc-send", "ud-send"} {
			name := fmt.Sprint(op, c.arrive)
			s := newSet(t, "{chip: {mtu: 256}, traffic: [{from: 0, to: 1, size: 600, messages: 2, op: "+op+"}]}", Options{MayLoseOrReorder: true})
			sent := drain(t, &s.adapters[0], 0, 10)
			require.Len(t, sent, 6)
			for _, i := range c.arrive {
				s.adapters[1].Deliver(100, 100_000, &sent[i])
			}
			s.Abandon(slices.Values([]*packet.Packet{}))
			counts, _ := s.Counts(0)
			assert.Equal(t, Counts{Arrived: int64(len(c.arrive)), Completed: c.whole, Discarded: c.discarded, Reordered: c.behind}, counts, name)
			assert.Equal(t, units.Bytes(600*c.whole), s.Meter().Flows[0].Source(0).Payload, name)
		}
	}
}

func TestMessagesAreCutAtTheMTU(t *testing.T) {
	type piece struct {
		op      packetfmt.Opcode
		payload int
	}
	for name, c := range map[string]struct {
		keys string
		vl   units.VL
		qp   uint32
		lid  units.LID
		grh  bool
		want []piece
	}{
		"UC": {"size: 9001", 0, 2, 2, false, []piece{
			{packetfmt.UCSendFirst, 4096}, {packetfmt.UCSendMiddle, 4096}, {packetfmt.UCSendLast, 809},
		}},
		"whole MTUs": {"size: 8KiB, sl: 2", 2, 2, 2, false, []piece{{packetfmt.UCSendFirst, 4096}, {packetfmt.UCSendLast, 4096}}},
		"empty":      {"size: 0", 0, 2, 2, false, []piece{{packetfmt.UCSendOnly, 0}}},
		"UD":         {"size: 4099, op: ud-send", 0, 2, 2, false, []piece{{packetfmt.UDSendOnly, 4096}, {packetfmt.UDSendOnly, 3}}},
		"multicast":  {"size: 10, pattern: multicast", 0, 0xFFFFFF, 0xC000, true, []piece{{packetfmt.UDSendOnly, 10}}},
		"SMP":        {"op: smp", 15, 0, 2, false, []piece{{packetfmt.UDSendOnly, 256}}},
		"dropped SL": {"size: 4, sl: 3", 0, 2, 2, false, []piece{{packetfmt.UCSendOnly, 4}}},
	} {
		s := newSet(t, "{chip: {sl2vl: [0, 1, 2, 15]}, traffic: [{from: 0, to: 1, messages: 1, "+c.keys+"}]}", Options{NumberPSNs: true})
		packets := drain(t, &s.adapters[0], c.vl, 10)
		require.Len(t, packets, len(c.want), name)
		var payload units.Bytes
		for i, want := range c.want {
			p := packets[i]
			var flags packet.Flags
			if c.grh {
				flags |= packet.GRH
			}
			if i == len(c.want)-1 {
				flags |= packet.EndOfMessage
			}
			assert.Equal(t, packet.Packet{
				Seq: int64(i), PSN: uint32(i), Sent: units.Cycle(i).Tick(), QP: c.qp, DLID: c.lid, SLID: 1, VL: c.vl, SL: s.Plan(0).SL,
				Length: units.Bytes(packetfmt.Length(want.op, c.grh, want.payload)),
				Opcode: uint8(want.op), Pad: uint8(-want.payload & 3), Flags: flags,
			}, p, name)
			s.adapters[1].Deliver(100, 100_000, &p)
			payload += units.Bytes(want.payload)
		}
		tally := s.Meter().Flows[0].Source(0)
		assert.Equal(t, payload, tally.Payload, name)
		assert.EqualValues(t, 1, tally.Messages, name)
		assert.Equal(t, units.Never, s.adapters[0].offer.Next, name)
	}
}

func TestOpenMessagesInterleave(t *testing.T) {
	s := newSet(t, "traffic: [{from: 0, to: 1, size: 12KiB, qps: 2, messages: 3}]", Options{NumberPSNs: true})
	packets := drain(t, &s.adapters[0], 0, 20)
	assert.Equal(t, []uint32{2, 3, 2, 3, 2, 3, 2, 2, 2}, field(packets, func(p *packet.Packet) uint32 { return p.QP }))
	assert.Equal(t, []uint32{0, 0, 1, 1, 2, 2, 3, 4, 5}, field(packets, func(p *packet.Packet) uint32 { return p.PSN }))
	assert.Equal(t, []units.Tick{0, 0, 0, 0, 0, 0, 1000, 1000, 1000}, field(packets, func(p *packet.Packet) units.Tick { return p.Created }),
		"each is created when its predecessor starts")
}
