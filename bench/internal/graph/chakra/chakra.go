// Package chakra reads an application from Chakra execution traces, the format of MLCommons and ASTRA-sim.
// docs/reference/workload-files.md says how nodes become operations.
package chakra

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/graph"
)

// Read reads the files PREFIX.RANK.et, plain or gzipped. prefix may also be one of them, or their folder.
// groupsFile is a JSON file of process groups, or "". It leaves graph.Check to the caller.
func Read(prefix, groupsFile string) (g *graph.Graph, warnings []string, err error) {
	t, err := find(prefix)
	if err != nil {
		return nil, nil, err
	}
	r := newReader(t)
	if groupsFile != "" {
		if err := r.groups.readFile(groupsFile); err != nil {
			return nil, nil, locate(err, groupsFile, "")
		}
	}
	for rank, path := range t.files {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, locate(unreadableFile(err), path, fmt.Sprintf("rank %d: ", rank))
		}
		err = r.readRank(int32(rank), file)
		_ = file.Close() // it was only read
		if err != nil {
			return nil, nil, err
		}
	}
	return r.builder.Graph(), r.warnings(), nil
}

type reader struct {
	trace
	builder           *graph.Builder
	groups            *groups
	rank              int32 // that is being read
	ops, dependencies int
	doubts            []doubt
}

// doubt is a warning, with the first node that it is about and the number of them.
type doubt struct {
	text, first string
	nodes       int
}

func newReader(t trace) *reader {
	builder := graph.NewBuilder("node")
	return &reader{trace: t, builder: builder, groups: newGroups(t, builder)}
}

// problemf returns an error that has no place yet.
func problemf(remedy, format string, args ...any) error {
	return &graph.Error{Problem: fmt.Sprintf(format, args...), Remedy: remedy}
}

func unreadableFile(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return problemf("check the path", "the file cannot be read: %v", err)
}

// locate gives an error of problemf its file and place.
func locate(err error, file, place string) error {
	if e, ok := errors.AsType[*graph.Error](err); ok {
		return &graph.Error{File: file, Problem: place + e.Problem, Remedy: e.Remedy}
	}
	return err
}

func (r *reader) at(n *node, err error) error {
	return locate(err, r.files[r.rank], fmt.Sprintf("rank %d, node %d: ", r.rank, n.id))
}

func (r *reader) warn(n *node, text string) {
	i := slices.IndexFunc(r.doubts, func(d doubt) bool { return d.text == text })
	if i < 0 {
		i, r.doubts = len(r.doubts), append(r.doubts, doubt{text: text, first: fmt.Sprintf("%s: rank %d, node %d", r.files[r.rank], r.rank, n.id)})
	}
	r.doubts[i].nodes++
}

func (r *reader) warnings() (warnings []string) {
	for _, d := range r.doubts {
		if d.nodes > 1 {
			d.first += fmt.Sprintf(" and %d more", d.nodes-1)
		}
		warnings = append(warnings, d.first+": "+d.text)
	}
	return warnings
}

func (r *reader) readRank(rank int32, file io.Reader) error {
	r.rank = rank
	p, err := r.readNodes(file)
	if err != nil {
		return err
	}
	for i := range p.nodes {
		n := &p.nodes[i]
		if understood, err := r.groups.readMetadata(n.inputs); err != nil {
			return r.at(n, err)
		} else if !understood {
			r.warn(n, "the process groups in the metadata are not a JSON list, and are ignored; give them in a file")
		}
	}
	if err := r.addProgram(p); err != nil {
		return err
	}
	r.builder.EndRank(r.files[rank])
	return nil
}

const shorten = "use a shorter part of the trace"

func (r *reader) readNodes(file io.Reader) (*program, error) {
	p, begun := &program{index: map[uint64]int{}}, false
	place := func() string {
		if len(p.nodes) == 0 {
			return fmt.Sprintf("rank %d, before the first node: ", r.rank)
		}
		return fmt.Sprintf("rank %d, after node %d: ", r.rank, p.nodes[len(p.nodes)-1].id)
	}
	var inNode error
	err := eachRecord(file, func(record []byte) error {
		if !begun {
			begun = true
			return checkHeader(record)
		}
		n, err := decodeNode(record)
		if errors.Is(err, errMalformed) {
			return err
		}
		if err == nil {
			err = r.keep(p, n)
		}
		if err != nil {
			inNode = r.at(&n, err)
		}
		return err
	})
	switch {
	case inNode != nil:
		return nil, inNode
	case err == nil && !begun:
		err = problemf(notATrace, "the file is empty")
	}
	return p, locate(err, r.files[r.rank], place())
}

func (r *reader) keep(p *program, n node) error {
	if _, found := p.index[n.id]; found {
		return problemf("give each node of a rank its own id", "an earlier node has the same id")
	}
	if len(n.control) > 0 {
		r.warn(&n, "ctrl_deps are not followed, as in Chakra's own reader; list whatever a node must wait for in data_deps")
	}
	n.control = nil
	p.index[n.id], p.nodes = len(p.nodes), append(p.nodes, n)
	return r.count(1, len(n.data))
}

// count adds to the size of the graph.
func (r *reader) count(ops, dependencies int) error {
	r.ops, r.dependencies = r.ops+ops, r.dependencies+dependencies
	if r.ops > graph.MaxOps || r.dependencies > graph.MaxDependencies {
		return problemf(shorten, "more than %d operations or %d dependencies, which are the limits", graph.MaxOps, graph.MaxDependencies)
	}
	return nil
}
