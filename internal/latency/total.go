package latency

import (
	"math"
	"math/bits"
)

// Total is the count and the exact sum of some histograms, which costs far less than merging them.
type Total struct {
	Count     int64
	high, low uint64
}

// Add adds a histogram's times.
func (t *Total) Add(h *Histogram) {
	h.file()
	var carry uint64
	t.low, carry = bits.Add64(t.low, h.sumLow, 0)
	t.high += h.sumHigh + carry
	t.Count += h.count
}

// MeanSince returns the mean of the times that were added after an earlier total, or 0 if none were.
func (t Total) MeanSince(earlier Total) float64 {
	if t.Count == earlier.Count {
		return 0
	}
	low, borrow := bits.Sub64(t.low, earlier.low, 0)
	return (math.Ldexp(float64(t.high-earlier.high-borrow), 64) + float64(low)) / float64(t.Count-earlier.Count)
}
