// Package collective is the hosts' side of collective operations: on an
// aggregation tree, or among themselves. It carries real vectors, and checks
// what each host ends up with against a plain computation in the same order.
package collective

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/draw"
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

// Algorithm is a way to carry out an operation.
type Algorithm string

// The algorithms.
const (
	LowLatency        Algorithm = "sharp-llt"
	Streaming         Algorithm = "sharp-sat"
	Ring              Algorithm = "ring"
	RecursiveDoubling Algorithm = "recursive-doubling"
)

// Does reports whether the algorithm can carry out an operation.
func (a Algorithm) Does(o Op) bool {
	switch a {
	case Ring:
		return o == Allreduce || o == ReduceScatter || o == Allgather
	case RecursiveDoubling:
		return o == Allreduce || o == Barrier
	}
	return true
}

// Never is the time of what will not happen.
const Never = units.Tick(units.Never) * units.TicksPerCycle

// Spec describes a job. Nothing changes it.
type Spec struct {
	Op        Op
	Algorithm Algorithm
	Fallback  Algorithm // of a Streaming job that finds its tree locked; "" to wait
	Operator  sharp.Operator
	Type      sharp.Type
	Size      units.Bytes // of each host's input: whole elements
	Ranks     []Rank      // two or more, in ascending order of host
	Root      int         // the rank that gets a Reduce or gives a Broadcast
	Repeat    int         // 1 or more

	Start    units.Tick
	Skew     units.Tick // each rank starts each repeat up to this much late, at random
	Overhead units.Tick // that a host spends on each step, or on each operation of a tree

	Trees     map[Algorithm]*aggregation.Tree
	Payload   units.Bytes // the most data in a packet between hosts: a multiple of 16
	Flow      uint16      // marks its packets, and is no traffic entry's
	QP        uint32      // of packets between hosts
	SL        units.SL
	Partition packet.Partition

	Draws      draw.Stream // for the skews and the vectors
	Input      []byte      // every rank's, one after another; nil for generated vectors
	KeepOutput bool
}

// Rank is one host of a job.
type Rank struct {
	Host    int
	LID     units.LID
	Latency units.Tick // its own, on top of Overhead
	Delay   units.Tick // by which it straggles into each repeat
	Corrupt bool       // it sends its first value with a bit flipped
}

// Job is a Spec in a run. While the engine runs, a rank changes only its Member,
// its output, its group and the expectations.
type Job struct {
	*Spec
	Members []*Member  // by rank
	Used    Algorithm  // "" until it has begun
	Began   units.Tick // later than Start if it waited for a tree

	tree     *aggregation.Tree
	groups   []*group
	expected expectations
	// The buffer of a contribution to a reduction can be used again once it is answered, unless a probe has kept its packet.
	recycles bool
	outputs  [][]byte // by rank
}

func newJob(s *Spec, groups []int) *Job {
	j := &Job{Spec: s, expected: expectations{pieces: map[span]*expectation{}}}
	byNumber := map[int]*group{}
	for rank, r := range s.Ranks {
		number := 0
		if groups != nil {
			number = groups[r.Host]
		}
		if byNumber[number] == nil {
			byNumber[number] = &group{job: j}
			j.groups = append(j.groups, byNumber[number])
		}
		byNumber[number].running++
		j.Members = append(j.Members, &Member{job: j, group: byNumber[number], rank: rank, due: Never})
		if s.KeepOutput {
			j.outputs = append(j.outputs, make([]byte, j.wanted(rank).size))
		}
	}
	return j
}

func (j *Job) begin(a Algorithm, at units.Tick) {
	j.Used, j.Began, j.tree = a, at, j.Trees[a]
	for _, m := range j.Members {
		if j.tree != nil {
			m.role = newLeaf(m)
		} else {
			m.role = newPeer(m)
		}
		m.beginRepeat(at)
	}
}

// Finished returns when the last host had its last result, if that has happened.
func (j *Job) Finished() (at units.Tick, done bool) {
	done = true
	for _, g := range j.groups {
		at, done = max(at, g.finished), done && g.running == 0
	}
	return at, done
}

func (j *Job) done() bool {
	_, done := j.Finished()
	return done
}

// Correct reports whether every host got the whole right vector in every repeat.
func (j *Job) Correct() bool {
	for rank, m := range j.Members {
		if m.got != j.wanted(rank).size*units.Bytes(j.Repeat) {
			return false
		}
	}
	return j.done() && !slices.ContainsFunc(j.groups, func(g *group) bool { return g.wrong })
}

// Outputs returns what each rank holds, if the Spec says to keep it.
func (j *Job) Outputs() [][]byte { return j.outputs }

// Progress returns the share of its work that the slowest rank has done.
func (j *Job) Progress() float64 {
	least := 1.0
	for _, m := range j.Members {
		if m.role == nil {
			return 0
		}
		least = min(least, (float64(m.repeat)+m.role.progress())/float64(j.Repeat))
	}
	return least
}

// VectorSize returns the bytes that nccl-tests divides by the time: the larger of a rank's input and output.
func (s *Spec) VectorSize() units.Bytes {
	if s.Op == Allgather {
		return s.Size * units.Bytes(len(s.Ranks))
	}
	return s.Size
}

// BusFactor returns bus bandwidth over algorithm bandwidth, as nccl-tests defines it.
func (s *Spec) BusFactor() float64 {
	n := float64(len(s.Ranks))
	switch s.Op {
	case Allreduce:
		return 2 * (n - 1) / n
	case ReduceScatter, Allgather:
		return (n - 1) / n
	}
	return 1
}
