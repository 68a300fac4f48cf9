// Package host is the adapters above their link layer: they cut the stimulus
// into packets, answer pings, and record what arrives.
package host

import (
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// host implements model.Endpoint.
type host struct {
	offer model.Offer
	flows []flow // by VL, then in the order of the entries
	lanes [16]lane
	sent  int64
	id    int32
	pings int32 // sent and not yet answered
	lid   units.LID

	latency units.Tick
	entries []entry
	meter   *meter.Meter
	psns    map[connection]uint32 // nil unless someone looks at packets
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

func (h *host) Offer() *model.Offer { return &h.offer }

func (h *host) Advance(now units.Cycle) {
	next := traffic.Never
	for i := range h.flows {
		f := &h.flows[i]
		if f.due <= now.Tick() {
			f.admit(now.Tick())
			h.choose(f.vl)
		}
		next = min(next, f.due)
	}
	h.offer.Next = next.Edge()
}

// choose offers the packet of the first flow in turn that has one.
func (h *host) choose(vl units.VL) {
	l := &h.lanes[vl&15]
	h.offer.Forced &^= vl.Mask()
	for i := l.turn; ; {
		if f := &h.flows[i]; f.count != 0 {
			l.offered = i
			h.offer.Ready |= vl.Mask()
			if f.listed != nil {
				h.offerListed(f)
				return
			}
			h.offer.Length[vl&15] = f.entry.length(min(f.open[f.head].left, f.entry.mtu))
			return
		}
		if i = l.after(i); i == l.turn {
			h.offer.Ready &^= vl.Mask()
			h.offer.Length[vl&15] = 0
			return
		}
	}
}

func (l *lane) after(i int32) int32 {
	if i++; i == l.end {
		return l.first
	}
	return i
}

func (h *host) Take(_ units.Cycle, vl units.VL, start units.Tick, p *packet.Packet) {
	l := &h.lanes[vl&15]
	f := &h.flows[l.offered]
	if f.listed != nil {
		h.takeListed(f, start, p)
		return
	}
	f.cut(start, p)
	p.Seq, p.Source, p.SLID = h.sent, h.id, h.lid
	h.sent++
	if p.Flags&(packet.EndOfMessage|packet.Reply) == packet.EndOfMessage && f.entry.answered {
		f.pinged = p.Created
		h.pings++
	}
	if h.psns != nil {
		c := connection{p.DLID, p.QP}
		p.PSN = h.psns[c]
		h.psns[c] = (p.PSN + 1) & psnMask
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

func (h *host) Deliver(now units.Cycle, at units.Tick, p *packet.Packet) {
	h.meter.Delivered++
	h.meter.LastDelivery = max(h.meter.LastDelivery, now)
	e, m := &h.entries[p.Flow], &h.meter.Flows[p.Flow]
	m.Network.Record(at - p.Sent)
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
	if e.listed {
		h.tallyListed(e, p, at)
		return
	}
	payload := p.Length - e.overhead - units.Bytes(p.Pad)
	t := m.Source(p.Source)
	t.Packets++
	t.Length += p.Length
	t.Payload += payload
	if last {
		t.Messages++
	}
	if e.answered {
		h.takePing(e, p, payload, at+h.latency)
	}
}

// nextActivity returns the first cycle, from now on, in which the host may send.
func (h *host) nextActivity(now units.Cycle) units.Cycle {
	if h.offer.Ready != 0 || h.pings != 0 {
		return now
	}
	return max(now, h.offer.Next)
}
