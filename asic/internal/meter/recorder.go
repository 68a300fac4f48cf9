package meter

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Recorder gathers what belongs to no one port: hop latencies, drops and events.
// The nodes of one worker share a Recorder, so it needs no lock.
type Recorder struct {
	hops     []units.Tick // not yet in hop
	hop      *latency.Histogram
	drops    map[sim.DropKey]sim.DropCount
	lastDrop units.Cycle
	lost     []sim.LostSegment
	events   []sim.Event
	_        [64]byte // keeps the next worker's off these cache lines
}

// Hop records the latency of a packet through a switch.
func (r *Recorder) Hop(t units.Tick) { r.hops = append(r.hops, t) }

// FlushHops works the hop latencies into their histogram, which is cheaper for many at a time.
func (r *Recorder) FlushHops() {
	r.hop.RecordAll(r.hops)
	r.hops = r.hops[:0]
}

// Drop counts a packet that is dropped or discarded.
func (r *Recorder) Drop(now units.Cycle, p *packet.Packet, reason packet.Drop) {
	addDrops(r.drops, sim.DropKey{Flow: p.Flow, Reason: reason}, sim.DropCount{Packets: 1, Bytes: p.Length})
	r.lastDrop = max(r.lastDrop, now)
	if s := p.Segment(); s != nil && s.Way != packet.Across {
		r.lost = append(r.lost, sim.LostSegment{Cycle: now, Tree: s.Tree, Number: s.Number})
	}
}

func addDrops(drops map[sim.DropKey]sim.DropCount, key sim.DropKey, n sim.DropCount) {
	drops[key] = sim.DropCount{Packets: drops[key].Packets + n.Packets, Bytes: drops[key].Bytes + n.Bytes}
}

// Event logs an event, for the caller to complete before it logs another. Each node logs its own in order.
func (r *Recorder) Event(now units.Cycle, at sim.End, kind sim.Kind, vl units.VL) *sim.Event {
	r.events = append(r.events, sim.Event{Cycle: now, Node: at.Node, Port: at.Port, Kind: kind, VL: vl})
	return &r.events[len(r.events)-1]
}

// Recorders is the recorders of all workers.
type Recorders struct {
	ByWorker []Recorder
	byCycle  [][]uint64 // scratch; for each cycle: an event's node, then its place in the log
}

// NewRecorders returns empty recorders.
func NewRecorders(workers int) Recorders {
	rs := Recorders{ByWorker: make([]Recorder, workers)}
	for i := range rs.ByWorker {
		rs.ByWorker[i] = Recorder{hop: latency.New(), drops: map[sim.DropKey]sim.DropCount{}}
	}
	return rs
}

// Restart forgets the hop latencies so far. Drops count for the whole run.
func (rs *Recorders) Restart() {
	for i := range rs.ByWorker {
		rs.ByWorker[i].hop.Reset()
	}
}

// Drops adds up the drops of all workers.
func (rs *Recorders) Drops() map[sim.DropKey]sim.DropCount {
	drops := map[sim.DropKey]sim.DropCount{}
	for i := range rs.ByWorker {
		for key, n := range rs.ByWorker[i].drops {
			addDrops(drops, key, n)
		}
	}
	return drops
}

// LostSegments hands over those of all workers.
func (rs *Recorders) LostSegments() (all []sim.LostSegment) {
	for i := range rs.ByWorker {
		r := &rs.ByWorker[i]
		all, r.lost = append(all, r.lost...), r.lost[:0]
	}
	return all
}

// Report fills in the hop latency and the drops.
func (rs *Recorders) Report(s *sim.Stats) {
	s.Hop, s.Drops = latency.New(), rs.Drops()
	for i := range rs.ByWorker {
		s.Hop.Merge(rs.ByWorker[i].hop)
		s.LastDrop = max(s.LastDrop, rs.ByWorker[i].lastDrop)
	}
}

// FlushEvents gives a probe the logged events, by cycle and node. Every node must have passed their cycles.
func (rs *Recorders) FlushEvents(probe sim.Probe) {
	events := rs.ByWorker[0].events
	for i := 1; i < len(rs.ByWorker); i++ {
		r := &rs.ByWorker[i]
		events, r.events = append(events, r.events...), r.events[:0]
	}
	first, last := units.Never, units.Cycle(0)
	for i := range events {
		first, last = min(first, events[i].Cycle), max(last, events[i].Cycle)
	}
	for units.Cycle(len(rs.byCycle)) <= last-first {
		rs.byCycle = append(rs.byCycle, nil)
	}
	for i := range events {
		keys := &rs.byCycle[events[i].Cycle-first]
		*keys = append(*keys, uint64(events[i].Node)<<32|uint64(i))
	}
	for cycle := first; cycle <= last; cycle++ {
		keys := &rs.byCycle[cycle-first]
		if len(*keys) > 1 {
			slices.Sort(*keys)
		}
		for _, key := range *keys {
			probe.Observe(&events[uint32(key)])
		}
		*keys = (*keys)[:0]
	}
	rs.ByWorker[0].events = events[:0]
}
