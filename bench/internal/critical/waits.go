package critical

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/process"
)

// Need is what an operation waits for.
type Need uint8

// The needs.
const (
	Data     Need = iota // that is on its way, or lost
	Message              // for a receive to take
	Receiver             // to take a long send
	Entry                // of another rank into a collective
)

// Wait is an operation that has started and not ended.
type Wait struct {
	execute.Ref
	For Need
	// On is the rank that would have to go on first. It is graph.Any for Data, and for a receive from any rank.
	On         int32
	OnFinished bool
}

// Waits follows what holds up a stuck run from rank to rank, until it comes to no other rank or back to one that it has passed.
// It begins at a rank, or if that has finished, at the next that has not.
func (h *History) Waits(rank int32) (chain []Wait) {
	finished := func(rank int32) bool {
		_, done := h.RankFinished(int(rank))
		return done
	}
	for finished(rank) {
		rank = (rank + 1) % int32(len(h.Ranks))
	}
	for passed := map[int32]bool{}; rank != graph.Any && !finished(rank) && !passed[rank]; {
		w := h.waitOf(h.latestOpen(rank))
		w.OnFinished = w.On != graph.Any && finished(w.On)
		chain, passed[rank], rank = append(chain, w), true, w.On
	}
	return chain
}

// latestOpen returns the operation that a rank started last, of those that have not ended. Receives are often posted long
// before their message is due, so it takes the oldest of those, and only if there is nothing else.
func (h *History) latestOpen(rank int32) (found execute.Ref) {
	for _, e := range slices.Backward(h.Events(int(rank))) {
		if r := (execute.Ref{Rank: rank, Op: e.Op}); h.Record(r).End == process.Never {
			if found = r; h.Op(r).Kind != graph.Receive {
				break
			}
		}
	}
	return found
}

func (h *History) waitOf(r execute.Ref) Wait {
	switch op := h.Op(r); {
	case op.Kind == graph.Receive && h.Record(r).Partner.Op == execute.None:
		return Wait{Ref: r, For: Message, On: op.Peer}
	case op.Kind == graph.Send && !slices.ContainsFunc(h.Records(int(op.Peer)), func(other execute.Record) bool { return other.Partner == r }):
		return Wait{Ref: r, For: Receiver, On: op.Peer}
	case op.Kind == graph.Collective:
		for _, other := range h.callOf(r).ops {
			if h.Record(other).Start == process.Never {
				return Wait{Ref: r, For: Entry, On: other.Rank}
			}
		}
	}
	return Wait{Ref: r, For: Data, On: graph.Any}
}
