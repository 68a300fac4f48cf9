// Package latency collects times into a histogram of fixed size.
package latency

import (
	"math"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/ibchip/ibchip/internal/units"
)

// longest is the largest time that has a bucket of its own: 78 hours at 1 GHz.
const longest = 1 << 58

// Histogram holds times to three significant digits, and their count, least,
// greatest and mean exactly.
type Histogram struct {
	buckets  *hdrhistogram.Histogram
	count    int64
	min, max units.Tick
	// The sum is 128 bits wide: an overloaded run adds up very long waits.
	sumHigh, sumLow uint64
}

// New returns an empty histogram.
func New() *Histogram {
	return &Histogram{buckets: hdrhistogram.New(1, longest, 3), min: math.MaxInt64}
}

// Record adds a time, which is not negative.
func (h *Histogram) Record(t units.Tick) {
	h.count++
	h.min, h.max = min(h.min, t), max(h.max, t)
	h.add(0, uint64(t))
	_ = h.buckets.RecordValue(min(int64(t), longest)) // fails only out of range
}

func (h *Histogram) add(high, low uint64) {
	h.sumLow += low
	h.sumHigh += high
	if h.sumLow < low {
		h.sumHigh++
	}
}

// Merge adds the times of another histogram.
func (h *Histogram) Merge(other *Histogram) {
	h.count += other.count
	h.min, h.max = min(h.min, other.min), max(h.max, other.max)
	h.add(other.sumHigh, other.sumLow)
	h.buckets.Merge(other.buckets)
}

// Reset empties the histogram.
func (h *Histogram) Reset() {
	h.buckets.Reset()
	*h = Histogram{buckets: h.buckets, min: math.MaxInt64}
}

// Count returns the number of times recorded.
func (h *Histogram) Count() int64 { return h.count }

// Min returns the least time, or 0 if there is none.
func (h *Histogram) Min() units.Tick { return min(h.min, h.max) }

// Max returns the greatest time, or 0 if there is none.
func (h *Histogram) Max() units.Tick { return h.max }

// Mean returns the mean time in ticks, or 0 if there is none.
func (h *Histogram) Mean() float64 {
	if h.count == 0 {
		return 0
	}
	return (math.Ldexp(float64(h.sumHigh), 64) + float64(h.sumLow)) / float64(h.count)
}

// Percentile returns the time that p percent of the times do not exceed. It is
// at most 0.1% too high, and never outside Min and Max.
func (h *Histogram) Percentile(p float64) units.Tick {
	if h.count == 0 {
		return 0
	}
	// The library takes the nearest rank, which can understate a tail, so round up
	// first. The margin keeps a float's error from raising a rank that is whole.
	n := float64(h.count)
	rank := max(math.Ceil(p/100*n*(1-1e-14)), 1)
	return min(max(units.Tick(h.buckets.ValueAtPercentile(100*rank/n)), h.min), h.max)
}
