package packetfmt

// SetVL moves the packet b to another lane in place, as a switch does. The ICRC
// stays valid and the VCRC is computed afresh, which would hide earlier damage:
// call [CheckVCRC] first. If b is too short to be a packet, SetVL leaves it
// alone and returns false.
func SetVL(b []byte, vl VL) bool {
	if len(b) < lrhSize+vcrcSize {
		return false
	}
	b[0] = uint8(vl)<<4 | b[0]&0xF
	renewVCRC(b)
	return true
}

// SetFECN marks the packet b in place as having met congestion, and treats the
// CRCs as [SetVL] does. If b has no BTH, SetFECN leaves it alone and returns false.
func SetFECN(b []byte) bool {
	bth, ok := findBTH(b)
	if !ok {
		return false
	}
	b[bth+congestionByte] |= fecnBit
	renewVCRC(b)
	return true
}

func renewVCRC(b []byte) {
	end := len(b) - vcrcSize
	le.PutUint16(b[end:], crc16(b[:end]))
}
