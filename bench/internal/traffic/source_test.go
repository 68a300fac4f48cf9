package traffic

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	framing = 2
	// A 4096 B message is 4124 bytes on the wire, at 20 ticks each.
	wireTicks = 82480
	micro     = units.Tick(1_000_000)
)

var ndr = units.Rate{Bits: 400e9, Seconds: 1}

func hostRange(first, last int) (hosts []int) {
	for h := first; h <= last; h++ {
		hosts = append(hosts, h)
	}
	return hosts
}

// entry returns Poisson uniform traffic among 8 hosts, as changed by edit.
func entry(edit func(*plan.Traffic)) *plan.Traffic {
	t := &plan.Traffic{MTU: 4096, Traffic: scenario.Traffic{
		Name: "bulk", Pattern: scenario.Uniform, From: hostRange(0, 7), To: hostRange(0, 7), Load: 0.5, QPs: 1,
		Sizes: []scenario.WeightedSize{{Size: 4096, Weight: 1}}, Op: scenario.UCSend, Arrivals: scenario.Poisson,
	}}
	edit(t)
	return t
}

func source(t *plan.Traffic, position int) Source {
	return NewPlan(t, units.GHz, 1).Source(position, NewLink(units.GHz, &sim.Link{Rate: ndr, Framing: framing}))
}

// take returns up to n messages of an open-loop source.
func take(s Source, n int) (messages []Message) {
	for ; len(messages) < n && s.Next.Created != Never; s.Pop() {
		messages = append(messages, s.Next)
	}
	return messages
}

func times(messages []Message) (created []units.Tick) {
	for _, m := range messages {
		created = append(created, m.Created)
	}
	return created
}

func TestEveryProcessKeepsTheMeanLoad(t *testing.T) {
	for _, arrivals := range []scenario.Arrivals{scenario.Poisson, scenario.Constant, scenario.Bursty} {
		e := entry(func(e *plan.Traffic) {
			e.Arrivals, e.BurstMessages, e.Load = arrivals, 4, 0.3
			e.Sizes = []scenario.WeightedSize{{Size: 1, Weight: 6}, {Size: 4096, Weight: 3}, {Size: 10000, Weight: 1}}
		})
		wire := map[units.Bytes]float64{1: 32, 4096: 4124, 10000: 2*4124 + 1808 + 28}
		counts, bytes := map[units.Bytes]float64{}, 0.0
		messages := take(source(e, 0), 400_000)
		for _, m := range messages {
			counts[m.Size] += 1.0 / 400_000
			bytes += wire[m.Size]
		}
		assert.InEpsilon(t, 0.3, 20*bytes/float64(messages[len(messages)-1].Created), 0.015, arrivals)
		assert.InDeltaMapValues(t, map[units.Bytes]float64{1: 0.6, 4096: 0.3, 10000: 0.1}, counts, 0.004)
	}
}

func TestPoissonGapsAreExponential(t *testing.T) {
	created := times(take(source(entry(func(*plan.Traffic) {}), 0), 100_000))
	assert.Positive(t, created[0], "the first message has a gap too")
	for _, means := range []float64{0.1, 1, 3} {
		var longer float64
		for i := 1; i < len(created); i++ {
			if float64(created[i]-created[i-1]) > means*2*wireTicks {
				longer++
			}
		}
		assert.InDelta(t, math.Exp(-means), longer/float64(len(created)), 0.005)
	}
}

func TestConstantArrivalsCarryTheirFraction(t *testing.T) {
	e := entry(func(e *plan.Traffic) { e.Arrivals, e.Load, e.Start = scenario.Constant, 0.7, units.Microsecond })
	e.InStep = true
	created := times(take(source(e, 0), 700_001))
	assert.Equal(t, []units.Tick{micro, micro + 117829, micro + 235657}, created[:3])
	assert.Equal(t, micro+1_000_000*wireTicks, created[700_000])
}

func TestConstantArrivalsSpreadTheirSendersOverAGap(t *testing.T) {
	e := entry(func(e *plan.Traffic) { e.Arrivals, e.From = scenario.Constant, hostRange(0, 3999) })
	var quarters [4]int
	for position := range e.From {
		created := times(take(source(e, position), 2))
		require.Equal(t, units.Tick(2*wireTicks), created[1]-created[0])
		quarters[4*created[0]/(2*wireTicks+1)]++
	}
	assert.InDeltaSlice(t, []int{1000, 1000, 1000, 1000}, quarters[:], 100)

	e.From = []int{3}
	assert.Zero(t, source(e, 0).Next.Created, "a lone sender begins at the start")
}

func TestBurstsAreGeometric(t *testing.T) {
	e := entry(func(e *plan.Traffic) { e.Arrivals, e.BurstMessages = scenario.Bursty, 5 })
	lengths := map[units.Tick]int{}
	for _, m := range take(source(e, 0), 100_000) {
		lengths[m.Created]++
	}
	var single float64
	for _, n := range lengths {
		if n == 1 {
			single++
		}
	}
	assert.InEpsilon(t, 5, 100_000/float64(len(lengths)), 0.02)
	assert.InDelta(t, 0.2, single/float64(len(lengths)), 0.01)
}

func TestTheProcessRunsOnlyWhileTheEntryIsOn(t *testing.T) {
	e := entry(func(e *plan.Traffic) {
		e.Start, e.Stop = 3*units.Microsecond, 10_004*units.Microsecond
		e.Period, e.Burst = 10*units.Microsecond, 2*units.Microsecond
	})
	created := times(take(source(e, 0), math.MaxInt))
	require.True(t, slices.IsSorted(created))
	for _, at := range created {
		require.True(t, at >= 3*micro && at < 10_004*micro && (at-3*micro)%(10*micro) < 2*micro, at)
	}
	line := NewPlan(e, units.GHz, 1).Timeline
	assert.Equal(t, 2001*micro, line.On(0, Never))
	assert.Equal(t, 2*micro, line.On(4*micro, 14*micro))
	assert.InEpsilon(t, 0.5, float64(len(created)*wireTicks)/float64(2001*micro), 0.03)
}

func TestMessagesEndTheSource(t *testing.T) {
	s := source(entry(func(e *plan.Traffic) { e.Messages = 3 }), 0)
	for range 3 {
		require.False(t, s.Done())
		s.Pop()
	}
	assert.True(t, s.Done())
	assert.Equal(t, Never, s.Next.Created)
}

func TestAtLoadOneAMessageWaitsForRelease(t *testing.T) {
	s := source(entry(func(e *plan.Traffic) {
		e.Load, e.Start, e.Stop = 1, units.Microsecond, 25*units.Microsecond
		e.Period, e.Burst = 10*units.Microsecond, 2*units.Microsecond
	}), 0)
	assert.Equal(t, micro, s.Next.Created)
	for _, step := range []struct{ release, created units.Tick }{
		{micro + 5, micro + 5}, {3*micro - 1, 3*micro - 1}, {3 * micro, 11 * micro}, {22 * micro, 22 * micro}, {24 * micro, Never},
	} {
		s.Pop()
		require.Equal(t, Never, s.Next.Created)
		s.Release(step.release)
		assert.Equal(t, step.created, s.Next.Created)
	}
	assert.True(t, s.Done())
}

func TestAPingWaitsForItsAnswerAndItsTime(t *testing.T) {
	s := source(entry(func(e *plan.Traffic) {
		e.Pattern, e.Offset, e.Arrivals, e.InStep = scenario.PingPong, 1, scenario.Constant, true
	}), 0)
	s.Pop()
	s.Release(1000)
	assert.Equal(t, units.Tick(2*wireTicks), s.Next.Created)
	s.Pop()
	s.Release(micro)
	assert.Equal(t, micro, s.Next.Created)
}

func TestAnEndlessGapSaturates(t *testing.T) {
	e := entry(func(e *plan.Traffic) {
		e.Arrivals, e.BurstMessages, e.Load, e.Sizes[0].Size = scenario.Bursty, 1e6, 1e-6, 2*units.GiB
	})
	for position := range e.From {
		s := source(e, position)
		assert.Greater(t, s.Next.Created, 1000*1000*1000*micro)
	}
}

func TestDrawsFollowSeedHostAndName(t *testing.T) {
	plain, renamed := entry(func(*plan.Traffic) {}), entry(func(e *plan.Traffic) { e.Name = "other" })
	want := take(source(plain, 3), 20)
	assert.Equal(t, want, take(source(entry(func(e *plan.Traffic) { e.From = []int{3} }), 0), 20))
	assert.NotEqual(t, times(want), times(take(source(plain, 4), 20)))
	assert.NotEqual(t, times(want), times(take(source(renamed, 3), 20)))
	assert.NotEqual(t, times(want), times(take(NewPlan(plain, units.GHz, 2).Source(3, NewLink(units.GHz, &sim.Link{Rate: ndr, Framing: framing})), 20)))
}

func TestBacklogCountsThenEstimates(t *testing.T) {
	for _, messages := range []int64{0, 40_000} {
		s := source(entry(func(e *plan.Traffic) { e.Messages = messages }), 0)
		before, from, to := s, 2000*micro, 9000*micro
		var want float64
		for _, m := range take(s, 100_000) {
			if m.Created >= from && m.Created < to {
				want += 4124
			}
		}
		assert.Equal(t, want, s.Backlog(from, to, math.MaxInt))
		assert.InEpsilon(t, want, s.Backlog(from, to, 100), 0.02)
		assert.Equal(t, before, s)
	}
}

func TestPlainTrafficIsWhatTheGeneralStepGives(t *testing.T) {
	for _, load := range []float64{0.9, 0.37, 1e-4} {
		e := entry(func(e *plan.Traffic) { e.Load = load })
		plain, general := source(e, 3), source(e, 3)
		require.NotZero(t, plain.timing.uniformGap)
		general.timing.uniformGap = 0
		assert.Equal(t, take(general, 2000), take(plain, 2000))
	}
}
