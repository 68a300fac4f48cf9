// Package dump reads and writes the files in which InfiniBand's tools describe
// a fabric and its forwarding tables.
package dump

import (
	"cmp"
	"io"

	"github.com/ibchip/ibchip/bench/internal/filekind"
	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Limits of a topology file, unpacked.
const (
	maxTopologySize = 128 * units.MiB
	maxDatabaseSize = 2 * units.GiB // most of a db_csv is counters
)

// A format fills in a draft from the lines of one kind of topology file.
type format interface {
	line(text string) error
	finish() error
}

// ReadTopology reads a topology in any of the formats of docs/reference/fabric-files.md.
func ReadTopology(name string, r io.Reader) (*topology.Topology, error) {
	return ReadTopologyWithLMC(name, r, 0)
}

// ReadTopologyWithLMC is ReadTopology with an LMC for the formats that show only the first LID of each port.
// The hosts keep LMC 0 if their LIDs have no room for it.
func ReadTopologyWithLMC(name string, r io.Reader, lmc uint8) (*topology.Topology, error) {
	kind, in := filekind.Peek(r, filekind.Topology)
	d := &draft{File: lines.File{Name: name}, byID: map[string]*node{}, lmc: int(lmc)}
	t, err := d.read(kind, in)
	if problem, remedy := kind.Misfit(filekind.Topology); err != nil && problem != "" {
		return nil, d.ErrorAt(0, "%s; %s", problem, remedy)
	}
	return t, err
}

func (d *draft) read(kind *filekind.Kind, r io.Reader) (*topology.Topology, error) {
	var f format
	limit := maxTopologySize
	switch kind {
	case filekind.IBLinkInfo:
		f, d.hidesLMC = &linkInfo{draft: d}, true
	case filekind.LinkList:
		f, d.hidesLMC = linkList{d}, true
	case filekind.Database:
		f, limit = &database{draft: d, down: map[*port]bool{}}, maxDatabaseSize
	case filekind.SlurmTree:
		f, d.hasNoRates = &slurmTree{draft: d, byName: map[string]*slurmSwitch{}}, true
	default: // after a very long banner, the kind is not known
		f = &records{draft: d}
	}
	err := d.Each(r, limit, func(line string) error { return cmp.Or(d.checkSize(), f.line(line)) })
	if err == nil {
		err = cmp.Or(f.finish(), d.checkSize())
	}
	if err != nil {
		return nil, err
	}
	return d.build()
}
