package iblayers

import (
	"bytes"
	"os"
	"testing"

	"github.com/google/gopacket"
	"github.com/google/gopacket/pcapgo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/testenv"
	"github.com/ibchip/ibchip/packetfmt"
)

var (
	asIs   = gopacket.SerializeOptions{}
	fixed  = gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	strict = gopacket.DecodeOptions{SkipDecodeRecovery: true}
)

func serialize(tb testing.TB, opts gopacket.SerializeOptions, all ...gopacket.Layer) []byte {
	tb.Helper()
	var list []gopacket.SerializableLayer
	for _, l := range all {
		list = append(list, l.(gopacket.SerializableLayer))
	}
	b := gopacket.NewSerializeBuffer()
	require.NoError(tb, gopacket.SerializeLayers(b, opts, list...))
	return b.Bytes()
}

// spoil clears all that FixLengths and ComputeChecksums must restore.
func spoil(all []gopacket.Layer) []gopacket.Layer {
	for _, l := range all {
		switch l := l.(type) {
		case *LRH:
			l.Header.PktLen, l.VCRC = 0, 0
		case *GRH:
			l.Header.PayLen = 0
		case *BTH:
			l.Header.PadCnt, l.ICRC = 0, 0
		}
	}
	return all
}

func sample(lnh packetfmt.LNH, op packetfmt.Opcode) packetfmt.Packet {
	return packetfmt.Packet{
		LRH: packetfmt.LRH{LNH: lnh, VL: 3, SLID: 1, DLID: 2}, RWH: packetfmt.RWH{EtherType: 3},
		GRH: packetfmt.GRH{IPVer: 6, HopLmt: 4}, BTH: packetfmt.BTH{Opcode: op, PSN: 5},
		RDETH: packetfmt.RDETH{EEContext: 6}, DETH: packetfmt.DETH{QKey: 7}, XRCETH: packetfmt.XRCETH{SRQ: 8},
		RETH: packetfmt.RETH{VA: 9}, AtomicETH: packetfmt.AtomicETH{Compare: 10}, AETH: packetfmt.AETH{MSN: 11},
		AtomicAckETH: packetfmt.AtomicAckETH{Original: 12}, ImmDt: packetfmt.ImmDt{Value: 13}, IETH: packetfmt.IETH{RKey: 14},
		Payload: []byte("payload")[:op%8],
	}
}

func TestEveryOpcodeAgreesWithTheCodec(t *testing.T) {
	for lnh := range packetfmt.LNHGlobal + 1 {
		for op := range 256 {
			p := sample(lnh, packetfmt.Opcode(op))
			wire := p.Seal(nil)
			require.NoError(t, p.Decode(wire))

			var s Stack
			var kinds []gopacket.LayerType
			require.NoError(t, s.Parser(LayerTypeLRH).DecodeLayers(wire, &kinds))
			got := packetfmt.Packet{
				LRH: s.LRH.Header, RWH: s.RWH.Header, GRH: s.GRH.Header, BTH: s.BTH.Header,
				RDETH: s.RDETH.Header, DETH: s.DETH.Header, XRCETH: s.XRCETH.Header, RETH: s.RETH.Header,
				AtomicETH: s.AtomicETH.Header, AETH: s.AETH.Header, AtomicAckETH: s.AtomicAckETH.Header,
				ImmDt: s.ImmDt.Header, IETH: s.IETH.Header,
				Payload: append([]byte{}, s.Payload...), ICRC: s.BTH.ICRC, VCRC: s.LRH.VCRC,
			}
			require.Equal(t, p, got)

			all := gopacket.NewPacket(wire, LinkTypeInfiniBand, strict).Layers()
			require.Len(t, all, len(kinds))
			require.Equal(t, wire, serialize(t, asIs, all...))
			require.Equal(t, wire, serialize(t, fixed, spoil(all)...))
		}
	}
}

func TestHardwareCapture(t *testing.T) {
	file, err := os.ReadFile(testenv.Data(t, "captures", "infiniband.pcap"))
	require.NoError(t, err)
	r, err := pcapgo.NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	count := 0
	for p := range gopacket.NewPacketSource(r, r.LinkType()).Packets() {
		count++
		require.Nil(t, p.ErrorLayer())
		icrc, vcrc := p.LinkLayer().(*LRH).CheckCRCs()
		assert.True(t, icrc && vcrc)
		assert.Equal(t, p.Data(), serialize(t, asIs, p.Layers()...))
		assert.Equal(t, p.Layers()[0].LayerPayload(), serialize(t, fixed, spoil(p.Layers()[1:])...))
	}
	assert.Equal(t, 43, count)
}

func linkRecord(tb testing.TB) []byte {
	return serialize(tb, fixed, &ERF{Header: ERFHeader{Type: ERFTypeLink, Extensions: make([]byte, 8)}},
		&FlowControl{Header: packetfmt.FlowControl{FCTBS: 269, VL: 5, FCCL: 539}})
}

func TestFlowControl(t *testing.T) {
	record := linkRecord(t)
	require.Len(t, record, 16+8+48)
	p := gopacket.NewPacket(record, LinkTypeERF, strict)
	require.Nil(t, p.ErrorLayer())
	assert.Equal(t, []byte("\x01\x0d\x52\x1b\xf9\xc9"), p.Layer(LayerTypeFlowControl).LayerContents())
	record[24] ^= 1
	assert.ErrorIs(t, gopacket.NewPacket(record, LinkTypeERF, strict).ErrorLayer().Error(), packetfmt.ErrCRC)
}

func TestDamagedPackets(t *testing.T) {
	whole := sample(packetfmt.LNHLocal, packetfmt.RCWriteOnly)
	wire := whole.Seal(nil)
	p := gopacket.NewPacket(wire[:30], LayerTypeLRH, strict)
	assert.True(t, p.Metadata().Truncated)
	assert.Equal(t, "1->2", p.LinkLayer().LinkFlow().String())
	assert.Nil(t, p.Layer(LayerTypeBTH))

	wire[0] ^= 0x10
	icrc, vcrc := gopacket.NewPacket(wire, LayerTypeLRH, strict).LinkLayer().(*LRH).CheckCRCs()
	assert.Equal(t, []bool{true, false}, []bool{icrc, vcrc})

	assert.ErrorIs(t, new(RETH).DecodeFromBytes(wire, gopacket.NilDecodeFeedback), errNoBTH)
	b := gopacket.NewSerializeBuffer()
	assert.ErrorContains(t, gopacket.SerializeLayers(b, fixed, &LRH{}, make(gopacket.Payload, 9000)), "too long")
	assert.ErrorIs(t, gopacket.SerializeLayers(b, fixed, &LRH{Header: whole.LRH}), packetfmt.ErrMalformed)
}

func TestParserDoesNotAllocate(t *testing.T) {
	p := sample(packetfmt.LNHGlobal, packetfmt.RCWriteOnlyImm)
	wire, parser := p.Seal(nil), new(Stack).Parser(LayerTypeLRH)
	var kinds []gopacket.LayerType
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = parser.DecodeLayers(wire, &kinds) }))
	assert.Len(t, kinds, 6)
}

func FuzzLayers(f *testing.F) {
	f.Add(linkRecord(f))
	for lnh := range packetfmt.LNHGlobal + 1 {
		for _, op := range []packetfmt.Opcode{0x0B, 0x12, 0x17, 0x53, 0x65, 0xA6, 0xC1} {
			p := sample(lnh, op)
			f.Add(serialize(f, fixed, &ERF{Header: ERFHeader{Type: ERFTypeData}}, gopacket.Payload(p.Seal(nil))))
		}
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		for kind := LayerTypeERF; kind <= LayerTypeIETH; kind++ {
			if p := gopacket.NewPacket(record, kind, strict); p.ErrorLayer() == nil {
				require.Equal(t, record, serialize(t, asIs, p.Layers()...), kind)
			}
		}
	})
}
