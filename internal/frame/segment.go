package frame

import (
	_ "embed" // for the dissector
	"math"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Dissector is a Wireshark plug-in, in Lua, for the aggregation header.
//
//go:embed aggregation.lua
var Dissector string

// The aggregation header is this model's own; docs/reference/captures.md lays it out. Wireshark's
// heuristics look at bytes 0 to 3 and 12 to 15, so the magic and the guard stand there.
const (
	segmentMagic = "IBAG"
	segmentGuard = 0xA5A5
	// SegmentVersion is the version of the aggregation header.
	SegmentVersion = 1
)

// putSegment fills a payload that has just the room for s.
func putSegment(payload []byte, s *packet.Segment) {
	copy(payload, segmentMagic)
	payload[4], payload[5], payload[6], payload[7] = SegmentVersion, uint8(s.Way), s.Operator, s.Type
	be.PutUint32(payload[8:], uint32(s.Target))
	be.PutUint16(payload[12:], segmentGuard)
	be.PutUint16(payload[14:], s.Tree)
	be.PutUint64(payload[16:], uint64(s.Number))
	be.PutUint64(payload[24:], uint64(s.Offset))
	copy(payload[packet.SegmentHeader:], s.Data)
}

// ReadSegment returns the segment in a payload without its pad, if it holds one. Data is part of the payload.
func ReadSegment(payload []byte) (s packet.Segment, found bool) {
	if len(payload) < int(packet.SegmentHeader) || string(payload[:4]) != segmentMagic ||
		payload[4] != SegmentVersion || be.Uint16(payload[12:]) != segmentGuard {
		return s, false
	}
	number, offset := be.Uint64(payload[16:]), be.Uint64(payload[24:])
	if max(number, offset) > math.MaxInt64 {
		return s, false
	}
	return packet.Segment{
		Way: packet.Way(payload[5]), Operator: payload[6], Type: payload[7], Target: int32(be.Uint32(payload[8:])),
		Tree: be.Uint16(payload[14:]), Number: int64(number), Offset: units.Bytes(offset), Data: payload[packet.SegmentHeader:],
	}, true
}
