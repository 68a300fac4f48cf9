package explain

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

func (p *port) down(now units.Cycle) bool { return sim.Upcoming(p.outages, now).From <= now }

// overAge reports whether a packet was granted after its switch lifetime, and so never joins the egress queue.
func (t *Tracker) overAge(l *leg) bool {
	v, limit := l.from, l.out.settings.Lifetimes.Switch
	return limit > 0 && l.vl != units.VL15 && l.grantedAt > v.tail.Edge() && l.grantedAt >= v.head.Edge()+t.net.Clock.Cycles(limit)
}

// discard ends the way of a packet at an output.
func (t *Tracker) discard(e *sim.Event, p *port, id ID) {
	if p.chip != nil {
		p.settle(e.Cycle)
		l := p.expiring
		p.expiring = nil
		if l != nil {
			l.from.uncount()
		} else {
			l = p.takeFirst(e.VL)
		}
		l.discard, l.discardedAt = e.Reason, e.Cycle
		p.lane(e.VL).setLevel(e.Level)
		return
	}
	v := &visit{packet: e.Packet, in: p.peer, sent: e.Packet.Sent, departure: p.departure(e), ended: true, drop: e.Reason, unsent: true}
	t.begin(id, v)
	p.occupy(e, e.Packet.Length, obstacle{flowOf(&e.Packet), heldWire})
}

// creditIn applies an update, unless it is damaged.
func (p *port) creditIn(e *sim.Event) {
	if e.Reason != packet.NotDropped {
		return
	}
	p.noteCredit(e)
	p.lane(e.VL).credit.FCCL = buffers.Counter(e.FCCL)
	if e.Level > 0 {
		p.buffer(e.VL).credit.Spend(units.Blocks(e.Level / p.link.CreditBlock))
		p.blame(e)
	}
}

// replayed is the cycles that replays of the packet itself cost it on its way to a node.
func (v *visit) replayed() tally {
	return tally{}.plus(share{v.late, obstacle{role: bitErrors}, replay})
}

// paused is the cycles, between a packet's last bit and a time, in which its receiver took nothing.
func (n *narrator) paused(v *visit, until units.Tick) (t tally) {
	if v.in.chip != nil {
		return nil
	}
	for _, p := range n.net.Hosts[v.in.at.Node-n.net.HostNode(0)].Pauses {
		t = t.plus(share{max(min(p.Until, until.Cycle())-max(p.From, v.tail.Edge()), 0), obstacle{role: pausedHost}, pause})
	}
	return t
}
