package packetfmt

import "hash/crc32"

const icrcSize = 4

// The ICRC holds from end to end, so it reads as ones the bits that a switch or
// router may change. These masks mark them, from the first byte of the packet.
var (
	localVariant = [...]byte{
		0:                        0xF0, // VL
		lrhSize + congestionByte: 0xFF,
	}
	globalVariant = [...]byte{
		0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, // a router replaces the LRH
		0x0F, 0xFF, 0xFF, 0xFF, // TClass and FlowLabel
		lrhSize + 7:                        0xFF, // HopLmt
		lrhSize + grhSize + congestionByte: 0xFF,
	}
)

// icrc returns the invariant CRC of b, a transport packet from LRH through pad.
func icrc(b []byte) uint32 {
	variant := localVariant[:]
	if LNH(b[1]&lnhMask) == LNHGlobal {
		variant = globalVariant[:]
	}
	// A masked copy passed to hash/crc32 would escape to the heap.
	crc := ^uint32(0)
	for i, mask := range variant {
		crc = crc32.IEEETable[uint8(crc)^(b[i]|mask)] ^ crc>>8
	}
	return crc32.Update(^crc, crc32.IEEETable, b[len(variant):])
}

// CheckICRC reports whether the packet b, LRH to VCRC, has the right invariant
// CRC. A raw packet has none and passes. One too short for its headers fails.
func CheckICRC(b []byte) bool {
	if len(b) < lrhSize+vcrcSize {
		return false
	}
	if LNH(b[1]).raw() {
		return true
	}
	if _, ok := findBTH(b); !ok {
		return false
	}
	end := len(b) - icrcSize - vcrcSize
	return icrc(b[:end]) == le.Uint32(b[end:])
}

// findBTH returns the offset of the BTH, if b has one and both CRCs after it.
func findBTH(b []byte) (offset int, ok bool) {
	if len(b) < lrhSize || LNH(b[1]).raw() {
		return 0, false
	}
	offset = lrhSize
	if LNH(b[1]&lnhMask) == LNHGlobal {
		offset += grhSize
	}
	return offset, len(b) >= offset+bthSize+icrcSize+vcrcSize
}
