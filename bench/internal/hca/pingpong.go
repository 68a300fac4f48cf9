package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/units"
)

// pinger is a traffic pattern whose next message waits for the answer to the last.
type pinger struct {
	*generator
	partner *driver    // runs a workload.Echo
	pinged  units.Tick // when the latest ping was created
}

// addPingPong gives each sender a send queue for its pings, and each partner one for its answers.
func (b *builder) addPingPong(e *entry) {
	pingers, partners := map[int32]*pinger{}, map[int32]*driver{}
	for position, host := range e.plan.From {
		far := e.plan.Partner(host)
		partner, known := partners[int32(far)]
		if !known {
			partner = &driver{workload: &workload.Echo{}, maxOpen: e.plan.QPs, wakeAt: traffic.Never}
			partners[int32(far)] = partner
		}
		b.add(host, queueSpec{entry: e, vl: e.plan.SendingVL(b.plan.Ports[host]), position: position, newSource: func(q *sendQueue, position int) source {
			pingers[int32(host)] = &pinger{generator: newGenerator(q, position), partner: partner}
			return pingers[int32(host)]
		}})
		if !known {
			b.add(far, queueSpec{entry: e, vl: e.plan.SendingVL(b.plan.Ports[far]), position: noSender, newSource: partner.answerOn})
		}
	}
	e.tracked = true
	e.listener = func(a *adapter, at units.Tick, p *packet.Packet) {
		switch {
		case !endsMessage(p):
		case p.Flags&packet.Reply != 0:
			pingers[a.id].answered(at)
		default:
			partners[a.id].receive(at, p)
		}
	}
}

// answerOn has an answer go back on the queue pair of its ping, which is its tag.
func (d *driver) answerOn(q *sendQueue, _ int) source {
	e := q.entry
	d.queue, q.flags = q, q.flags|packet.Reply
	d.post = func(m workload.Message) {
		d.waiting.push(d.create(m, d.now, address{peer{int32(m.To), uint32(m.Tag)}, e.addresses[m.To].Base, e.plan.SL}))
	}
	return d
}

func (g *pinger) closed(m *message, at units.Tick, p *packet.Packet) {
	g.generator.closed(m, at, p)
	if q := g.queue; p != nil {
		g.pinged, q.awaitsAnswer = m.created, !q.entry.reliable
		g.partner.inbox.put(q.adapter.id, p, workload.Message{From: int(q.adapter.id), To: int(m.host), Size: m.size, Tag: uint64(m.qp)})
	}
}

// answered ends an exchange whose answer arrived at the given time.
func (g *pinger) answered(at units.Tick) {
	q, a := g.queue, g.queue.adapter
	a.group.meter.Flows[q.entry.index].RoundTrip.Record(at + a.latency - g.pinged)
	q.awaitsAnswer = false
	g.messages.Release(at + a.latency)
	q.poll(at.Edge())
}
