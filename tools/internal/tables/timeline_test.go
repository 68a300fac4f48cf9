package tables

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench"
)

func TestOnlyChangesBeyondNoiseEarnAStrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var e bench.TimelineEntry
		for range 40 {
			n := 400 + 20*random.NormFloat64()
			e.Throughput, e.Packets = append(e.Throughput, n/800), append(e.Packets, int64(n))
		}
		e.Messages = e.Packets
		assert.False(t, varies(&e))
		e.Throughput[20] /= 3
		assert.True(t, varies(&e))
	}
}

func TestStripJoinsSlicesAndPlacesEvents(t *testing.T) {
	s := strip{start: 10, ends: []float64{20, 30, 40, 50, 60, 70, 75}, joined: 2}
	throughput := []float64{0.8, 0.8, 0, 0, 0.2, 0.6, 0.001}
	assert.Equal(t, "█ ▄▁", drawBars(s.rates(func(i int) float64 { return throughput[i] }, false)))
	assert.Equal(t, " v* ", s.marks([]bench.Event{
		{AtNS: 5, Kind: bench.EventLinkDown}, {AtNS: 30, Kind: bench.EventLinkDown},
		{AtNS: 50, Kind: bench.EventLinkUp}, {AtNS: 69, Kind: bench.EventReroute},
	}))
}
