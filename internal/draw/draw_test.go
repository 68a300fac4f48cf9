package draw

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const samples = 100_000

func TestStreamZeroIsSplitMix64(t *testing.T) {
	for i, want := range []uint64{0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F} {
		assert.Equal(t, want, Stream(0).At(uint64(i)))
	}
}

// A change here changes the result of every seeded run.
func TestPinnedDraws(t *testing.T) {
	assert.Equal(t, []Purpose{1, 2, 3, 4, 5, 6, 7, 8}, []Purpose{Gap, Destination, Size, Burst, Hot, Permutation, PIMGrant, PIMAccept})
	s := New(1, 2, Size)
	assert.Equal(t, uint64(0x9b19523c17989dcd), s.At(0))
	assert.Equal(t, uint64(0x9e01a6a85915feaf), s.Sub(7).At(1<<40))
	assert.Equal(t, 97, s.Below(3, 1000))
	var sum uint64 // covers the table of logarithms, which is built with floating point
	for i := range uint64(samples) {
		sum += s.Exp(i)
	}
	assert.Equal(t, uint64(430693651622020), sum)
}

// assertUniform applies a chi-squared test, at four standard deviations.
func assertUniform(t *testing.T, name string, bins int, bin func(i uint64) int) {
	t.Helper()
	counts := make([]float64, bins)
	for i := range uint64(samples) {
		counts[bin(i)]++
	}
	chi, expected := 0.0, samples/float64(bins)
	for _, n := range counts {
		chi += (n - expected) * (n - expected) / expected
	}
	assert.InDelta(t, bins-1, chi, 4*math.Sqrt(2*float64(bins-1)), name)
}

func TestDrawsAreUniform(t *testing.T) {
	s := New(1, 0, Destination)
	assertUniform(t, "by index", 63, func(i uint64) int { return s.Below(i, 63) })
	assertUniform(t, "by every 4096th index", 63, func(i uint64) int { return s.Below(i<<12, 63) })
	assertUniform(t, "by seed", 63, func(i uint64) int { return New(i, 0, Gap).Below(0, 63) })
	assertUniform(t, "by node", 63, func(i uint64) int { return New(1, int(i), Gap).Below(0, 63) })
	assertUniform(t, "one choice", 1, func(i uint64) int { return s.Below(i, 1) })
}

func TestNeighbouringStreamsAreIndependent(t *testing.T) {
	s := New(1, 2, Gap)
	assertUniform(t, "next index", 64, func(i uint64) int { return 8*s.Below(2*i, 8) + s.Below(2*i+1, 8) })
	for name, other := range map[string]Stream{
		"seed": New(2, 2, Gap), "node": New(1, 3, Gap), "purpose": New(1, 2, Destination),
		"node and purpose swapped": New(1, 1, Destination), "key": s.Sub(0),
	} {
		assertUniform(t, name, 64, func(i uint64) int { return 8*s.Below(i, 8) + other.Below(i, 8) })
	}
}

func TestExpIsMinusTheLogOfTheUniformDraw(t *testing.T) {
	s := New(1, 0, Gap)
	var sum, squares, worst float64
	for i := range uint64(samples) {
		x := float64(s.Exp(i)) / ExpOne
		sum, squares = sum+x, squares+x*x
		worst = max(worst, math.Abs(x+math.Log(math.Ldexp(float64(s.At(i)), -64))))
	}
	require.Less(t, worst, 2e-6)
	assert.InDelta(t, 1, sum/samples, 0.012)
	assert.InDelta(t, 2, squares/samples, 0.06)
}
