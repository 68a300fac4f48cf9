package dissect

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"time"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// JSON returns the format of one document, with a line for each packet.
func JSON() Format { return document{} }

// document writes the brackets round the packets itself, because a live capture has no end to wait for.
type document struct{}

const documentStart = "{\"packets\": [\n"

func (document) row(w *bufio.Writer, p *packet) error {
	separator := ",\n"
	if p.number == 1 {
		separator = documentStart
	}
	return writeValue(w, separator, recordOf(p), "")
}

func (document) end(w *bufio.Writer, s *Summary) error {
	before := "\n],\n\"summary\": "
	if s.Packets == 0 {
		before = documentStart + before
	}
	return writeValue(w, before, s, "}\n")
}

func writeValue[T any](w *bufio.Writer, before string, value T, after string) error {
	line, err := escape.JSONLine(value)
	if err != nil {
		return err
	}
	_, err = w.WriteString(before + string(bytes.TrimSpace(line)) + after)
	return err
}

// record is a packet in JSON. The keys of a nil part are left out.
type record struct {
	Number         int64  `json:"number"`
	Time           string `json:"time,omitzero"`
	TimeNS         *int64 `json:"time_ns,omitzero"`
	Interface      int    `json:"interface"`
	InterfaceName  string `json:"interface_name"`
	Length         int    `json:"length"`
	CapturedLength *int   `json:"captured_length,omitzero"`
	Kind           string `json:"kind"`
	*linkKeys
	*dataKeys
	Error string `json:"error,omitzero"`
}

type linkKeys struct {
	*flowControlKeys
	LPCRCOK *bool `json:"lpcrc_ok"`
}

type flowControlKeys struct {
	Op    uint8        `json:"op"`
	FCTBS uint16       `json:"fctbs"`
	VL    packetfmt.VL `json:"vl"`
	FCCL  uint16       `json:"fccl"`
	LPCRC string       `json:"lpcrc"`
}

type dataKeys struct {
	LRH           *lrhKeys         `json:"lrh,omitzero"`
	RWH           fields           `json:"rwh,omitzero"`
	GRH           *grhKeys         `json:"grh,omitzero"`
	Operation     string           `json:"operation,omitzero"`
	BTH           *bthKeys         `json:"bth,omitzero"`
	RDETH         fields           `json:"rdeth,omitzero"`
	DETH          fields           `json:"deth,omitzero"`
	XRCETH        fields           `json:"xrceth,omitzero"`
	RETH          fields           `json:"reth,omitzero"`
	AtomicETH     fields           `json:"atomiceth,omitzero"`
	AETH          fields           `json:"aeth,omitzero"`
	AtomicAckETH  fields           `json:"atomicacketh,omitzero"`
	ImmDt         fields           `json:"immdt,omitzero"`
	IETH          fields           `json:"ieth,omitzero"`
	Aggregation   *aggregationKeys `json:"aggregation,omitzero"`
	ICRC          string           `json:"icrc,omitzero"`
	VCRC          string           `json:"vcrc,omitzero"`
	PayloadOffset *int             `json:"payload_offset,omitzero"`
	PayloadLen    *int             `json:"payload_len,omitzero"`
	ICRCOK        *bool            `json:"icrc_ok"`
	VCRCOK        *bool            `json:"vcrc_ok"`
}

// fields is a short header, by the names of its fields.
type fields map[string]uint64

type lrhKeys struct {
	VL     packetfmt.VL  `json:"vl"`
	LVer   uint8         `json:"lver"`
	SL     packetfmt.SL  `json:"sl"`
	LNH    packetfmt.LNH `json:"lnh"`
	DLID   packetfmt.LID `json:"dlid"`
	PktLen uint16        `json:"pkt_len"`
	SLID   packetfmt.LID `json:"slid"`
}

type grhKeys struct {
	IPVer     uint8  `json:"ip_ver"`
	TClass    uint8  `json:"tclass"`
	FlowLabel uint32 `json:"flow_label"`
	PayLen    uint16 `json:"pay_len"`
	NxtHdr    uint8  `json:"next_hdr"`
	HopLmt    uint8  `json:"hop_limit"`
	SGID      string `json:"sgid"`
	DGID      string `json:"dgid"`
}

type bthKeys struct {
	Opcode uint8  `json:"opcode"`
	SE     int64  `json:"se"`
	MigReq int64  `json:"m"`
	PadCnt uint8  `json:"pad_cnt"`
	TVer   uint8  `json:"tver"`
	PKey   uint16 `json:"p_key"`
	FECN   int64  `json:"fecn"`
	BECN   int64  `json:"becn"`
	DestQP uint32 `json:"dest_qp"`
	AckReq int64  `json:"ack_req"`
	PSN    uint32 `json:"psn"`
}

type aggregationKeys struct {
	Version  int    `json:"version"`
	Way      string `json:"way"`
	Operator string `json:"operator"`
	Type     string `json:"type"`
	Target   int    `json:"target"`
	Tree     int    `json:"tree"`
	Number   int64  `json:"number"`
	Offset   int64  `json:"offset"`
	DataLen  int    `json:"data_len"`
}

func recordOf(p *packet) *record {
	r := &record{Number: p.number, Interface: p.Interface, InterfaceName: p.InterfaceName, Length: p.Length}
	// A stamp that 64 bits of nanoseconds cannot hold is absent or damaged.
	if ns := p.Time.UnixNano(); time.Unix(0, ns).Equal(p.Time) {
		r.Time, r.TimeNS = p.Time.Format("2006-01-02T15:04:05.000000000Z"), &ns
	}
	if p.snapped() {
		r.CapturedLength = new(len(p.Data))
	}
	if p.malformed != nil {
		r.Error = p.malformed.Error()
	}
	if !p.Link {
		r.Kind, r.dataKeys = "data", dataKeysOf(p)
		return r
	}
	r.Kind, r.linkKeys = "link", &linkKeys{LPCRCOK: p.vcrc.ok()}
	if f := p.flow; p.hasFlow {
		r.flowControlKeys = &flowControlKeys{uint8(f.Op), f.FCTBS, f.VL, f.FCCL, hex.EncodeToString(p.Data[4:])}
	}
	return r
}

func dataKeysOf(p *packet) *dataKeys {
	k := &dataKeys{ICRCOK: p.icrc.ok(), VCRCOK: p.vcrc.ok()}
	if h := &p.LRH; p.hasLRH {
		k.LRH = &lrhKeys{h.VL, h.LVer, h.SL, h.LNH, h.DLID, h.PktLen, h.SLID}
	}
	if p.hasRWH {
		k.RWH = fields{"ether_type": uint64(p.RWH.EtherType)}
	}
	if h := &p.GRH; p.hasGRH {
		k.GRH = &grhKeys{h.IPVer, h.TClass, h.FlowLabel, h.PayLen, h.NxtHdr, h.HopLmt, hex.EncodeToString(h.SGID[:]), hex.EncodeToString(h.DGID[:])}
	}
	if h := &p.BTH; p.hasBTH {
		k.Operation = h.Opcode.String()
		k.BTH = &bthKeys{uint8(h.Opcode), bit(h.SE), bit(h.MigReq), h.PadCnt, h.TVer, h.PKey, bit(h.FECN), bit(h.BECN), h.DestQP, bit(h.AckReq), h.PSN}
	}
	k.setExtensions(p)
	if s, found := p.segment(); found {
		k.Aggregation = &aggregationKeys{frame.SegmentVersion, s.Way.String(), sharp.Operator(s.Operator).String(), sharp.Type(s.Type).String(),
			int(s.Target), int(s.Tree), s.Number, int64(s.Offset), len(s.Data)}
	}
	if p.whole {
		vcrc := len(p.Data) - 2
		icrc := vcrc
		if p.hasBTH {
			icrc -= 4
		}
		k.ICRC, k.VCRC = hex.EncodeToString(p.Data[icrc:vcrc]), hex.EncodeToString(p.Data[vcrc:])
		k.PayloadOffset, k.PayloadLen = new(icrc-int(p.BTH.PadCnt)-len(p.Payload)), new(len(p.Payload))
	}
	return k
}

func (k *dataKeys) setExtensions(p *packet) {
	if p.has(packetfmt.ExtRDETH) {
		k.RDETH = fields{"ee_context": uint64(p.RDETH.EEContext)}
	}
	if h := &p.DETH; p.has(packetfmt.ExtDETH) {
		k.DETH = fields{"q_key": uint64(h.QKey), "src_qp": uint64(h.SrcQP)}
	}
	if p.has(packetfmt.ExtXRCETH) {
		k.XRCETH = fields{"srq": uint64(p.XRCETH.SRQ)}
	}
	if h := &p.RETH; p.has(packetfmt.ExtRETH) {
		k.RETH = fields{"va": h.VA, "r_key": uint64(h.RKey), "dma_len": uint64(h.DMALen)}
	}
	if h := &p.AtomicETH; p.has(packetfmt.ExtAtomicETH) {
		k.AtomicETH = fields{"va": h.VA, "r_key": uint64(h.RKey), "swap_add": h.SwapOrAdd, "compare": h.Compare}
	}
	if h := &p.AETH; p.has(packetfmt.ExtAETH) {
		k.AETH = fields{"syndrome": uint64(h.Syndrome), "msn": uint64(h.MSN)}
	}
	if p.has(packetfmt.ExtAtomicAckETH) {
		k.AtomicAckETH = fields{"original": p.AtomicAckETH.Original}
	}
	if p.has(packetfmt.ExtImmDt) {
		k.ImmDt = fields{"value": uint64(p.ImmDt.Value)}
	}
	if p.has(packetfmt.ExtIETH) {
		k.IETH = fields{"r_key": uint64(p.IETH.RKey)}
	}
}
