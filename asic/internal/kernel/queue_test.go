package kernel_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ibchip/ibchip/asic/internal/kernel"
)

func TestQueuesAgreeWithSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var queues [2]kernel.Queue[int]
		want := [2][]int{{}, {}}
		for value := range 60 {
			i := rapid.IntRange(0, 1).Draw(t, "queue")
			if len(want[i]) == 0 || rapid.Bool().Draw(t, "push") {
				c := new(kernel.Entry[int])
				c.Value, want[i] = value, append(want[i], value)
				queues[i].Push(c)
			} else {
				front := queues[i].Front()
				require.Same(t, front, queues[i].Pop())
				require.Equal(t, want[i][0], front.Value)
				want[i] = want[i][1:]
			}
			got := []int{}
			queues[i].Visit(func(v *int) { got = append(got, *v) })
			require.Equal(t, want[i], got)
			require.Equal(t, len(got) == 0, queues[i].Empty())
		}
	})
}

func TestDetachedEntriesMayBeQueuedElsewhere(t *testing.T) {
	var from, to kernel.Queue[int]
	for i := range 3 {
		from.Push(&kernel.Entry[int]{Value: i})
	}
	for next := from.Detach(); next != nil; {
		c := next
		next = c.Next()
		to.Push(c)
	}
	assert.True(t, from.Empty())
	var got []int
	to.Visit(func(v *int) { got = append(got, *v) })
	assert.Equal(t, []int{0, 1, 2}, got)
}
