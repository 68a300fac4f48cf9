package iblayers

import (
	"errors"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/ibchip/ibchip/packetfmt"
)

// The link types that this package registers. Wireshark reads only the first.
const (
	LinkTypeERF        layers.LinkType = 197
	LinkTypeInfiniBand layers.LinkType = 247
)

// The layer types. gopacket leaves numbers from 2000 up to applications.
const (
	LayerTypeERF gopacket.LayerType = 19700 + iota
	LayerTypeFlowControl
	LayerTypeLRH
	LayerTypeRWH
	LayerTypeGRH
	LayerTypeBTH
	LayerTypeRDETH // the extension headers are in the order of packetfmt.Extensions
	LayerTypeDETH
	LayerTypeXRCETH
	LayerTypeRETH
	LayerTypeAtomicETH
	LayerTypeAETH
	LayerTypeAtomicAckETH
	LayerTypeImmDt
	LayerTypeIETH
)

// layer is what all the layers here have in common.
type layer interface {
	gopacket.Layer
	gopacket.DecodingLayer
	gopacket.SerializableLayer
}

func init() {
	names := [...]string{"ERF", "FlowControl", "LRH", "RWH", "GRH", "BTH",
		"RDETH", "DETH", "XRCETH", "RETH", "AtomicETH", "AETH", "AtomicAckETH", "ImmDt", "IETH"}
	for i, name := range names {
		kind := LayerTypeERF + gopacket.LayerType(i)
		decode := func(data []byte, p gopacket.PacketBuilder) error { return decodeFrom(kind, data, p) }
		gopacket.RegisterLayerType(int(kind), gopacket.LayerTypeMetadata{Name: name, Decoder: gopacket.DecodeFunc(decode)})
	}
	layers.LinkTypeMetadata[LinkTypeERF] = layers.EnumMetadata{DecodeWith: LayerTypeERF, Name: "ERF", LayerType: LayerTypeERF}
	layers.LinkTypeMetadata[LinkTypeInfiniBand] = layers.EnumMetadata{
		DecodeWith: gopacket.DecodeFunc(decodeBare), Name: "InfiniBand", LayerType: LayerTypeLRH,
	}
}

func decodeBare(data []byte, p gopacket.PacketBuilder) error {
	if len(data) == packetfmt.FlowControlLength {
		return decodeFrom(LayerTypeFlowControl, data, p)
	}
	return decodeFrom(LayerTypeLRH, data, p)
}

// decodeFrom decodes all of a packet's headers at once, as extension headers need their BTH.
func decodeFrom(kind gopacket.LayerType, data []byte, p gopacket.PacketBuilder) error {
	all := new(Stack).layers()
	for kind >= LayerTypeERF && kind <= LayerTypeIETH {
		l := all[kind-LayerTypeERF]
		err := l.DecodeFromBytes(data, p)
		if len(l.LayerContents()) > 0 {
			p.AddLayer(l)
			switch l := l.(type) {
			case *LRH:
				p.SetLinkLayer(l)
			case *GRH:
				p.SetNetworkLayer(l)
			}
		}
		if err != nil {
			return err
		}
		kind, data = l.NextLayerType(), l.LayerPayload()
	}
	return p.NextDecoder(kind)
}

// Stack holds one layer of each type, to be reused from packet to packet.
type Stack struct {
	ERF          ERF
	FlowControl  FlowControl
	LRH          LRH
	RWH          RWH
	GRH          GRH
	BTH          BTH
	RDETH        RDETH
	DETH         DETH
	XRCETH       XRCETH
	RETH         RETH
	AtomicETH    AtomicETH
	AETH         AETH
	AtomicAckETH AtomicAckETH
	ImmDt        ImmDt
	IETH         IETH
	Payload      gopacket.Payload
}

// Parser returns a parser that decodes into s, which must not be copied afterwards.
// Only the layers that the parser lists for a packet hold that packet's fields.
func (s *Stack) Parser(first gopacket.LayerType) *gopacket.DecodingLayerParser {
	parser := gopacket.NewDecodingLayerParser(first, &s.Payload)
	for _, l := range s.layers() {
		parser.AddDecodingLayer(l)
	}
	return parser
}

// layers links the extension headers to the BTH, and lists the layers by type.
func (s *Stack) layers() []layer {
	return []layer{
		&s.ERF, &s.FlowControl, &s.LRH, &s.RWH, &s.GRH, &s.BTH,
		s.RDETH.After(&s.BTH), s.DETH.After(&s.BTH), s.XRCETH.After(&s.BTH),
		s.RETH.After(&s.BTH), s.AtomicETH.After(&s.BTH), s.AETH.After(&s.BTH),
		s.AtomicAckETH.After(&s.BTH), s.ImmDt.After(&s.BTH), s.IETH.After(&s.BTH),
	}
}

// decodeHeader reads h and splits data into the layer's contents and payload.
func decodeHeader[H packetfmt.Header](h *H, base *layers.BaseLayer, data []byte, df gopacket.DecodeFeedback) error {
	rest, err := packetfmt.DecodeHeader(h, data)
	if err != nil {
		*base = layers.BaseLayer{}
		return noteTruncation(err, df)
	}
	*base = layers.BaseLayer{Contents: data[:len(data)-len(rest)], Payload: rest}
	return nil
}

func noteTruncation(err error, df gopacket.DecodeFeedback) error {
	if errors.Is(err, packetfmt.ErrTruncated) {
		df.SetTruncated()
	}
	return err
}

// wrap puts a header before the buffer's bytes and a trailer after them.
func wrap(b gopacket.SerializeBuffer, header, trailer []byte) error {
	front, err := b.PrependBytes(len(header))
	if err != nil {
		return err
	}
	copy(front, header)
	back, err := b.AppendBytes(len(trailer))
	copy(back, trailer)
	return err
}
