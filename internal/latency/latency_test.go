package latency

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/internal/units"
)

func of(times ...units.Tick) *Histogram {
	h := New()
	for _, t := range times {
		h.Record(t)
	}
	return h
}

func figures(h *Histogram) []any {
	return []any{h.Count(), h.Min(), h.Max(), h.Mean(), h.Percentile(50), h.Percentile(99)}
}

func TestFiguresAgreeWithASortedList(t *testing.T) {
	h := New()
	rapid.Check(t, func(t *rapid.T) {
		h.Reset()
		times := rapid.SliceOfN(rapid.Int64Range(0, 1<<40), 1, 300).Draw(t, "times")
		var sum int64
		for _, time := range times {
			h.Record(units.Tick(time))
			sum += time
		}
		slices.Sort(times)
		n := len(times)
		require.Equal(t, []any{int64(n), units.Tick(times[0]), units.Tick(times[n-1]), float64(sum) / float64(n)}, figures(h)[:4])
		for _, perMille := range []int{0, 500, 900, 990, 999, 1000} {
			want := times[max((n*perMille+999)/1000, 1)-1]
			got := int64(h.Percentile(float64(perMille) / 10))
			require.GreaterOrEqual(t, got, want, "%d per mille", perMille)
			require.LessOrEqual(t, got, min(want+want/1000, times[n-1]), "%d per mille", perMille)
		}
	})
}

func TestAPercentileCoversAtLeastItsShare(t *testing.T) {
	h := New()
	for n := units.Tick(1); n <= 2000; n++ {
		h.Record(n)
		require.Equal(t, (99*n+99)/100, h.Percentile(99), "p99 of 1 to %d", n)
		require.Equal(t, (999*n+999)/1000, h.Percentile(99.9), "p99.9 of 1 to %d", n)
	}
}

func TestAnEmptyHistogramGivesZeros(t *testing.T) {
	used := of(5, 7)
	used.Reset()
	for _, h := range []*Histogram{New(), used} {
		for _, figure := range figures(h) {
			assert.Zero(t, figure)
		}
	}
}

func TestMergingEqualsRecording(t *testing.T) {
	h := New()
	for _, part := range []*Histogram{of(90_001, 3e9), New(), of(7, 130_000, 130_500)} {
		h.Merge(part)
	}
	assert.Equal(t, figures(of(90_001, 3e9, 7, 130_000, 130_500)), figures(h))
}

func TestTheSumOutgrows64Bits(t *testing.T) {
	const long = math.MaxInt64
	h := of(long, long, long)
	h.Merge(of(long, long, long, long))
	assert.Equal(t, []any{int64(7), units.Tick(long), units.Tick(long), float64(long), units.Tick(long), units.Tick(long)}, figures(h))
}

func TestRecordingAllocatesNothing(t *testing.T) {
	h := New()
	assert.Zero(t, testing.AllocsPerRun(10, func() { h.Record(130_000) }))
}
