package traffic

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

func destinations(e *plan.Traffic, position, n int) (hosts []int) {
	for _, m := range take(source(e, position), n) {
		hosts = append(hosts, int(m.Destination))
	}
	return hosts
}

func TestFixedPatterns(t *testing.T) {
	for name, c := range map[string]struct {
		pattern        scenario.Pattern
		offset         int
		from, to, want []int
	}{
		"shift":              {scenario.Shift, 1, hostRange(0, 3), hostRange(0, 3), []int{1, 2, 3, 0}},
		"shift back":         {scenario.Shift, -1, []int{2, 3}, hostRange(0, 3), []int{1, 2}},
		"shift to others":    {scenario.Shift, 1, hostRange(0, 2), hostRange(5, 7), []int{6, 7, 5}},
		"incast":             {scenario.Incast, 0, hostRange(2, 6), []int{0, 1}, []int{0, 1, 0, 1, 0}},
		"incast among sinks": {scenario.Incast, 0, hostRange(0, 3), []int{0, 1}, []int{1, 0, 0, 1}},
		"multicast":          {scenario.Multicast, 0, []int{0}, hostRange(0, 3), []int{Group}},
	} {
		e := entry(func(e *plan.Traffic) { e.Pattern, e.Offset, e.From, e.To = c.pattern, c.offset, c.from, c.to })
		for position, want := range c.want {
			assert.Equal(t, []int{want, want, want}, destinations(e, position, 3), name)
		}
	}
}

func TestAllToAllInStepStartsAfterTheSender(t *testing.T) {
	e := entry(func(e *plan.Traffic) {
		e.Pattern, e.From, e.To, e.InStep = scenario.AllToAll, []int{1, 3, 8, 9}, hostRange(0, 3), true
	})
	assert.Equal(t, []int{2, 3, 0, 2, 3}, destinations(e, 0, 5))
	assert.Equal(t, []int{0, 1, 2, 0, 1}, destinations(e, 1, 5))
	assert.Equal(t, []int{3, 0, 1, 2, 3}, destinations(e, 2, 5))
	assert.Equal(t, []int{0, 1, 2, 3, 0}, destinations(e, 3, 5))
}

func TestAllToAllVisitsEachHostOnceARoundAndMeetsOthersByChance(t *testing.T) {
	const rounds = 400
	for _, hosts := range []int{2, 3, 4, 6, 9, 17, 18, 64} {
		e := entry(func(e *plan.Traffic) {
			e.Pattern, e.From, e.To = scenario.AllToAll, []int{100, 101}, hostRange(0, hosts-1)
		})
		a, b := destinations(e, 0, rounds*hosts), destinations(e, 1, rounds*hosts)
		for round := range slices.Chunk(a, hosts) {
			require.Equal(t, e.To, slices.Sorted(slices.Values(round)))
		}
		var met, repeated float64
		for i := hosts; i < len(a); i++ {
			if a[i] == b[i] {
				met++
			}
			if a[i] == a[i-hosts] {
				repeated++
			}
		}
		// Two random orders agree in one place on average.
		assert.InDelta(t, 1, met/rounds, 0.2, "%d hosts", hosts)
		assert.InDelta(t, 1, repeated/rounds, 0.2, "%d hosts", hosts)
	}
}

func TestRandomPatternsHaveTheirShares(t *testing.T) {
	const n = 60_000
	for name, c := range map[string]struct {
		pattern scenario.Pattern
		sender  int
		hot     []int
		want    []float64
	}{
		"uniform":              {scenario.Uniform, 2, nil, []float64{0.25, 0.25, 0, 0.25, 0.25}},
		"uniform from outside": {scenario.Uniform, 7, nil, []float64{0.2, 0.2, 0.2, 0.2, 0.2}},
		"hotspot":              {scenario.Hotspot, 4, []int{0, 1}, []float64{0.35, 0.35, 0.15, 0.15, 0}},
		"from a hot host":      {scenario.Hotspot, 0, []int{0, 1}, []float64{0, 0.55, 0.15, 0.15, 0.15}},
		"from the hot host":    {scenario.Hotspot, 0, []int{0}, []float64{0, 0.25, 0.25, 0.25, 0.25}},
	} {
		e := entry(func(e *plan.Traffic) { e.Pattern, e.To, e.Hot, e.HotShare = c.pattern, hostRange(0, 4), c.hot, 0.4 })
		got := make([]float64, len(c.want))
		for _, h := range destinations(e, c.sender, n) {
			require.NotEqual(t, c.sender, h, name)
			got[h] += 1.0 / n
		}
		assert.InDeltaSlice(t, c.want, got, 0.008, name)
		for h, want := range c.want {
			assert.InDelta(t, want, NewPlan(e, units.GHz, 1).Share(c.sender, h), 1e-12, name)
		}
	}
}

func TestEveryDerangementIsEquallyLikely(t *testing.T) {
	e := entry(func(e *plan.Traffic) {
		e.Pattern, e.From, e.To = scenario.Permutation, hostRange(0, 3), hostRange(0, 3)
	})
	seen := map[string]int{}
	for seed := range uint64(9000) {
		to := NewPlan(e, units.GHz, seed).permuted
		require.Equal(t, e.To, slices.Sorted(slices.Values(to)))
		for sender, h := range to {
			require.NotEqual(t, sender, h)
		}
		seen[fmt.Sprint(to)]++
	}
	assert.Len(t, seen, 9)
	for _, n := range seen {
		assert.InDelta(t, 1000, n, 120)
	}
}

func TestAPermutationOntoFewerHostsIsEven(t *testing.T) {
	e := entry(func(e *plan.Traffic) { e.Pattern, e.To = scenario.Permutation, []int{0, 2} })
	got := map[int]int{}
	for sender := range e.From {
		h := destinations(e, sender, 1)[0]
		assert.NotEqual(t, sender, h)
		got[h]++
	}
	assert.Equal(t, map[int]int{0: 4, 2: 4}, got)
}
