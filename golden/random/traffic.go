package random

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// The bytes that headers and CRCs add to a payload.
var (
	sendOverhead      = units.Bytes(packetfmt.Length(packetfmt.UCSendOnly, false, 0))
	datagramOverhead  = units.Bytes(packetfmt.Length(packetfmt.UDSendOnly, false, 0))
	multicastOverhead = units.Bytes(packetfmt.Length(packetfmt.UDSendOnly, true, 0))
)

// smpPayload is that of a management datagram.
const smpPayload = units.Bytes(256)

// traffic draws what the hosts of a subnet send.
type traffic struct {
	*subnet
	text   *document
	net    *sim.Network
	ports  []*portmap.Port // of the switch, by host
	inCore [16]units.Bytes // the longest packet that the core holds, by output VL
	listed int             // packets so far
}

func newTraffic(net *sim.Network, s *subnet, text *document) *traffic {
	return &traffic{subnet: s, text: text, net: net, ports: portmap.Of(net)[0][1:], inCore: net.Switches[0].Longest()}
}

// A way is the lanes that a packet takes through the switch.
type way struct {
	from, to int // hosts
	sl       units.SL
	in, out  units.VL
}

// anyWay returns a way between two hosts on which no table drops a packet.
func (t *traffic) anyWay() way {
	to := pick(t.dice, t.hosts...)
	return t.wayTo(pick(t.dice, without(t.hosts, to)...), to, t.anyVL(to))
}

func (t *traffic) anyVL(host int) units.VL { return units.VL(t.below(t.ports[host].Link.VLs)) }

// wayTo returns a way that leaves on a given VL. It comes in on that VL too, or on any.
func (t *traffic) wayTo(from, to int, out units.VL) way {
	sls := slices.DeleteFunc(t.usualSLs(), func(sl units.SL) bool { return t.ports[to].Settings.VL(t.ports[from].At.Port, sl) != out })
	return way{from, to, pick(t.dice, sls...), pick(t.dice, t.anyVL(from), out%units.VL(t.ports[from].Link.VLs)), out}
}

// usualSLs returns those that no table drops.
func (t *traffic) usualSLs() (sls []units.SL) {
	for sl := range units.SL(16) {
		if sl != t.oddSL {
			sls = append(sls, sl)
		}
	}
	return sls
}

// holds returns the longest packet for which a host can get credit on a VL.
func (t *traffic) holds(host int, vl units.VL) units.Bytes {
	return units.Bytes(t.ports[host].Reserve(vl)) * t.ports[host].Block(vl)
}

// longest returns the length of the longest packet that gets through on a way.
func (t *traffic) longest(w way) units.Bytes {
	out := t.ports[w.to]
	return wholeWords(min(t.holds(w.from, w.in), t.ports[w.from].Longest(w.in), out.Longest(w.out), out.Settings.Egress[w.out], t.inCore[w.out]))
}

// wholeWords rounds down to a length that a packet can have: words of 4 bytes, and the VCRC.
func wholeWords(length units.Bytes) units.Bytes { return (length-2)&^3 + 2 }

// length draws a packet's length. Most are short, and most end next to the end of a beat or of a credit block.
func (t *traffic) length(host int, least, most units.Bytes) units.Bytes {
	var n units.Bytes
	switch unit := pick(t.dice, t.net.Switches[0].Datapath, t.ports[host].Link.CreditBlock); t.below(10) {
	case 0:
		n = least
	case 1:
		n = most
	case 2:
		n = units.Bytes(t.between(int(least), int(max(least, most))))
	default:
		n = unit*units.Bytes(t.between(1, 6)) + units.Bytes(t.between(-1, 5))
	}
	return max(least, wholeWords(min(n, most)))
}

// wireTime returns how long so many packets take on a host's link.
func (t *traffic) wireTime(host, packets int, length units.Bytes) units.Duration {
	p := t.ports[host]
	return units.Duration(packets) * t.net.Clock.Duration(p.Wire.Time(p.Link.WireBytes(length)))
}

// A train is an entry of the packets list.
type train struct {
	way
	comment string
	at      units.Duration
	size    units.Bytes // of the payload
	count   int
	dlid    string   // in place of the LID of way.to
	keys    []string // any others
}

func (t *traffic) send(tr train) {
	destination := fmt.Sprint("to: ", tr.to)
	if tr.dlid != "" {
		destination = "dlid: " + tr.dlid
	}
	// With PSNs of their own, even packets that are too short for a tag differ.
	keys := fmt.Sprintf("at: %s, from: %d, %s, sl: %d, vl: %d, size: %d, count: %d, psn: %d",
		nanoseconds(tr.at), tr.from, destination, tr.sl, tr.in, tr.size, tr.count, t.listed)
	t.listed += tr.count
	t.text.packets = append(t.text.packets, flow(slices.Insert(tr.keys, 0, keys)...)+" # "+tr.comment)
}

// nanoseconds writes a time without its fraction of a nanosecond.
func nanoseconds(d units.Duration) string { return quantity.FormatDuration(d - d%units.Nanosecond) }
