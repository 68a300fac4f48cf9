package hca

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

var _ sim.Prefetcher = (*adapter)(nil)

func TestFastQueuesActAsSendQueues(t *testing.T) {
	keys := rapid.SampledFrom([]string{
		"load: 0.01", "load: 0.9", "load: 1", "load: 1, messages: 9", "load: 0.3, messages: 5, op: ud-send",
		"load: 0.2, arrivals: bursty, pattern: all-to-all", "load: 0.1, arrivals: constant, pattern: shift",
		"load: 0.1, period: 90ns, burst: 30ns, stop: 400ns", "load: 1, period: 90ns, burst: 30ns",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "{chip: {ports: 4}, traffic: [{name: a, size: 37, " + keys.Draw(t, "a") + "}, {name: b, sl: 1, size: 500, " +
			keys.Draw(t, "b") + "}, {name: c, from: 2, load: 0.1, size: 9000}]}"
		gaps := rapid.SliceOfN(rapid.IntRange(1, 30), 2, 100).Draw(t, "gaps")
		before := rapid.IntRange(0, len(gaps)).Draw(t, "steps before the window")
		run := func(general bool) (seen []any) {
			s := newSet(t, text, Options{NumberPSNs: true, noFastQueues: general})
			require.Equal(t, general, len(s.adapters[0].fast) == 0)
			var now units.Cycle
			for _, part := range [][]int{gaps[:before], gaps[before:]} {
				s.StartWindow(now + 1)
				seen = append(seen, loopFrom(t, s, now, part, false))
				for _, gap := range part {
					now += units.Cycle(gap)
				}
				seen = append(seen, s.Oldest(), s.NextActivity(now+1), s.Offering(), s.PeakRate(), s.Progress(now))
				for entry := range s.entries {
					for _, sender := range s.Senders(entry, now+1) {
						sender.Pace = nil
						seen = append(seen, sender)
					}
				}
			}
			return seen
		}
		require.Equal(t, run(true), run(false))
	})
}

func TestTheMeterMissesNoPacket(t *testing.T) {
	gaps := make([]int, 500)
	for i := range gaps {
		gaps[i] = 50
	}
	s := newSet(t, "{chip: {ports: 4}, traffic: [{size: {5: 1, 4097: 1}}]}", Options{Groups: []int{0, 1, 1, 0}})
	var length, waited float64
	packets := loop(t, s, gaps, false)
	for _, p := range packets {
		if p.Source == 3 {
			length += float64(p.Length)
		}
		waited += float64(p.Sent.Edge().Tick() - p.Sent)
	}
	assert.EqualValues(t, len(packets), s.Arrived(0))
	for range 2 {
		flow := &s.Meter().Flows[0]
		assert.EqualValues(t, len(packets), flow.Network.Count())
		assert.Equal(t, waited/float64(len(packets)), flow.Network.Mean())
		assert.EqualValues(t, length, flow.Source(3).Length)
	}
}

func TestAHostWithFourFastQueuesFillsTwelveCacheLines(t *testing.T) {
	assert.LessOrEqual(t, int(unsafe.Sizeof(adapter{})+4*unsafe.Sizeof(fastQueue{})), 12*64)
}
