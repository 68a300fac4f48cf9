package meter

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

func TestATallyIsTheSumOverTheCycles(t *testing.T) {
	var tally Tally
	tally.Add(10, 2)
	tally.Add(15, -1)
	assert.EqualValues(t, 2*5+1*5, tally.Until(20, 1))
	tally.Restart(20, 1)
	assert.EqualValues(t, 3, tally.Until(23, 1))
}

func TestALevelMissesWhatLastsLessThanACycle(t *testing.T) {
	var l Level
	l.Set(2, 100)
	l.Set(2, 10)
	l.Add(6, 10)
	assert.Equal(t, sim.Occupancy{Mean: (4*10 + 4*20) / 10.0, Peak: 20}, l.Report(Window{End: 10, Now: 50}))
}

// The figures agree with those of a list of the level in every cycle.
func TestInputLevelsAgreeWithACountOfEveryCycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l InputLevels
		l.NewBuffer()
		b, largest := l.NewBuffer(), rapid.SampledFrom([]int{3, 65, 128}).Draw(t, "largest")
		var byCycle []int
		level, sum := 0, 0
		for range 200 {
			change := rapid.IntRange(-min(level, largest), largest).Draw(t, "change")
			l.Note(units.Cycle(len(byCycle)), b, units.Blocks(change))
			level += change
			for range rapid.IntRange(0, 5).Draw(t, "cycles") {
				byCycle, sum = append(byCycle, level), sum+level
			}
		}
		byCycle, sum = append(byCycle, level), sum+level
		end := units.Cycle(len(byCycle))
		l.Settle(end)
		got := l.Report(b, 6, Window{End: end, Now: end})

		slices.Sort(byCycle)
		peak, p99 := units.Bytes(64*byCycle[len(byCycle)-1]), units.Bytes(64*byCycle[len(byCycle)-1-len(byCycle)/100])
		require.Equal(t, 64*float64(sum)/float64(end), got.Mean)
		require.Equal(t, peak, got.Peak)
		require.True(t, p99 <= got.P99 && got.P99 <= p99+peak/32, "p99 is %d, not %d", got.P99, p99)
	})
}

type eventList []sim.Event

func (l *eventList) Observe(e *sim.Event) { *l = append(*l, *e) }

func TestEventsOfAllWorkersComeByCycleAndNode(t *testing.T) {
	rs := NewRecorders(2)
	rs.ByWorker[0].Event(5, sim.End{Node: 1}, sim.Transmit, 0)
	rs.ByWorker[0].Event(5, sim.End{Node: 1}, sim.Receive, 0)
	rs.ByWorker[1].Event(4, sim.End{Node: 2}, sim.Grant, 0)
	rs.ByWorker[1].Event(5, sim.End{Node: 0}, sim.Drop, 0)
	var got eventList
	rs.FlushEvents(&got)
	rs.FlushEvents(&got)
	assert.Equal(t, eventList{
		{Cycle: 4, Node: 2, Kind: sim.Grant}, {Cycle: 5, Kind: sim.Drop}, {Cycle: 5, Node: 1, Kind: sim.Transmit}, {Cycle: 5, Node: 1, Kind: sim.Receive},
	}, got)
}
