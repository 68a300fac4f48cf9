// Package pq is a priority queue. Unlike container/heap, it keeps equal keys in order and allocates nothing for an item.
package pq

// Queue gives out the item with the least key, and of several the one that was pushed first. The zero value is empty.
type Queue[T any] struct {
	heap   []entry[T]
	pushed int64
}

type entry[T any] struct {
	key, order int64
	item       T
}

func (q *Queue[T]) before(i, j int) bool {
	a, b := &q.heap[i], &q.heap[j]
	return a.key < b.key || a.key == b.key && a.order < b.order
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.heap) }

// First returns the least key. There must be an item.
func (q *Queue[T]) First() int64 { return q.heap[0].key }

// Push adds an item.
func (q *Queue[T]) Push(key int64, item T) {
	q.heap = append(q.heap, entry[T]{key, q.pushed, item})
	q.pushed++
	for i := len(q.heap) - 1; i > 0 && q.before(i, (i-1)/2); i = (i - 1) / 2 {
		q.heap[i], q.heap[(i-1)/2] = q.heap[(i-1)/2], q.heap[i]
	}
}

// Pop removes the first item, and returns it.
func (q *Queue[T]) Pop() T {
	item, last := q.heap[0].item, len(q.heap)-1
	q.heap[0], q.heap[last] = q.heap[last], entry[T]{}
	q.heap = q.heap[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && q.before(child+1, child) {
			child++
		}
		if !q.before(child, i) {
			break
		}
		q.heap[i], q.heap[child] = q.heap[child], q.heap[i]
	}
	return item
}
