package buffers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/buffers"
)

func TestQueuesAgreeWithSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var queues [2]buffers.Queue[int]
		want := [2][]int{{}, {}}
		for value := range 60 {
			i := rapid.IntRange(0, 1).Draw(t, "queue")
			if len(want[i]) == 0 || rapid.Bool().Draw(t, "push") {
				c := new(buffers.Cell[int])
				c.Value, want[i] = value, append(want[i], value)
				queues[i].Push(c)
			} else {
				front := queues[i].Front()
				require.Same(t, front, queues[i].Pop())
				require.Equal(t, want[i][0], front.Value)
				want[i] = want[i][1:]
			}
			got := []int{}
			for c := range queues[i].All {
				got = append(got, c.Value)
			}
			require.Equal(t, want[i], got)
			require.Equal(t, len(got) == 0, queues[i].Empty())
		}
	})
}

func TestAWalkCanStopEarly(t *testing.T) {
	var q buffers.Queue[int]
	q.Push(&buffers.Cell[int]{})
	q.Push(&buffers.Cell[int]{})
	visits := 0
	q.All(func(*buffers.Cell[int]) bool { visits++; return false })
	assert.Equal(t, 1, visits)
}

func TestDetachedCellsMayBeQueuedElsewhere(t *testing.T) {
	var from, to buffers.Queue[int]
	for i := range 3 {
		from.Push(&buffers.Cell[int]{Value: i})
	}
	for next := from.Detach(); next != nil; {
		c := next
		next = c.Next()
		to.Push(c)
	}
	assert.True(t, from.Empty())
	var got []int
	for c := range to.All {
		got = append(got, c.Value)
	}
	assert.Equal(t, []int{0, 1, 2}, got)
}

func TestEgressIsOpenWhileTheLongestPacketFits(t *testing.T) {
	e := buffers.NewEgress(1000, 400)
	e.Take(600)
	assert.True(t, e.Open())
	e.Take(1)
	assert.False(t, e.Open())
	e.Vacate(600)
	assert.True(t, e.Open())
	assert.EqualValues(t, 1, e.Used())
}

func TestASmallEgressIsOpenOnlyWhenEmpty(t *testing.T) {
	e := buffers.NewEgress(300, 400)
	assert.True(t, e.Open())
	e.Take(1)
	assert.False(t, e.Open())
}
