package iblayers

import (
	"errors"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/ibchip/ibchip/packetfmt"
)

// ExtensionHeader is any header that may follow the BTH.
type ExtensionHeader interface {
	packetfmt.RDETH | packetfmt.DETH | packetfmt.XRCETH | packetfmt.RETH | packetfmt.AtomicETH |
		packetfmt.AETH | packetfmt.AtomicAckETH | packetfmt.ImmDt | packetfmt.IETH
}

// Extension is the layer of one extension header.
type Extension[H ExtensionHeader] struct {
	layers.BaseLayer
	Header H

	bth *BTH
}

// The extension layers.
type (
	RDETH        = Extension[packetfmt.RDETH]
	DETH         = Extension[packetfmt.DETH]
	XRCETH       = Extension[packetfmt.XRCETH]
	RETH         = Extension[packetfmt.RETH]
	AtomicETH    = Extension[packetfmt.AtomicETH]
	AETH         = Extension[packetfmt.AETH]
	AtomicAckETH = Extension[packetfmt.AtomicAckETH]
	ImmDt        = Extension[packetfmt.ImmDt]
	IETH         = Extension[packetfmt.IETH]
)

// After names the BTH whose opcode says what follows this header, and returns l.
// Call it on a layer that you give to a DecodingLayerParser yourself.
func (l *Extension[H]) After(bth *BTH) *Extension[H] {
	l.bth = bth
	return l
}

// LayerType returns the type named after H.
func (*Extension[H]) LayerType() gopacket.LayerType {
	switch any((*H)(nil)).(type) {
	case *packetfmt.RDETH:
		return LayerTypeRDETH
	case *packetfmt.DETH:
		return LayerTypeDETH
	case *packetfmt.XRCETH:
		return LayerTypeXRCETH
	case *packetfmt.RETH:
		return LayerTypeRETH
	case *packetfmt.AtomicETH:
		return LayerTypeAtomicETH
	case *packetfmt.AETH:
		return LayerTypeAETH
	case *packetfmt.AtomicAckETH:
		return LayerTypeAtomicAckETH
	case *packetfmt.ImmDt:
		return LayerTypeImmDt
	}
	return LayerTypeIETH
}

// CanDecode returns the type named after H.
func (l *Extension[H]) CanDecode() gopacket.LayerClass { return l.LayerType() }

// NextLayerType is the opcode's next extension header, or payload.
func (l *Extension[H]) NextLayerType() gopacket.LayerType {
	if l.bth == nil {
		return gopacket.LayerTypePayload
	}
	return l.bth.following(l.LayerType())
}

var errNoBTH = errors.New("an extension layer needs its BTH: call After, or use a Stack")

// DecodeFromBytes reads the header. It fails unless [Extension.After] was called.
func (l *Extension[H]) DecodeFromBytes(data []byte, df gopacket.DecodeFeedback) error {
	if l.bth == nil {
		return errNoBTH
	}
	return decodeHeader(&l.Header, &l.BaseLayer, data, df)
}

// SerializeTo prepends the header.
func (l *Extension[H]) SerializeTo(b gopacket.SerializeBuffer, _ gopacket.SerializeOptions) error {
	return wrap(b, packetfmt.AppendHeader(nil, &l.Header), nil)
}
