package critical

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Stretch is a part of the critical path. It runs from the start of Cause to the end of the operation.
type Stretch struct {
	execute.Ref
	Cause    execute.Ref
	From, To units.Tick
}

// Path returns the critical path of a run that has finished, in order of time. Its stretches have no gaps, and none is empty.
func (h *History) Path() (path []Stretch) {
	end, _ := h.Finished()
	at := execute.Ref{Op: execute.None}
	for rank := len(h.Ranks) - 1; rank >= 0; rank-- {
		if finish, _ := h.RankFinished(rank); finish == end && len(h.Events(rank)) > 0 {
			at = execute.Ref{Rank: int32(rank), Op: h.Events(rank)[len(h.Events(rank))-1].Op}
		}
	}
	for at.Op != execute.None {
		cause := h.Cause(at)
		s := Stretch{at, cause, h.Record(cause).Start, h.Record(at).End}
		if s.From < s.To {
			path = append(path, s)
		}
		// Operations that started at the same time passed on their start, or took no time.
		at = cause
		for at.Op != execute.None && h.Record(at).Start == s.From {
			at.Op = h.Record(at).After
		}
	}
	slices.Reverse(path)
	return path
}

// Medium returns where an operation that has ended spent its time.
func (h *History) Medium(r execute.Ref) result.Medium {
	op := h.Op(r)
	switch {
	case op.Kind == graph.Compute:
		return result.MediumCompute
	case op.Kind == graph.Collective && h.Spans(h.Graph.Calls[op.Peer].Group), op.Kind != graph.Collective && h.Apart(h.Ends(r)):
		return result.MediumFabric
	}
	return result.MediumServer
}

// Ends returns the ranks between which the message of a send or of a matched receive goes.
func (h *History) Ends(r execute.Ref) (from, to int32) {
	if op := h.Op(r); op.Kind == graph.Send {
		return r.Rank, op.Peer
	}
	return h.Record(r).Partner.Rank, r.Rank
}
