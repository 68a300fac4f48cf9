// Package erf reads and writes the header that wraps a packet under link type 197.
package erf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"

	"github.com/ibchip/ibchip/packetfmt"
)

// Sizes in bytes.
const (
	HeaderSize    = 16
	ExtensionSize = 8
	// PaddedLinkPacket is what a link packet is padded to. Wireshark reads it as an LRH first, and calls a shorter one malformed.
	PaddedLinkPacket = 48
)

// The record types that hold InfiniBand.
const (
	TypeData = 21
	TypeLink = 25
)

// more, in the type byte or an extension's first byte, announces another extension.
const more = 0x80

// ErrShort means that a record ends inside its headers.
var ErrShort = errors.New("a record ends inside its ERF header")

// Header is the fixed header and its extensions.
type Header struct {
	Timestamp    uint64 // seconds in the top half, a binary fraction in the bottom
	Type         uint8
	Flags        uint8 // the low two bits are the capture port
	RecordLength uint16
	LossCounter  uint16
	WireLength   uint16
	Extensions   []byte // whole extension headers, as they are in the record
}

// Decode reads the header and returns the rest of the record.
func (h *Header) Decode(b []byte) ([]byte, error) {
	if len(b) < HeaderSize {
		return nil, ErrShort
	}
	end := HeaderSize
	for last := b[8]; last&more != 0; end += ExtensionSize {
		if len(b) < end+ExtensionSize {
			return nil, ErrShort
		}
		last = b[end]
	}
	be := binary.BigEndian
	*h = Header{
		Timestamp: binary.LittleEndian.Uint64(b), Type: b[8] &^ more, Flags: b[9],
		RecordLength: be.Uint16(b[10:]), LossCounter: be.Uint16(b[12:]), WireLength: be.Uint16(b[14:]),
		Extensions: b[HeaderSize:end:end],
	}
	return b[end:], nil
}

// Append undoes Decode.
func (h *Header) Append(dst []byte) []byte {
	kind := h.Type &^ more
	if len(h.Extensions) > 0 {
		kind |= more
	}
	dst = append(binary.LittleEndian.AppendUint64(dst, h.Timestamp), kind, h.Flags)
	for _, field := range [...]uint16{h.RecordLength, h.LossCounter, h.WireLength} {
		dst = binary.BigEndian.AppendUint16(dst, field)
	}
	return append(dst, h.Extensions...)
}

// Time rounds the stamp to the nearest nanosecond.
func (h *Header) Time() time.Time {
	return time.Unix(int64(h.Timestamp>>32), int64((h.Timestamp&(1<<32-1)*1e9+1<<31)>>32)).UTC()
}

// Packet cuts the record's padding from what follows the header, and gives the
// length on the wire. A flow-control packet also loses the zeros that were added
// to it, and counted in its length, so that Wireshark would show it.
func (h *Header) Packet(rest []byte) (packet []byte, length int) {
	length = int(h.WireLength)
	packet = rest[:min(length, len(rest))]
	const n = packetfmt.FlowControlLength
	if h.Type == TypeLink && len(packet) > n && len(bytes.TrimRight(packet, "\x00")) <= n {
		return packet[:n], n
	}
	return packet, length
}
