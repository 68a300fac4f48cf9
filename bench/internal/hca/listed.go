package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/units"
)

// listed is the messages of one sender that are known in advance, by VL and in order of time.
type listed [16][]workload.Timed

// addList gives a sender a driver on each VL that it has messages for, and hands each one to finish.
func (b *builder) addList(e *entry, position int, byVL *listed, finish func(*driver)) {
	host := e.plan.From[position]
	e.senders[position].vl = e.plan.List.Scripts[position].VL
	for vl, messages := range byVL {
		if messages == nil {
			continue
		}
		b.add(host, queueSpec{entry: e, vl: units.VL(vl), position: position, newSource: func(q *sendQueue, _ int) source {
			d := &driver{queue: q, workload: &workload.List{Messages: messages}, wakeAt: messages[0].At}
			finish(d)
			return d
		}})
	}
}

// script is the packets that one host replays, or is directed to send.
type script struct {
	packets    []*plan.Listed
	backToBack bool        // a packet is created when its predecessor starts, on whichever VL
	drivers    [16]*driver // by VL
}

func (s *script) message(index uint64) workload.Message {
	return workload.Message{Size: s.packets[index].Packet.Length, Tag: index}
}

// addScripts sends packets that are given one by one.
func (b *builder) addScripts(e *entry) {
	for position, host := range e.plan.From {
		s, byVL := &script{packets: e.plan.List.Scripts[position].Packets, backToBack: e.plan.List.BackToBack}, &listed{}
		e.senders[position].pace = &traffic.Pace{Link: b.adapters[host].port.wire}
		for i, l := range s.packets {
			vl, at := l.Packet.VL, e.plan.Timeline.Start
			if !s.backToBack {
				at += b.plan.Chip.Clock.Ticks(l.At)
			} else if i != 0 {
				at = traffic.Never // verbatim.take creates it instead
			}
			byVL[vl] = append(byVL[vl], workload.Timed{Message: s.message(uint64(i)), At: at})
			e.senders[position].pace.Add(e.plan, l.Packet.Length)
			e.packets++
		}
		b.addList(e, position, byVL, func(d *driver) {
			d.maxOpen, d.post = 1, func(m workload.Message) { d.waiting.push(d.create(m, d.now, address{})) }
			s.drivers[d.queue.vl], d.queue.transport = d, &verbatim{unreliable{queue: d.queue}, s}
		})
	}
}

// verbatim is the transport of a script: it sends each packet as it was given, and is never paced.
type verbatim struct {
	unreliable // holds the one open message
	script     *script
}

func (t *verbatim) offer(now units.Cycle) units.Bytes {
	if t.open.size == 0 {
		return 0
	}
	q, p := t.queue, &t.script.packets[t.open.at(0).tag].Packet
	if bus := q.scheduler.bus; bus != nil && usesBus(p) && q.scheduler.waitsFor(bus.free.Cycle(), now, q.vl) {
		return 0
	}
	if p.Flags&packet.IgnoreCredit != 0 || !q.adapter.port.Credited(q.vl, p.Length) {
		q.adapter.offer.Forced |= q.vl.Mask()
	}
	return p.Length
}

func (t *verbatim) take(start units.Tick, p *packet.Packet) bool {
	q, s, m := t.queue, t.script, t.open.at(0)
	*p = s.packets[m.tag].Packet
	p.Flow, p.Created, p.Flags = q.entry.index, m.created, p.Flags|packet.EndOfMessage
	if q.adapter.offer.Forced.Has(q.vl) {
		p.Flags |= packet.IgnoreCredit
	}
	q.packets++
	q.close(&m.message, start, p)
	following := t.open.pop().tag + 1
	t.advance(start)
	if s.backToBack && following < uint64(len(s.packets)) {
		d := s.drivers[s.packets[following].Packet.VL]
		d.waiting.push(d.create(s.message(following), start, address{}))
		d.queue.transport.advance(start)
	}
	return true
}
