package packetfmt

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// fields is a header as the vector file lists it.
type fields map[string]uint64

type vector struct {
	Name, Kind       string
	Hex              hexBytes
	Length           int
	PayloadOffset    int `json:"payload_offset"`
	PayloadLen       int `json:"payload_len"`
	ICRC, VCRC       hexBytes
	LRH, BTH         fields
	DETH, RETH, AETH fields
	ImmDt, IETH      fields
	AtomicETH        fields
	AtomicAckETH     fields
	GRH              *vectorGRH
	Op               FlowOp
	VL               VL
	FCTBS, FCCL      uint16
}

type vectorGRH struct {
	IPVer      uint8  `json:"ip_ver"`
	PayLen     uint16 `json:"pay_len"`
	NxtHdr     uint8  `json:"next_hdr"`
	FlowLabel  uint32 `json:"flow_label"`
	HopLmt     uint8  `json:"hop_limit"`
	TClass     uint8
	SGID, DGID hexBytes
}

func loadVectors(tb testing.TB, kind string) []vector {
	tb.Helper()
	text, err := os.ReadFile("testdata/packet-vectors.json")
	require.NoError(tb, err)
	var file struct{ Vectors []vector }
	require.NoError(tb, json.Unmarshal(text, &file))
	var chosen []vector
	for _, v := range file.Vectors {
		require.Contains(tb, []string{"data", "link"}, v.Kind)
		if v.Kind == kind {
			chosen = append(chosen, v)
		}
	}
	require.NotEmpty(tb, chosen)
	return chosen
}

// packet returns the fields that the vector lists. Absent headers come out zero.
func (v *vector) packet() Packet {
	l, b := v.LRH, v.BTH
	p := Packet{
		LRH: LRH{
			VL: VL(l["vl"]), LVer: uint8(l["lver"]), SL: SL(l["sl"]), LNH: LNH(l["lnh"]),
			DLID: LID(l["dlid"]), PktLen: uint16(l["pkt_len"]), SLID: LID(l["slid"]),
		},
		BTH: BTH{
			Opcode: Opcode(b["opcode"]), SE: b["se"] == 1, MigReq: b["m"] == 1,
			PadCnt: uint8(b["pad_cnt"]), TVer: uint8(b["tver"]), PKey: uint16(b["p_key"]),
			FECN: b["fecn"] == 1, BECN: b["becn"] == 1, DestQP: uint32(b["dest_qp"]),
			AckReq: b["ack_req"] == 1, PSN: uint32(b["psn"]),
		},
		DETH: DETH{QKey: uint32(v.DETH["q_key"]), SrcQP: uint32(v.DETH["src_qp"])},
		RETH: RETH{VA: v.RETH["va"], RKey: uint32(v.RETH["r_key"]), DMALen: uint32(v.RETH["dma_len"])},
		AETH: AETH{Syndrome: uint8(v.AETH["syndrome"]), MSN: uint32(v.AETH["msn"])},
		AtomicETH: AtomicETH{
			VA: v.AtomicETH["va"], RKey: uint32(v.AtomicETH["r_key"]),
			SwapOrAdd: v.AtomicETH["swap_add"], Compare: v.AtomicETH["compare"],
		},
		AtomicAckETH: AtomicAckETH{Original: v.AtomicAckETH["original"]},
		ImmDt:        ImmDt{Value: uint32(v.ImmDt["value"])},
		IETH:         IETH{RKey: uint32(v.IETH["r_key"])},
		Payload:      v.Hex[v.PayloadOffset:][:v.PayloadLen],
		ICRC:         le.Uint32(v.ICRC),
		VCRC:         le.Uint16(v.VCRC),
	}
	if g := v.GRH; g != nil {
		p.GRH = GRH{
			IPVer: g.IPVer, TClass: g.TClass, FlowLabel: g.FlowLabel, PayLen: g.PayLen,
			NxtHdr: g.NxtHdr, HopLmt: g.HopLmt, SGID: GID(g.SGID), DGID: GID(g.DGID),
		}
	}
	return p
}

func TestDataVectors(t *testing.T) {
	var got Packet // reused, to show that nothing is left from the packet before
	for _, v := range loadVectors(t, "data") {
		t.Run(v.Name, func(t *testing.T) {
			wire, want := []byte(v.Hex), v.packet()
			require.NoError(t, got.Decode(wire))
			assert.Equal(t, want, got)
			assert.Equal(t, wire, got.Append(nil))
			assert.True(t, CheckICRC(wire))
			assert.True(t, CheckVCRC(wire))
			assert.Equal(t, v.Length, Length(got.BTH.Opcode, v.GRH != nil, v.PayloadLen))

			want.LRH.PktLen, want.GRH.PayLen, want.BTH.PadCnt, want.ICRC, want.VCRC = 0, 0, 0, 0, 0
			assert.Equal(t, wire, want.Seal([]byte("abc"))[3:])
		})
	}
}

func TestLinkVectors(t *testing.T) {
	for _, v := range loadVectors(t, "link") {
		t.Run(v.Name, func(t *testing.T) {
			var got FlowControl
			require.NoError(t, got.Decode(v.Hex))
			assert.Equal(t, FlowControl{Op: v.Op, FCTBS: v.FCTBS, VL: v.VL, FCCL: v.FCCL}, got)
			assert.Equal(t, []byte(v.Hex), got.Append([]byte("abc"))[3:])
		})
	}
}

func TestRewriteMatchesVector(t *testing.T) {
	byName := map[string][]byte{}
	for _, v := range loadVectors(t, "data") {
		byName[v.Name] = v.Hex
	}
	wire := byName["rc_send_only"]
	require.True(t, SetVL(wire, 7))
	require.True(t, SetFECN(wire))
	assert.Equal(t, byName["rc_send_only_vl7_fecn"], wire)
}

func TestNothingAllocates(t *testing.T) {
	data, link := loadVectors(t, "data"), loadVectors(t, "link")
	buf, ok := make([]byte, 0, MaxLength), true
	allocs := testing.AllocsPerRun(10, func() {
		for i := range data {
			var p Packet
			wire := data[i].Hex
			ok = ok && p.Decode(wire[:len(wire)-1]) != nil && p.Decode(wire) == nil &&
				CheckICRC(wire) && CheckVCRC(wire) && SetVL(p.Append(buf), 1) && SetFECN(p.Seal(buf))
		}
		for i := range link {
			var f FlowControl
			ok = ok && f.Decode(link[i].Hex) == nil && len(f.Append(buf)) == FlowControlLength
		}
	})
	assert.True(t, ok)
	assert.Zero(t, allocs)
}
