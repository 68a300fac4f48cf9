package packetfmt

const (
	vcrcSize = 2

	// crc16Poly is x^16 + x^12 + x^3 + x + 1 (0x100B), reflected.
	crc16Poly = 0xD008
)

// crc16Tables[k][v] is the remainder of byte v followed by k zero bytes.
var crc16Tables = makeCRC16Tables()

func makeCRC16Tables() (t [8][256]uint16) {
	for v := range 256 {
		crc := uint16(v)
		for k := range t {
			for range 8 {
				crc = crc>>1 ^ crc&1*crc16Poly
			}
			t[k][v] = crc
		}
	}
	return t
}

// crc16 is the function behind the VCRC and the LPCRC, eight bytes at a step.
func crc16(b []byte) uint16 {
	t := &crc16Tables
	crc := ^uint16(0)
	for ; len(b) >= 8; b = b[8:] {
		// Only the last two terms wait for the previous step.
		crc = t[0][b[7]] ^ t[1][b[6]] ^ t[2][b[5]] ^ t[3][b[4]] ^ t[4][b[3]] ^ t[5][b[2]] ^
			t[6][b[1]^uint8(crc>>8)] ^ t[7][b[0]^uint8(crc)]
	}
	for _, v := range b {
		crc = t[0][uint8(crc)^v] ^ crc>>8
	}
	return ^crc
}

// endsInCRC16 reports whether the last two bytes of b are the CRC of the rest.
func endsInCRC16(b []byte) bool {
	end := len(b) - vcrcSize
	return crc16(b[:end]) == le.Uint16(b[end:])
}

// CheckVCRC reports whether the packet b, LRH to VCRC, has the right variant CRC.
// One too short for an LRH and a VCRC fails.
func CheckVCRC(b []byte) bool { return len(b) >= lrhSize+vcrcSize && endsInCRC16(b) }
