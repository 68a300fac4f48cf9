package hca

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// script is how far one host has come with an entry's listed packets.
type script struct {
	*plan.Script
	plan        *traffic.Plan
	pace        *traffic.Pace
	port        *scenario.Port
	flows       []*flow        // one for each VL that it uses
	workload    *plan.Workload // takes the place of Packets
	sent, total int            // packets
	started     units.Tick     // the latest packet, or else the entry
}

// listed is the part of a script that takes one VL. Its flow has a count of 1
// while the first packet left is ready, or else counts the open flows of a workload.
type listed struct {
	*script
	left []int32    // indices into Packets, or into the workload's Flows
	open []transfer // served in turn
}

func (s *Set) addLists(e *entry, sc *plan.Plan, links []*sim.Link) {
	for position, id := range e.plan.From {
		all := &script{
			Script: &e.plan.List.Scripts[position], plan: e.plan, port: sc.Ports[id], started: e.plan.Timeline.Start,
			pace: e.plan.ListPace(position, links[id].Rate, links[id].Framing),
		}
		var byVL [16][]int32
		for i, l := range all.Packets {
			byVL[l.Packet.VL] = append(byVL[l.Packet.VL], int32(i))
		}
		all.total = len(all.Packets)
		s.addScript(e, id, all, &byVL)
	}
}

func (s *Set) addScript(e *entry, id int, all *script, byVL *[16][]int32) {
	for vl, indices := range byVL {
		if indices != nil {
			l := &listed{script: all, left: indices}
			s.hosts[id].flows = append(s.hosts[id].flows, flow{entry: e, flags: e.flags, vl: units.VL(vl), listed: l, special: true, due: l.next()})
		}
	}
}

// created returns when a packet not yet sent is created, or Never if that is not known yet.
func (s *script) created(index int32) units.Tick {
	switch {
	case s.workload != nil:
		return s.plan.FlowStart(int(index))
	case !s.plan.List.BackToBack:
		return s.plan.Due(s.Packets[index])
	case int(index) == s.sent:
		return s.started
	}
	return traffic.Never
}

func (l *listed) next() units.Tick {
	if len(l.left) == 0 {
		return traffic.Never
	}
	return l.created(l.left[0])
}

func (l *listed) oldest() units.Tick {
	oldest := l.next()
	for _, t := range l.open {
		oldest = min(oldest, l.created(t.index))
	}
	return oldest
}

func (s *script) wireBytes(index int32) units.Bytes {
	if s.workload != nil {
		return s.plan.WireBytes(s.workload.Flows[index].Size, s.pace.Framing)
	}
	return s.Packets[index].Packet.Length + s.pace.Framing
}

func (l *listed) first() *packet.Packet { return &l.Packets[l.left[0]].Packet }

func (f *flow) admitListed(until units.Tick) {
	if f.listed.workload != nil {
		f.admitTransfers(until)
	} else if f.due = f.listed.next(); f.due <= until {
		f.count, f.due = 1, traffic.Never
	}
}

func (h *host) offerListed(f *flow) {
	if f.listed.workload != nil {
		h.offer.Length[f.vl] = f.entry.length(min(f.listed.open[0].left, f.entry.mtu))
		return
	}
	p := f.listed.first()
	h.offer.Length[f.vl] = p.Length
	if p.Flags&packet.IgnoreCredit != 0 || !f.listed.port.Credited(f.vl, p.Length) {
		h.offer.Forced |= f.vl.Mask()
	}
}

func (h *host) takeListed(f *flow, start units.Tick, p *packet.Packet) {
	l := f.listed
	if l.workload != nil {
		h.takeTransfer(f, start, p)
		return
	}
	*p = *l.first()
	p.Seq, p.Source, p.Flow, p.Created, p.Sent = h.sent, h.id, f.entry.index, l.next(), start
	p.Flags |= packet.EndOfMessage
	if h.offer.Forced.Has(f.vl) {
		p.Flags |= packet.IgnoreCredit
	}
	if p.Created >= f.entry.window {
		f.opened += p.Length + l.pace.Framing
	}
	h.sent++
	l.sent++
	l.left, l.started, f.count = l.left[1:], start, 0
	lane := &h.cold.lanes[f.vl]
	lane.turn = lane.after(lane.offered)

	next := f
	if l.plan.List.BackToBack && l.sent < len(l.Packets) {
		for _, other := range l.flows {
			if other.vl == l.Packets[l.sent].Packet.VL {
				next = other
			}
		}
	}
	next.admitListed(start)
	h.choose(f.vl)
	if next != f {
		h.choose(next.vl)
	}
	h.offer.Next = min(h.offer.Next, next.due.Edge())
}

// tallyListed counts a delivered packet; see Plan.Copies.
func (h *host) tallyListed(e *entry, p *packet.Packet) {
	weight := 1
	if !p.DLID.Multicast() {
		weight = e.plan.Copies(int(p.Source))
	}
	t := h.group.meter.Flows[p.Flow].Source(p.Source)
	t.Packets += int64(weight)
	t.Messages += int64(weight)
	t.Length += units.Bytes(weight) * p.Length
	t.Payload += units.Bytes(weight) * payloadOf(p)
}

// rawOverhead is the LRH and the VCRC: all else in a packet without a BTH counts as payload.
const rawOverhead = 10

func payloadOf(p *packet.Packet) units.Bytes {
	overhead := rawOverhead
	if p.Flags&packet.NoBTH == 0 {
		overhead = packetfmt.Length(packetfmt.Opcode(p.Opcode), p.Flags&packet.GRH != 0, 0) + int(p.Pad)
	}
	return max(0, p.Length-units.Bytes(overhead))
}

// sender returns the script's state for a window that ends before the given time.
func (s *script) sender(host int, end units.Tick) Sender {
	var created units.Bytes
	for _, f := range s.flows {
		created += f.opened
		for _, index := range f.listed.left {
			at := s.created(index)
			if at >= end {
				break
			}
			if at >= f.entry.window {
				created += s.wireBytes(index)
			}
		}
	}
	return Sender{Host: host, VL: s.VL, Pace: s.pace, Created: float64(created), Done: s.sent == s.total}
}
