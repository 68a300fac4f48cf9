package packetfmt

const (
	bthSize = 12

	// congestionByte is the offset in the BTH of FECN and BECN.
	congestionByte = 4

	seBit     = 0x80
	migReqBit = 0x40
	fecnBit   = 0x80
	becnBit   = 0x40
	ackReqBit = 0x80
)

// BTH is the base transport header, present in every packet that is not raw.
//
//	Opcode:8 SE:1 MigReq:1 PadCnt:2 TVer:4 PKey:16
//	FECN:1 BECN:1 Reserved6:6 DestQP:24
//	AckReq:1 Reserved7:7 PSN:24
type BTH struct {
	Opcode Opcode `json:"opcode"`
	SE     bool   `json:"se"`      // solicited event
	MigReq bool   `json:"m"`       // path migration state, the M bit
	PadCnt uint8  `json:"pad_cnt"` // bytes that bring the payload to a multiple of 4
	TVer   uint8  `json:"tver"`    // transport version; only 0 is valid
	PKey   uint16 `json:"p_key"`
	FECN   bool   `json:"fecn"` // the packet met congestion
	BECN   bool   `json:"becn"` // packets going the other way met congestion
	DestQP uint32 `json:"dest_qp"`
	AckReq bool   `json:"ack_req"`
	PSN    uint32 `json:"psn"`

	Reserved6, Reserved7 uint8 `json:"-"`
}

func (h *BTH) decode(b []byte) []byte {
	congestion, qp := split24(b[congestionByte:])
	ack, psn := split24(b[8:])
	*h = BTH{
		Opcode:    Opcode(b[0]),
		SE:        b[1]&seBit != 0,
		MigReq:    b[1]&migReqBit != 0,
		PadCnt:    b[1] >> 4 & 3,
		TVer:      b[1] & 0xF,
		PKey:      be.Uint16(b[2:]),
		FECN:      congestion&fecnBit != 0,
		BECN:      congestion&becnBit != 0,
		Reserved6: congestion & 0x3F,
		DestQP:    qp,
		AckReq:    ack&ackReqBit != 0,
		Reserved7: ack & 0x7F,
		PSN:       psn,
	}
	return b[bthSize:]
}

func (h *BTH) append(dst []byte) []byte {
	dst = append(dst, uint8(h.Opcode), bitIf(h.SE, seBit)|bitIf(h.MigReq, migReqBit)|h.PadCnt&3<<4|h.TVer&0xF)
	dst = be.AppendUint16(dst, h.PKey)
	dst = append24(dst, bitIf(h.FECN, fecnBit)|bitIf(h.BECN, becnBit)|h.Reserved6&0x3F, h.DestQP)
	return append24(dst, bitIf(h.AckReq, ackReqBit)|h.Reserved7&0x7F, h.PSN)
}
