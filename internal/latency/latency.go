// Package latency collects times into a histogram.
package latency

import (
	"math"
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

// Each power of two is cut into 1<<precision buckets, as in an HDR histogram.
// The library's version takes five times the instructions, three times a packet.
const precision = 10

type octave [1 << precision]int64

// Histogram holds times to three significant digits, and their count, least,
// greatest and mean exactly. It takes memory only for the powers of two in use.
type Histogram struct {
	count    int64
	min, max units.Tick
	// The sum is 128 bits wide: an overloaded run adds up very long waits.
	sumHigh, sumLow uint64
	octaves         [64]*octave // the first two count single ticks
}

// New returns an empty histogram.
func New() *Histogram { return &Histogram{min: math.MaxInt64} }

// Record adds a time, which is not negative.
func (h *Histogram) Record(t units.Tick) {
	h.count++
	h.min, h.max = min(h.min, t), max(h.max, t)
	h.add(0, uint64(t))
	i := bits.Len64(uint64(t)>>precision) & 63
	h.octave(i)[uint64(t)>>(max(i-1, 0)&63)%(1<<precision)]++
}

func (h *Histogram) octave(i int) *octave {
	if h.octaves[i] == nil {
		h.octaves[i] = new(octave)
	}
	return h.octaves[i]
}

func (h *Histogram) add(high, low uint64) {
	var carry uint64
	h.sumLow, carry = bits.Add64(h.sumLow, low, 0)
	h.sumHigh += high + carry
}

// Merge adds the times of another histogram.
func (h *Histogram) Merge(other *Histogram) {
	h.count += other.count
	h.min, h.max = min(h.min, other.min), max(h.max, other.max)
	h.add(other.sumHigh, other.sumLow)
	for i, from := range other.octaves {
		if from != nil {
			to := h.octave(i)
			for j, n := range from {
				to[j] += n
			}
		}
	}
}

// Reset empties the histogram.
func (h *Histogram) Reset() {
	*h = Histogram{min: math.MaxInt64, octaves: h.octaves}
	for _, o := range h.octaves {
		if o != nil {
			clear(o[:])
		}
	}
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

// Buckets yields the top of each bucket that is not empty, in ascending order, with its count.
func (h *Histogram) Buckets(yield func(top units.Tick, count int64) bool) {
	for i, o := range h.octaves {
		for j := 0; o != nil && j < len(o); j++ {
			top := units.Tick(j)
			if i > 0 {
				top = units.Tick(uint64(len(o)+j+1)<<(i-1) - 1)
			}
			if o[j] != 0 && !yield(min(top, h.max), o[j]) {
				return
			}
		}
	}
}

// Percentile returns the least time that p percent of the times do not exceed.
// It is at most 0.1% too high, and never outside Min and Max.
func (h *Histogram) Percentile(p float64) units.Tick {
	const rounding = 1 - 1e-12 // 99.9% of 1000 is 999, not a hair more
	left := int64(math.Ceil(p / 100 * float64(h.count) * rounding))
	for top, count := range h.Buckets {
		if left -= count; left <= 0 {
			return top
		}
	}
	return h.max
}
