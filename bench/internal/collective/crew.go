package collective

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
)

// crew is what a job's ranks in one group of hosts share. They never run at the same
// time, but may run out of order in simulated time, so nothing here depends on order.
type crew struct {
	job      *Job
	running  int // members that have not finished
	finished units.Tick
	wrong    bool // some segment was not what it should have been
	scratch  [][]byte
	spare    [][]byte
	_        [64]byte // keeps the next crew off this one's cache lines
}

// room returns the memory of a dead contribution, or nil.
func (c *crew) room() (data []byte) {
	if n := len(c.spare); n > 0 {
		data, c.spare = c.spare[n-1], c.spare[:n-1]
	}
	return data
}

// compute works out a piece of the result from the inputs alone, in the algorithm's order.
func (c *crew) compute(s span) []byte {
	j, n := c.job, len(c.job.Ranks)
	switch {
	case j.Op == Broadcast:
		return j.input(j.Root, s, nil)
	case j.Op == Allgather:
		return j.input(j.owner(s.offset), s, nil)
	case j.tree != nil:
		return bytes.Clone(c.overTree(j.tree.Root, s, 0))
	case j.Used == Ring:
		first := j.owner(s.offset) + 1
		return bytes.Clone(c.fold(0, n, func(i, depth int) []byte { return c.scratchInput((first+i)%n, s, depth) }))
	}
	return bytes.Clone(c.overPairs(0, 1<<(bits.Len(uint(n))-1), s, 0))
}

// fold combines n operands from left to right. Each is made in the scratch space of the depth that it is given.
func (c *crew) fold(depth, n int, operand func(i, depth int) []byte) []byte {
	sum := operand(0, depth)
	for i := 1; i < n; i++ {
		sharp.Combine(c.job.Operator, c.job.Type, sum, operand(i, depth+1))
	}
	return sum
}

func (c *crew) scratchInput(rank int, s span, depth int) []byte {
	for len(c.scratch) <= depth {
		c.scratch = append(c.scratch, nil)
	}
	c.scratch[depth] = c.job.input(rank, s, c.scratch[depth])
	return c.scratch[depth]
}

func (c *crew) overTree(v *aggregation.Vertex, s span, depth int) []byte {
	if v.Children == nil {
		rank, _ := slices.BinarySearchFunc(c.job.Ranks, v.Host, func(r Rank, host int) int { return r.Host - host })
		return c.scratchInput(rank, s, depth)
	}
	return c.fold(depth, len(v.Children), func(i, depth int) []byte { return c.overTree(v.Children[i], s, depth) })
}

// overPairs reduces count ranks from first on as recursive doubling does. Ranks
// beyond the largest power of two are first folded into those at its start.
func (c *crew) overPairs(first, count int, s span, depth int) []byte {
	if count > 1 {
		return c.fold(depth, 2, func(i, depth int) []byte { return c.overPairs(first+i*count/2, count/2, s, depth) })
	}
	n := len(c.job.Ranks)
	power := 1 << (bits.Len(uint(n)) - 1)
	return c.fold(depth, (n-first+power-1)/power, func(i, depth int) []byte { return c.scratchInput(first+i*power, s, depth) })
}
