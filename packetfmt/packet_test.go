package packetfmt

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func unhex(tb testing.TB, text string) []byte {
	tb.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	require.NoError(tb, err)
	return b
}

// zeroPacket is all zeros but for LNH and PktLen, and as long as PktLen says.
func zeroPacket(lnh LNH, words uint16) []byte {
	h := LRH{LNH: lnh, PktLen: words}
	return append(h.append(nil), make([]byte, h.Length()-lrhSize)...)
}

// noise draws random bytes, long enough for any headers, with a true PktLen.
func noise(t *rapid.T) []byte {
	words := rapid.IntRange(26, 60).Draw(t, "words")
	b := rapid.SliceOfN(rapid.Byte(), 4*words+2, 4*words+2).Draw(t, "bytes")
	be.PutUint16(b[4:], be.Uint16(b[4:])&^0x7FF|uint16(words))
	return b
}

func TestEveryBitSurvives(t *testing.T) {
	for lnh := range LNHGlobal + 1 {
		for op := range 256 {
			wire := bytes.Repeat([]byte{0xFF}, 4*30+2)
			wire[1], wire[4], wire[5] = 0xFC|uint8(lnh), 0xF8, 30
			if bth, ok := findBTH(wire); ok {
				wire[bth] = uint8(op)
			}
			var p Packet
			require.NoError(t, p.Decode(wire))
			require.Equal(t, wire, p.Append(nil), "LNH %d, %v", lnh, Opcode(op))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		wire := noise(t)
		var p Packet
		require.NoError(t, p.Decode(wire))
		require.Equal(t, wire, p.Append(nil))
	})
}

func TestSealMakesAValidPacket(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p, got Packet
		require.NoError(t, p.Decode(noise(t)))
		p.Payload = rapid.SliceOfN(rapid.Byte(), 0, 70).Draw(t, "payload")
		before := p
		wire := p.Seal(nil)
		require.Equal(t, before, p)
		require.True(t, CheckICRC(wire) && CheckVCRC(wire))
		require.NoError(t, got.Decode(wire))
		want := p.Payload
		if p.LRH.LNH.raw() {
			want = slices.Concat(want, make([]byte, padFor(len(want))))
		}
		require.True(t, bytes.Equal(want, got.Payload))
	})
}

// The vector file has no raw, RD or XRC packet.
func TestLayoutsBeyondTheVectors(t *testing.T) {
	local, payload := LRH{LNH: LNHLocal}, []byte{0xA5}
	for name, c := range map[string]struct {
		p    Packet
		want string // from the end of the LRH to the first CRC
	}{
		"raw":      {Packet{RWH: RWH{EtherType: 0x0800}, Payload: payload}, "00000800 a5000000"},
		"raw IPv6": {Packet{LRH: LRH{LNH: LNHIPv6}, Payload: payload}, "a5000000"},
		"RD request": {
			Packet{
				LRH: local, BTH: BTH{Opcode: RD | RCSendOnlyImm},
				RDETH: RDETH{EEContext: 1}, DETH: DETH{QKey: 2, SrcQP: 3}, ImmDt: ImmDt{4},
			},
			"45000000 00000000 00000000 00000001 00000002 00000003 00000004",
		},
		"XRC request": {
			Packet{LRH: local, BTH: BTH{Opcode: XRC | RCSendOnlyInvalidate}, XRCETH: XRCETH{SRQ: 1}, IETH: IETH{2}},
			"b7000000 00000000 00000000 00000001 00000002",
		},
	} {
		t.Run(name, func(t *testing.T) {
			crcs := icrcSize + vcrcSize
			if c.p.LRH.LNH.raw() {
				crcs = vcrcSize
			}
			wire := c.p.Seal(nil)
			assert.Equal(t, unhex(t, c.want), wire[lrhSize:len(wire)-crcs])
		})
	}
}

func TestWideValuesSpareTheirNeighbours(t *testing.T) {
	narrow := Packet{LRH: LRH{LNH: LNHGlobal}, BTH: BTH{Opcode: UDSendOnly}}
	wide := Packet{
		LRH:  LRH{VL: 16, LVer: 16, SL: 16, LNH: 4 | LNHGlobal, PktLen: 1 << 11, Reserved2: 4, Reserved5: 32},
		GRH:  GRH{IPVer: 16, FlowLabel: 1 << 20},
		BTH:  BTH{Opcode: UDSendOnly, PadCnt: 4, TVer: 16, DestQP: 1 << 24, PSN: 1 << 24, Reserved6: 64, Reserved7: 128},
		DETH: DETH{SrcQP: 1 << 24},
	}
	assert.Equal(t, narrow.Append(nil), wide.Append(nil))
	assert.Equal(t, narrow.Seal(nil), wide.Seal(nil))
	assert.Equal(t, FlowControl{FCTBS: 1, FCCL: 2}.Append(nil), FlowControl{FCTBS: 4097, FCCL: 4098}.Append(nil))
}

func TestDecodeNamesTheCause(t *testing.T) {
	withBTH := func(start ...byte) []byte {
		b := zeroPacket(LNHLocal, 6)
		copy(b[lrhSize:], start)
		return b
	}
	for _, c := range []struct {
		wire  []byte
		class error
		cause string
	}{
		{nil, ErrTruncated, "8 bytes of an LRH"},
		{withBTH()[:25], ErrTruncated, "fewer bytes than the LRH's PktLen"},
		{append(withBTH(), 0), ErrMalformed, "more bytes than the LRH's PktLen"},
		{zeroPacket(LNHRaw, 2), ErrMalformed, "raw header"},
		{zeroPacket(LNHLocal, 5), ErrMalformed, "for the BTH"},
		{zeroPacket(LNHGlobal, 15), ErrMalformed, "for the GRH"},
		{withBTH(byte(RCAcknowledge)), ErrMalformed, "extension headers"},
		{withBTH(byte(RCSendOnly), 0x10), ErrMalformed, "PadCnt"},
	} {
		err := new(Packet).Decode(c.wire)
		assert.ErrorIs(t, err, c.class)
		assert.ErrorContains(t, err, c.cause)
	}
}

func TestFlowControlNamesTheCause(t *testing.T) {
	for _, c := range []struct {
		wire  []byte
		class error
		cause string
	}{
		{unhex(t, "010d521b f9"), ErrTruncated, "fewer"},
		{unhex(t, "010d521b f9c9 00"), ErrMalformed, "more"},
		{unhex(t, "010d521a f9c9"), ErrCRC, "LPCRC"},
		{FlowControl{Op: 2}.Append(nil), ErrMalformed, "Op"},
		{FlowControl{VL: 15}.Append(nil), ErrMalformed, "VL15"},
	} {
		err := new(FlowControl).Decode(c.wire)
		assert.ErrorIs(t, err, c.class)
		assert.ErrorContains(t, err, c.cause)
	}
}

func FuzzDecode(f *testing.F) {
	for _, v := range append(loadVectors(f, "data"), loadVectors(f, "link")...) {
		f.Add([]byte(v.Hex))
	}
	for lnh := range LNHGlobal + 1 {
		for _, words := range []uint16{2, 3, 5, 6, 15, 16} {
			f.Add(zeroPacket(lnh, words))
		}
	}
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, wire []byte) {
		var flow FlowControl
		if flow.Decode(wire) == nil {
			require.Equal(t, wire, flow.Append(nil))
		}
		var p Packet
		if p.Decode(wire) == nil {
			require.Equal(t, wire, p.Append(nil))
			sealed := p.Seal(nil)
			require.Len(t, sealed, len(wire))
			require.True(t, CheckICRC(sealed) && CheckVCRC(sealed))
		}
		for _, rewrite := range []func([]byte) bool{SetFECN, func(b []byte) bool { return SetVL(b, 9) }} {
			b := bytes.Clone(wire)
			if rewrite(b) {
				require.True(t, CheckVCRC(b))
				require.Equal(t, CheckICRC(wire), CheckICRC(b))
			} else {
				require.Equal(t, wire, b)
			}
		}
	})
}
