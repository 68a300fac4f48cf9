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
	packetfmt.FlowControl
	LPCRC string `json:"lpcrc"`
}

type dataKeys struct {
	LRH           *packetfmt.LRH          `json:"lrh,omitzero"`
	RWH           *packetfmt.RWH          `json:"rwh,omitzero"`
	GRH           *grhKeys                `json:"grh,omitzero"`
	Operation     string                  `json:"operation,omitzero"`
	BTH           *bthKeys                `json:"bth,omitzero"`
	RDETH         *packetfmt.RDETH        `json:"rdeth,omitzero"`
	DETH          *packetfmt.DETH         `json:"deth,omitzero"`
	XRCETH        *packetfmt.XRCETH       `json:"xrceth,omitzero"`
	RETH          *packetfmt.RETH         `json:"reth,omitzero"`
	AtomicETH     *packetfmt.AtomicETH    `json:"atomiceth,omitzero"`
	AETH          *packetfmt.AETH         `json:"aeth,omitzero"`
	AtomicAckETH  *packetfmt.AtomicAckETH `json:"atomicacketh,omitzero"`
	ImmDt         *packetfmt.ImmDt        `json:"immdt,omitzero"`
	IETH          *packetfmt.IETH         `json:"ieth,omitzero"`
	Aggregation   *aggregationKeys        `json:"aggregation,omitzero"`
	ICRC          string                  `json:"icrc,omitzero"`
	VCRC          string                  `json:"vcrc,omitzero"`
	PayloadOffset *int                    `json:"payload_offset,omitzero"`
	PayloadLen    *int                    `json:"payload_len,omitzero"`
	ICRCOK        *bool                   `json:"icrc_ok"`
	VCRCOK        *bool                   `json:"vcrc_ok"`
}

// grhKeys shows the GIDs in hexadecimal.
type grhKeys struct {
	*packetfmt.GRH
	SGID string `json:"sgid"`
	DGID string `json:"dgid"`
}

// bthKeys shows the flags as 0 or 1.
type bthKeys struct {
	*packetfmt.BTH
	SE     int64 `json:"se"`
	MigReq int64 `json:"m"`
	FECN   int64 `json:"fecn"`
	BECN   int64 `json:"becn"`
	AckReq int64 `json:"ack_req"`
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
	if p.hasFlow {
		r.flowControlKeys = &flowControlKeys{p.flow, hex.EncodeToString(p.Data[4:])}
	}
	return r
}

func dataKeysOf(p *packet) *dataKeys {
	k := &dataKeys{
		LRH: present(p.hasLRH, &p.LRH), RWH: present(p.hasRWH, &p.RWH),
		RDETH: present(p.has(packetfmt.ExtRDETH), &p.RDETH), DETH: present(p.has(packetfmt.ExtDETH), &p.DETH),
		XRCETH: present(p.has(packetfmt.ExtXRCETH), &p.XRCETH), RETH: present(p.has(packetfmt.ExtRETH), &p.RETH),
		AtomicETH: present(p.has(packetfmt.ExtAtomicETH), &p.AtomicETH), AETH: present(p.has(packetfmt.ExtAETH), &p.AETH),
		AtomicAckETH: present(p.has(packetfmt.ExtAtomicAckETH), &p.AtomicAckETH),
		ImmDt:        present(p.has(packetfmt.ExtImmDt), &p.ImmDt), IETH: present(p.has(packetfmt.ExtIETH), &p.IETH),
		ICRCOK: p.icrc.ok(), VCRCOK: p.vcrc.ok(),
	}
	if h := &p.GRH; p.hasGRH {
		k.GRH = &grhKeys{h, hex.EncodeToString(h.SGID[:]), hex.EncodeToString(h.DGID[:])}
	}
	if h := &p.BTH; p.hasBTH {
		k.Operation, k.BTH = h.Opcode.String(), &bthKeys{h, bit(h.SE), bit(h.MigReq), bit(h.FECN), bit(h.BECN), bit(h.AckReq)}
	}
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

// present returns a header if the packet has it, and otherwise nil.
func present[H packetfmt.Header](has bool, header *H) *H {
	if !has {
		return nil
	}
	return header
}
