package kernel

import "github.com/ibchip/ibchip/internal/prefetch"

// FreeList hands out queue entries and takes them back, so that steady state allocates nothing.
type FreeList[T any] struct {
	free  []*Entry[T] // has the capacity for all
	slabs [][]Entry[T]
}

const leastSlab = 32

// Get returns an entry whose Value is stale.
func (f *FreeList[T]) Get() *Entry[T] {
	if len(f.free) == 0 {
		f.grow()
	}
	return f.TryGet()
}

// TryGet is Get, but returns nil if the list would have to grow. It is small enough to be inlined.
func (f *FreeList[T]) TryGet() *Entry[T] {
	last := len(f.free) - 1
	if last < 0 {
		return nil
	}
	e := f.free[last]
	f.free = f.free[:last]
	return e
}

// Put takes back an entry that is in no queue.
func (f *FreeList[T]) Put(e *Entry[T]) {
	n := len(f.free)
	f.free = f.free[:n+1]
	f.free[n] = e
}

// InUse returns how many entries have been handed out and not taken back.
func (f *FreeList[T]) InUse() int { return cap(f.free) - len(f.free) }

func (f *FreeList[T]) grow() {
	slab := make([]Entry[T], max(cap(f.free)/4/leastSlab, 1)*leastSlab)
	f.slabs, f.free = append(f.slabs, slab), make([]*Entry[T], 0, cap(f.free)+len(slab))
	for i := range slab {
		f.Put(&slab[len(slab)-1-i])
	}
}

// Prefetch loads every entry into the processor's cache.
func (f *FreeList[T]) Prefetch() byte {
	sum := prefetch.Slice(f.free)
	for _, slab := range f.slabs {
		sum += prefetch.Slice(slab)
	}
	return sum
}
