// Package collective is the hosts' side of collective operations: on an aggregation tree, or among themselves.
//
// A [Team] of ranks makes one [Call] after another, each rank through its [Member]. A [Job] repeats one call. It can
// carry real vectors, and then checks what each host ends up with against a plain computation in the same order.
package collective

import (
	"sort"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/internal/units"
)

// Op is a collective operation.
type Op string

// The operations.
const (
	Allreduce     Op = "allreduce"
	Reduce        Op = "reduce"
	ReduceScatter Op = "reduce-scatter"
	Allgather     Op = "allgather"
	Broadcast     Op = "broadcast"
	Barrier       Op = "barrier"
	AllToAll      Op = "alltoall"
)

// Reduces reports whether the operation does arithmetic.
func (o Op) Reduces() bool { return o == Allreduce || o == Reduce || o == ReduceScatter }

// Rooted reports whether the operation has a root.
func (o Op) Rooted() bool { return o == Reduce || o == Broadcast }

// Algorithm is a way to carry out an operation.
type Algorithm string

// The algorithms.
const (
	LowLatency        Algorithm = "sharp-llt"
	Streaming         Algorithm = "sharp-sat"
	Ring              Algorithm = "ring"
	RecursiveDoubling Algorithm = "recursive-doubling"
	Pairwise          Algorithm = "pairwise"
)

// TreeFor returns the kind of tree that suits an input of some size.
func TreeFor(size units.Bytes) Algorithm {
	if size < 16*units.KiB {
		return LowLatency
	}
	return Streaming
}

// OnHosts lists the algorithms that need no aggregation engine.
var OnHosts = []Algorithm{Ring, RecursiveDoubling, Pairwise}

// Does reports whether the algorithm can carry out an operation.
func (a Algorithm) Does(o Op) bool {
	switch {
	case a == Pairwise || o == AllToAll:
		return a == Pairwise && o == AllToAll
	case a == Ring:
		return o != Barrier
	case a == RecursiveDoubling:
		return o != ReduceScatter && o != Allgather
	}
	return true
}

// Call is one operation. All ranks of a team make the same call.
type Call struct {
	Op       Op
	Operator sharp.Operator
	Type     sharp.Type
	Size     units.Bytes // of each host's input: whole elements
	Hosts    int
	Root     int // the rank that gets a Reduce or gives a Broadcast
}

// VectorSize returns the bytes that nccl-tests divides by the time: the larger of a rank's input and output.
func (c *Call) VectorSize() units.Bytes {
	if c.Op == Allgather {
		return c.Size * units.Bytes(c.Hosts)
	}
	return c.Size
}

// BusFactor returns bus bandwidth over algorithm bandwidth, as nccl-tests defines it.
func (c *Call) BusFactor() float64 {
	n := float64(c.Hosts)
	switch c.Op {
	case Allreduce:
		return 2 * (n - 1) / n
	case ReduceScatter, Allgather, AllToAll:
		return (n - 1) / n
	}
	return 1
}

// span is a stretch of the call's vector, which for an Allgather is all the inputs one after another.
type span struct{ offset, size units.Bytes }

func (s span) end() units.Bytes { return s.offset + s.size }

// cut returns the piece of s that starts at an offset and is no longer than most.
func (s span) cut(offset, most units.Bytes) span { return span{offset, min(most, s.end()-offset)} }

// part returns one of n parts of a span. They differ by an element at most.
func (c *Call) part(s span, i, n int) span {
	element := units.Bytes(sharp.ElementSize(c.Operator, c.Type))
	whole, rest := s.size/element/units.Bytes(n), s.size/element%units.Bytes(n)
	edge := func(i int) units.Bytes { return (whole*units.Bytes(i) + rest*units.Bytes(i)/units.Bytes(n)) * element }
	return span{s.offset + edge(i), edge(i+1) - edge(i)}
}

func (c *Call) whole() span { return span{0, c.VectorSize()} }

// share returns the part of the vector that belongs to a rank.
func (c *Call) share(rank int) span { return c.part(c.whole(), rank, c.Hosts) }

// owner returns the rank whose share holds an offset.
func (c *Call) owner(offset units.Bytes) int {
	return sort.Search(c.Hosts, func(rank int) bool { return c.share(rank).end() > offset })
}

// wanted returns the part of the result that a rank gets. Of an AllToAll, it is that rank's share of each input in turn.
func (c *Call) wanted(rank int) span {
	switch {
	case c.Op == ReduceScatter:
		return c.share(rank)
	case c.Op == AllToAll:
		return span{c.share(rank).offset, c.share(rank).size * units.Bytes(c.Hosts)}
	case c.Op == Reduce && rank != c.Root:
		return span{}
	}
	return c.whole()
}
