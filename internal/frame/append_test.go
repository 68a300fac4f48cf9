package frame

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

func descriptor(op packetfmt.Opcode, flags packet.Flags, payload int) packet.Packet {
	return packet.Packet{
		Length: units.Bytes(packetfmt.Length(op, flags&packet.GRH != 0, payload)), Pad: uint8(-payload & 3),
		Opcode: uint8(op), Flags: flags, Source: 0x0102, Seq: 0x030405060708, QP: 7, PSN: 9, DLID: 2, SLID: 3, VL: 1, SL: 4,
	}
}

func TestAppendedBytesSayWhatTheDescriptorDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ops := []packetfmt.Opcode{packetfmt.UCSendFirst, packetfmt.UCSendOnly, packetfmt.UDSendOnly, packetfmt.RCWriteOnlyImm}
	for i := range 2000 {
		size := i % 40
		if i%3 == 0 {
			size = random.IntN(4097)
		}
		p := descriptor(ops[random.IntN(len(ops))], packet.Flags(random.Uint32())&(packet.GRH|packet.FECN|packet.BECN), size)
		dirty := bytes.Repeat([]byte{0xEE}, 5000)
		b := Append(dirty[:3], &p)[3:]
		require.Equal(t, Append(nil, &p), b, "what the buffer held shows through")
		require.True(t, packetfmt.CheckICRC(b) && packetfmt.CheckVCRC(b))

		var got packetfmt.Packet
		require.NoError(t, got.Decode(b))
		require.Len(t, got.Payload, size)
		require.Equal(t, p.Flags&packet.FECN != 0, got.BTH.FECN)
		require.Equal(t, p.Flags&packet.BECN != 0, got.BTH.BECN)
		if size >= 24 {
			require.Equal(t, append(bytes.Repeat([]byte{0xA5}, 16), 1, 2, 3, 4, 5, 6, 7, 8), got.Payload[:24])
		}
		back, err := Describe(b)
		require.NoError(t, err)
		back.Raw, back.Source, back.Seq = nil, p.Source, p.Seq
		back.Flags |= p.Flags & (packet.FECN | packet.BECN)
		require.Equal(t, p, back)

		p.VL, p.Flags = 6, p.Flags^packet.FECN
		var next packetfmt.Packet
		require.NoError(t, next.Decode(Append(nil, &p)))
		require.Equal(t, units.VL(6), next.LRH.VL)
		require.Equal(t, got.ICRC, next.ICRC)
	}
}

func TestAppendedBytesHaveTheDamageThatIsFlagged(t *testing.T) {
	const bad = packet.BadCRC | packet.BadLVer | packet.BadLength
	for _, kind := range []packet.Flags{0, packet.GRH, packet.NoBTH} {
		for flagged, seen := range map[packet.Flags]packet.Flags{
			0: 0, packet.BadCRC: packet.BadCRC, packet.BadLVer: packet.BadLVer, packet.BadLength: packet.BadLength,
			packet.BadEnd: packet.BadCRC, packet.BadEnd | packet.BadCRC: packet.BadCRC, bad: bad,
		} {
			p := descriptor(packetfmt.UCSendOnly, kind|flagged, 64)
			back, err := Describe(Append(nil, &p))
			require.NoError(t, err)
			assert.Equal(t, kind|seen, back.Flags)
			assert.Equal(t, p.Length, back.Length)
		}
	}
}

func TestAppendMakesALengthThatNoGoodPacketHas(t *testing.T) {
	for length := units.Bytes(Shortest); length < 100; length++ {
		p := descriptor(packetfmt.UDSendOnly, packet.GRH|packet.BadLength, 1)
		p.Length = length
		back, err := Describe(Append(nil, &p))
		require.NoError(t, err)
		assert.Equal(t, length, back.Length)
		assert.Equal(t, p.Flags, back.Flags)
	}
}

func TestManagementQueuePairsHaveTheirOwnQKeys(t *testing.T) {
	for qp, want := range []uint32{0, 0x80010000, 0x11111111} {
		p := descriptor(packetfmt.UDSendOnly, 0, 256)
		p.QP = uint32(qp)
		var got packetfmt.Packet
		require.NoError(t, got.Decode(Append(nil, &p)))
		assert.Equal(t, want, got.DETH.QKey, "QP %d", qp)
	}
}

func TestAppendDoesNotAllocate(t *testing.T) {
	p, buffer := descriptor(packetfmt.UCSendOnly, 0, 4096), make([]byte, 0, 5000)
	assert.Zero(t, testing.AllocsPerRun(10, func() { Append(buffer, &p) }))
}
