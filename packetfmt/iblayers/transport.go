package iblayers

import (
	"encoding/binary"
	"fmt"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/ibchip/ibchip/packetfmt"
)

// GRH is the global route header.
type GRH struct {
	layers.BaseLayer
	Header packetfmt.GRH
}

// LayerType returns [LayerTypeGRH].
func (*GRH) LayerType() gopacket.LayerType { return LayerTypeGRH }

// CanDecode returns [LayerTypeGRH].
func (*GRH) CanDecode() gopacket.LayerClass { return LayerTypeGRH }

// NextLayerType returns [LayerTypeBTH].
func (*GRH) NextLayerType() gopacket.LayerType { return LayerTypeBTH }

// NetworkFlow runs from the SGID to the DGID, as IPv6 addresses.
func (l *GRH) NetworkFlow() gopacket.Flow {
	return gopacket.NewFlow(layers.EndpointIPv6, l.Header.SGID[:], l.Header.DGID[:])
}

// DecodeFromBytes reads the payload of an LRH.
func (l *GRH) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	return decodeHeader(&l.Header, &l.BaseLayer, data, df)
}

// SerializeTo prepends the header.
func (l *GRH) SerializeTo(b gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	if opts.FixLengths {
		l.Header.PayLen = uint16(len(b.Bytes()))
	}
	return wrap(b, packetfmt.AppendHeader(nil, &l.Header), nil)
}

// BTH is the base transport header, with the pad and the ICRC that follow the payload.
type BTH struct {
	layers.BaseLayer
	Header packetfmt.BTH
	Pad    [3]byte // the first Header.PadCnt bytes are sent
	ICRC   uint32
}

// LayerType returns [LayerTypeBTH].
func (*BTH) LayerType() gopacket.LayerType { return LayerTypeBTH }

// CanDecode returns [LayerTypeBTH].
func (*BTH) CanDecode() gopacket.LayerClass { return LayerTypeBTH }

// NextLayerType is the opcode's first extension header, or payload.
func (l *BTH) NextLayerType() gopacket.LayerType { return l.following(LayerTypeBTH) }

func (l *BTH) following(kind gopacket.LayerType) gopacket.LayerType {
	for kind++; kind <= LayerTypeIETH; kind++ {
		if l.Header.Opcode.Has(1 << (kind - LayerTypeRDETH)) {
			return kind
		}
	}
	return gopacket.LayerTypePayload
}

var errNoTrailer = fmt.Errorf("%w: no room for the pad and the ICRC", packetfmt.ErrTruncated)

// DecodeFromBytes reads from the BTH through the ICRC.
func (l *BTH) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	const icrcSize = 4
	*l = BTH{}
	if err := decodeHeader(&l.Header, &l.BaseLayer, data, df); err != nil {
		return err
	}
	crc := len(l.Payload) - icrcSize
	end := crc - int(l.Header.PadCnt)
	if end < 0 {
		return noteTruncation(errNoTrailer, df)
	}
	copy(l.Pad[:], l.Payload[end:crc])
	l.Payload, l.ICRC = l.Payload[:end:end], binary.LittleEndian.Uint32(l.Payload[crc:])
	return nil
}

// SerializeTo wraps the bytes in b. [LRH.SerializeTo] computes the ICRC.
func (l *BTH) SerializeTo(b gopacket.SerializeBuffer, opts gopacket.SerializeOptions) error {
	if opts.FixLengths {
		l.Header.PadCnt = uint8(-len(b.Bytes()) & 3)
	}
	pad := l.Pad
	return wrap(b, packetfmt.AppendHeader(nil, &l.Header), binary.LittleEndian.AppendUint32(pad[:l.Header.PadCnt&3], l.ICRC))
}
