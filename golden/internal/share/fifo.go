package share

// fifo is a queue that reuses its memory.
type fifo[T any] struct {
	items []T
	first int
}

func (f *fifo[T]) empty() bool { return f.first == len(f.items) }
func (f *fifo[T]) head() T     { return f.items[f.first] }
func (f *fifo[T]) clear()      { f.items, f.first = f.items[:0], 0 }
func (f *fifo[T]) push(item T) { f.items = append(f.items, item) }

func (f *fifo[T]) pop() T {
	item := f.head()
	f.first++
	if 2*f.first >= len(f.items) {
		f.items, f.first = f.items[:copy(f.items, f.items[f.first:])], 0
	}
	return item
}
