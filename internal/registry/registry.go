// Package registry holds the parts that a scenario can name, such as allocators and workloads.
package registry

import (
	"fmt"
	"slices"
	"sync"
)

// Table maps names to the constructors of one kind of part. Programs add to it from an init
// function, as they add drivers to database/sql. It holds no state of any run. The zero value is empty.
type Table[T any] struct {
	mu    sync.RWMutex
	names []string
	parts map[string]T
}

// Add enters a part. It panics if the name is empty or taken, since a scenario would then be ambiguous.
func (t *Table[T]) Add(name string, part T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if name == "" || slices.Contains(t.names, name) {
		panic(fmt.Sprintf("ibchip: cannot register %q: the name is empty or already registered", name))
	}
	if t.parts == nil {
		t.parts = map[string]T{}
	}
	t.names, t.parts[name] = append(t.names, name), part
}

// Get returns the part of a name, and whether there is one.
func (t *Table[T]) Get(name string) (T, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	part, found := t.parts[name]
	return part, found
}

// Names lists the parts in the order in which they were added.
func (t *Table[T]) Names() []string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.Clone(t.names)
}
