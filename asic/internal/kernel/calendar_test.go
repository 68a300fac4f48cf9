package kernel_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/internal/units"
)

type wake struct {
	at    units.Cycle
	value int
}

// A calendar gives back packets as a stable sort by cycle would, whether they were near or beyond its horizon.
func TestPacketsComeOutByCycleAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c kernel.Calendar[wake]
		c.Init(2)
		var want, got []wake
		delay := rapid.SampledFrom([]units.Cycle{0, 1, 7, 8, 9, kernel.Horizon - 1, kernel.Horizon, kernel.Horizon + 1, 5000})
		step := func() {
			now := c.Next()
			c.Open(now)
			require.Equal(t, kernel.PacketStageB, *c.Due())
			for list := c.Packets(kernel.PacketStageB); !list.Empty(); {
				got = append(got, wake{now, list.Pop().Value.value})
			}
			c.Close()
		}
		for value := range 40 {
			w := wake{c.Now + delay.Draw(t, "delay"), value}
			c.Schedule(w.at, kernel.PacketStageB, &kernel.Entry[wake]{Value: w})
			want = append(want, w)
			if rapid.Bool().Draw(t, "step") {
				step()
			}
		}
		waiting := 0
		c.Visit(kernel.PacketStageB, func(*wake) { waiting++ })
		require.Equal(t, len(want)-len(got), waiting)
		for c.Next() != units.Never {
			step()
		}
		slices.SortStableFunc(want, func(a, b wake) int { return cmp.Compare(a.at, b.at) })
		require.Equal(t, want, got)
	})
}

func TestAPortBeyondTheHorizonWakesEarlyAndANodeOnTime(t *testing.T) {
	var c kernel.Calendar[int]
	c.Init(130)
	c.WakePort(5000, kernel.PortStageB, 129)
	c.Wake(5000, kernel.FirstNodeStage)

	early := c.Next()
	require.Less(t, early, units.Cycle(kernel.Horizon))
	c.Open(early)
	assert.Equal(t, [2]uint64{0, 1 << 1}, [2]uint64{c.TakePorts(kernel.PortStageB, 0), c.TakePorts(kernel.PortStageB, 2)})
	assert.Zero(t, c.TakePorts(kernel.PortStageB, 2))
	c.Close()

	require.EqualValues(t, 5000, c.Next())
	c.Open(5000)
	assert.Equal(t, kernel.FirstNodeStage, *c.Due())
	c.Close()
	assert.Equal(t, units.Never, c.Next())
}

func TestAFreeListReusesItsEntries(t *testing.T) {
	var f kernel.FreeList[int]
	taken := map[*kernel.Entry[int]]bool{}
	for range 100 {
		taken[f.Get()] = true
	}
	assert.Len(t, taken, 100)
	assert.Equal(t, 100, f.InUse())
	for e := range taken {
		f.Put(e)
	}
	assert.Zero(t, f.InUse())
	assert.Zero(t, testing.AllocsPerRun(10, func() { f.Put(f.Get()) }))
}
