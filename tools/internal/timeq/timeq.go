// Package timeq puts what a probe learns from events into order of time.
package timeq

import (
	"container/heap"
	"iter"

	"github.com/ibchip/ibchip/internal/units"
)

// Queue gives out items by time, and those of one time in the order in which they came.
type Queue[T any] struct {
	entries entries[T]
	pushed  int64
}

// Push adds an item.
func (q *Queue[T]) Push(at units.Tick, item T) {
	q.entries = append(q.entries, entry[T]{at, q.pushed, item})
	q.pushed++
	heap.Fix(&q.entries, len(q.entries)-1)
}

// Until yields the items whose time is at most last, and removes each once the loop has gone on past it.
// The loop must not push an earlier item.
func (q *Queue[T]) Until(last units.Tick) iter.Seq2[units.Tick, T] {
	return func(yield func(units.Tick, T) bool) {
		for len(q.entries) > 0 && q.entries[0].at <= last && yield(q.entries[0].at, q.entries[0].item) {
			heap.Pop(&q.entries)
		}
	}
}

type entry[T any] struct {
	at    units.Tick
	order int64
	item  T
}

// entries is a heap.Interface. Queue appends and reads the elements itself, which spares an allocation each.
type entries[T any] []entry[T]

func (h *entries[T]) Len() int      { return len(*h) }
func (h *entries[T]) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *entries[T]) Push(e any)    { *h = append(*h, e.(entry[T])) }

func (h *entries[T]) Less(i, j int) bool {
	a, b := &(*h)[i], &(*h)[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (h *entries[T]) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
