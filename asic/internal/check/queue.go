package check

import "slices"

// queue is first in, first out, and reuses its memory.
type queue[T any] struct {
	items []T
	first int
}

func (q *queue[T]) empty() bool { return q.first == len(q.items) }

func (q *queue[T]) front() *T { return &q.items[q.first] }

func (q *queue[T]) back() *T { return &q.items[len(q.items)-1] }

func (q *queue[T]) push(item T) { q.items = append(q.items, item) }

// insert puts an item ahead of those at the back that it overtakes.
func (q *queue[T]) insert(item T, overtakes func(*T) bool) {
	i := len(q.items)
	for i > q.first && overtakes(&q.items[i-1]) {
		i--
	}
	q.items = slices.Insert(q.items, i, item)
}

// pop moves the rest down once half is spent, which costs at most one move for each pop.
func (q *queue[T]) pop() {
	q.first++
	if 2*q.first >= len(q.items) {
		q.items, q.first = q.items[:copy(q.items, q.items[q.first:])], 0
	}
}
