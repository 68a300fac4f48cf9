package stimulus

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/packetfmt"
)

func TestTheSumLeavesOutTheVLAndTheVCRC(t *testing.T) {
	want := Sum([]byte{0x01, 1, 2, 3, 4, 5, 6, 7, 0xab, 0xcd})
	assert.Equal(t, want, Sum([]byte{0xf1, 1, 2, 3, 4, 5, 6, 7, 0, 0}))
	assert.NotEqual(t, want, Sum([]byte{0x02, 1, 2, 3, 4, 5, 6, 7, 0xab, 0xcd}))
	assert.NotEqual(t, want, Sum([]byte{0x01, 1, 2, 3, 4, 5, 6, 8, 0xab, 0xcd}))
}

func TestPayloadsDependOnTheSeedAndTheTag(t *testing.T) {
	bytesOf := func(seed string, seq int64) []byte {
		s, err := bench.Parse("test", []byte("run: {seed: "+seed+"}"))
		require.NoError(t, err)
		b := PayloadsOf(s).Append(nil, &packet.Packet{Length: 62, DLID: 2, Opcode: uint8(packetfmt.UCSendOnly), Source: 3, Seq: seq})
		require.True(t, packetfmt.CheckVCRC(b))
		require.True(t, packetfmt.CheckICRC(b))
		return b[20:56]
	}
	// verify makes the bytes of stored exports again, so these must never change.
	assert.Equal(t, "6dbee6c68d4e17ade5c22f77805e6c5d000300000000001121beff2eaa848b1f613779ab", hex.EncodeToString(bytesOf("1", 17)))
	assert.NotEqual(t, bytesOf("1", 17)[:16], bytesOf("2", 17)[:16])
	assert.NotEqual(t, bytesOf("1", 17)[32:], bytesOf("1", 18)[32:])
}

func TestABadEndLeavesTheVCRCAlone(t *testing.T) {
	seeded := Payloads{seeded: true}
	made := packet.Packet{Length: 62, DLID: 2, Opcode: uint8(packetfmt.UCSendOnly)}
	good := seeded.Append(nil, &made)
	given, err := frame.Describe(good)
	require.NoError(t, err)
	for _, p := range []packet.Packet{made, given} {
		p.Flags |= packet.BadEnd
		assert.Equal(t, good, seeded.Append(nil, &p))
		assert.False(t, packetfmt.CheckVCRC(Payloads{}.Append(nil, &p)), "as the first release exported it")
		p.Flags |= packet.BadCRC
		assert.False(t, packetfmt.CheckVCRC(seeded.Append(nil, &p)))
	}
}

func BenchmarkPayloads(b *testing.B) {
	for name, payloads := range map[string]Payloads{"constant": {}, "random": {seeded: true}} {
		b.Run(name, func(b *testing.B) {
			p := packet.Packet{Length: 4122, Opcode: uint8(packetfmt.UCSendOnly)}
			var buffer []byte
			b.ReportAllocs()
			b.SetBytes(int64(p.Length))
			for b.Loop() {
				buffer = payloads.Append(buffer[:0], &p)
			}
		})
	}
}
