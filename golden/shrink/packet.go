package shrink

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// smallPayload is the size to which payloads are cut. It has room for the tag that names a packet in a trace.
const smallPayload units.Bytes = 64

// packet is one packet of a packets list.
type packet struct {
	at   units.Duration
	from int
	size units.Bytes // of the payload
	psn  uint32      // with 0, it has whichever its entry gives it
	keys keys
}

// keys is the other keys of a packet's entry, as they are written. An empty one has its default.
type keys [len(keyNames)]string

type key int

const (
	keyTo key = iota
	keyDLID
	keySLID
	keySL
	keyVL
	keyOpcode
	keyQP
	keyGRH
	keyPKey
	keyIgnoreCredit
	keyDamage // words with commas between them
	keyHex    // if it is given, keyTo to keyPKey say what the bytes do, and are not written
)

var keyNames = [...]string{"to", "dlid", "slid", "sl", "vl", "opcode", "qp", "grh", "pkey", "ignore_credit", "damage", "hex"}

func (p packet) destination() string { return p.keys[keyTo] + "/" + p.keys[keyDLID] }

func (p packet) lane() string { return p.keys[keySL] + "/" + p.keys[keyVL] }

// flow is what the packets of a train have in common.
type flow struct {
	from int
	size units.Bytes
	keys keys
}

func (p packet) flow() flow { return flow{p.from, p.size, p.keys} }

// changed returns a copy of a list, in order of time, after a change to each packet.
func changed(list []packet, change func(*packet)) []packet {
	list = slices.Clone(list)
	for i := range list {
		change(&list[i])
	}
	slices.SortStableFunc(list, func(a, b packet) int { return cmp.Compare(a.at, b.at) })
	return list
}

func filtered(list []packet, keep func(packet) bool) []packet {
	return slices.DeleteFunc(slices.Clone(list), func(p packet) bool { return !keep(p) })
}

// train is an entry of a packets list: like packets at even distances.
type train struct {
	packet
	count   int
	spacing units.Duration
}

// takes reports whether p can be the train's next packet.
func (t *train) takes(p packet) bool {
	return p.flow() == t.flow() &&
		(t.count == 1 || p.at == t.at+units.Duration(t.count)*t.spacing) &&
		(p.psn == 0 && t.psn == 0 || p.psn == t.psn+uint32(t.count))
}

// trainsOf joins each packet to the entry of its sender's last packet, if it can, so each host's order stays.
func trainsOf(list []packet) (trains []*train) {
	last := map[int]*train{}
	for _, p := range list {
		t := last[p.from]
		if t == nil || !t.takes(p) {
			t = &train{packet: p}
			trains, last[p.from] = append(trains, t), t
		}
		if t.count == 1 {
			t.spacing = p.at - t.at
		}
		t.count++
	}
	return trains
}

func (t *train) entry() *yaml.Node {
	k, size, psn := t.keys, quantity.FormatSize(t.size), unless(0, t.psn)
	if k[keyHex] != "" {
		clear(k[keyTo : keyPKey+1])
		size, psn = "", ""
		if !slices.Contains(damageIn(k), badEnd) {
			k[keyDamage] = ""
		} else {
			k[keyDamage] = badEnd // the rest is in the bytes
		}
	}
	pairs := []string{"at", timeUnlessZero(t.at), "from", strconv.Itoa(t.from)}
	for i, value := range k {
		pairs = append(pairs, keyNames[i], value)
	}
	entry := mapping(append(pairs, "psn", psn, "size", size, "count", unless(1, t.count), "spacing", timeUnlessZero(t.spacing))...)
	if faults := damageIn(k); len(faults) > 1 {
		list := sequence()
		for _, fault := range faults {
			list.Content = append(list.Content, scalar(fault))
		}
		return document{entry}.with(list, keyNames[keyDamage]).root
	}
	return entry
}

func damageIn(k keys) []string { return strings.Split(k[keyDamage], ",") }

// unless prints a number, or nothing if it is the default.
func unless[T ~uint8 | ~uint16 | ~uint32 | ~int](byDefault, value T) string {
	if value == byDefault {
		return ""
	}
	return strconv.Itoa(int(value))
}

func timeUnlessZero(d units.Duration) string {
	if d == 0 {
		return ""
	}
	return quantity.FormatDuration(d)
}

func (d document) withPackets(list []packet) document {
	entries := sequence()
	for _, t := range trainsOf(list) {
		entries.Content = append(entries.Content, t.entry())
	}
	return d.with(entries, "packets")
}
