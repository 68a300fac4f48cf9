package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/workload"
	"github.com/ibchip/ibchip/internal/units"
)

// newListDriver returns a driver for messages that are known in advance.
func newListDriver(q *sendQueue, messages []workload.Timed, maxOpen int) *driver {
	d := &driver{queue: q, workload: &workload.List{Messages: messages}, maxOpen: maxOpen, wakeAt: traffic.Never}
	if len(messages) != 0 {
		d.wakeAt = messages[0].At
	}
	return d
}

// addFlows gives each sender of a flows file a send queue on each VL that it uses.
// A flow is one message on a queue pair of its own, and its tag is its row.
func (b *builder) addFlows(e *entry) {
	file := e.plan.Workload
	e.firstPath, e.flowEnds = e.firstQP, make([]units.Tick, len(file.Flows))
	e.listener = func(a *adapter, at units.Tick, p *packet.Packet) {
		if endsMessage(p) {
			e.flowEnds[p.QP-e.firstQP] = at + a.latency // no other host writes this element
		}
	}
	for position, host := range e.plan.From {
		port := b.adapters[host].port
		e.senders[position] = sender{vl: e.plan.List.Scripts[position].VL, pace: e.plan.FlowsPace(position, port.rate, port.framing)}
		var byVL [16][]workload.Timed
		for _, row := range file.BySender[position] {
			f := &file.Flows[row]
			vl := port.SendingVL(e.plan.SLOf(f))
			byVL[vl] = append(byVL[vl], workload.Timed{Message: workload.Message{To: f.To, Size: f.Size, Tag: uint64(row)}, At: e.plan.FlowStart(int(row))})
			e.packets += e.plan.Packets(f.Size)
		}
		for vl, flows := range byVL {
			if flows == nil {
				continue
			}
			b.add(host, queueSpec{entry: e, vl: units.VL(vl), position: position, newSource: func(q *sendQueue, _ int) source {
				d := newListDriver(q, flows, file.QPs)
				d.post = func(m workload.Message, created units.Tick) {
					to := e.address(int32(m.To), e.firstQP+uint32(m.Tag))
					to.sl = e.plan.SLOf(&file.Flows[m.Tag])
					d.enqueue(message{created: created, size: m.Size, address: to}, e.plan.WireBytes(m.Size, port.framing))
				}
				return d
			}})
		}
	}
	for i := range file.Flows {
		b.addResponder(e, file.Flows[i].To, e.plan.SLOf(&file.Flows[i]))
	}
}

// script is the packets that one host replays, or is directed to send. Each is a message, whose tag is its index.
type script struct {
	packets    []*plan.Listed
	backToBack bool        // a packet is created when its predecessor starts, whatever its time
	drivers    [16]*driver // by VL
}

// addScripts gives each sender of listed packets a send queue on each VL that it uses.
func (b *builder) addScripts(e *entry) {
	list := e.plan.List
	for position, host := range e.plan.From {
		port := b.adapters[host].port
		e.senders[position] = sender{vl: list.Scripts[position].VL, pace: e.plan.ListPace(position, port.rate, port.framing)}
		s := &script{packets: list.Scripts[position].Packets, backToBack: list.BackToBack}
		e.packets += int64(len(s.packets))
		var used units.VLMask
		var byVL [16][]workload.Timed
		for i, l := range s.packets {
			vl, m := l.Packet.VL, workload.Message{Tag: uint64(i)}
			used |= vl.Mask()
			if !s.backToBack {
				byVL[vl] = append(byVL[vl], workload.Timed{Message: m, At: e.plan.Due(l)})
			} else if i == 0 {
				byVL[vl] = []workload.Timed{{Message: m, At: e.plan.Timeline.Start}}
			}
		}
		for vl := range used.All {
			b.add(host, queueSpec{entry: e, vl: vl, position: position, newSource: func(q *sendQueue, _ int) source {
				d := newListDriver(q, byVL[vl], 1)
				d.post = func(m workload.Message, created units.Tick) {
					d.enqueue(message{created: created, tag: m.Tag}, s.packets[m.Tag].Packet.Length+port.framing)
				}
				s.drivers[vl], q.transport = d, &verbatim{unreliable: unreliable{queue: q}, script: s}
				return d
			}})
		}
	}
}

// verbatim is the transport of a script: it sends each packet as it was given, and is never paced.
type verbatim struct {
	unreliable // holds the one open message
	script     *script
}

func (t *verbatim) offer(units.Cycle) units.Bytes {
	if t.open.size == 0 {
		return 0
	}
	q, p := t.queue, &t.script.packets[t.open.at(0).tag].Packet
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
		d.post(workload.Message{Tag: following}, start)
		d.queue.transport.advance(start)
	}
	return true
}
