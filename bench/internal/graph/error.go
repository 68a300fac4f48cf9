package graph

import "fmt"

// Limits of a graph, over all its ranks. Those who make one apply them. A run of MaxOps takes nearly 8 GiB.
const (
	MaxRanks        = 1 << 20
	MaxOps          = 30_000_000
	MaxDependencies = 120_000_000
)

// Error is a fault in an application, or in a file that describes one.
type Error struct {
	File    string // or ""
	Problem string // begins with the rank and the line or node, if it has one
	Remedy  string
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Problem + "; " + e.Remedy
	}
	return e.File + ": " + e.Problem + "; " + e.Remedy
}

// site is an operation of some rank.
type site struct{ rank, op int32 }

func (g *Graph) at(s site) *Op { return &g.Ranks[s.rank].Ops[s.op] }

func (g *Graph) where(s site) string { return g.Where(int(s.rank), s.op) }

// all yields every operation, rank by rank.
func (g *Graph) all(yield func(site, *Op) bool) {
	for rank := range g.Ranks {
		ops := g.Ranks[rank].Ops
		for i := range ops {
			if !yield(site{int32(rank), int32(i)}, &ops[i]) {
				return
			}
		}
	}
}

func (g *Graph) errorAt(s site, remedy, format string, args ...any) error {
	return &Error{g.Ranks[s.rank].File, g.where(s) + ": " + fmt.Sprintf(format, args...), remedy}
}

// Describe says what an operation does, as in "send to rank 1 with tag 7".
func (g *Graph) Describe(op *Op) string {
	peer, tag := fmt.Sprintf("rank %d", op.Peer), fmt.Sprintf("tag %d", op.Tag)
	if op.Peer == Any {
		peer = "any rank"
	}
	if op.Tag == Any {
		tag = "any tag"
	}
	switch op.Kind {
	case Send:
		return "send to " + peer + " with " + tag
	case Receive:
		return "receive from " + peer + " with " + tag
	case Collective:
		return fmt.Sprintf("%s of %d bytes", g.Calls[op.Peer].Op, op.Size)
	default:
		return "computation"
	}
}
