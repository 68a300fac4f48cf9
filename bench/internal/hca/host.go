// Package hca is the adapters above their link layer: they cut the stimulus
// into packets, keep reliable connections, slow down for congestion, answer
// pings, and record what arrives.
package hca

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// host implements sim.Endpoint and sim.Prefetcher. It fills four cache lines, the last only for high VLs.
type host struct {
	group      *group
	latency    units.Tick
	sent       int64
	id         int32
	lid        units.LID
	numbered   bool // packets get PSNs
	prefetched byte // keeps the compiler from dropping the loads of Prefetch
	cold       *cold

	// A VL has one short flow, or else any number of the general kind.
	short   []shortFlow
	shortAt [16]uint8 // by VL; noShort for none
	flows   []flow    // by VL, then in the order of the entries
	pings   int32     // sent and not yet answered
	offer   sim.Offer
}

// cold is the part of a host that short flows seldom need.
type cold struct {
	lanes [16]lane
	early [16]int64 // by VL, the messages taken from a short flow that were created before the window
	psns  map[connection]uint32

	assemblies map[origin]assembly // made on first use
}

// group is what the hosts of one goroutine share.
type group struct {
	meter   meter.Meter
	logs    []*meter.Flow // by entry; nil where receivers do more than log a packet
	entries []entry
	counts  []Counts // by entry
	_       [64]byte // keeps the next group's meter off these cache lines
}

// lane takes turns among flows[first:end].
type lane struct {
	first, end int32
	turn       int32 // the first flow to be asked
	offered    int32 // the flow whose packet is on offer
}

type connection struct {
	lid units.LID
	qp  uint32
}

const psnMask = 1<<24 - 1

func (h *host) Offer() *sim.Offer { return &h.offer }

func (h *host) Prefetch() {
	h.prefetched = byte(h.offer.Length[0]) + prefetch.Slice(h.short) + prefetch.Slice(h.flows)
}

func (h *host) Advance(now units.Cycle) {
	ready, next := readyShort(h.short, now.Tick())
	h.offer.Ready |= ready
	h.offer.Next = next.Edge()
	if len(h.flows) != 0 {
		h.advanceFlows(now)
	}
}

func (h *host) advanceFlows(now units.Cycle) {
	next, changed := traffic.Never, units.VLMask(0)
	for i := range h.flows {
		f := &h.flows[i]
		if f.due <= now.Tick() {
			f.admit(now.Tick())
			changed |= f.vl.Mask()
		}
		next = min(next, f.due)
	}
	// Only now: until it is admitted, a station may count a packet that an ACK has withdrawn.
	for vl := range changed.All {
		h.choose(vl)
	}
	h.offer.Next = min(h.offer.Next, next.Edge())
}

// choose offers the packet of the first flow in turn that has one.
func (h *host) choose(vl units.VL) {
	l := &h.cold.lanes[vl&15]
	h.offer.Forced &^= vl.Mask()
	for i := l.turn; ; {
		if f := &h.flows[i]; f.count != 0 {
			l.offered = i
			h.offer.Ready |= vl.Mask()
			if f.special {
				h.offerSpecial(f)
				return
			}
			h.offer.Length[vl&15] = f.entry.length(min(f.open[f.head].left, f.entry.mtu))
			return
		}
		i = l.after(i)
		if i == l.turn {
			h.offer.Ready &^= vl.Mask()
			h.offer.Length[vl&15] = 0
			return
		}
	}
}

func (l *lane) after(i int32) int32 {
	i++
	if i == l.end {
		return l.first
	}
	return i
}

// takeFlow is Take for a VL without a short flow.
func (h *host) takeFlow(vl units.VL, start units.Tick, p *packet.Packet) {
	l := &h.cold.lanes[vl&15]
	f := &h.flows[l.offered]
	if f.special {
		h.takeSpecial(f, start, p)
		return
	}
	f.cut(start, p)
	p.Seq, p.Source, p.SLID = h.sent, h.id, h.lid
	h.sent++
	if p.Flags&(packet.EndOfMessage|packet.Reply) == packet.EndOfMessage && f.entry.answered {
		f.pinged = p.Created
		h.pings++
	}
	if h.numbered {
		h.number(p)
	}

	if f.count == 0 && l.end-l.first == 1 {
		h.offer.Ready &^= vl.Mask()
		h.offer.Length[vl&15] = 0
	} else {
		l.turn = l.after(l.offered)
		h.choose(vl)
	}
	// No other flow changed, and looking at the offer too soon does no harm.
	h.offer.Next = min(h.offer.Next, f.due.Edge())
}

func (h *host) offerSpecial(f *flow) {
	if f.station != nil {
		h.offer.Length[f.vl] = f.station.length()
	} else {
		h.offerListed(f)
	}
}

func (h *host) takeSpecial(f *flow, start units.Tick, p *packet.Packet) {
	if f.station != nil {
		h.takeReliable(f, start, p)
	} else {
		h.takeListed(f, start, p)
	}
}

// number gives p the next PSN of its connection.
func (h *host) number(p *packet.Packet) {
	c := connection{p.DLID, p.QP}
	next := h.cold.psns[c]
	p.PSN, p.Count = next&psnMask, next/continued
	// A datagram's opcode does not say where in its message it lies.
	next = (next + 1) & psnMask
	if p.Flags&packet.EndOfMessage == 0 && h.group.entries[p.Flow].assemblesDatagrams() {
		next |= continued
	}
	h.cold.psns[c] = next
}

func (h *host) Deliver(now units.Cycle, at units.Tick, p *packet.Packet) {
	g := h.group
	g.meter.Delivered++
	g.meter.LastDelivery = max(g.meter.LastDelivery, now)
	if m := g.logs[p.Flow]; m == nil {
		h.deliverAny(at, p)
	} else if m.Log(p, at, at+h.latency) {
		m.Flush()
	}
}

// deliverAny is the general form of Deliver, for entries whose receivers do more than log a packet.
func (h *host) deliverAny(at units.Tick, p *packet.Packet) {
	switch e := &h.group.entries[p.Flow]; {
	case e.reliable:
		h.deliverReliable(e, at, p)
	case e.checked:
		h.deliverChecked(e, at, p)
	default:
		h.record(e, at, p, p.Source, p.Length-e.overhead-units.Bytes(p.Pad))
	}
}

// record counts a packet that its receiver has taken, to the credit of a sender.
func (h *host) record(e *entry, at units.Tick, p *packet.Packet, sender int32, payload units.Bytes) {
	m := &h.group.meter.Flows[p.Flow]
	m.Network.Record(at - p.Sent)
	m.Latest = max(m.Latest, at)
	last := p.Flags&packet.EndOfMessage != 0
	if last {
		m.Message.Record(at + h.latency - p.Created)
	}
	if p.Flags&packet.Reply != 0 {
		if last {
			h.takeAnswer(e, at+h.latency)
		}
		return
	}
	if e.listed && e.ends == nil {
		h.tallyListed(e, p)
		return
	}
	t := m.Source(sender)
	t.Packets++
	t.Length += p.Length
	t.Payload += payload
	if last {
		t.Messages++
	}
	switch {
	case e.answered:
		h.takePing(e, p, payload, at+h.latency)
	case e.ends != nil && last:
		// Only its receiver writes the end of a workload's flow.
		e.ends[p.QP-e.firstQP] = at + h.latency
	}
}

// nextActivity returns the first cycle, from now on, in which the host may send.
func (h *host) nextActivity(now units.Cycle) units.Cycle {
	if h.offer.Ready != 0 || h.pings != 0 {
		return now
	}
	return max(now, h.offer.Next)
}
