package collective

import (
	"encoding/binary"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/internal/units"
)

// floatBits keeps generated floats between 1/8 and 2 in size, so that sums stay
// finite and still depend on their order. It holds the bits to keep and to set.
var floatBits = map[sharp.Type][2]uint64{
	sharp.Float16:  {0x8FFF8FFF8FFF8FFF, 0x3000300030003000},
	sharp.BFloat16: {0x81FF81FF81FF81FF, 0x3E003E003E003E00},
	sharp.Float32:  {0x81FFFFFF81FFFFFF, 0x3E0000003E000000},
	sharp.Float64:  {0x803FFFFFFFFFFFFF, 0x3FC0000000000000},
}

// input returns a piece of a rank's input, in buffer if that is large enough.
func (j *Job) input(rank int, s span, buffer []byte) []byte {
	if j.Op == Allgather {
		s.offset -= j.share(rank).offset
	}
	if j.Input != nil {
		return append(buffer[:0], j.Input[units.Bytes(rank)*j.Size+s.offset:][:s.size]...)
	}
	skip, draws := int(s.offset%8), j.Draws.Sub(uint64(rank)+1)
	words := (skip + int(s.size) + 7) / 8
	buffer = slices.Grow(buffer[:0], 8*words)[:8*words]
	keep, set := ^uint64(0), uint64(0)
	if masks, float := floatBits[j.Type]; float {
		keep, set = masks[0], masks[1]
	}
	draws.Fill(buffer, uint64(s.offset/8), keep, set)
	if skip > 0 {
		copy(buffer, buffer[skip:])
	}
	buffer = buffer[:s.size]
	if step := sharp.ElementSize(j.Operator, j.Type); j.Operator.Located() {
		for i := 0; i < len(buffer); i += step {
			clear(buffer[i+j.Type.Size() : i+step])
			binary.LittleEndian.PutUint32(buffer[i+step/2:], uint32(rank))
		}
	}
	return buffer
}
