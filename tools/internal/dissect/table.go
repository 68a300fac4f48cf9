package dissect

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ibchip/ibchip/asic/sharp"
	descriptor "github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/packetfmt"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

// Table returns the format for people. It streams, so it cannot size its columns in advance.
func Table() Format { return &table{} }

type table struct {
	origin    time.Time
	nameWidth int // of the longest interface name so far
}

const rowLayout = "%6v %13v  %-*v %5v %5v %2v %2v %5v %8v %8v  %-4v %-4v %v\n"

func (t *table) row(w *bufio.Writer, p *packet) error {
	name := cmp.Or(escape.Text(p.InterfaceName), strconv.Itoa(p.Interface))
	t.nameWidth = max(t.nameWidth, len(name), 12)
	if p.number == 1 {
		fmt.Fprintf(w, rowLayout, "No.", "Time (s)", t.nameWidth, "Interface", "SLID", "DLID", "VL", "SL", "Bytes", "QP", "PSN", "ICRC", "VCRC", "Packet")
	}
	vl := cell(p.hasLRH, p.LRH.VL)
	if p.hasFlow {
		vl = cell(true, p.flow.VL)
	}
	_, err := fmt.Fprintf(w, rowLayout, p.number, t.since(p.Time), t.nameWidth, name,
		cell(p.hasLRH, p.LRH.SLID), cell(p.hasLRH, p.LRH.DLID), vl, cell(p.hasLRH, p.LRH.SL), p.Length,
		cell(p.hasBTH, p.BTH.DestQP), cell(p.hasBTH, p.BTH.PSN), p.icrc, p.vcrc, describe(p))
	return err
}

func cell[N ~uint8 | ~uint16 | ~uint32](known bool, n N) string {
	if !known {
		return "-"
	}
	return strconv.FormatUint(uint64(n), 10)
}

// since counts from the first stamp, as Wireshark does.
func (t *table) since(stamp time.Time) string {
	if t.origin.IsZero() {
		t.origin = stamp
	}
	d, sign := stamp.Sub(t.origin), ""
	if stamp.IsZero() || !t.origin.Add(d).Equal(stamp) {
		return "-"
	}
	if d < 0 {
		d, sign = d.Abs(), "-"
	}
	return fmt.Sprintf("%s%d.%09d", sign, int64(d/time.Second), int64(d%time.Second))
}

func describe(p *packet) string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(p.Link, "Flow control")
	if p.hasFlow {
		note(p.flow.Op == packetfmt.FlowInit, "init")
		notes = append(notes, fmt.Sprintf("FCTBS %d, FCCL %d", p.flow.FCTBS, p.flow.FCCL))
	}
	note(p.hasLRH && p.LRH.LNH == packetfmt.LNHRaw, "Raw")
	note(p.LRH.LNH == packetfmt.LNHIPv6, "Raw IPv6")
	note(p.hasBTH, p.BTH.Opcode.String())
	if p.has(packetfmt.ExtAETH) {
		kind := p.AETH.Syndrome >> 5 & 3
		note(kind == 1, "RNR NAK")
		note(kind == 3, "NAK")
	}
	note(p.hasGRH, "GRH")
	note(p.BTH.FECN, "FECN")
	note(p.BTH.BECN, "BECN")
	if s, found := p.segment(); found {
		notes = append(notes, describeSegment(&s))
	}
	if p.snapped() {
		notes = append(notes, fmt.Sprintf("snapped to %d bytes", len(p.Data)))
	}
	if p.malformed != nil {
		notes = append(notes, p.malformed.Error())
	}
	return strings.Join(notes, ", ")
}

func (*table) end(w *bufio.Writer, s *Summary) error {
	if s.Packets > 0 {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "Packets: %d", s.Packets)
	if s.Link > 0 {
		fmt.Fprintf(w, " (%d flow control, %d with a bad LPCRC)", s.Link, s.BadLPCRC)
	}
	fmt.Fprintf(w, ". Bad ICRC: %d. Bad VCRC: %d. Malformed: %d.", s.BadICRC, s.BadVCRC, s.Malformed)
	if s.Snapped > 0 {
		fmt.Fprintf(w, " Snapped, so not checked: %d.", s.Snapped)
	}
	return w.WriteByte('\n')
}

func describeSegment(s *descriptor.Segment) string {
	text := fmt.Sprintf("aggregation %s, tree %d, segment %d, %s of %s, %d bytes at %d",
		s.Way, s.Tree, s.Number, sharp.Operator(s.Operator), sharp.Type(s.Type), len(s.Data), s.Offset)
	if s.Target != descriptor.Everyone {
		text += fmt.Sprintf(" for host %d", s.Target)
	}
	return text
}
