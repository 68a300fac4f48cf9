package scenario

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/ibchip/ibchip/asic"
	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/serdes"
)

// A memo lets the variants of a scenario share what is slow to make. It keeps
// only the latest few, because a fabric's tables can take over 100 MB.
type memo[T any] struct {
	mutex  sync.Mutex
	keys   []string
	values []T
}

const memoSize = 4

func (m *memo[T]) get(key string, build func() (T, bool)) (T, bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if i := slices.Index(m.keys, key); i >= 0 {
		return m.values[i], true
	}
	x, ok := build()
	if ok {
		if len(m.keys) == memoSize {
			m.keys, m.values = slices.Delete(m.keys, 0, 1), slices.Delete(m.values, 0, 1)
		}
		m.keys, m.values = append(m.keys, key), append(m.values, x)
	}
	return x, ok
}

// routing is a topology with its LIDs and tables.
type routing struct {
	layout   *topology.Topology
	tables   subnet.Tables
	warnings []string
}

// readPath returns the absolute path of one of the fabric's files.
func (r *resolver) readPath(v value) string {
	path := r.absolutePath(v)
	r.Fabric.files = append(r.Fabric.files, path)
	return path
}

func (r *resolver) absolutePath(v value) string {
	path, _ := v.text()
	if path == "" {
		v.fail("it names no file", "give a path, relative to the scenario")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.source.dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		v.fail(err.Error(), "give its absolute path")
	}
	return path
}

// readFile reports whether a file could be opened and read.
func readFile(v value, path string, read func(io.Reader) error) bool {
	if v.report.err != nil {
		return false
	}
	f, err := os.Open(path)
	if err == nil {
		defer func() { _ = f.Close() }()
		err = read(f)
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		v.fail(strconv.Quote(path)+": "+inner.Err.Error(), "give the path of a readable file, relative to the scenario")
	} else if err != nil {
		v.refuse(err, "correct the file")
	}
	return err == nil
}

func (r *resolver) readDump(v value) {
	path := r.readPath(v)
	t, ok := r.source.dumps.get(path, func() (t *topology.Topology, ok bool) {
		ok = readFile(v, path, func(in io.Reader) (err error) {
			if t, err = dump.ReadTopology(path, in); err == nil {
				t.InferTiers()
			}
			return err
		})
		return t, ok
	})
	if ok {
		v.relay(t.Warnings)
		r.dump, r.ownPreset = t, presetFor(t)
	}
}

// presetFor returns the oldest preset that keeps up with the fastest cable.
func presetFor(t *topology.Topology) string {
	speeds, fastest := serdes.Speeds(), -1
	for _, c := range t.Cables {
		fastest = max(fastest, slices.Index(speeds, c.Speed))
	}
	for _, name := range asic.Presets() {
		if p, _ := asic.Preset(name); fastest >= 0 && slices.Index(speeds, p.Port.Link.Speed) >= fastest {
			return name
		}
	}
	return defaultPreset
}

func readLFTs(v value, path string, t *topology.Topology) (tables topology.LFTs, warnings []string) {
	readFile(v, path, func(in io.Reader) (err error) {
		tables, warnings, err = dump.ReadLFTs(path, in, t)
		return err
	})
	return tables, warnings
}

// Files returns the absolute paths of the files that describe the fabric.
func (f *Fabric) Files() []string { return slices.Clone(f.files) }
