package packet

import (
	"strconv"

	"github.com/ibchip/ibchip/internal/units"
)

// SegmentHeader is the bytes of the aggregation header, which starts the payload.
const SegmentHeader units.Bytes = 32

// Segment is the payload of a packet of a collective: a piece of a vector under
// its header. Nobody changes it, or its Data, once it is sent.
type Segment struct {
	Data     []byte      // empty if the sender has nothing to add, or the receiver needs nothing
	Number   int64       // counts the segments of the tree or the step from 0, through all repeats and resumptions
	Offset   units.Bytes // of Data in the vector
	Target   int32       // the host that gets the result, or Everyone
	Tree     uint16
	Way      Way
	Operator uint8 // a sharp.Operator
	Type     uint8 // a sharp.Type
	Blank    bool  // Data is zeros, as in all that it is combined with, so the arithmetic may be skipped. This is not on the wire
}

// Everyone is the Target of a result that every host gets.
const Everyone = -1

// Way says where a segment is going.
type Way uint8

// The ways.
const (
	Up     Way = iota + 1 // a contribution, towards the root
	Down                  // a result, from the root
	Across                // from host to host; no switch looks at it
)

func (w Way) String() string {
	if w < Up || w > Across {
		return strconv.Itoa(int(w))
	}
	return [...]string{Up: "up", Down: "down", Across: "across"}[w]
}

// Segment returns the packet's segment, or nil if it belongs to no collective.
func (p *Packet) Segment() *Segment {
	if p.Raw == nil {
		return nil
	}
	return p.Raw.Segment
}

// Given reports whether the packet was given as bytes.
func (p *Packet) Given() bool { return p.Raw != nil && p.Raw.Bytes != nil }

// Carry makes s the payload of a UC SEND Only packet, or of a UD one with a GRH if DLID is multicast.
func (p *Packet) Carry(s *Segment) {
	const ucSendOnly, udSendOnly, ucOverhead, multicastOverhead = 0x24, 0x64, 26, 74
	size := SegmentHeader + units.Bytes(len(s.Data))
	p.Raw, p.Pad, p.Flags = &Raw{Segment: s}, uint8(-size&3), p.Flags|Collective
	p.Opcode, p.Length = ucSendOnly, ucOverhead+size+units.Bytes(p.Pad)
	if p.DLID.Multicast() {
		p.Opcode, p.Length, p.Flags, p.QP = udSendOnly, multicastOverhead+size+units.Bytes(p.Pad), p.Flags|GRH, 1<<24-1
	}
}
