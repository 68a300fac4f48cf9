package hca

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// transfer is a flow of a workload that is being cut into packets.
type transfer struct {
	index int32 // into the workload's Flows
	psn   uint32
	left  units.Bytes
}

func (s *Set) addWorkload(e *entry, sc *plan.Plan, links []*sim.Link) {
	w := e.plan.Workload
	e.ends = make([]units.Tick, len(w.Flows))
	for position, id := range e.plan.From {
		all := &script{
			Script: &e.plan.List.Scripts[position], plan: e.plan, workload: w,
			pace: e.plan.WorkloadPace(position, links[id].Rate, links[id].Framing),
		}
		var byVL [16][]int32
		for _, i := range w.BySender[position] {
			vl := sc.Ports[id].SendingVL(e.plan.SLOf(&w.Flows[i]))
			byVL[vl] = append(byVL[vl], i)
			all.total += int(e.plan.Packets(w.Flows[i].Size))
		}
		s.addScript(e, id, all, &byVL)
	}
}

// admitTransfers opens the flows that start up to the given time, as far as qps allows.
func (f *flow) admitTransfers(until units.Tick) {
	l := f.listed
	for f.due = traffic.Never; len(l.left) != 0 && (l.workload.QPs == 0 || int(f.count) < l.workload.QPs); l.left = l.left[1:] {
		index := l.left[0]
		created := l.created(index)
		if created > until {
			f.due = created
			return
		}
		if created >= f.entry.window {
			f.opened += l.wireBytes(index)
		}
		l.open = append(l.open, transfer{index: index, left: l.workload.Flows[index].Size})
		f.count++
	}
}

// takeTransfer cuts a packet from the flow whose turn it is, which then goes to the back.
func (h *host) takeTransfer(f *flow, start units.Tick, p *packet.Packet) {
	e, l := f.entry, f.listed
	t := l.open[0]
	row, payload := &l.workload.Flows[t.index], min(t.left, e.mtu)
	*p = packet.Packet{
		Seq: h.sent, Source: h.id, SLID: h.lid, DLID: e.addresses[row.To].Path(uint32(t.index)),
		Length: e.length(payload), Pad: uint8(-payload & 3), Created: l.created(t.index), Sent: start,
		QP: e.firstQP + uint32(t.index), PSN: t.psn, Flow: e.index, Flags: e.flags, SL: e.plan.SLOf(row), VL: f.vl, Partition: f.partition,
	}
	var at place
	if t.psn != 0 {
		at = begun
	}
	h.sent++
	l.sent++
	t.psn++ // the largest message has too few packets to wrap it
	l.open = l.open[1:]
	t.left -= payload
	if t.left == 0 {
		at, p.Flags = at|final, e.flags|packet.EndOfMessage
		f.count--
	}
	p.Opcode = uint8(e.opcodes[at])
	f.admitTransfers(start)
	if t.left != 0 {
		l.open = append(l.open, t)
	}
	lane := &h.cold.lanes[f.vl]
	lane.turn = lane.after(lane.offered)
	h.choose(f.vl)
	h.offer.Next = min(h.offer.Next, f.due.Edge())
}

// FlowEnds returns when each flow of an entry's workload was delivered, or 0 if it was not.
func (s *Set) FlowEnds(entry int) []units.Tick { return s.entries[entry].ends }
