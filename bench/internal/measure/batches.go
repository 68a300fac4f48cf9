package measure

import (
	"math"

	"github.com/ibchip/ibchip/bench/internal/batch"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Batches is a window cut into equal parts. How their figures vary shows how precise those of the window are.
type Batches struct {
	Samples []Sample // at the window's start, and at the end of each batch
	// These hold the packets delivered in the first half of the window and in all of it, by entry and sender.
	Halfway, AtEnd [][]int64
}

// Sample holds the totals of the window up to a cycle, by entry.
type Sample struct {
	At      units.Cycle
	Entries []Totals
}

// Totals is what an entry has delivered since the window began.
type Totals struct {
	hca.Running
	Latencies latency.Sketch
	Control   hca.Notices
	Lag       units.Tick // the age of the oldest message that is not yet sent, or not acknowledged
}

// count returns the number of batches that have ended.
func (b *Batches) count() int { return len(b.Samples) - 1 }

// A figure gives one batch of a series, from an entry's totals at its two ends and its length.
type figure func(before, after *Totals, length units.Tick) batch.Batch

func (b *Batches) series(e *Entry, f figure) (s batch.Series) {
	for i, after := range b.Samples[1:] {
		before := b.Samples[i]
		s = append(s, f(&before.Entries[e.Index], &after.Entries[e.Index], (after.At-before.At).Tick()))
	}
	return s
}

func throughputOf(before, after *Totals, length units.Tick) batch.Batch {
	return batch.Batch{Sum: after.Ticks - before.Ticks, Count: float64(length)}
}

func latencyOf(before, after *Totals, _ units.Tick) batch.Batch {
	return timesBetween(before.Messages, after.Messages)
}

func networkLatencyOf(before, after *Totals, _ units.Tick) batch.Batch {
	return timesBetween(before.Network, after.Network)
}

func timesBetween(before, after latency.Total) batch.Batch {
	count := float64(after.Count - before.Count)
	return batch.Batch{Sum: after.MeanSince(before) * count, Count: count}
}

func controlIndexOf(before, after *Totals, _ units.Tick) batch.Batch {
	return batch.Batch{Sum: float64(after.Control.Indices - before.Control.Indices), Count: float64(after.Control.Sent - before.Control.Sent)}
}

func lagOf(_, after *Totals, _ units.Tick) batch.Batch {
	return batch.Batch{Sum: float64(after.Lag), Count: 1}
}

// intervalOf returns half the width of a mean's interval. A run tends to stop at a window whose batches
// happen to agree, so Student's interval alone would hold only 92 times in 100.
func intervalOf(s batch.Series) float64 {
	const widening = 1.2
	return widening * s.CI95()
}

// intervals returns those of an entry, or nil if there are too few batches.
func (b *Batches) intervals(e *Entry) *result.Intervals {
	if b.count() < 2 {
		return nil
	}
	ns := func(f figure) float64 { return e.window.meanNS(intervalOf(b.series(e, f))) }
	c := &result.Intervals{Throughput: intervalOf(b.series(e, throughputOf))}
	c.GoodputGbps = e.GoodputGbps * Ratio(c.Throughput, e.Throughput)
	if e.NetworkLatency.Samples > 0 {
		c.NetworkLatency = &result.MeanInterval{Mean: ns(networkLatencyOf)}
	}
	if e.Latency.Samples > 0 && !e.backlogGrows() {
		c.Latency = &result.LatencyIntervals{Mean: ns(latencyOf), P99: e.window.TicksNS(b.p99Interval(e))}
	}
	return c
}

// p99Interval is Woodruff's: it finds the interval of the share of messages that are slower than
// the percentile, and looks up the times at its ends.
func (b *Batches) p99Interval(e *Entry) units.Tick {
	const tail, normal95 = 0.01, 1.96
	h := e.counts.Delivered.Message
	p99 := h.Percentile(100 * (1 - tail))
	slow := b.series(e, func(before, after *Totals, _ units.Tick) batch.Batch {
		return batch.Batch{Sum: float64(after.Latencies.From(p99) - before.Latencies.From(p99)), Count: float64(after.Messages.Count - before.Messages.Count)}
	})
	// A sketch is coarse, so it counts more than the tail. Slow messages come in groups, so they vary at least as much as independent ones.
	share := max(slow.CI95()*math.Sqrt(Ratio(tail, slow.Mean())), normal95*math.Sqrt(tail/float64(h.Count())))
	return max(h.Percentile(100*min(1, 1-tail+share))-p99, p99-h.Percentile(100*max(0, 1-tail-share)))
}
