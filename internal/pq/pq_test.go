package pq

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAQueueIsAStableSort(t *testing.T) {
	type item struct{ key, order int64 }
	var q Queue[item]
	var held []item
	random := rand.New(rand.NewPCG(1, 2))
	for order := range int64(3000) {
		if len(held) == 0 || random.IntN(5) < 3 {
			held = append(held, item{random.Int64N(20), order})
			q.Push(held[len(held)-1].key, held[len(held)-1])
			continue
		}
		slices.SortStableFunc(held, func(a, b item) int { return cmp.Compare(a.key, b.key) })
		require.Equal(t, held[0].key, q.First())
		require.Equal(t, held[0], q.Pop())
		held = held[1:]
		require.Len(t, held, q.Len())
	}
}
