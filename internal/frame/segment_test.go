package frame

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

func TestSegmentsHaveTheDocumentedBytes(t *testing.T) {
	const header = "49424147" + "0102030b" + "ffffffff" + "a5a50102" + "0000000300000004" + "0000000000000506"
	data := []byte{1, 2, 3, 4, 5}
	for size := range len(data) + 1 {
		for _, dlid := range []units.LID{7, units.FirstMulticastLID} {
			s := packet.Segment{
				Data: data[:size], Number: 3<<32 | 4, Offset: 0x506, Target: packet.Everyone, Tree: 0x102,
				Way: packet.Down, Operator: 3, Type: 11,
			}
			p := packet.Packet{Source: -1, DLID: dlid, QP: 9}
			p.Carry(&s)
			b := Append(nil, &p)
			require.Len(t, b, int(p.Length))
			var whole packetfmt.Packet
			require.NoError(t, whole.Decode(b))
			assert.True(t, packetfmt.CheckICRC(b) && packetfmt.CheckVCRC(b))
			assert.Equal(t, header+hex.EncodeToString(s.Data), hex.EncodeToString(whole.Payload))

			got, found := ReadSegment(whole.Payload)
			assert.True(t, found)
			assert.Equal(t, s, got)
			for _, other := range [][]byte{whole.Payload[:31], filler[:64]} {
				_, found = ReadSegment(other)
				assert.False(t, found)
			}
		}
	}
}
