package coverage

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// queues is the packets that must leave by one output, and have not.
type queues struct {
	flows  []*flow       // none is empty
	newest *judge.Packet // the last to come in for this output
	free   units.Cycle   // when the last to leave had gone
}

// flow is the packets from one input VL to one output VL, oldest first.
type flow struct {
	from    fate.Lane
	vl      units.VL
	packets []*judge.Packet
}

func (q *queues) find(from fate.Lane, vl units.VL) int {
	return slices.IndexFunc(q.flows, func(f *flow) bool { return f.from == from && f.vl == vl })
}

func (q *queues) push(p *judge.Packet, vl units.VL) {
	if i := q.find(p.From, vl); i >= 0 {
		q.flows[i].packets = append(q.flows[i].packets, p)
	} else {
		q.flows = append(q.flows, &flow{p.From, vl, []*judge.Packet{p}})
	}
}

// pop removes a packet that has left. The judge has seen to it that this is the first of its flow.
func (q *queues) pop(c *judge.Copy) {
	i := q.find(c.From, c.To.VL)
	if q.flows[i].packets = q.flows[i].packets[1:]; len(q.flows[i].packets) == 0 {
		q.flows = slices.Delete(q.flows, i, i+1)
	}
}

// backToBack reports whether a packet starts within a cycle of the earliest time that the link allows.
func backToBack(port *portmap.Port, last, next judge.Times) bool {
	earliest := max(last.Tail, last.Head+port.Wire.Time(port.Link.PacketSpacing))
	return last.Timed && next.Timed && next.Head < earliest+units.TicksPerCycle
}

func (w *watcher) arrived(p *judge.Packet) {
	in := &w.ports[p.From.Port]
	w.hit("back-to-back-in", backToBack(w.chip.Cabled[p.From.Port], in.in, p.Times))
	in.in = p.Times
	for _, to := range p.Outputs {
		q := &w.ports[to.Port].queues
		w.hit("same-cycle", q.newest != nil && q.newest.Cycle == p.Cycle && q.newest.From.Port != p.From.Port)
		q.newest = p
		if !p.Optional {
			q.push(p, to.VL)
		}
	}
}

func (w *watcher) departed(c *judge.Copy) {
	out := &w.ports[c.To.Port]
	w.hit(judge.RuleWire, out.out.Timed && c.Out.Timed)
	w.hit("back-to-back-out", backToBack(w.chip.Cabled[c.To.Port], out.out, c.Out))
	w.hit(judge.RuleEarly, c.Timed && c.Out.Timed)
	w.hit(judge.RuleUnderrun, c.Length > w.chip.beat && w.chip.Cabled[c.From.Port].Link.Rate.Gbps() < w.chip.Cabled[c.To.Port].Link.Rate.Gbps())
	w.hit("cut-through", c.Timed && c.Out.Timed && c.Out.Head < c.Tail)
	out.out, out.queues.free = c.Out, c.End
	if !c.Optional {
		out.queues.pop(c)
	}
	w.contended(c)
}

// contended counts what else was inside for an output when a packet started there.
func (w *watcher) contended(c *judge.Copy) {
	port, start := w.chip.Cabled[c.To.Port], c.Start
	if !c.Started {
		start -= port.WireTime(c.Length).Edge() // the line may be of its end
	}
	high := func(vl units.VL) bool {
		return slices.ContainsFunc(port.Settings.VLArb.High, func(e sim.VLWeight) bool { return e.VL == vl && e.Weight > 0 })
	}
	var ownFlow, otherInput, otherVL, otherTable, management, stalled bool
	for _, f := range w.ports[c.To.Port].queues.flows {
		first := f.packets[0]
		if first.Cycle >= start {
			continue
		}
		ownFlow = ownFlow || f.from == c.From && f.vl == c.To.VL
		otherInput = otherInput || f.from.Port != c.From.Port && f.vl == c.To.VL
		switch rival := w.output(fate.Lane{Port: c.To.Port, VL: f.vl}); {
		case f.vl == c.To.VL:
		case f.vl != units.VL15 && rival.limit()-rival.sent < port.Blocks(f.vl, first.Length):
			stalled = stalled || first.Cycle < c.Cycle && c.To.VL != units.VL15
		case f.vl == units.VL15 || c.To.VL == units.VL15:
			management = true
		default:
			otherVL, otherTable = true, otherTable || high(f.vl) != high(c.To.VL)
		}
	}
	w.hit(judge.RuleOrder, ownFlow)
	w.hit("input-contention", otherInput)
	w.hit("vl-contention", otherVL)
	w.hit("high-and-low", otherTable)
	w.hit("vl15-and-data", management)
	w.hit("vl-bypass", stalled)
}
