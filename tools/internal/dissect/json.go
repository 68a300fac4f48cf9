package dissect

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// JSON returns the format of one document, with a line for each packet.
func JSON() Format { return &document{} }

type document struct {
	name   string // the last interface name, and its JSON
	quoted []byte
}

const documentStart = "{\"packets\": [\n"

func (d *document) row(w *bufio.Writer, p *packet) error {
	separator := ",\n"
	if p.number == 1 {
		separator = documentStart
	}
	fmt.Fprintf(w, `%s{"number":%d`, separator, p.number)
	// A stamp that 64 bits of nanoseconds cannot hold is absent or damaged.
	if ns := p.Time.UnixNano(); time.Unix(0, ns).Equal(p.Time) {
		fmt.Fprintf(w, `,"time":"%s","time_ns":%d`, p.Time.Format("2006-01-02T15:04:05.000000000Z"), ns)
	}
	if d.quoted == nil || d.name != p.InterfaceName {
		quoted, err := escape.JSON(p.InterfaceName)
		if err != nil {
			return err
		}
		d.name, d.quoted = p.InterfaceName, bytes.TrimSpace(quoted)
	}
	fmt.Fprintf(w, `,"interface":%d,"interface_name":%s,"length":%d`, p.Interface, d.quoted, p.Length)
	if p.snapped() {
		fmt.Fprintf(w, `,"captured_length":%d`, len(p.Data))
	}
	if p.Link {
		linkKeys(w, p)
	} else {
		dataKeys(w, p)
	}
	if p.malformed != nil {
		fmt.Fprintf(w, `,"error":%q`, p.malformed) // our own words, all ASCII
	}
	return w.WriteByte('}')
}

func linkKeys(w *bufio.Writer, p *packet) {
	fmt.Fprint(w, `,"kind":"link"`)
	if f := p.flow; p.hasFlow {
		fmt.Fprintf(w, `,"op":%d,"fctbs":%d,"vl":%d,"fccl":%d,"lpcrc":"%x"`, f.Op, f.FCTBS, f.VL, f.FCCL, p.Data[4:])
	}
	fmt.Fprintf(w, `,"lpcrc_ok":%s`, p.vcrc.json())
}

func dataKeys(w *bufio.Writer, p *packet) {
	fmt.Fprint(w, `,"kind":"data"`)
	if h := &p.LRH; p.hasLRH {
		fmt.Fprintf(w, `,"lrh":{"vl":%d,"lver":%d,"sl":%d,"lnh":%d,"dlid":%d,"pkt_len":%d,"slid":%d}`,
			h.VL, h.LVer, h.SL, h.LNH, h.DLID, h.PktLen, h.SLID)
	}
	if p.hasRWH {
		fmt.Fprintf(w, `,"rwh":{"ether_type":%d}`, p.RWH.EtherType)
	}
	if h := &p.GRH; p.hasGRH {
		fmt.Fprintf(w, `,"grh":{"ip_ver":%d,"tclass":%d,"flow_label":%d,"pay_len":%d,"next_hdr":%d,"hop_limit":%d,"sgid":"%x","dgid":"%x"}`,
			h.IPVer, h.TClass, h.FlowLabel, h.PayLen, h.NxtHdr, h.HopLmt, h.SGID[:], h.DGID[:])
	}
	if h := &p.BTH; p.hasBTH {
		fmt.Fprintf(w, `,"operation":"%s","bth":{"opcode":%d,"se":%d,"m":%d,"pad_cnt":%d,"tver":%d,"p_key":%d,`,
			h.Opcode, h.Opcode, bit(h.SE), bit(h.MigReq), h.PadCnt, h.TVer, h.PKey)
		fmt.Fprintf(w, `"fecn":%d,"becn":%d,"dest_qp":%d,"ack_req":%d,"psn":%d}`, bit(h.FECN), bit(h.BECN), h.DestQP, bit(h.AckReq), h.PSN)
	}
	extensionKeys(w, p)
	if s, found := p.segment(); found {
		segmentKeys(w, &s)
	}
	if p.whole {
		vcrc := len(p.Data) - 2
		icrc := vcrc
		if p.hasBTH {
			icrc -= 4
			fmt.Fprintf(w, `,"icrc":"%x"`, p.Data[icrc:vcrc])
		}
		fmt.Fprintf(w, `,"vcrc":"%x","payload_offset":%d,"payload_len":%d`,
			p.Data[vcrc:], icrc-int(p.BTH.PadCnt)-len(p.Payload), len(p.Payload))
	}
	fmt.Fprintf(w, `,"icrc_ok":%s,"vcrc_ok":%s`, p.icrc.json(), p.vcrc.json())
}

func extensionKeys(w *bufio.Writer, p *packet) {
	if p.has(packetfmt.ExtRDETH) {
		fmt.Fprintf(w, `,"rdeth":{"ee_context":%d}`, p.RDETH.EEContext)
	}
	if p.has(packetfmt.ExtDETH) {
		fmt.Fprintf(w, `,"deth":{"q_key":%d,"src_qp":%d}`, p.DETH.QKey, p.DETH.SrcQP)
	}
	if p.has(packetfmt.ExtXRCETH) {
		fmt.Fprintf(w, `,"xrceth":{"srq":%d}`, p.XRCETH.SRQ)
	}
	if p.has(packetfmt.ExtRETH) {
		fmt.Fprintf(w, `,"reth":{"va":%d,"r_key":%d,"dma_len":%d}`, p.RETH.VA, p.RETH.RKey, p.RETH.DMALen)
	}
	if h := &p.AtomicETH; p.has(packetfmt.ExtAtomicETH) {
		fmt.Fprintf(w, `,"atomiceth":{"va":%d,"r_key":%d,"swap_add":%d,"compare":%d}`, h.VA, h.RKey, h.SwapOrAdd, h.Compare)
	}
	if p.has(packetfmt.ExtAETH) {
		fmt.Fprintf(w, `,"aeth":{"syndrome":%d,"msn":%d}`, p.AETH.Syndrome, p.AETH.MSN)
	}
	if p.has(packetfmt.ExtAtomicAckETH) {
		fmt.Fprintf(w, `,"atomicacketh":{"original":%d}`, p.AtomicAckETH.Original)
	}
	if p.has(packetfmt.ExtImmDt) {
		fmt.Fprintf(w, `,"immdt":{"value":%d}`, p.ImmDt.Value)
	}
	if p.has(packetfmt.ExtIETH) {
		fmt.Fprintf(w, `,"ieth":{"r_key":%d}`, p.IETH.RKey)
	}
}

func (*document) end(w *bufio.Writer, s *Summary) error {
	if s.Packets == 0 {
		fmt.Fprint(w, documentStart)
	}
	summary, err := json.Marshal(s)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "\n],\n\"summary\": %s}\n", summary)
	return err
}
