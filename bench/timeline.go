package bench

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// The slices of a run with no run.interval.
const (
	fixedSlices = 40
	// A run until done starts with slices of firstInterval, and doubles them to have openSlices at most.
	openSlices    = 64
	firstInterval = 250 * units.Nanosecond
)

// mark is the totals of the window at the end of a slice.
type mark struct {
	at      units.Cycle
	totals  []hca.Running
	dropped []int64 // nil if none were
}

// slicer is the sampler that takes the marks.
type slicer struct {
	next  units.Cycle // of the next mark
	marks []mark      // all that were taken, also before the slices doubled

	start       units.Cycle
	span, parts units.Cycle // a slice lasts span/parts cycles
	taken, most units.Cycle // slices of that length; at most, they double
	first       units.Cycle // span before any doubling

	totals func() []hca.Running
	drops  func() []int64
}

// startSlices starts the timeline with the window, which lasts for duration, or with 0 until the work is done.
func (m *measurement) startSlices(c *clock, duration units.Cycle) {
	s := &slicer{start: c.now, parts: 1, most: 2 * scenario.MaxSlices, totals: m.hosts.RunningTotals()}
	switch interval := m.resolved.Run.Interval; {
	case interval != 0:
		s.span = m.net.Clock.Cycles(interval)
		if duration == 0 {
			s.most = scenario.MaxSlices
		}
	case duration == 0:
		s.span, s.most = m.net.Clock.Cycles(firstInterval), openSlices
	default: // a fabric's engine pays for each stop
		s.span, s.parts = duration, max(1, min(fixedSlices, duration/c.least))
	}
	if m.mayDrop() {
		s.drops = func() []int64 { return m.droppedByEntry(c.engine.Drops()) }
	}
	s.first, s.next = s.span, s.end(1)
	m.slicer, c.samplers = s, append(c.samplers, s)
}

func (s *slicer) end(slice units.Cycle) units.Cycle {
	return min(s.start+s.span*slice/s.parts, units.Never)
}

func (s *slicer) due() units.Cycle { return s.next }

func (s *slicer) take() {
	k := mark{at: s.next, totals: s.totals()}
	if s.drops != nil {
		k.dropped = s.drops()
	}
	s.marks = append(s.marks, k)
	s.taken++
	if s.taken == s.most {
		s.span, s.taken = 2*s.span, s.taken/2
	}
	s.next = s.end(s.taken + 1)
}

// mayDrop is false if no packet can be lost, which spares each slice a visit to every port.
// The scenario warns of generated traffic that its tables drop.
func (m *measurement) mayDrop() bool {
	return m.troubled() || len(m.resolved.Warnings) > 0 ||
		slices.ContainsFunc(m.resolved.Traffic, func(t plan.Traffic) bool { return t.List != nil || t.Op == scenario.SMP })
}

// troubled reports whether the network has bit errors, outages, reroutes or lifetimes.
func (c *cabling) troubled() bool {
	for i := range c.net.Switches {
		s := &c.net.Switches[i]
		if len(s.Reroutes) > 0 || slices.ContainsFunc(s.Ports, func(p *sim.PortSettings) bool { return p.Lifetimes != sim.Lifetimes{} }) {
			return true
		}
	}
	return len(c.net.Outages) > 0 || slices.ContainsFunc(c.net.Links, func(l sim.Link) bool { return l.Errors.Unit != 0 })
}

// droppedByEntry returns the packets that each traffic entry has lost in the window.
func (m *measurement) droppedByEntry(drops map[sim.DropKey]sim.DropCount) []int64 {
	dropped := make([]int64, len(m.resolved.Traffic))
	for key, count := range drops {
		if int(key.Flow) < len(dropped) {
			dropped[key.Flow] += count.Packets - m.warmupDrops[key].Packets
		}
	}
	return dropped
}

// within returns the marks of a window that ends before a cycle, but for its last. Engines
// differ in how far they run beyond that, so the length of a slice follows from the window alone.
func (s *slicer) within(end units.Cycle) (marks []mark) {
	for s.span = s.first; s.end(s.most) < end; {
		s.span *= 2
	}
	for _, k := range s.marks {
		if k.at == s.end(units.Cycle(len(marks))+1) && 2*(end-k.at)*s.parts >= s.span {
			marks = append(marks, k)
		}
	}
	return marks
}

func (m *measurement) timeline() Timeline {
	t := Timeline{IntervalNS: m.windowNS(), EndsNS: []float64{}, Traffic: []TimelineEntry{}}
	var marks []mark
	if s := m.slicer; s != nil { // else the run ended in its warm-up
		marks = s.within(m.end)
		t.IntervalNS = m.cyclesNS(s.span) / float64(s.parts)
	}
	marks = append(marks, mark{m.end, m.hosts.RunningTotals()(), m.droppedByEntry(m.stats.Drops)})
	for _, k := range marks {
		t.EndsNS = append(t.EndsNS, m.cyclesNS(k.at))
	}
	for i := range m.resolved.Traffic {
		t.Traffic = append(t.Traffic, m.timelineEntry(i, marks))
	}
	return t
}

func (m *measurement) timelineEntry(i int, marks []mark) TimelineEntry {
	e := TimelineEntry{Name: m.resolved.Traffic[i].Name}
	var before hca.Running
	var droppedBefore int64
	from := m.start
	for _, k := range marks {
		now, dropped := k.totals[i], int64(0)
		if k.dropped != nil {
			dropped = k.dropped[i]
		}
		e.Throughput = append(e.Throughput, ratio(now.Ticks-before.Ticks, float64((k.at-from).Tick())))
		e.Packets = append(e.Packets, now.Packets-before.Packets)
		e.DroppedPackets = append(e.DroppedPackets, dropped-droppedBefore)
		e.Messages = append(e.Messages, now.Messages.Count-before.Messages.Count)
		e.LatencyNS = append(e.LatencyNS, m.ticksNS(now.Messages.MeanSince(before.Messages)))
		before, droppedBefore, from = now, dropped, k.at
	}
	return e
}

func (m *measurement) timelineWarning() []string {
	if s := m.slicer; s != nil && m.resolved.Run.Interval != 0 && s.span != s.first {
		return []string{fmt.Sprintf("run.interval: the run is longer than %d such slices, so those of the timeline last %s",
			scenario.MaxSlices, text.Duration(m.cyclesNS(s.span)))}
	}
	return nil
}
