package scenario

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// PacketsName is the key of the packets list, and the name of the traffic entry that stands for it.
const PacketsName = "packets"

const (
	maxPackets  = 1_000_000
	max24       = 1<<24 - 1 // the last PSN, and the QP of multicast
	firstDataQP = 2
)

// Train is an entry of the packets list: Count packets that differ only in time and PSN.
type Train struct {
	Name     string
	At       units.Duration
	From, To int
	Count    int
	Spacing  units.Duration
	Where    schema.Value

	Partition uint16
	PKey      uint16
	header    packet.Packet // the fields that keys give directly; with hex, the whole packet
	opcode    packetfmt.Opcode
	size      units.Bytes
	grh       bool

	damage       packet.Flags
	ignoreCredit bool
	partitioned  bool // the fabric has partitions
}

func (t *Train) keys(n *Names) schema.Keys {
	const remove = "remove one of them"
	h, lid := &t.header, schema.Count(0, units.PermissiveLID)
	headers := schema.Keys{
		schema.Of("to", &t.To, n.host(), "A host, which stands for its LID. An entry needs `to`, `dlid` or `hex`").Otherwise("None").Hidden(),
		schema.Of("dlid", &h.DLID, lid, "The destination LID").Otherwise("The LID of `to`").Conflicts("to", "to already gives the DLID", remove),
		schema.Of("slid", &h.SLID, lid, "The source LID").Otherwise("The LID of `from`"),
		schema.Of("sl", &h.SL, serviceLevel, "The service level"),
		schema.Of("vl", &h.VL, schema.Count(0, units.VL15), "The VL into the switch, even one that the link lacks").Otherwise("By the sender's `sl2vl`; 0 if that gives no data VL"),
		schema.Of("opcode", &t.opcode, schema.Custom(readOpcode, func(op packetfmt.Opcode) any { return opcodeWord(op) }, schema.Scalar),
			"0 to 255, or a name as `decode` prints it, with hyphens").Otherwise("`uc-send-only`; on VL15 and for multicast, `ud-send-only`"),
		schema.Of("qp", &h.QP, schema.Count[uint32](0, max24), "The destination QP").Otherwise("2; 0 on VL15, 0xFFFFFF for multicast"),
		schema.Of("psn", &h.PSN, schema.Count[uint32](0, max24), "The first PSN; each further packet has the next"),
		schema.Of("size", &t.size, t.payloads().ReadBy(func(schema.Value) units.Bytes { return 0 }), "The payload, which is never cut at the MTU").Otherwise("The sender's MTU; 256B on VL15"),
		schema.Of("grh", &t.grh, schema.Flag, "Whether it has a GRH").Otherwise("Only for multicast on a data VL"),
		schema.Of("partition", &t.Partition, n.partition(), "A name or a P_Key, sent as full or limited as `from` is").Otherwise("The default partition").Hidden(),
		schema.Of("pkey", &t.PKey, schema.Count[uint16](0, 0xffff).Printed(printHex), "The P_Key, sent as it is").Otherwise("That of `partition`").
			Conflicts("partition", "partition already gives the P_Key", remove).Shown(func() bool { return t.PKey != 0xffff || t.partitioned }),
	}
	for _, k := range headers {
		k.Conflicts("hex", "it does not apply with hex, which gives every byte", remove).Shown(func() bool { return h.Raw == nil })
	}
	return slices.Concat(schema.Keys{
		schema.Name(&t.Name),
		schema.Of("at", &t.At, anyTime, "When it is created, from time zero"),
		schema.Of("from", &t.From, n.host(), "The host that sends it").Otherwise("Required"),
		schema.Of("hex", h, schema.Custom(readHex, func(p packet.Packet) any { return hex.EncodeToString(p.Raw.Bytes) }, schema.Scalar),
			"Every byte from the LRH to the VCRC, in place of the keys from `to` to `pkey`. Spaces are allowed").Otherwise("None").Shown(func() bool { return h.Raw != nil }),
	}, headers, schema.Keys{
		schema.Of("count", &t.Count, schema.Count(1, maxPackets), "Packets; the whole list may have a million").Default("1"),
		schema.Of("spacing", &t.Spacing, anyTime, "From the creation of one to the next; at 0 they go back to back"),
		schema.Of("damage", &t.damage, damage(), "One fault or a list. With `hex`, only `bad-end`"),
		schema.Of("ignore_credit", &t.ignoreCredit, schema.Flag, "Send with or without credit, which can overrun the switch's buffer"),
	})
}

// payloads is the sizes that fit in a packet with the train's headers. So FillHeaders reads the size, and the table does not.
func (t *Train) payloads() schema.Kind[units.Bytes] {
	return schema.Size(0, sim.MaxPacket-units.Bytes(packetfmt.Length(t.opcode, t.grh, 0)))
}

func readPackets(list schema.Value, traffic []Traffic) []Train {
	refuseBlank(list, "add one, or remove the key")
	total := 0
	trains := schema.Entries(list, func(v schema.Value, name string) Train {
		t := Train{Name: name, Where: v}
		t.keys(nil).Read(v)
		total += t.Count
		switch raw := t.header.Raw != nil; {
		case t.Spacing != 0 && units.Duration(t.Count-1) > (MaxTime-t.At)/t.Spacing:
			v.Get("spacing").Fail("the last packet would come after "+quantity.FormatDuration(MaxTime), "lower count or spacing")
		case raw && t.damage&^packet.BadEnd != 0:
			v.Get("damage").Fail("with hex only bad-end applies", "put other damage in the bytes")
		case !v.Get("from").Given():
			v.Fail("the entry does not say which host sends", "add from, as in from: 0")
		case !raw && !v.Get("to").Given() && !v.Get("dlid").Given():
			v.Fail("the entry has no destination", "add to, dlid or hex")
		case total > maxPackets:
			v.Get("count").Fail(fmt.Sprintf("the list has more than %d packets", maxPackets), "send fewer, or use a traffic entry")
		}
		return t
	})
	for i := range traffic {
		if len(trains) > 0 && traffic[i].Name == PacketsName {
			traffic[i].Where.Get("name").Fail("results show the packets list under this name", "give the entry another")
		}
	}
	return trains
}

// Bind reads the keys that name hosts and partitions.
func (t *Train) Bind(n *Names) {
	t.keys(n).ReadLate(t.Where)
	t.partitioned = n.Partitions != nil
}

// FillHeaders gives the headers their defaults: the LIDs of From and To, From's key in Partition, and what follows from its port.
func (t *Train) FillHeaders(slid, dlid units.LID, pkey uint16, port *Port) {
	h := &t.header
	if h.Raw != nil {
		return
	}
	var vl units.VL
	if mapped := port.Sending().SL2VL[h.SL]; int(mapped) < port.Lanes.VLs {
		vl = mapped
	}
	unlessGiven(t.Where.Get("slid"), &h.SLID, slid)
	unlessGiven(t.Where.Get("dlid"), &h.DLID, dlid)
	unlessGiven(t.Where.Get("pkey"), &t.PKey, pkey)
	unlessGiven(t.Where.Get("vl"), &h.VL, vl)

	opcode, qp, size, grh := packetfmt.UCSendOnly, uint32(firstDataQP), port.Lanes.MTU, false
	switch {
	case h.VL == units.VL15:
		opcode, qp, size = packetfmt.UDSendOnly, 0, SMPSize
	case h.DLID.Multicast():
		opcode, qp, grh = packetfmt.UDSendOnly, max24, true
	}
	unlessGiven(t.Where.Get("opcode"), &t.opcode, opcode)
	unlessGiven(t.Where.Get("qp"), &h.QP, qp)
	unlessGiven(t.Where.Get("grh"), &t.grh, grh)
	t.size = size
	if v := t.Where.Get("size"); v.Given() {
		t.size = t.payloads().Read(v)
	}
}

func unlessGiven[T any](v schema.Value, field *T, byDefault T) {
	if !v.Given() {
		*field = byDefault
	}
}

// Packet returns the train's packet with an index, from 0.
func (t *Train) Packet(index int) packet.Packet {
	p := t.header
	if p.Raw == nil {
		p.Opcode, p.Partition, p.PSN = uint8(t.opcode), packet.PartitionOf(t.PKey), (p.PSN+uint32(index))&max24
		p.Length, p.Pad = units.Bytes(packetfmt.Length(t.opcode, t.grh, int(t.size))), uint8(-t.size&3)
	}
	if t.grh {
		p.Flags |= packet.GRH
	}
	if t.ignoreCredit {
		p.Flags |= packet.IgnoreCredit
	}
	p.Flags |= t.damage
	return p
}

func opcodeWord(op packetfmt.Opcode) string {
	if !op.Known() {
		return fmt.Sprintf("%#x", uint8(op))
	}
	return strings.ToLower(strings.ReplaceAll(op.String(), " ", "-"))
}

func readOpcode(v schema.Value) packetfmt.Opcode {
	text := v.Text()
	if text != "" && text[0] <= '9' {
		return schema.Count[packetfmt.Opcode](0, 255).Read(v)
	}
	var words []string
	for n := range 256 {
		if op := packetfmt.Opcode(n); op.Known() {
			if v.Is(opcodeWord(op)) {
				return op
			}
			words = append(words, opcodeWord(op))
		}
	}
	v.Fail(quantity.Quote(text)+" is not an opcode", "use 0 to 255, or a name such as "+cmp.Or(schema.Nearest(text, words), "uc-send-only"))
	return 0
}

// damage is a set of faults, each named after the drop that it causes.
func damage() schema.Kind[packet.Flags] {
	all := []packet.Flags{0, packet.BadEnd, packet.BadCRC, packet.BadLVer, packet.BadLength}
	words := []string{none, packet.DropBadEnd.String(), packet.DropBadCRC.String(), packet.DropBadLVer.String(), packet.DropBadLength.String()}
	one := schema.Labelled(func() []packet.Flags { return all }, func(f packet.Flags) string { return words[slices.Index(all, f)] })
	return one.Accepting(schema.ListOf(schema.Words(words...))).ReadBy(func(v schema.Value) (flags packet.Flags) {
		for _, item := range v.Items() {
			flags |= one.Read(item)
		}
		return flags
	}).Printed(func(flags packet.Flags) any {
		if flags == 0 {
			return none
		}
		var list []any
		for _, f := range all {
			if flags&f != 0 {
				list = append(list, one.Print(f))
			}
		}
		return list
	})
}

func readHex(v schema.Value) packet.Packet {
	b, err := hex.DecodeString(strings.TrimPrefix(strings.Join(strings.Fields(strings.ToLower(v.Text())), ""), "0x"))
	if err != nil {
		v.Fail(quantity.Quote(v.Text())+" is not bytes in hex", "write two digits for each byte; spaces may part them")
	}
	p, err := frame.Describe(b)
	if err != nil {
		v.Fail(err.Error(), "give every byte from the LRH to the VCRC")
	}
	return p
}
