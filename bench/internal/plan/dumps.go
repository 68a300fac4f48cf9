package plan

import (
	"fmt"
	"io"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/dump"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// readDump returns a copy of a file's topology, whose nodes the caller may change. lmc is for a format that shows none.
func readDump(v schema.Value, path string, lmc uint8, cache *Cache) *topology.Topology {
	own := *cache.dumps.get(fmt.Sprint(lmc, " ", path), latestFew, func() (t *topology.Topology) {
		readFile(v, path, "file", func(in io.Reader) (err error) {
			t, err = dump.ReadTopologyWithLMC(path, in, lmc)
			return err
		})
		return t
	})
	v.Relay(own.Warnings)
	own.Switches, own.Hosts = slices.Clone(own.Switches), slices.Clone(own.Hosts)
	return &own
}

// readTables reads a file or a folder of forwarding tables.
func readTables(v schema.Value, path string, t *topology.Topology) dump.Tables {
	tables, err := dump.LoadLFTs(t, path)
	failIfUnreadable(v, path, "file or folder", err)
	v.Check(err, "correct the file")
	return tables
}

// namedFiles returns the files that the fabric's keys name. Those in a folder of tables take its place.
func (f *Fabric) namedFiles() []string {
	paths := f.Fabric.Files()
	if i := slices.Index(paths, f.LFTs); i >= 0 && f.tableFiles != nil {
		return slices.Replace(paths, i, i+1, f.tableFiles...)
	}
	return paths
}
