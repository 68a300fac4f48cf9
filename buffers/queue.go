package buffers

// Cell holds one queued value. It is in at most one Queue at a time.
type Cell[T any] struct {
	next  *Cell[T]
	Value T
}

// Queue is a first-in first-out list that takes one word, so that a chip can
// afford one for each input, output and VL. The zero value is empty.
type Queue[T any] struct {
	last *Cell[T] // the list is a circle: last.next is the front
}

// Empty reports whether the queue has no cell.
func (q *Queue[T]) Empty() bool { return q.last == nil }

// Front returns the oldest cell of a queue that is not empty.
func (q *Queue[T]) Front() *Cell[T] { return q.last.next }

// Push adds c at the back.
func (q *Queue[T]) Push(c *Cell[T]) {
	if q.last == nil {
		c.next = c
	} else {
		c.next, q.last.next = q.last.next, c
	}
	q.last = c
}

// Pop removes and returns the oldest cell of a queue that is not empty.
func (q *Queue[T]) Pop() *Cell[T] {
	c := q.last.next
	if c == q.last {
		q.last = nil
	} else {
		q.last.next = c.next
	}
	return c
}

// All yields the cells from the oldest on.
func (q *Queue[T]) All(yield func(*Cell[T]) bool) {
	if q.last == nil {
		return
	}
	for c := q.last.next; yield(c) && c != q.last; c = c.next {
	}
}

// Detach empties the queue, and returns its oldest cell, or nil. Next leads from there to the others.
func (q *Queue[T]) Detach() (c *Cell[T]) {
	if last := q.last; last != nil {
		c, q.last, last.next = last.next, nil, nil
	}
	return c
}

// Next returns the cell after c. After the last comes nil if it was detached, and the front if not.
func (c *Cell[T]) Next() *Cell[T] { return c.next }
