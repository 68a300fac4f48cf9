package scenario

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/frame"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

const (
	directedName = "packets" // of the list, and of the traffic entry that stands for it
	maxDirected  = 1_000_000
	max24        = 1<<24 - 1 // the last PSN, and the QP of multicast
	firstDataQP  = 2
)

var (
	headerKeys   = []string{"to", "dlid", "slid", "sl", "vl", "opcode", "qp", "psn", "size", "grh", "partition", "pkey"}
	directedKeys = append([]string{"name", "at", "from", "count", "spacing", "hex", "damage", "ignore_credit"}, headerKeys...)
)

// Each kind of damage has the name of the drop that it causes.
var damages = []struct {
	drop packet.Drop
	flag packet.Flags
}{
	{packet.DropBadEnd, packet.BadEnd}, {packet.DropBadCRC, packet.BadCRC},
	{packet.DropBadLVer, packet.BadLVer}, {packet.DropBadLength, packet.BadLength},
}

// Train is an entry of the packets list: Count packets that differ only in time and PSN.
type Train struct {
	Name    string
	From    int
	First   Listed
	Count   int
	Spacing units.Duration
}

// readDirected makes the packets list one more traffic entry. It needs every route.
func (r *resolver) readDirected() {
	list := r.root.get(directedName)
	if list.given() && list.node.Kind == document.Blank {
		list.fail("it has no entries", "add one, or remove the key")
	}
	names, bySender, total := list.names(), map[int][]*Listed{}, 0
	for i, v := range list.entries() {
		train := r.readTrain(v, names[i])
		total += train.Count
		if total > maxDirected {
			v.get("count").fail(fmt.Sprintf("the list has more than %d packets", maxDirected), "send fewer, or use a traffic entry")
		}
		if v.report.err != nil {
			return
		}
		r.Packets = append(r.Packets, train)
		bySender[train.From] = append(bySender[train.From], train.packets()...)
	}
	if total == 0 {
		return
	}
	if i := slices.IndexFunc(r.Traffic, func(t Traffic) bool { return t.Name == directedName }); i >= 0 {
		r.entries[i].get("name").fail("results show the packets list under this name", "give the entry another")
	}
	for _, packets := range bySender {
		slices.SortStableFunc(packets, func(a, b *Listed) int { return cmp.Compare(a.At, b.At) })
	}
	t := Traffic{Name: directedName, Pattern: Directed}
	r.setList(&t, list, bySender, false)
	r.Traffic, r.entries = append(r.Traffic, t), append(r.entries, list)
}

func (t *Train) packets() []*Listed {
	all := make([]*Listed, t.Count)
	for i := range all {
		l := t.First
		l.At += units.Duration(i) * t.Spacing
		if l.Packet.Raw == nil {
			l.Packet.PSN = (l.Packet.PSN + uint32(i)) & max24
		}
		all[i] = &l
	}
	return all
}

func (r *resolver) readTrain(v value, name string) Train {
	t := Train{
		Name: name, From: v.get("from").host(len(r.Ports)), First: Listed{At: v.get("at").time(0, 0, maxTime)},
		Count: v.get("count").count(1, 1, maxDirected), Spacing: v.get("spacing").time(0, 0, maxTime),
	}
	if t.Spacing != 0 && units.Duration(t.Count-1) > (maxTime-t.First.At)/t.Spacing {
		v.get("spacing").fail("the last packet would come after "+quantity.FormatDuration(maxTime), "lower count or spacing")
	}
	p := &t.First.Packet
	damage := readDamage(v.get("damage"))
	if raw := v.get("hex"); raw.given() {
		*p = readHex(raw)
		for _, key := range headerKeys {
			if other := v.get(key); other.given() {
				other.fail("it does not apply with hex, which gives every byte", "remove one of them")
			}
		}
		if damage&^packet.BadEnd != 0 {
			v.get("damage").fail("with hex only bad-end applies", "put other damage in the bytes")
		}
	} else {
		*p = r.readHeaders(v, t.From)
	}
	p.Flags |= damage
	if v.get("ignore_credit").flag(false) {
		p.Flags |= packet.IgnoreCredit
	}
	switch {
	case !v.get("from").given():
		v.fail("the entry does not say which host sends", "add from, as in from: 0")
	case p.Raw == nil && !v.get("to").given() && !v.get("dlid").given():
		v.fail("the entry has no destination", "add to, dlid or hex")
	}
	return t
}

func (r *resolver) readHeaders(v value, from int) packet.Packet {
	const lastLID = int(units.PermissiveLID)
	to, dlid, lanes := v.get("to"), v.get("dlid"), &r.Ports[from].Lanes
	if to.given() && dlid.given() {
		dlid.fail("to already gives the DLID", "remove one of them")
	}
	p := packet.Packet{
		DLID: units.LID(dlid.count(int(r.Fabric.LID(to.host(len(r.Ports)))), 0, lastLID)),
		SLID: units.LID(v.get("slid").count(int(r.Fabric.LID(from)), 0, lastLID)),
		SL:   units.SL(v.get("sl").count(0, 0, serviceLevels-1)),
		PSN:  uint32(v.get("psn").count(0, 0, max24)),
	}
	partition, key := v.get("partition"), v.get("pkey")
	if partition.given() && key.given() {
		key.fail("partition already gives the P_Key", "remove one of them")
	}
	p.Partition = packet.PartitionOf(uint16(key.count(int(r.Fabric.Key(from, r.readPartition(partition)).PKey()), 0, 0xffff)))
	if vl := r.Ports[from].Sending().SL2VL[p.SL]; int(vl) < lanes.VLs {
		p.VL = vl
	}
	p.VL = units.VL(v.get("vl").count(int(p.VL), 0, int(units.VL15)))

	op, qp, size, global := packetfmt.UCSendOnly, firstDataQP, lanes.MTU, false
	switch {
	case p.VL == units.VL15:
		op, qp, size = packetfmt.UDSendOnly, 0, SMPSize
	case p.DLID.Multicast():
		op, qp, global = packetfmt.UDSendOnly, max24, true
	}
	op = readOpcode(v.get("opcode"), op)
	global = v.get("grh").flag(global)
	if global {
		p.Flags |= packet.GRH
	}
	size = v.get("size").size(size, 0, sim.MaxPacket-units.Bytes(packetfmt.Length(op, global, 0)))
	p.Opcode, p.QP = uint8(op), uint32(v.get("qp").count(qp, 0, max24))
	p.Length, p.Pad = units.Bytes(packetfmt.Length(op, global, int(size))), uint8(-size&3)
	return p
}

func (v value) flag(def bool) bool { return choose(v, fmt.Sprint(def), "true", "false") == "true" }

func opcodeWord(op packetfmt.Opcode) string {
	if !op.Known() {
		return fmt.Sprintf("%#x", uint8(op))
	}
	return strings.ToLower(strings.ReplaceAll(op.String(), " ", "-"))
}

func readOpcode(v value, def packetfmt.Opcode) packetfmt.Opcode {
	text, ok := v.text()
	if !ok || text != "" && text[0] <= '9' {
		return packetfmt.Opcode(v.count(int(def), 0, 255))
	}
	var words []string
	for n := range 256 {
		if op := packetfmt.Opcode(n); op.Known() {
			words = append(words, opcodeWord(op))
			if v.is(opcodeWord(op)) {
				return op
			}
		}
	}
	v.fail(quantity.Quote(text)+" is not an opcode", "use 0 to 255, or a name such as "+cmp.Or(nearest(text, words), "uc-send-only"))
	return def
}

func readDamage(v value) (flags packet.Flags) {
	if !v.given() {
		return 0
	}
	words := []string{none}
	for _, d := range damages {
		words = append(words, d.drop.String())
	}
	for _, item := range v.items() {
		if i := slices.Index(words, choose(item, none, words...)); i > 0 {
			flags |= damages[i-1].flag
		}
	}
	return flags
}

func readHex(v value) packet.Packet {
	text, _ := v.text()
	b, err := hex.DecodeString(strings.TrimPrefix(strings.Join(strings.Fields(strings.ToLower(text)), ""), "0x"))
	if err != nil {
		v.fail(quantity.Quote(text)+" is not bytes in hex", "write two digits for each byte; spaces may part them")
	}
	p, err := frame.Describe(b)
	if err != nil {
		v.fail(err.Error(), "give every byte from the LRH to the VCRC")
	}
	return p
}

func (t *Train) object(f *Fabric) object {
	p := &t.First.Packet
	o, flags := object{{"name", t.Name}, {"at", quantity.FormatDuration(t.First.At)}, {"from", t.From}}, p.Flags
	if p.Raw != nil {
		o, flags = append(o, member{"hex", hex.EncodeToString(p.Raw.Bytes)}), flags&packet.BadEnd
	} else {
		op, global := packetfmt.Opcode(p.Opcode), flags&packet.GRH != 0
		size := p.Length - units.Bytes(packetfmt.Length(op, global, 0)) - units.Bytes(p.Pad)
		o = append(o, object{
			{"dlid", p.DLID}, {"slid", p.SLID}, {"sl", p.SL}, {"vl", p.VL}, {"opcode", opcodeWord(op)},
			{"qp", p.QP}, {"psn", p.PSN}, {"size", quantity.FormatSize(size)}, {"grh", global},
		}...)
		if p.Partition != 0 || f.PKeys != nil {
			o = append(o, member{"pkey", fmt.Sprintf("%#x", p.Partition.PKey())})
		}
	}
	var words []string
	for _, d := range damages {
		if flags&d.flag != 0 {
			words = append(words, d.drop.String())
		}
	}
	damage := member{"damage", none}
	if words != nil {
		damage.value = words
	}
	return append(o, object{
		{"count", t.Count}, {"spacing", quantity.FormatDuration(t.Spacing)}, damage, {"ignore_credit", p.Flags&packet.IgnoreCredit != 0},
	}...)
}
