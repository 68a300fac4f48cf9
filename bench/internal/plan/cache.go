package plan

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/flowfile"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// Cache lets the variants of a scenario share their files and routes. The zero value is empty, and goroutines may share it.
type Cache struct {
	dumps    memo[*topology.Topology]
	routings memo[routing]
	vectors  memo[[]byte]
	flows    memo[*flowfile.Table]
	sizes    memo[*flowfile.Distribution]
	captures memo[*recording]
	graphs   memo[readGraph]
}

// How many values a memo keeps.
const (
	latestFew = 4 // a fabric's tables can take over 100 MB
	every     = -1
)

type memo[T any] struct {
	mutex  sync.Mutex
	keys   []string
	values []T
}

// get returns the value of a key, which it builds if need be. If build fails, nothing is kept.
func (m *memo[T]) get(key string, keep int, build func() T) T {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if i := slices.Index(m.keys, key); i >= 0 {
		return m.values[i]
	}
	x := build()
	if len(m.keys) == keep {
		m.keys, m.values = slices.Delete(m.keys, 0, 1), slices.Delete(m.values, 0, 1)
	}
	m.keys, m.values = append(m.keys, key), append(m.values, x)
	return x
}

// readFile hands a file to read, and fails at v on any error. what names the kind of file in the remedy.
func readFile(v schema.Value, path, what string, read func(io.Reader) error) {
	f, err := os.Open(path)
	if err == nil {
		defer func() { _ = f.Close() }()
		err = read(f)
	}
	failIfUnreadable(v, path, what, err)
	v.Check(err, "correct the file")
}

// readFileAs is readFile for a file of OpenSM's. If it cannot be read because it is of another kind, the error says which.
func readFileAs(v schema.Value, path string, role filekind.Role, read func(io.Reader) error) {
	readFile(v, path, "file", func(r io.Reader) error {
		kind, in := filekind.Peek(r, role)
		err := read(in)
		if problem, remedy := kind.Misfit(role); err != nil && problem != "" {
			v.Fail(path+": "+problem, remedy)
		}
		return err
	})
}

func failIfUnreadable(v schema.Value, path, what string, err error) {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		v.Fail(strconv.Quote(cmp.Or(inner.Path, path))+": "+inner.Err.Error(), "give the path of a readable "+what+", relative to the scenario")
	}
}
