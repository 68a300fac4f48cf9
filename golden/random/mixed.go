package random

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// mixed sends a few patterns, and single packets and short trains of every kind among them.
func (t *traffic) mixed() bool {
	for i, sl := range shuffled(t.dice, t.usualSLs())[:t.between(2, 4)] {
		t.pattern(i, sl)
	}
	t.sprinkle(t.between(15, 30), t.wireTime(0, 40, 256))
	return true
}

// pairs adds a short packet from each host to each other, and one on VL15 from and to each.
func (t *traffic) pairs() bool {
	t.text.traffic = append(t.text.traffic, fmt.Sprintf("{pattern: all-to-all, sl: %d, messages: %d, size: %d}", pick(t.dice, t.usualSLs()...), len(t.hosts)-1, t.between(24, 36)))
	if !slices.ContainsFunc(t.hosts, func(h int) bool { return t.holds(h, units.VL15) < smpPayload+datagramOverhead }) {
		t.text.traffic = append(t.text.traffic, "{pattern: permutation, op: smp, messages: 1}")
	}
	return t.mixed()
}

// pattern adds a traffic entry of about 50 messages, or of one from each host.
func (t *traffic) pattern(index int, sl units.SL) {
	pattern := "uniform" // so that every port has its turn
	if index > 0 {
		pattern = pick(t.dice, "uniform", "shift", "permutation", "incast", "incast", "hotspot", "all-to-all", "multicast")
	}
	op, overhead, most := "uc-send", sendOverhead, t.longestOn(sl)
	keys := []string{fmt.Sprintf("pattern: %s, sl: %d", pattern, sl)}
	messages := max(1, t.between(25, 75)/len(t.hosts))
	switch {
	case pattern == "multicast":
		op, overhead, messages = "ud-send", multicastOverhead, t.between(2, 6)
		members := hostSet(t.some(t.hosts, 2, 5))
		keys = append(keys, "from: "+members, "to: "+members)
	case t.oneIn(4):
		op, overhead = "ud-send", datagramOverhead
	}
	if most < overhead {
		return
	}
	if pattern == "incast" {
		keys = append(keys, fmt.Sprint("to: ", pick(t.dice, t.hosts...)))
	}
	var sizes []string
	for range 5 {
		payload := t.length(0, overhead, most) - overhead
		sizes = append(sizes, fmt.Sprintf("%d: 1", max(0, payload-units.Bytes(t.below(4)))))
	}
	slices.Sort(sizes)
	keys = append(keys, fmt.Sprintf("op: %s, messages: %d, size: %s", op, messages, flow(slices.Compact(sizes)...)))
	if t.oneIn(2) {
		keys = append(keys, fmt.Sprintf("load: 0.%d, arrivals: %s", t.between(2, 9), pick(t.dice, "poisson", "constant", "bursty")))
	}
	t.text.traffic = append(t.text.traffic, flow(keys...))
}

// longestOn returns the longest packet of an SL that gets from any host to any other, with a payload that no MTU cuts.
func (t *traffic) longestOn(sl units.SL) units.Bytes {
	most := sim.MaxPacket
	for _, h := range t.hosts {
		p := t.ports[h]
		vls := []units.VL{p.Settings.SL2VL[sl]}
		for _, table := range p.Settings.SL2VLFrom {
			vls = append(vls, table[sl])
		}
		for _, vl := range vls {
			most = min(most, p.Link.MTU+sendOverhead, t.longest(way{h, h, sl, vl, vl}))
		}
	}
	return most
}

// kinds is the ways in which a train may differ from one of ordinary packets. Each gets such a train, and
// returns what it has made of it, or "" if the subnet does not allow that.
var kinds = []func(*traffic, *train) string{
	(*traffic).burst, (*traffic).burst, (*traffic).alias, (*traffic).global, (*traffic).multicast, (*traffic).multicast,
	(*traffic).management, (*traffic).management, (*traffic).damaged, (*traffic).damaged, (*traffic).stray, (*traffic).stray,
	(*traffic).loop, (*traffic).missingVL, (*traffic).oddlyMapped, (*traffic).tooLong, (*traffic).keyed, (*traffic).keyed,
}

// sprinkle adds about so many short trains, which start within a span of time.
func (t *traffic) sprinkle(trains int, span units.Duration) {
	var times []units.Duration
	for range trains {
		times = append(times, units.Duration(t.below(int(span))))
	}
	slices.Sort(times)
	for _, at := range times {
		tr := train{way: t.anyWay(), at: at, count: pick(t.dice, 1, 1, 2, 3)}
		if t.oneIn(12) {
			t.raw(&tr)
			continue
		}
		t.resize(&tr, sendOverhead)
		if tr.comment = pick(t.dice, kinds...)(t, &tr); tr.comment != "" {
			t.send(tr)
		}
	}
}

// resize draws the payload of packets with so many other bytes. It reports whether they get through on their way.
func (t *traffic) resize(tr *train, overhead units.Bytes) bool {
	tr.size = max(0, t.length(tr.from, overhead, t.longest(tr.way))-overhead-units.Bytes(t.below(4)))
	return overhead <= t.longest(tr.way)
}

// only returns a comment if a condition holds.
func only(condition bool, comment string) string {
	if condition {
		return comment
	}
	return ""
}

func (t *traffic) burst(tr *train) string {
	tr.count = t.between(2, 8)
	if t.oneIn(3) {
		tr.size = 0
	}
	return "back to back"
}

func (t *traffic) alias(tr *train) string {
	tr.dlid = fmt.Sprint(pick(t.dice, t.aliases...))
	return "a further LID of some host"
}

func (t *traffic) global(tr *train) string {
	tr.keys = []string{"grh: true"}
	return only(t.resize(tr, sendOverhead+multicastOverhead-datagramOverhead), "with a GRH")
}

func (t *traffic) multicast(tr *train) string {
	tr.dlid = fmt.Sprintf("0x%X", uint16(pick(t.dice, t.groups...)))
	switch t.below(4) { // some members may refuse these
	case 0:
		tr.sl = t.oddSL
	case 1:
		t.keyed(tr)
	case 2:
		if t.oneIn(3) {
			t.damaged(tr)
		}
	}
	return only(t.resize(tr, multicastOverhead), "multicast")
}

func (t *traffic) management(tr *train) string {
	tr.in, tr.out = units.VL15, units.VL15
	if t.oneIn(5) {
		tr.keys, tr.size = []string{"grh: true"}, 0
		return "VL15 allows no GRH"
	}
	if t.resize(tr, datagramOverhead); t.oneIn(2) {
		tr.size = min(smpPayload, t.longest(tr.way)-datagramOverhead)
	}
	return "management, on VL15"
}

func (t *traffic) damaged(tr *train) string {
	tr.keys = append(tr.keys, "damage: "+pick(t.dice, "bad-crc", "bad-crc", "bad-end", "bad-end", "bad-lver", "bad-length", "[bad-crc, bad-lver]", "[bad-end, bad-crc]"))
	return "damaged"
}

// stray includes LIDs that a design would find a route for if it ignored their upper bits.
func (t *traffic) stray(tr *train) string {
	upper := units.LID(1) << t.between(9, 13)
	lid := pick(t.dice, slices.Concat(t.strays, t.strays[2:], []units.LID{0, units.PermissiveLID, upper + units.LID(tr.to+1), upper + t.groups[0]})...)
	tr.dlid = fmt.Sprintf("0x%X", uint16(lid))
	return only(!lid.Multicast() || t.resize(tr, multicastOverhead), "a DLID that leads to no host")
}

func (t *traffic) loop(tr *train) string {
	tr.to = tr.from
	return "back to the sender"
}

func (t *traffic) missingVL(tr *train) string {
	vls := t.ports[tr.from].Link.VLs
	if vls == sim.MaxDataVLs {
		return ""
	}
	tr.in, tr.keys = units.VL(pick(t.dice, vls, t.between(vls, sim.MaxDataVLs-1))), []string{"ignore_credit: true"}
	return "a VL that the link lacks"
}

func (t *traffic) oddlyMapped(tr *train) string {
	tr.sl = t.oddSL
	return "an SL that some outputs drop"
}

// tooLong makes packets one word too long for the input or for the output.
func (t *traffic) tooLong(tr *train) string {
	in := t.ports[tr.from].Longest(tr.in)
	length := wholeWords(pick(t.dice, in, t.longest(tr.way), t.longest(tr.way))) + 4
	tr.size, tr.count = length-sendOverhead, 1
	return only(length <= t.holds(tr.from, tr.in), "a word too long")
}

func (t *traffic) keyed(tr *train) string {
	const full = 0x8000
	if !t.partitioned {
		return ""
	}
	tr.keys = append(tr.keys, fmt.Sprintf("pkey: %#x", pick(t.dice, drawnPartition, drawnPartition, full|drawnPartition, full|drawnPartition, full|drawnPartition+1, 0x7fff)))
	return "a P_Key that some ports bar"
}

// raw sends one packet that has no transport header.
func (t *traffic) raw(tr *train) {
	p := packetfmt.Packet{
		LRH:     packetfmt.LRH{VL: tr.in, SL: tr.sl, LNH: packetfmt.LNHRaw, DLID: units.LID(tr.to + 1), SLID: units.LID(tr.from + 1)},
		Payload: make([]byte, 4*t.between(2, 12)),
	}
	for i := range p.Payload {
		p.Payload[i] = byte(t.below(256))
	}
	t.text.packets = append(t.text.packets, fmt.Sprintf(`{at: %s, from: %d, hex: "%x"} # raw, to host %d`, nanoseconds(tr.at), tr.from, p.Seal(nil), tr.to))
}
