// Package latency collects times into a histogram.
package latency

import (
	"math"
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

// Each power of two is cut into 1<<precision buckets, as in an HDR histogram.
// The HDR library takes five times the instructions, and each packet is recorded three times.
const precision = 10

// batch is how many times are buffered before they go into buckets. Buckets are seldom in the cache, and misses in a tight loop overlap.
const batch = 64

// Histogram holds times to three significant digits, and their count, least,
// greatest and mean exactly. Only the buckets between those two are ever touched.
// Reading flushes the buffer, so it is not safe for concurrent readers.
type Histogram struct {
	waiting uint
	times   [batch]units.Tick

	count    int64
	min, max units.Tick
	sum      sum
	buckets  [(64 - precision) << precision]int64
}

// New returns an empty histogram.
func New() *Histogram {
	h := new(Histogram)
	h.min = math.MaxInt64
	return h
}

// Record adds a time, which is not negative.
func (h *Histogram) Record(t units.Tick) {
	h.times[h.waiting%batch] = t
	h.waiting++
	if h.waiting == batch {
		h.flush()
	}
}

// flush moves the buffered times into the buckets.
func (h *Histogram) flush() {
	h.RecordAll(h.times[:h.waiting])
	h.waiting = 0
}

// RecordAll is Record for a caller that gathers its own batches.
func (h *Histogram) RecordAll(times []units.Tick) {
	least, most, total := h.min, h.max, h.sum
	for _, t := range times {
		least, most, total = min(least, t), max(most, t), total.plus(sum{low: uint64(t)})
		h.buckets[bucketOf(t)]++
	}
	h.min, h.max, h.sum = least, most, total
	h.count += int64(len(times))
}

// bucketOf counts single ticks up to 2<<precision, and doubles the width with each power of two above.
func bucketOf(t units.Tick) int {
	shift := bits.Len64(uint64(t)|1<<precision) - (precision + 1)
	return shift<<precision + int(t>>(shift&63))
}

func topOf(bucket int) units.Tick {
	shift := max(bucket>>precision-1, 0)
	return units.Tick(uint64(bucket-shift<<precision+1)<<shift - 1)
}

// span returns the range of buckets that may be in use.
func (h *Histogram) span() (first, end int) { return bucketOf(h.Min()), bucketOf(h.Max()) + 1 }

// Merge adds the times of another histogram.
func (h *Histogram) Merge(other *Histogram) {
	other.flush()
	h.count += other.count
	h.min, h.max = min(h.min, other.min), max(h.max, other.max)
	h.sum = h.sum.plus(other.sum)
	for i, end := other.span(); i < end; i++ {
		h.buckets[i] += other.buckets[i]
	}
}

// Reset empties the histogram.
func (h *Histogram) Reset() {
	first, end := h.span()
	clear(h.buckets[first:end])
	h.count, h.min, h.max, h.sum = 0, math.MaxInt64, 0, sum{}
}

// Count returns the number of times recorded.
func (h *Histogram) Count() int64 { return h.count + int64(h.waiting) }

// Min returns the least time, or 0 if there is none.
func (h *Histogram) Min() units.Tick {
	h.flush()
	return min(h.min, h.max)
}

// Max returns the greatest time, or 0 if there is none.
func (h *Histogram) Max() units.Tick {
	h.flush()
	return h.max
}

// Mean returns the mean time in ticks, or 0 if there is none.
func (h *Histogram) Mean() float64 {
	h.flush()
	return Total{h.count, h.sum}.MeanSince(Total{})
}

// Buckets yields the top of each bucket that is not empty, in ascending order, with its count.
func (h *Histogram) Buckets(yield func(top units.Tick, count int64) bool) {
	for i, end := h.span(); i < end; i++ {
		if n := h.buckets[i]; n != 0 && !yield(min(topOf(i), h.max), n) {
			return
		}
	}
}

// Percentile returns the least time that p percent of the times do not exceed.
// It is at most 0.1% too high, and never outside Min and Max.
func (h *Histogram) Percentile(p float64) units.Tick {
	const rounding = 1 - 1e-12 // 99.9% of 1000 is 999, not a hair more
	left := int64(math.Ceil(p / 100 * float64(h.Count()) * rounding))
	for top, count := range h.Buckets {
		left -= count
		if left <= 0 {
			return top
		}
	}
	return h.max
}

// RecordMany adds a time n times.
func (h *Histogram) RecordMany(t units.Tick, n int64) {
	high, low := bits.Mul64(uint64(t), uint64(n))
	h.sum = h.sum.plus(sum{high, low})
	h.min, h.max, h.count = min(h.min, t), max(h.max, t), h.count+n
	h.buckets[bucketOf(t)] += n
}
