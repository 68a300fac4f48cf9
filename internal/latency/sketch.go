package latency

import "github.com/ibchip/ibchip/internal/units"

// A Sketch has eight buckets to each power of two, so each of them covers 1<<coarser buckets of a Histogram.
const coarser = precision - 3

// Sketch is a coarse copy of some histograms, small enough to keep one for every batch of a run.
type Sketch []int64

// Add adds a histogram's times.
func (s *Sketch) Add(h *Histogram) {
	first, end := h.span()
	if more := (end-1)>>coarser + 1 - len(*s); more > 0 {
		*s = append(*s, make(Sketch, more)...)
	}
	for i := first; i < end; i++ {
		(*s)[i>>coarser] += h.buckets[i]
	}
}

// From counts the times from t upwards, with those up to an eighth below it.
func (s Sketch) From(t units.Tick) (n int64) {
	for _, count := range s[min(bucketOf(t)>>coarser, len(s)):] {
		n += count
	}
	return n
}
