package collective

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// endpoint adds a host's ranks to its other traffic. Within a VL they all take turns.
type endpoint struct {
	offer   sim.Offer
	traffic sim.Endpoint
	other   *sim.Offer   // of traffic
	vls     units.VLMask // on which ranks send
	lanes   [16]lane
	byFlow  map[uint16]*Member
	host    int32
	lid     units.LID

	seq, sent, delivered int64
	lastDelivery         units.Cycle
}

// lane takes turns among its ranks and, after the last of them, the other traffic.
type lane struct {
	members       []*Member
	turn, offered int
}

func (e *endpoint) Offer() *sim.Offer { return &e.offer }

func (e *endpoint) Advance(now units.Cycle) {
	if e.other.Next <= now {
		e.traffic.Advance(now)
	}
	e.offer = *e.other
	e.offer.OpenLoop = false
	for vl := range e.vls.All {
		l := &e.lanes[vl]
		l.offered = -1
		for k := range len(l.members) + 1 {
			i := (l.turn + k) % (len(l.members) + 1)
			ready := e.other.Ready.Has(vl)
			if i < len(l.members) {
				due := l.members[i].due.Edge()
				ready = due <= now
				if !ready {
					e.offer.Next = min(e.offer.Next, due)
				}
			}
			if ready && l.offered < 0 {
				l.offered = i
			}
		}
		if l.offered >= 0 && l.offered < len(l.members) {
			e.offer.Ready |= vl.Mask()
			e.offer.Forced &^= vl.Mask()
			e.offer.Length[vl] = l.members[l.offered].length()
		}
	}
}

func (e *endpoint) Take(now units.Cycle, vl units.VL, start units.Tick, p *packet.Packet) {
	l := &e.lanes[vl]
	if e.vls.Has(vl) && l.offered < len(l.members) {
		l.members[l.offered].take(start, p)
		p.Source, p.SLID, p.VL = e.host, e.lid, vl
		e.sent++
	} else {
		e.traffic.Take(now, vl, start, p)
	}
	l.turn, p.Seq = l.offered+1, e.seq
	e.seq++
	e.Advance(now)
}

func (e *endpoint) Deliver(now units.Cycle, at units.Tick, p *packet.Packet) {
	if p.Flags&packet.Collective == 0 {
		e.traffic.Deliver(now, at, p)
		e.offer.Next = min(e.offer.Next, e.other.Next)
		return
	}
	e.delivered++
	e.lastDelivery = now
	m := e.byFlow[p.Flow]
	m.deliver(at, p)
	e.offer.Next = min(e.offer.Next, max(m.due.Edge(), now))
}
