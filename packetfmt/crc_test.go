package packetfmt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCRCCheckValues(t *testing.T) {
	assert.Equal(t, uint16(0x0A3D), crc16([]byte("123456789")))

	ack := unhex(t, "0002000400070001 1140ffff0087040800d40a55 1f000001 a8035550 3081") // from hardware
	assert.Equal(t, uint32(0x505503A8), icrc(ack[:24]))
	assert.Equal(t, uint16(0x8130), crc16(ack[:28]))
	assert.Equal(t, uint16(0xAA90), crc16(ack), "the residue")
}

func TestSlicedCRC16MatchesShiftRegister(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 100).Draw(t, "length")
		b := rapid.SliceOfN(rapid.Byte(), n, n).Draw(t, "bytes")
		register := uint16(0xFFFF)
		for bit := range 8 * n {
			feedback := (register ^ uint16(b[bit/8]>>(bit%8))) & 1
			register >>= 1
			if feedback == 1 {
				register ^= 0xD008
			}
		}
		require.Equal(t, ^register, crc16(b))
	})
}

// The VCRC notices any flipped bit, and the ICRC any but the variant ones.
func TestCRCCoverage(t *testing.T) {
	for lnh, variant := range map[LNH]map[int]byte{
		LNHLocal: {0: 0xF0, 12: 0xFF},
		LNHGlobal: {
			0: 0xFF, 1: 0xFF, 2: 0xFF, 3: 0xFF, 4: 0xFF, 5: 0xFF, 6: 0xFF, 7: 0xFF,
			8: 0x0F, 9: 0xFF, 10: 0xFF, 11: 0xFF, 15: 0xFF, 52: 0xFF,
		},
	} {
		p := Packet{LRH: LRH{LNH: lnh}, BTH: BTH{Opcode: UDSendOnly}, Payload: []byte("padded")}
		wire := p.Seal(nil)
		for bit := range 8 * len(wire) {
			i, mask := bit/8, byte(1)<<(bit%8)
			wire[i] ^= mask
			assert.False(t, CheckVCRC(wire), "LNH %d, bit %d", lnh, bit)
			if LNH(wire[1]&lnhMask) == lnh { // another LNH means another rule
				unseen := variant[i]&mask != 0 || i >= len(wire)-vcrcSize
				assert.Equal(t, unseen, CheckICRC(wire), "LNH %d, bit %d", lnh, bit)
			}
			wire[i] ^= mask
		}
	}
}

func TestTruncatedPacketsFailBothCRCs(t *testing.T) {
	for _, lnh := range []LNH{LNHLocal, LNHGlobal} {
		wire := (&Packet{LRH: LRH{LNH: lnh}}).Seal(nil)
		for n := range wire {
			assert.False(t, CheckICRC(wire[:n]) || CheckVCRC(wire[:n]), "LNH %d, %d bytes", lnh, n)
			assert.False(t, SetFECN(wire[:n]))
		}
	}
}
