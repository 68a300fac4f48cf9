// Package goal reads an application in GOAL, the text format of LogGOPSim and ATLAHS.
// docs/reference/workload-files.md has the grammar.
package goal

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	maxText = 16 * units.GiB
	maxCPU  = math.MaxUint16 - 1
	outside = -1 // the rank between two blocks
)

type reader struct {
	file    lines.File
	builder *graph.Builder
	scanner

	blockOf           []int32 // by rank: its block's number in the file, from 1; nil before num_ranks
	blocks            int32
	rank              int32
	opened            bool             // the rank's brace has been read
	labels            map[string]int32 // of the rank
	ops, dependencies int
	warnedOfNIC       bool
}

// Read reads a GOAL file, plain or gzipped. It leaves graph.Check to the caller.
func Read(path string, r io.Reader) (g *graph.Graph, warnings []string, err error) {
	in := reader{file: lines.File{Name: path}, builder: graph.NewBuilder("line"), rank: outside}
	if err := in.file.Each(r, maxText, in.line); err != nil {
		return nil, nil, err
	}
	if err := in.checkEnd(); err != nil {
		return nil, nil, err
	}
	g = in.builder.Graph()
	blocks := g.Ranks
	g.Ranks = make([]graph.Rank, len(blocks))
	for rank, block := range in.blockOf {
		g.Ranks[rank] = blocks[block-1]
	}
	return g, in.file.Warnings(), nil
}

func (r *reader) errorf(remedy, format string, args ...any) error {
	where := fmt.Sprintf("line %d: ", r.file.Line)
	if r.rank != outside {
		where = fmt.Sprintf("rank %d, %s", r.rank, where)
	}
	return &graph.Error{File: r.file.Name, Problem: where + fmt.Sprintf(format, args...), Remedy: remedy}
}

func (r *reader) checkEnd() error {
	const cut = "check that the file is whole"
	switch {
	case r.commentLine > 0:
		return r.errorf("close it with */", "the file ends inside the comment that opens on line %d", r.commentLine)
	case r.blockOf == nil:
		return &graph.Error{File: r.file.Name, Problem: "the file has no statements", Remedy: "a GOAL file begins with num_ranks N"}
	case r.rank != outside:
		return r.errorf(cut, "the file ends before the rank's closing brace")
	}
	for rank, block := range r.blockOf {
		if block == 0 {
			r.rank = int32(rank)
			return r.errorf(cut+", and give an idle rank an empty block", "the file ends without a block for this rank, though num_ranks is %d", len(r.blockOf))
		}
	}
	return nil
}

func (r *reader) line(line string) error {
	r.split(line, r.file.Line)
	for r.peek() != "" {
		if err := r.statement(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) statement() error {
	switch {
	case r.blockOf == nil:
		return r.numRanks()
	case r.rank == outside:
		return r.beginRank()
	case !r.opened:
		r.opened = true
		return r.expect("{", "write rank R {")
	case r.accept("}"):
		r.builder.EndRank(r.file.Name)
		r.rank = outside
		return nil
	}
	var err error
	switch first := r.next(); {
	case r.accept(":"):
		err = r.labelled(first)
	case r.accept("requires"):
		err = r.dependency(first, false)
	case r.accept("irequires"):
		err = r.dependency(first, true)
	default:
		_, err = r.operation(first)
	}
	if err == nil && r.peek() != "" && r.peek() != "}" {
		return r.unexpected(r.peek(), "the end of the line", "write one statement on each line, and each of its options once")
	}
	return err
}

func (r *reader) numRanks() error {
	if err := r.expect("num_ranks", "a GOAL file is text that begins with num_ranks N"); err != nil {
		return err
	}
	n, err := r.number(r.next(), "the number of ranks", 1, graph.MaxRanks)
	r.blockOf = make([]int32, n)
	return err
}

func (r *reader) beginRank() error {
	if err := r.expect("rank", "statements belong in a block, rank R { ... }"); err != nil {
		return err
	}
	rank, err := r.number(r.next(), "a rank", 0, int64(len(r.blockOf)-1))
	if err != nil {
		return err
	}
	r.rank, r.opened, r.labels = int32(rank), false, map[string]int32{}
	if r.blockOf[rank] != 0 {
		return r.errorf("give each rank one block", "the rank has a block already")
	}
	r.blocks++
	r.blockOf[rank] = r.blocks
	return nil
}

func (r *reader) labelled(label string) error {
	if !isLabel(label) {
		return r.unexpected(label, "a label", "a label is a letter, and then letters, digits and underscores")
	}
	if _, found := r.labels[label]; found {
		return r.errorf("give each operation of a rank its own label", "the label %s is in use already", quantity.Quote(label))
	}
	op, err := r.operation(r.next())
	r.labels[strings.Clone(label)] = op // the copy lets the rest of the line go
	return err
}

func (r *reader) dependency(later string, onStart bool) error {
	var ops [2]int32
	for i, label := range [...]string{later, r.next()} {
		op, found := r.labels[label]
		if !found {
			return r.unexpected(label, "a label from an earlier line of this rank", "define an operation before its dependencies")
		}
		ops[i] = op
	}
	if r.dependencies++; r.dependencies > graph.MaxDependencies {
		return r.errorf(shorten, "more than %d dependencies, which is the limit", graph.MaxDependencies)
	}
	r.builder.Require(ops[0], ops[1], onStart)
	return nil
}

const shorten = "use a shorter part of the trace"
