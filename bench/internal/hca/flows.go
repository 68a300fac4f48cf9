package hca

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// FlowTimes is when the flows of a flows file were created and delivered, by row.
type FlowTimes struct {
	Starts []units.Tick // may lie in the future; traffic.Never for a flow that still waits for others
	Ends   []units.Tick // 0 for a flow that is not delivered
}

// flows is what the hosts of an entry with a flows file share. Each element of its times is written by one host alone.
type flows struct {
	FlowTimes
	entry   *entry
	rows    []flowfile.Flow
	sources map[int]*[16]*flowSource // by host and VL
	gates   *gates                   // nil if no flow waits for another
}

// FlowTimes returns those of an entry with a flows file.
func (s *Set) FlowTimes(entry int) FlowTimes { return s.traffic[entry].flows.FlowTimes }

// addFlows sends a flows file. A flow is one message on a queue pair of its own, and its tag is its row.
func (b *builder) addFlows(e *entry) {
	file := e.plan.FlowFile
	f := &flows{entry: e, rows: file.Flows, sources: map[int]*[16]*flowSource{}}
	f.Starts, f.Ends = make([]units.Tick, len(f.rows)), make([]units.Tick, len(f.rows))
	e.firstPath, e.flows, e.listener = e.firstQP, f, f.arrived
	for row := range f.rows {
		f.Starts[row] = e.plan.FlowStart(row)
	}
	if file.Gates != nil {
		f.gates = b.newGates(f)
	}
	for position, host := range e.plan.From {
		port, byVL := b.adapters[host].port, new([16]*flowSource)
		f.sources[host], e.senders[position].vl, e.senders[position].pace = byVL, e.plan.List.Scripts[position].VL, &traffic.Pace{Link: port.wire}
		for _, row := range file.BySender[position] {
			flow := &f.rows[row]
			vl := port.SendingVL(e.plan.SLOf(flow))
			if byVL[vl] == nil {
				byVL[vl] = &flowSource{flows: f, due: dueFlows{flows: f}}
			}
			if f.Starts[row] != traffic.Never {
				byVL[vl].due.rows = append(byVL[vl].due.rows, row) // in order, and so a heap
			}
			e.senders[position].pace.Add(e.plan, flow.Size)
			e.packets += e.plan.Packets(flow.Size)
		}
		for vl, s := range byVL {
			if s != nil {
				b.add(host, queueSpec{entry: e, vl: units.VL(vl), position: position, newSource: s.sendOn})
			}
		}
	}
	for i := range f.rows {
		b.addResponder(e, f.rows[i].To, e.plan.SLOf(&f.rows[i]))
	}
}

func (f *flows) arrived(a *adapter, at units.Tick, p *packet.Packet) {
	if !endsMessage(p) {
		return
	}
	row := int32(p.QP - f.entry.firstQP)
	f.Ends[row] = at + a.latency
	if f.gates != nil {
		f.gates.ended(flowfile.End{Row: row}, a, at)
	}
}

// create gives a flow that has waited for others to its sender, which hears of that in cycle now.
func (f *flows) create(sender *adapter, row int32, at units.Tick, now units.Cycle) {
	s := f.sources[int(sender.id)][sender.port.SendingVL(f.entry.plan.SLOf(&f.rows[row]))]
	f.Starts[row] = max(at, f.entry.plan.FlowStart(int(row)))
	heap.Push(&s.due, row)
	s.queue.poll(now)
}

// dueFlows is a heap of the flows that have a time of creation and are not yet open.
type dueFlows struct {
	flows *flows
	rows  []int32
}

func (d *dueFlows) compare(a, b int32) int {
	f := d.flows
	return cmp.Or(cmp.Compare(f.Starts[a], f.Starts[b]), cmp.Compare(f.rows[a].Start, f.rows[b].Start), cmp.Compare(a, b))
}

func (d *dueFlows) Len() int           { return len(d.rows) }
func (d *dueFlows) Less(i, j int) bool { return d.compare(d.rows[i], d.rows[j]) < 0 }
func (d *dueFlows) Swap(i, j int)      { d.rows[i], d.rows[j] = d.rows[j], d.rows[i] }
func (d *dueFlows) Push(row any)       { d.rows = append(d.rows, row.(int32)) }

func (d *dueFlows) Pop() any {
	d.rows = d.rows[:len(d.rows)-1]
	return nil // callers read the first row beforehand, which saves an allocation
}

// before returns the flows that are created before a time, in order.
func (d *dueFlows) before(end units.Tick) []int32 {
	slices.SortFunc(d.rows, d.compare)
	n, _ := slices.BinarySearchFunc(d.rows, end, func(row int32, end units.Tick) int { return cmp.Compare(d.flows.Starts[row], end) })
	return d.rows[:n]
}

// flowSource is the source of the flows that one host sends on one VL.
type flowSource struct {
	noSource
	flows    *flows
	queue    *sendQueue
	due      dueFlows
	unclosed int // flows that are open
}

func (s *flowSource) sendOn(q *sendQueue, _ int) source {
	s.queue = q
	return s
}

func (s *flowSource) next(units.Tick) units.Tick {
	if most := s.queue.entry.plan.FlowFile.QPs; most != 0 && s.unclosed == most {
		return traffic.Never
	}
	return s.oldest()
}

func (s *flowSource) open() message {
	e, row := s.queue.entry, s.due.rows[0]
	heap.Pop(&s.due)
	flow := &s.flows.rows[row]
	m := message{created: s.flows.Starts[row], size: flow.Size, tag: uint64(row), address: e.address(int32(flow.To), e.firstQP+uint32(row))}
	m.sl = e.plan.SLOf(flow)
	s.queue.count(m.created, s.wireBytes(row))
	s.unclosed++
	return m
}

func (s *flowSource) wireBytes(row int32) units.Bytes {
	return s.queue.entry.plan.WireBytes(s.flows.rows[row].Size, s.queue.adapter.port.wire)
}

func (s *flowSource) closed(m *message, at units.Tick, p *packet.Packet) {
	s.unclosed--
	if g := s.flows.gates; g != nil && p != nil {
		g.left(int32(m.tag), at)
	}
}

func (s *flowSource) completed(m *message, at units.Tick) {
	if g := s.flows.gates; g != nil && s.queue.entry.reliable {
		g.ended(flowfile.End{Row: int32(m.tag), Acked: true}, s.queue.adapter, at)
	}
}

func (s *flowSource) oldest() units.Tick {
	if len(s.due.rows) == 0 {
		return traffic.Never
	}
	return s.flows.Starts[s.due.rows[0]]
}

func (s *flowSource) pending(end units.Tick, _ int, yield func(units.Tick, int64)) {
	for _, row := range s.due.before(end) {
		yield(s.flows.Starts[row], 1)
	}
}

func (s *flowSource) offered(end units.Tick, _ int) float64 {
	bytes := s.queue.created
	for _, row := range s.due.before(end) {
		if s.flows.Starts[row] >= s.queue.entry.window {
			bytes += s.wireBytes(row)
		}
	}
	return float64(bytes)
}

func (s *flowSource) done() bool { return len(s.due.rows) == 0 && s.unclosed == 0 }
