package rtl

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/stimulus"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// lineFlags are the flags of a word of packets.hex from bit 2 up: those that a receive line needs.
var lineFlags = []packet.Flags{
	packet.IgnoreCredit, packet.BadEnd, packet.BadCRC, packet.BadLVer, packet.BadLength, packet.GRH, packet.NoBTH,
}

// expectation is one copy of a packet in a queue of an output.
type expectation struct {
	from, to fate.Lane
	index    int // in packets.hex
	vcrc     uint16
	optional bool
}

// span is a port's share of a file.
type span struct{ first, count int }

// writePackets writes the packets, port by port, and their fates.
func writePackets(f *folder, s *stimulus.Stimulus) Summary {
	payloads := stimulus.PayloadsOf(s.Scenario)
	sum := Summary{Ports: len(s.Chip.Ports), Packets: s.Packets, Bytes: s.Bytes}
	var expected []expectation
	var b []byte
	f.hex("bytes.hex", "byte[7:0]; a packet to a line, from its LRH to its VCRC", func(w *bufio.Writer) {
		each(s, func(_ int, _ units.Port, in *stimulus.Input) {
			b = payloads.Append(b[:0], &in.Packet)
			fmt.Fprintf(w, "% x\n", b)
		})
	})
	f.hex("packets.hex", "tag[63:0] cycle[63:0] offset[31:0] length[15:0] tag_at[15:0] port[7:0] vl[3:0] flags[11:0]", func(w *bufio.Writer) {
		var offset units.Bytes
		each(s, func(index int, port units.Port, in *stimulus.Input) {
			b = payloads.Append(b[:0], &in.Packet)
			tagAt := findTag(b, &in.Packet)
			if tagAt == 0 {
				sum.Untagged++
			}
			fmt.Fprintf(w, "%016x_%016x_%08x_%04x_%04x_%02x_%x_%03x\n",
				tagOf(&in.Packet), in.At, offset, in.Length, tagAt, port, in.VL, flagsOf(in))
			offset += in.Length
			for _, out := range in.Outputs {
				packetfmt.SetVL(b, out.VL)
				vcrc := binary.BigEndian.Uint16(b[len(b)-2:])
				if in.Flags&fate.Spoilt != 0 {
					vcrc = ^vcrc
				}
				expected = append(expected, expectation{fate.Lane{Port: port, VL: in.VL}, out, index, vcrc, in.MayDrop != packet.NotDropped})
			}
		})
	})
	slices.SortStableFunc(expected, func(a, b expectation) int {
		return cmp.Or(cmp.Compare(a.to.Port, b.to.Port), cmp.Compare(a.from.Port, b.from.Port),
			cmp.Compare(a.from.VL, b.from.VL), cmp.Compare(a.to.VL, b.to.VL))
	})
	sum.Expected = len(expected)
	queued := make([]int, len(s.Inputs))
	f.hex("expected.hex", "packet[31:0] vcrc[15:0] output[7:0] input[7:0] in_vl[3:0] out_vl[3:0] optional[3:0]", func(w *bufio.Writer) {
		for _, e := range expected {
			queued[e.to.Port]++
			fmt.Fprintf(w, "%08x_%04x_%02x_%02x_%x_%x_%x\n", e.index, e.vcrc, e.to.Port, e.from.Port, e.from.VL, e.to.VL, bit(e.optional))
		}
		fmt.Fprintln(w, "ffffffff_ffff_ff_ff_f_f_f // end")
	})
	f.hex("index.hex", "first_packet[31:0] packets[31:0] first_expected[31:0] expected[31:0], by port", func(w *bufio.Writer) {
		var in, out span
		for port := 1; port < len(s.Inputs); port++ {
			in, out = span{in.first + in.count, len(s.Inputs[port])}, span{out.first + out.count, queued[port]}
			fmt.Fprintf(w, "%08x_%08x_%08x_%08x\n", in.first, in.count, out.first, out.count)
		}
	})
	writeDrops(f, s, &sum)
	return sum
}

func writeDrops(f *folder, s *stimulus.Stimulus, sum *Summary) {
	f.hex("drops.hex", "packet[31:0] output[7:0] reason[7:0] optional[3:0]", func(w *bufio.Writer) {
		each(s, func(index int, _ units.Port, in *stimulus.Input) {
			drop := func(out units.Port, reason packet.Drop, optional bool) {
				fmt.Fprintf(w, "%08x_%02x_%02x_%x // %s\n", index, out, uint8(reason), bit(optional), reason)
				sum.Drops, sum.MayDrop = sum.Drops+bit(!optional), sum.MayDrop+bit(optional)
			}
			if in.Drop != packet.NotDropped {
				drop(0, in.Drop, false)
			}
			if in.MayDrop != packet.NotDropped {
				drop(0, in.MayDrop, true)
			}
			for _, r := range in.Refusals {
				drop(r.Port, r.Reason, false)
			}
		})
		fmt.Fprintln(w, "ffffffff_ff_ff_f // end")
	})
}

// each visits the packets in the order of packets.hex.
func each(s *stimulus.Stimulus, visit func(index int, port units.Port, in *stimulus.Input)) {
	index := 0
	for port, inputs := range s.Inputs {
		for i := range inputs {
			visit(index, units.Port(port), &inputs[i])
			index++
		}
	}
}

func flagsOf(in *stimulus.Input) int {
	word := bit(in.Drop != packet.NotDropped) | bit(in.MayDrop != packet.NotDropped)<<1
	for i, flag := range lineFlags {
		word |= bit(in.Flags&flag != 0) << (2 + i)
	}
	return word
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func tagOf(p *packet.Packet) uint64 { return uint64(p.Source)<<48 | uint64(p.Seq) }

// findTag returns the offset of the tag in a packet's bytes, or 0 if they have none.
func findTag(b []byte, p *packet.Packet) int {
	var whole packetfmt.Packet
	if p.Raw != nil || whole.Decode(b) != nil {
		return 0
	}
	const inData, inMAD, rawHeaders, crcs = 16, 8, 12, 6
	payload := rawHeaders
	if p.Flags&packet.NoBTH == 0 {
		payload = packetfmt.Length(whole.BTH.Opcode, p.Flags&packet.GRH != 0, 0) - crcs
	}
	for _, at := range []int{inData, inMAD} {
		if at+8 <= len(whole.Payload) && binary.BigEndian.Uint64(whole.Payload[at:]) == tagOf(p) {
			return payload + at
		}
	}
	return 0
}
