package explain

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// messageReports explains the followed messages, but for those that an interrupted run did not see to their end.
func (n *narrator) messageReports() []Message {
	if n.options.Messages == nil {
		return nil
	}
	for i := range n.net.Hosts {
		n.host(i).outbox.close(n.host(i), n.result.Cycles)
	}
	all := []Message{}
	for _, m := range n.messages {
		if m.delivery != nil && m.Accepted <= n.result.Cycles.Tick() || !m.Arrived && m.Ended == n.result.Cycles.Tick() {
			all = append(all, (&messageNarrator{narrator: n, message: m}).report())
		}
	}
	return all
}

// messageNarrator tells of one message.
type messageNarrator struct {
	*narrator
	message *message
	out     Message
	counted int // stages that are in out.Parts
	since   units.Tick
}

func (n *messageNarrator) report() Message {
	m, s := n.message, n.message.atSender
	n.out = Message{
		Traffic: n.flowName(uint16(m.Entry)), Sender: n.net.Hosts[m.Sender].Name, Read: m.Read, Outcome: Pending,
		Size: m.Size, Packets: m.Packets, LatencyNS: n.ns(m.Ended - m.Created),
	}
	n.start(m.Created)
	n.since = m.Created
	n.stage(StepCreated, s.host, s.vl, m.Created, nil)
	if m.Trail != nil {
		n.post()
	}
	place := AtSender
	if m.request != nil {
		n.send(s, place, &ending{visit: m.request})
		s, place, n.out.Receiver = m.atResponder, AtResponder, n.net.Name(m.request.in.At.Node)
	}
	switch {
	case m.Arrived:
		n.send(s, place, &ending{visit: m.delivery})
		n.receive()
	case m.Reliable || m.Last != nil:
		n.send(s, place, s.onItsWay())
	default:
		n.send(s, place, nil)
	}
	n.out.Stages = n.stages
	return n.out
}

// post adds the message's way through its sender's software, as far as it came.
func (n *messageNarrator) post() {
	type leg struct {
		cause sim.Cause
		until units.Tick
	}
	s, t, end := n.message.atSender, n.message.Trail, n.result.Cycles.Tick()
	add := func(step Step, legs ...leg) {
		if n.over {
			return
		}
		from, waits := n.last, []Wait{}
		for _, l := range legs {
			if until := min(l.until, end); until > from {
				waits, from = append(waits, Wait{causeKeys[l.cause], n.ns(until - from), []Culprit{}}), until
			}
		}
		slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(b.NS, a.NS) })
		n.stage(step, s.host, s.vl, legs[len(legs)-1].until, nil)
		n.stages[len(n.stages)-1].Waits = waits
	}
	add(StepPosted, leg{sendQueueFull, t.Taken}, leg{handshake, t.Agreed}, leg{busyCPU, t.Posting}, leg{posting, t.Posted})
	add(StepReady, leg{toAdapter, t.Ready})
}

// send adds a stay at a host, and then the way of the packet that ended it. If there is none, the stay ends with the run.
func (n *messageNarrator) send(s *sending, place Place, way *ending) {
	last := &attempt{waits: s.waits, packets: s.packets}
	if way != nil {
		last = s.sentPacket(idOf(&way.visit.packet))
	}
	if last.visit != nil && last.visit == s.first.visit {
		last = &s.first
	} else if s.first.visit != nil {
		n.stage(StepFirstSent, s.host, s.vl, s.first.visit.sent, s.first.waits)
	}
	n.out.PacketsSent = last.packets
	if way == nil {
		n.stage(StepRunEnded, s.host, s.vl, units.Never.Tick(), last.waits)
		n.count(place)
		n.out.LastPacket, n.out.Capture = "", ""
		return
	}
	n.depart(last.visit, last.waits)
	n.count(place)
	n.path = nil
	j := n.travel(*way)
	n.count(InNetwork)
	n.out.LastPacket, n.out.Capture = j.Packet, n.capture(&j, last.visit.sent)
}

// receive adds what follows the delivery of the last packet.
func (n *messageNarrator) receive() {
	m, v := n.message, n.message.delivery
	n.out.Outcome, n.out.Receiver = Delivered, cmp.Or(n.out.Receiver, n.net.Name(v.in.At.Node))
	if m.Accepted > v.endAt {
		n.add(StepInOrder, v.in, v.packet.VL, m.Accepted, nil)
		s := &n.stages[len(n.stages)-1]
		late := Culprit{Role: roleKeys[latePacket], Packet: n.named(m.late, Delivered).Packet, NS: s.TookNS}
		s.Waits = []Wait{{causeKeys[reordering], s.TookNS, []Culprit{late}}}
	}
	if m.Ended > m.Accepted {
		n.add(StepCompleted, v.in, v.packet.VL, m.Ended, nil)
	}
	n.count(AtReceiver)
}

// count adds the stages since its last call to the parts of a place.
func (n *messageNarrator) count(place Place) {
	rest := n.ns(n.last - n.since)
	for _, s := range n.stages[n.counted:] {
		for _, w := range s.Waits {
			n.addPart(Part{place, w.Cause, w.NS})
			rest -= w.NS
		}
	}
	if halfTick := n.ns(1) / 2; rest > halfTick {
		n.addPart(Part{place, restKeys[place], rest})
	}
	n.counted, n.since = len(n.stages), n.last
}

func (n *messageNarrator) addPart(p Part) {
	i := slices.IndexFunc(n.out.Parts, func(o Part) bool { return o.Place == p.Place && o.Cause == p.Cause })
	if i < 0 {
		n.out.Parts = append(n.out.Parts, p)
	} else {
		n.out.Parts[i].NS += p.NS
	}
}
