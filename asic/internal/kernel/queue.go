package kernel

// Entry holds one queued value. It is in at most one Queue at a time.
type Entry[T any] struct {
	next  *Entry[T]
	Value T
}

// Queue is a first-in first-out list that takes one word, so that a chip can
// afford one for each input, output and VL. The zero value is empty.
type Queue[T any] struct {
	last *Entry[T] // the list is a circle: last.next is the front
}

// Empty reports whether the queue has no entry.
func (q *Queue[T]) Empty() bool { return q.last == nil }

// Front returns the oldest entry of a queue that is not empty.
func (q *Queue[T]) Front() *Entry[T] { return q.last.next }

// Push adds c at the back.
func (q *Queue[T]) Push(c *Entry[T]) {
	if q.last == nil {
		c.next = c
	} else {
		c.next, q.last.next = q.last.next, c
	}
	q.last = c
}

// Pop removes and returns the oldest entry of a queue that is not empty.
func (q *Queue[T]) Pop() *Entry[T] {
	c := q.last.next
	if c == q.last {
		q.last = nil
	} else {
		q.last.next = c.next
	}
	return c
}

// Visit calls visit for each value, from the oldest on.
func (q *Queue[T]) Visit(visit func(*T)) {
	for e := q.last; e != nil; {
		e = e.next
		visit(&e.Value)
		if e == q.last {
			return
		}
	}
}

// Detach empties the queue, and returns its oldest entry, or nil. Next leads from there to the others.
func (q *Queue[T]) Detach() (c *Entry[T]) {
	if last := q.last; last != nil {
		c, q.last, last.next = last.next, nil, nil
	}
	return c
}

// Next returns the entry after c. After the last comes nil if it was detached, and the front if not.
func (c *Entry[T]) Next() *Entry[T] { return c.next }
