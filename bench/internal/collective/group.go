package collective

import (
	"bytes"
	"math/bits"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
)

// group is what a job's ranks share to check their vectors, if one goroutine runs their hosts. They may run
// out of order in simulated time, so nothing here depends on order.
type group struct {
	job     *Job
	wrong   bool // some segment was not what it should have been
	scratch [][]byte
	spare   [][]byte
	_       [64]byte // keeps the next group off this one's cache lines
}

// spareBuffer returns the buffer of an answered contribution, or nil.
func (g *group) spareBuffer() (data []byte) {
	if n := len(g.spare); n > 0 {
		data, g.spare = g.spare[n-1], g.spare[:n-1]
	}
	return data
}

// compute works out a piece of the result from the inputs alone, in the algorithm's order. tree is nil on the hosts.
func (g *group) compute(s span, tree *aggregation.Vertex) []byte {
	j, n := g.job, len(g.job.Ranks)
	switch {
	case j.Op == Broadcast:
		return j.input(j.Root, s, nil)
	case j.Op == Allgather:
		return j.input(j.owner(s.offset), s, nil)
	case tree != nil:
		return bytes.Clone(g.overTree(tree, s, 0))
	case j.Used == RecursiveDoubling && j.Op == Reduce:
		return bytes.Clone(g.overBinomial(0, 1<<bits.Len(uint(n-1)), s, 0))
	case j.Used == Ring:
		first := j.owner(s.offset) + 1
		if j.Op == Reduce {
			first = j.Root + 1
		}
		return bytes.Clone(g.fold(0, n, func(i, depth int) []byte { return g.scratchInput((first+i)%n, s, depth) }))
	}
	return bytes.Clone(g.overPairs(0, 1<<(bits.Len(uint(n))-1), s, 0))
}

// fold combines n operands from left to right. Each is made in the scratch space of the depth that it is given.
func (g *group) fold(depth, n int, operand func(i, depth int) []byte) []byte {
	sum := operand(0, depth)
	for i := 1; i < n; i++ {
		sharp.Combine(g.job.Operator, g.job.Type, sum, operand(i, depth+1))
	}
	return sum
}

func (g *group) scratchInput(rank int, s span, depth int) []byte {
	for len(g.scratch) <= depth {
		g.scratch = append(g.scratch, nil)
	}
	g.scratch[depth] = g.job.input(rank, s, g.scratch[depth])
	return g.scratch[depth]
}

func (g *group) overTree(v *aggregation.Vertex, s span, depth int) []byte {
	if v.Children == nil {
		return g.scratchInput(g.job.rankOf[v.Host], s, depth)
	}
	return g.fold(depth, len(v.Children), func(i, depth int) []byte { return g.overTree(v.Children[i], s, depth) })
}

// overBinomial reduces count ranks from first on, counted from the root, as far as they exist.
func (g *group) overBinomial(first, count int, s span, depth int) []byte {
	j := g.job
	if count == 1 {
		return g.scratchInput((j.Root+first)%j.Hosts, s, depth)
	}
	halves := min(2, 1+(j.Hosts-1-first)/(count/2))
	return g.fold(depth, halves, func(i, depth int) []byte { return g.overBinomial(first+i*count/2, count/2, s, depth) })
}

// overPairs reduces count ranks from first on as recursive doubling does. Ranks
// beyond the largest power of two are first folded into those at its start.
func (g *group) overPairs(first, count int, s span, depth int) []byte {
	if count > 1 {
		return g.fold(depth, 2, func(i, depth int) []byte { return g.overPairs(first+i*count/2, count/2, s, depth) })
	}
	n := len(g.job.Ranks)
	power := 1 << (bits.Len(uint(n)) - 1)
	return g.fold(depth, (n-first+power-1)/power, func(i, depth int) []byte { return g.scratchInput(first+i*power, s, depth) })
}
