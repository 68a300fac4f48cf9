// Package graph describes an application: for each rank, its operations and what they wait for.
// Packages goal, chakra and llm make graphs, and package execute runs them.
package graph

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/internal/units"
)

// Graph is an application. Nothing changes it once it is built.
type Graph struct {
	Ranks  []Rank
	Groups []Group
	Calls  []Call
	Labels []string // see Op.Label; the first is ""
	Unit   string   // what an Op's Place counts: "line", "node" or "operation"
}

// Rank is the program of one host.
type Rank struct {
	File string // that it came from, or ""
	Ops  []Op

	first []int32 // by operation, and one more: where its edges begin
	edges []Edge
}

// Kind says what an operation does.
type Kind uint8

// The kinds.
const (
	Compute    Kind = iota // takes Time
	Send                   // Size bytes to Peer, with Tag
	Receive                // the oldest message from Peer with Tag; either may be Any. Its Size is not compared
	Collective             // Calls[Peer], with Size bytes of input from this rank
)

// Any is the Peer or the Tag of a Receive that matches all.
const Any = -1

// Stream is something of a rank that runs one operation at a time, such as a CPU. Streams count from 1.
type Stream uint16

// NoStream is the Stream of an operation that needs none.
const NoStream Stream = 0

// Op is one operation. It starts once its dependencies are met and its stream is free.
// Operations that wait for one stream start in the order in which they became ready.
type Op struct {
	Time   units.Duration
	Size   units.Bytes
	Tag    int64
	Place  uint64 // in its file, for messages
	Peer   int32
	Label  int32 // an index into Labels: its name, or the parallelism that it belongs to
	Stream Stream
	Kind   Kind
	Holds  bool // it keeps its stream until it ends, as a Compute always does
}

// KeepsStream reports whether others must wait for its stream until it ends.
func (o *Op) KeepsStream() bool { return o.Stream != NoStream && (o.Holds || o.Kind == Compute) }

// Group is the ranks that take part in some collectives, in the order of their ring.
// Each of them makes the group's calls one after another, in the order of its Ops.
type Group struct {
	Name  string
	Ranks []int32
}

// Call is what a collective does.
type Call struct {
	Op    collective.Op
	Group int32 // an index into Groups
	Root  int32 // an index into the group's Ranks
}

// Edge leads to an operation of the same rank that waits for another.
type Edge struct {
	To      int32
	OnStart bool // it waits for the other's start, not for its end
}

// Waiters returns the edges to the operations that wait for one.
func (r *Rank) Waiters(op int32) []Edge { return r.edges[r.first[op]:r.first[op+1]] }

// Needs returns, for each operation, how many edges lead to it.
func (r *Rank) Needs() []int32 {
	needs := make([]int32, len(r.Ops))
	for _, e := range r.edges {
		needs[e.To]++
	}
	return needs
}

// Where names an operation for a message, as in "rank 3, line 17".
func (g *Graph) Where(rank int, op int32) string {
	return fmt.Sprintf("rank %d, %s %d", rank, g.Unit, g.Ranks[rank].Ops[op].Place)
}
