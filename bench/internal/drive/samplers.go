package drive

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// A sampler notes totals at certain cycles. It only ends the clock's strides, so it changes no decision of the run.
type sampler interface {
	// due returns the cycle before which the clock must stop next, or units.Never.
	due() units.Cycle
	take()
}

const (
	// A window of fixed length has this many batches, and without run.interval as many slices, so that the clock stops once for both.
	windowParts = 40
	// A run until done starts with slices of firstInterval, and doubles them to have openSlices at most.
	openSlices    = 64
	firstInterval = 250 * units.Nanosecond
)

// parts returns how many equal parts a window is cut into. A short one has fewer, as a fabric's engine pays for each stop.
func (p *pass) parts(duration units.Cycle) units.Cycle {
	return max(1, min(windowParts, duration/p.clock.least))
}

// slicer is the sampler of the timeline.
type slicer struct {
	pass    *pass
	totals  func() []hca.Running
	mayDrop bool
	taken   []measure.Slice // all, also those from before the slices doubled
	next    units.Cycle

	span, parts units.Cycle // a slice lasts span/parts cycles
	count, most units.Cycle // slices of that length; when there are most, they double
	firstSpan   units.Cycle
}

// newSlicer starts the timeline of a window that lasts for duration, or with 0 until the work is done.
func newSlicer(p *pass, duration units.Cycle) *slicer {
	s := &slicer{pass: p, totals: p.hosts.RunningTotals(), mayDrop: p.mayDrop(), parts: 1, most: 2 * scenario.MaxSlices}
	switch interval := p.plan.Run.Interval; {
	case interval != 0:
		s.span = p.net.Clock.Cycles(interval)
		if duration == 0 {
			s.most = scenario.MaxSlices
		}
	case duration == 0:
		s.span, s.most = p.net.Clock.Cycles(firstInterval), openSlices
	default:
		s.span, s.parts = duration, p.parts(duration)
	}
	s.firstSpan, s.next = s.span, s.end(1)
	return s
}

// mayDrop is false if no packet can be lost, which spares each slice a visit to every port.
// The plan warns of generated traffic that its tables drop.
func (p *pass) mayDrop() bool {
	return len(p.plan.Warnings) > 0 ||
		slices.ContainsFunc(p.net.Hazards(), func(h sim.Hazard) bool { return h != sim.AdaptiveRouting && h != sim.CongestionMarking }) ||
		slices.ContainsFunc(p.plan.Traffic, func(t plan.Traffic) bool { return t.List != nil || t.Op == scenario.SMP })
}

func (s *slicer) end(slice units.Cycle) units.Cycle {
	return min(s.pass.start+s.span*slice/s.parts, units.Never)
}

func (s *slicer) due() units.Cycle { return s.next }

func (s *slicer) take() {
	var drops map[sim.DropKey]sim.DropCount
	if s.mayDrop {
		drops = s.pass.engine.Drops()
	}
	totals := s.totals()
	s.taken = append(s.taken, measure.Slice{At: s.next, Totals: totals, Dropped: s.pass.warmup.DroppedSince(drops, len(totals))})
	s.count++
	if s.count == s.most {
		s.span, s.count = 2*s.span, s.count/2
	}
	s.next = s.end(s.count + 1)
}

// within returns the slices of a window, but for its last. Engines differ in how far they
// run beyond its end, so the length of a slice must follow from the window alone.
func (s *slicer) within(w measure.Window) measure.Slices {
	for s.span = s.firstSpan; s.end(s.most) < w.End; {
		s.span *= 2
	}
	all := measure.Slices{IntervalNS: w.CyclesNS(s.span) / float64(s.parts), Stretched: s.pass.plan.Run.Interval != 0 && s.span != s.firstSpan}
	for _, slice := range s.taken {
		if slice.At == s.end(units.Cycle(len(all.Ends))+1) && 2*(w.End-slice.At)*s.parts >= s.span {
			all.Ends = append(all.Ends, slice)
		}
	}
	return all
}

// batcher is the sampler that cuts a window of fixed length into equal batches, of whole periods if the traffic has any.
type batcher struct {
	pass    *pass
	totals  func() []hca.Running
	ends    []units.Cycle
	batches measure.Batches
}

func newBatcher(p *pass, duration units.Cycle) *batcher {
	b, count := &batcher{pass: p, totals: p.hosts.RunningTotals()}, p.parts(duration)
	if period := p.net.Clock.Ticks(p.plan.Schedule().Period); period > units.TicksPerCycle {
		periods := (duration + 1).Tick() / period
		length := max(1, periods/units.Tick(count)) * period
		for end := length; end <= periods*period; end += length {
			b.ends = append(b.ends, p.start+min(end.Edge(), duration))
		}
	} else {
		for i := range count {
			b.ends = append(b.ends, p.start+duration*(i+1)/count)
		}
	}
	b.take()
	return b
}

func (b *batcher) due() units.Cycle {
	if ended := len(b.batches.Samples) - 1; ended < len(b.ends) {
		return b.ends[ended]
	}
	return units.Never
}

func (b *batcher) take() {
	hosts, totals := b.pass.hosts, b.totals()
	s := measure.Sample{At: b.pass.clock.now, Entries: make([]measure.Totals, len(totals))}
	for i, oldest := range hosts.Oldest() {
		s.Entries[i] = measure.Totals{Running: totals[i], Latencies: hosts.Sketch(i), Control: hosts.Notices(i), Lag: max(0, s.At.Tick()-oldest)}
	}
	if len(b.batches.Samples) == len(b.ends)/2 {
		b.batches.Halfway = b.pass.arrivedBySender()
	}
	b.batches.Samples = append(b.batches.Samples, s)
}
