package measure_test

import (
	"fmt"
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ibchip/ibchip/bench/internal/benchtest"
	"github.com/ibchip/ibchip/internal/randscenario"
	"github.com/ibchip/ibchip/internal/testenv"
)

// coverage counts how often a long run's figure lies within a default run's interval.
type coverage struct{ within, all int }

func (c *coverage) add(short, interval, long float64) {
	const rounding = 1e-3 // traffic with no randomness has no spread, but its windows cut packets
	c.all++
	if math.Abs(long-short) <= max(interval, rounding*long) {
		c.within++
	}
}

func (c coverage) share() float64 { return float64(c.within) / float64(c.all) }

// Under IBCHIP_FULL this is the experiment of docs/internals/testing.md. The sample takes scenarios that settle soon.
func TestDefaultRunsAgreeWithLongOnes(t *testing.T) {
	const times = 20 // as long a window, after a warm-up that is five times as long
	seeds := []uint64{2, 3}
	if testenv.Full() {
		seeds = nil
		for seed := range uint64(200) {
			seeds = append(seeds, seed)
		}
	}
	var mutex sync.Mutex
	var throughput, mean, p99 coverage
	var unsettled int
	var differing []uint64
	t.Run("seeds", func(t *testing.T) {
		for _, seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				text := randscenario.Steady(seed)
				short := benchtest.ByDefault(t, text)
				long := benchtest.ByDefault(t, text, fmt.Sprintf("run.warmup=%.0fns", times/4*short.Window.StartNS), fmt.Sprintf("run.duration=%.0fns", times*short.Window.LengthNS))
				mutex.Lock()
				defer mutex.Unlock()
				if long.Status != short.Status {
					differing = append(differing, seed)
				}
				if !short.Settled {
					unsettled++
					return
				}
				for i, e := range short.Traffic {
					l := long.Traffic[i]
					throughput.add(e.Throughput, e.CI95.Throughput, l.Throughput)
					if c := e.CI95.Latency; c != nil {
						mean.add(e.Latency.Mean, c.Mean, l.Latency.Mean)
						p99.add(e.Latency.P99, c.P99, l.Latency.P99)
					}
				}
			})
		}
	})
	t.Logf("%d of %d are not settled; within their intervals: throughput %v, mean latency %v, p99 %v", unsettled, len(seeds), throughput, mean, p99)
	// The FIFO chip of seed 166 carries its load until a rare long queue tips it over, later than the default run ends.
	assert.Subset(t, []uint64{166}, differing)
	assert.LessOrEqual(t, unsettled, len(seeds)/10)
	for _, c := range []coverage{throughput, mean, p99} {
		assert.GreaterOrEqual(t, c.share(), testenv.Pick(0.75, 0.92))
	}
}
