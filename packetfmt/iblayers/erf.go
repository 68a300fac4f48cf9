package iblayers

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/ibchip/ibchip/packetfmt/internal/erf"
)

// The ERF record types that hold InfiniBand.
const (
	ERFTypeData = erf.TypeData
	ERFTypeLink = erf.TypeLink
)

// ERFHeader is the header of a record in the Extensible Record Format.
type ERFHeader struct {
	Timestamp    uint64 // seconds in the top half, a binary fraction in the bottom
	Type         uint8  // without the bit that announces extensions
	Flags        uint8  // 4 means variable length; the low two bits are the capture port
	RecordLength uint16
	LossCounter  uint16
	WireLength   uint16
	Extensions   []byte // whole 8-byte extension headers, as they are in the record
}

// ERF is the record that wraps each packet of a capture with link type 197.
type ERF struct {
	layers.BaseLayer
	Header  ERFHeader
	Padding []byte // what the record holds after the packet
}

// Time returns the time stamp, to the nearest nanosecond.
func (l *ERF) Time() time.Time { return (*erf.Header)(&l.Header).Time() }

// LayerType returns [LayerTypeERF].
func (*ERF) LayerType() gopacket.LayerType { return LayerTypeERF }

// CanDecode returns [LayerTypeERF].
func (*ERF) CanDecode() gopacket.LayerClass { return LayerTypeERF }

// NextLayerType follows the record type. One that is not InfiniBand is payload.
func (l *ERF) NextLayerType() gopacket.LayerType {
	switch l.Header.Type {
	case ERFTypeData:
		return LayerTypeLRH
	case ERFTypeLink:
		return LayerTypeFlowControl
	}
	return gopacket.LayerTypePayload
}

// DecodeFromBytes trusts WireLength and ignores RecordLength, which hardware rounds up.
func (l *ERF) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	*l = ERF{}
	header := (*erf.Header)(&l.Header)
	rest, err := header.Decode(data)
	if err != nil {
		df.SetTruncated()
		return err
	}
	packet, length := header.Packet(rest)
	if len(packet) < length {
		df.SetTruncated()
	}
	l.Contents, l.Payload, l.Padding = data[:len(data)-len(rest)], packet, rest[len(packet):]
	return nil
}

// SerializeTo wraps the packet in b. FixLengths replaces the padding too: with
// none after a data packet, and after a link packet with what Wireshark needs.
func (l *ERF) SerializeTo(b gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	h := (*erf.Header)(&l.Header)
	if len(h.Extensions)%erf.ExtensionSize != 0 {
		return errors.New("ERF extension headers are 8 bytes each")
	}
	if opts.FixLengths {
		l.Padding = nil
		if h.Type == ERFTypeLink {
			l.Padding = make([]byte, max(0, erf.PaddedLinkPacket-len(b.Bytes())))
		}
		wire := len(b.Bytes()) + len(l.Padding)
		record := erf.HeaderSize + len(h.Extensions) + wire
		if record > math.MaxUint16 {
			return fmt.Errorf("%d bytes are too many for an ERF record", record)
		}
		h.WireLength, h.RecordLength = uint16(wire), uint16(record)
	}
	return wrap(b, h.Append(nil), l.Padding)
}
