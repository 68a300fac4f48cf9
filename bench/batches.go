package bench

import (
	"math"

	"github.com/ibchip/ibchip/bench/internal/batch"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// windowBatches is as many as the timeline has slices, so that the clock stops once for both.
const windowBatches = fixedSlices

// batches is the sampler that cuts a window of fixed length into equal batches, of whole periods if the traffic has any.
type batches struct {
	m       *measurement
	ends    []units.Cycle
	totals  func() []hca.Running
	samples [][]sample // at the window's start and at each end so far, by entry
	halfway [][]int64  // by entry and sender: the packets delivered in the first half
}

// sample is an entry's totals for the window so far.
type sample struct {
	hca.Running
	latencies latency.Sketch
	control   hca.Notices
	lag       units.Tick // the age of the oldest message that is not yet sent, or not acknowledged
}

func newBatches(m *measurement, duration units.Cycle) *batches {
	b := &batches{m: m, totals: m.hosts.RunningTotals()}
	count := max(1, min(windowBatches, duration/m.clock.least))
	for i := range count {
		b.ends = append(b.ends, m.start+duration*(i+1)/count)
	}
	if period := m.net.Clock.Ticks(m.schedule.Period); period > units.TicksPerCycle {
		periods := (duration + 1).Tick() / period
		length := max(1, periods/units.Tick(count)) * period
		b.ends = nil
		for end := length; end <= periods*period; end += length {
			b.ends = append(b.ends, m.start+min(end.Edge(), duration))
		}
	}
	b.take()
	return b
}

// wholePeriods reports whether a length is within a hundredth of some number of periods.
func wholePeriods(length units.Cycle, period units.Tick) bool {
	rest := length.Tick() % period
	return min(rest, period-rest) <= length.Tick()/100
}

// count returns the number of batches that have ended.
func (b *batches) count() int { return len(b.samples) - 1 }

func (b *batches) due() units.Cycle {
	if b.count() == len(b.ends) {
		return units.Never
	}
	return b.ends[b.count()]
}

func (b *batches) take() {
	hosts, totals := b.m.hosts, b.totals()
	samples := make([]sample, len(totals))
	for i, oldest := range hosts.Oldest() {
		samples[i] = sample{totals[i], hosts.Sketch(i), hosts.Notices(i), max(0, b.m.clock.now.Tick()-oldest)}
		if len(b.samples) == len(b.ends)/2 {
			b.halfway = append(b.halfway, hosts.ArrivedFrom(i))
		}
	}
	b.samples = append(b.samples, samples)
}

// figure gives a batch's part of a figure, from the samples at its two ends and its length.
type figure func(before, after *sample, length units.Tick) batch.Batch

func (b *batches) series(entry int, f figure) (s batch.Series) {
	from := b.m.start
	for i, end := range b.ends[:b.count()] {
		s, from = append(s, f(&b.samples[i][entry], &b.samples[i+1][entry], (end-from).Tick())), end
	}
	return s
}

func throughputOf(before, after *sample, length units.Tick) batch.Batch {
	return batch.Batch{Sum: after.Ticks - before.Ticks, Count: float64(length)}
}

func latencyOf(before, after *sample, _ units.Tick) batch.Batch {
	return timesBetween(before.Messages, after.Messages)
}

func networkLatencyOf(before, after *sample, _ units.Tick) batch.Batch {
	return timesBetween(before.Network, after.Network)
}

func timesBetween(before, after latency.Total) batch.Batch {
	count := float64(after.Count - before.Count)
	return batch.Batch{Sum: after.MeanSince(before) * count, Count: count}
}

func controlIndexOf(before, after *sample, _ units.Tick) batch.Batch {
	return batch.Batch{Sum: float64(after.control.Indices - before.control.Indices), Count: float64(after.control.Sent - before.control.Sent)}
}

func lagOf(_, after *sample, _ units.Tick) batch.Batch {
	return batch.Batch{Sum: float64(after.lag), Count: 1}
}

// intervalOf returns half the width of a mean's interval. A run tends to stop at a window whose batches
// happen to agree, so Student's interval alone would hold only 92 times in 100.
func intervalOf(s batch.Series) float64 {
	const widening = 1.2
	return widening * s.CI95()
}

// intervals returns those of an entry, whose messages took the given times, or nil if there are too few batches.
func (b *batches) intervals(e *entryFigures, messages *latency.Histogram) *Intervals {
	if b.count() < 2 {
		return nil
	}
	ns := func(f figure) float64 { return b.m.ticksNS(intervalOf(b.series(e.index, f))) }
	c := &Intervals{Throughput: intervalOf(b.series(e.index, throughputOf))}
	c.GoodputGbps = e.GoodputGbps * ratio(c.Throughput, e.Throughput)
	if e.NetworkLatency.Samples > 0 {
		c.NetworkLatency = &MeanInterval{Mean: ns(networkLatencyOf)}
	}
	if e.Latency.Samples > 0 && !e.backlogGrows() {
		c.Latency = &LatencyIntervals{Mean: ns(latencyOf), P99: b.m.ticksNS(float64(b.p99Interval(e.index, messages)))}
	}
	return c
}

// p99Interval is Woodruff's: it finds the interval of the share of messages that are slower than
// the percentile, and looks up the times at its ends.
func (b *batches) p99Interval(entry int, h *latency.Histogram) units.Tick {
	const tail, normal95 = 0.01, 1.96
	p99 := h.Percentile(100 * (1 - tail))
	slow := b.series(entry, func(before, after *sample, _ units.Tick) batch.Batch {
		return batch.Batch{Sum: float64(after.latencies.From(p99) - before.latencies.From(p99)), Count: float64(after.Messages.Count - before.Messages.Count)}
	})
	// A sketch counts more than the tail. Slow messages come in groups, so they vary at least as much as independent ones.
	share := max(slow.CI95()*math.Sqrt(ratio(tail, slow.Mean())), normal95*math.Sqrt(tail/float64(h.Count())))
	return max(h.Percentile(100*min(1, 1-tail+share))-p99, p99-h.Percentile(100*max(0, 1-tail-share)))
}
