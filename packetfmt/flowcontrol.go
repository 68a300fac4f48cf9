package packetfmt

import "github.com/ibchip/ibchip/internal/units"

// FlowControlLength is the size of a flow-control packet in bytes.
const FlowControlLength = 6

// FlowOp is the operand of a flow-control packet.
type FlowOp uint8

// The valid values of FlowOp.
const (
	FlowNormal FlowOp = iota
	FlowInit          // sent while the port is in the Initialize state
)

// FlowControl is the link packet that carries one VL's credits. Both counts are
// in blocks, modulo 4096.
//
//	Op:4 FCTBS:12 VL:4 FCCL:12 LPCRC:16
type FlowControl struct {
	Op    FlowOp `json:"op"`
	FCTBS uint16 `json:"fctbs"` // total that this packet's sender has sent
	VL    VL     `json:"vl"`
	FCCL  uint16 `json:"fccl"` // total up to which its peer may send
}

// Append appends the packet and its LPCRC to dst.
func (f FlowControl) Append(dst []byte) []byte {
	start := len(dst)
	dst = be.AppendUint16(dst, uint16(f.Op)<<12|f.FCTBS&0xFFF)
	dst = be.AppendUint16(dst, uint16(f.VL)<<12|f.FCCL&0xFFF)
	return le.AppendUint16(dst, crc16(dst[start:]))
}

// Decode overwrites f with the packet that is all of b. It refuses what a port
// would: a wrong length or LPCRC, an unknown Op, and VL15. If the length is
// right, f holds the fields even so.
func (f *FlowControl) Decode(b []byte) error {
	*f = FlowControl{}
	switch {
	case len(b) < FlowControlLength:
		return errShortFlow
	case len(b) > FlowControlLength:
		return errLongFlow
	}
	*f = FlowControl{
		Op:    FlowOp(b[0] >> 4),
		FCTBS: be.Uint16(b) & 0xFFF,
		VL:    VL(b[2] >> 4),
		FCCL:  be.Uint16(b[2:]) & 0xFFF,
	}
	switch {
	case !endsInCRC16(b):
		return errFlowCRC
	case f.Op > FlowInit:
		return errFlowOp
	case f.VL == units.VL15:
		return errFlowVL15
	}
	return nil
}
