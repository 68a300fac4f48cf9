package hca

// queue is a first-in, first-out ring that grows when it is full.
type queue[T any] struct {
	ring       []T // its length is a power of two
	head, size int
}

// at returns the element that lies i after the first.
func (q *queue[T]) at(i int) *T { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

func (q *queue[T]) push(v T) {
	if q.size == len(q.ring) {
		ring := make([]T, max(1, 2*q.size))
		copy(ring[copy(ring, q.ring[q.head:]):], q.ring[:q.head])
		q.ring, q.head = ring, 0
	}
	*q.at(q.size) = v
	q.size++
}

func (q *queue[T]) pop() T {
	v := *q.at(0)
	q.head, q.size = (q.head+1)&(len(q.ring)-1), q.size-1
	return v
}

// chain is a list of requesters, linked through one of their own nodes, so that any can leave it at once.
type chain struct{ first, last *node }

type node struct {
	owner      *requester
	prev, next *node
	linked     bool
}

// add puts n at the end, unless it is in the chain already.
func (c *chain) add(n *node) {
	if n.linked {
		return
	}
	n.prev, n.next, n.linked = c.last, nil, true
	if c.last == nil {
		c.first = n
	} else {
		c.last.next = n
	}
	c.last = n
}

// remove takes n out, if it is in the chain.
func (c *chain) remove(n *node) {
	if !n.linked {
		return
	}
	n.linked = false
	if n.prev == nil {
		c.first = n.next
	} else {
		n.prev.next = n.next
	}
	if n.next == nil {
		c.last = n.prev
	} else {
		n.next.prev = n.prev
	}
}
