package batch

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// seriesOf returns 40 batches of one sample each, about a level of 100.
func seriesOf(value func(i int) float64) (s Series) {
	for i := range 40 {
		s = append(s, Batch{100 + value(i), 1})
	}
	return s
}

// shareOf returns how often something is true, in 2000 seeded tries.
func shareOf(try func(r *rand.Rand) bool) (share float64) {
	const tries = 2000
	r := rand.New(rand.NewPCG(1, 2))
	for range tries {
		if try(r) {
			share += 1.0 / tries
		}
	}
	return share
}

func TestIntervalIsStudents(t *testing.T) {
	assert.InDelta(t, 2.7764*0.70711, Series{{1, 1}, {2, 1}, {3, 1}, {4, 1}, {5, 1}}.CI95(), 0.001)
	assert.Zero(t, Series{{2, 1}, {20, 10}, {0, 0}}.CI95(), "a batch counts by what it holds")
	assert.Zero(t, Series{{2, 1}}.CI95())
}

func TestIntervalsCoverTheTrueMean(t *testing.T) {
	for memory, want := range map[float64]float64{0: 0.97, 0.5: 0.93} {
		covered := shareOf(func(r *rand.Rand) bool {
			var x float64
			s := seriesOf(func(int) float64 { x = memory*x + r.NormFloat64(); return x })
			return math.Abs(s.Mean()-100) <= s.CI95()
		})
		assert.InDelta(t, want, covered, 0.015, "each batch keeps %v of the last", memory)
	}
}

func TestDriftIsToldFromNoise(t *testing.T) {
	drifts := func(tolerance float64, value func(r *rand.Rand, i int, last float64) float64) float64 {
		return shareOf(func(r *rand.Rand) bool {
			var x float64
			return seriesOf(func(i int) float64 { x = value(r, i, x); return x }).Drifts(tolerance, 4)
		})
	}
	trend := func(r *rand.Rand, i int, _ float64) float64 { return float64(i)/5 + r.NormFloat64() }
	assert.Less(t, drifts(1, func(r *rand.Rand, _ int, _ float64) float64 { return r.NormFloat64() }), 0.015, "noise")
	assert.Greater(t, drifts(1, trend), 0.99, "a trend")
	assert.Zero(t, drifts(200, trend), "a trend far within the tolerance")
	assert.Greater(t, drifts(20, func(r *rand.Rand, i int, _ float64) float64 { return float64(i)/5 + r.NormFloat64()/5 }), 0.99, "a slow but clear trend")
	assert.Greater(t, drifts(1, func(r *rand.Rand, _ int, last float64) float64 { return last + r.NormFloat64() }), 0.9, "a random walk")
	assert.Greater(t, drifts(1, func(r *rand.Rand, i int, _ float64) float64 { return r.NormFloat64() - 40*float64(max(0, 1-i)) }), 0.99, "a low start")
}
