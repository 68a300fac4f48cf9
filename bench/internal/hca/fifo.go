package hca

// fifo is a first-in, first-out ring that grows when it is full.
type fifo[T any] struct {
	ring       []T // its length is a power of two
	head, size int
}

// at returns the element that lies i after the first. The pointer is valid until the next push.
func (f *fifo[T]) at(i int) *T { return &f.ring[(f.head+i)&(len(f.ring)-1)] }

func (f *fifo[T]) push(v T) {
	if f.size == len(f.ring) {
		f.grow()
	}
	*f.at(f.size) = v
	f.size++
}

func (f *fifo[T]) grow() {
	ring := make([]T, max(1, 2*f.size))
	copy(ring[copy(ring, f.ring[f.head:]):], f.ring[:f.head])
	f.ring, f.head = ring, 0
}

func (f *fifo[T]) pop() T {
	v := *f.at(0)
	f.head, f.size = (f.head+1)&(len(f.ring)-1), f.size-1
	return v
}

// rotate moves the first element to the back.
func (f *fifo[T]) rotate() {
	if f.size > 1 {
		f.push(f.pop())
	}
}

// bringForward makes element i the first. Those before it keep their order.
func (f *fifo[T]) bringForward(i int) {
	for ; i > 0; i-- {
		a, b := f.at(i), f.at(i-1)
		*a, *b = *b, *a
	}
}

// requesterList is linked through nodes inside the requesters, so that any of them can leave it at once.
type requesterList struct{ first, last *node }

type node struct {
	owner      *requester
	prev, next *node
	linked     bool
}

// add puts n at the end, unless it is in the list already.
func (l *requesterList) add(n *node) {
	if n.linked {
		return
	}
	n.prev, n.next, n.linked = l.last, nil, true
	if l.last == nil {
		l.first = n
	} else {
		l.last.next = n
	}
	l.last = n
}

// remove takes n out, if it is in the list.
func (l *requesterList) remove(n *node) {
	if !n.linked {
		return
	}
	n.linked = false
	if n.prev == nil {
		l.first = n.next
	} else {
		n.prev.next = n.next
	}
	if n.next == nil {
		l.last = n.prev
	} else {
		n.next.prev = n.prev
	}
}
