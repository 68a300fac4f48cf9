package iblayers

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/ibchip/ibchip/packetfmt"
)

const vcrcSize = 2

// EndpointLID is the type of the endpoints of [LRH.LinkFlow].
var EndpointLID = gopacket.RegisterEndpointType(int(LayerTypeLRH), gopacket.EndpointTypeMetadata{
	Name:      "LID",
	Formatter: func(b []byte) string { return strconv.Itoa(int(binary.BigEndian.Uint16(b))) },
})

// LRH is the local route header, with the VCRC that ends its packet.
type LRH struct {
	layers.BaseLayer
	Header packetfmt.LRH
	VCRC   uint16

	packet []byte
}

// LayerType returns [LayerTypeLRH].
func (*LRH) LayerType() gopacket.LayerType { return LayerTypeLRH }

// CanDecode returns [LayerTypeLRH].
func (*LRH) CanDecode() gopacket.LayerClass { return LayerTypeLRH }

// NextLayerType follows LNH. A raw IPv6 packet is payload.
func (l *LRH) NextLayerType() gopacket.LayerType {
	return [...]gopacket.LayerType{LayerTypeRWH, gopacket.LayerTypePayload, LayerTypeBTH, LayerTypeGRH}[l.Header.LNH&3]
}

// LinkFlow runs from the SLID to the DLID.
func (l *LRH) LinkFlow() gopacket.Flow {
	be := binary.BigEndian
	return gopacket.NewFlow(EndpointLID, be.AppendUint16(nil, uint16(l.Header.SLID)), be.AppendUint16(nil, uint16(l.Header.DLID)))
}

// CheckCRCs reports whether each CRC of the packet last decoded is right.
func (l *LRH) CheckCRCs() (icrc, vcrc bool) {
	return packetfmt.CheckICRC(l.packet), packetfmt.CheckVCRC(l.packet)
}

// DecodeFromBytes takes a whole packet, and refuses what [packetfmt.Packet.Decode] does.
func (l *LRH) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	*l = LRH{packet: data}
	if err := decodeHeader(&l.Header, &l.BaseLayer, data, df); err != nil {
		return err
	}
	var whole packetfmt.Packet
	if err := whole.Decode(data); err != nil {
		return noteTruncation(err, df)
	}
	l.Payload, l.VCRC = l.Payload[:len(l.Payload)-vcrcSize], whole.VCRC
	return nil
}

// SerializeTo completes the packet in b. The ICRC covers the LRH, so it is here
// that ComputeChecksums works out both CRCs. FixLengths fills a raw packet's last word.
func (l *LRH) SerializeTo(b gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	var trailer []byte
	if opts.FixLengths {
		const headerSize = 8
		trailer = make([]byte, -len(b.Bytes())&3)
		size := headerSize + len(b.Bytes()) + len(trailer) + vcrcSize
		if size > packetfmt.MaxLength {
			return fmt.Errorf("a packet of %d bytes is too long for PktLen", size)
		}
		l.Header.PktLen = uint16(size / 4)
	}
	if err := wrap(b, packetfmt.AppendHeader(nil, &l.Header), binary.LittleEndian.AppendUint16(trailer, l.VCRC)); err != nil {
		return err
	}
	if opts.ComputeChecksums && !packetfmt.SetCRCs(b.Bytes()) {
		return fmt.Errorf("%w: the headers that LNH announces are missing", packetfmt.ErrMalformed)
	}
	return nil
}

// RWH is the header of a raw packet.
type RWH struct {
	layers.BaseLayer
	Header packetfmt.RWH
}

// LayerType returns [LayerTypeRWH].
func (*RWH) LayerType() gopacket.LayerType { return LayerTypeRWH }

// CanDecode returns [LayerTypeRWH].
func (*RWH) CanDecode() gopacket.LayerClass { return LayerTypeRWH }

// NextLayerType is payload, whatever the EtherType.
func (*RWH) NextLayerType() gopacket.LayerType { return gopacket.LayerTypePayload }

// DecodeFromBytes reads the payload of an LRH.
func (l *RWH) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	return decodeHeader(&l.Header, &l.BaseLayer, data, df)
}

// SerializeTo prepends the header.
func (l *RWH) SerializeTo(b gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	return wrap(b, packetfmt.AppendHeader(nil, &l.Header), nil)
}

// FlowControl is the link packet that carries credits.
type FlowControl struct {
	layers.BaseLayer
	Header packetfmt.FlowControl
	LPCRC  uint16
}

// LayerType returns [LayerTypeFlowControl].
func (*FlowControl) LayerType() gopacket.LayerType { return LayerTypeFlowControl }

// CanDecode returns [LayerTypeFlowControl].
func (*FlowControl) CanDecode() gopacket.LayerClass { return LayerTypeFlowControl }

// NextLayerType is zero: nothing follows.
func (*FlowControl) NextLayerType() gopacket.LayerType { return gopacket.LayerTypeZero }

// DecodeFromBytes refuses what a port would. If the length is right, l holds the fields even so.
func (l *FlowControl) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	*l = FlowControl{}
	if len(data) == packetfmt.FlowControlLength {
		l.Contents, l.LPCRC = data, binary.LittleEndian.Uint16(data[4:])
	}
	return noteTruncation(l.Header.Decode(data), df)
}

// SerializeTo prepends the packet.
func (l *FlowControl) SerializeTo(b gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	packet := l.Header.Append(nil)
	if !opts.ComputeChecksums {
		binary.LittleEndian.PutUint16(packet[4:], l.LPCRC)
	}
	return wrap(b, packet, nil)
}
