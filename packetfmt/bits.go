package packetfmt

import "encoding/binary"

// Header fields are big-endian. CRCs go low byte first.
var (
	be = binary.BigEndian
	le = binary.LittleEndian
)

// bitIf returns mask if on, and otherwise zero.
func bitIf(on bool, mask uint8) uint8 {
	if on {
		return mask
	}
	return 0
}

// split24 reads a word made of one byte and a 24-bit number.
func split24(b []byte) (uint8, uint32) { return b[0], be.Uint32(b) & 0xFFFFFF }

// append24 is the inverse of split24.
func append24(dst []byte, high uint8, low uint32) []byte {
	return be.AppendUint32(dst, uint32(high)<<24|low&0xFFFFFF)
}
