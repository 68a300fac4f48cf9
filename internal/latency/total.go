package latency

import (
	"math"
	"math/bits"
)

// sum is 128 bits wide, since an overloaded run adds up very long waits.
type sum struct{ high, low uint64 }

func (s sum) plus(other sum) sum {
	low, carry := bits.Add64(s.low, other.low, 0)
	high, _ := bits.Add64(s.high, other.high, carry)
	return sum{high, low}
}

// Total is the count and the exact sum of some histograms, which costs far less than merging them.
type Total struct {
	Count int64
	sum   sum
}

// Add adds a histogram's times.
func (t *Total) Add(h *Histogram) {
	h.flush()
	t.Count, t.sum = t.Count+h.count, t.sum.plus(h.sum)
}

// MeanSince returns the mean of the times that were added after an earlier total, or 0 if none were.
func (t Total) MeanSince(earlier Total) float64 {
	if t.Count == earlier.Count {
		return 0
	}
	low, borrow := bits.Sub64(t.sum.low, earlier.sum.low, 0)
	return (math.Ldexp(float64(t.sum.high-earlier.sum.high-borrow), 64) + float64(low)) / float64(t.Count-earlier.Count)
}
