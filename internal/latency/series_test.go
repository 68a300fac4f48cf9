package latency

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/internal/units"
)

func TestSeriesIsTheSameHoweverItIsSplit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var whole, merged Series
		parts, span := make([]Series, 3), units.Tick(1)<<random.IntN(40)
		samples := make([][2]units.Tick, 1+random.IntN(700))
		for i := range samples {
			part := random.IntN(len(parts))
			at, latency := 1e9+units.Tick(random.Int64N(1+int64(span>>(4*part)))), units.Tick(random.IntN(1e6))
			samples[i] = [2]units.Tick{at, latency}
			whole.Record(at, latency)
			parts[part].Record(at, latency)
		}
		for i := range parts {
			merged.Merge(&parts[len(parts)-1-i])
		}
		slots := whole.Slots()
		require.Equal(t, slots, merged.Slots())
		require.LessOrEqual(t, len(slots), maxSlots)

		var count, sum, most units.Tick
		for _, s := range samples {
			if s[0] < slots[0].Start+whole.Width() {
				count, sum, most = count+1, sum+s[1], max(most, s[1])
			}
		}
		assert.Equal(t, []float64{float64(count), float64(sum) / float64(count), float64(most)},
			[]float64{float64(slots[0].Count()), slots[0].Mean(), float64(slots[0].Max)})
	}
}
