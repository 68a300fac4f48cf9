package critical

import (
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

// replay goes through a run's events again, with communication that takes no time.
type replay struct {
	*History
	ranks   []replayedRank
	entered map[*call]units.Tick // when the last rank does, for the calls that need all
	end     units.Tick
}

type replayedRank struct {
	events  []execute.Event // that are left
	start   []units.Tick    // by operation: the least so far, until it has started
	started []bool
	free    map[graph.Stream]units.Tick
}

// WithoutCommunication returns how long a run that has finished would take if all messages and collectives took no time.
// Each stream keeps the order of its operations, and each receive its message.
func (h *History) WithoutCommunication() units.Tick {
	p := &replay{History: h, entered: map[*call]units.Tick{}}
	for rank := range h.Ranks {
		ops := len(h.Records(rank))
		p.ranks = append(p.ranks, replayedRank{h.Events(rank), make([]units.Tick, ops), make([]bool, ops), map[graph.Stream]units.Tick{}})
	}
	for rank := range p.ranks {
		for len(p.ranks[rank].events) > 0 {
			p.step(int32(rank))
		}
	}
	return p.end
}

// startOf replays a rank up to the start of an operation. That came before the event that asks, so no two ranks wait for each other.
func (p *replay) startOf(r execute.Ref) units.Tick {
	for !p.ranks[r.Rank].started[r.Op] {
		p.step(r.Rank)
	}
	return p.ranks[r.Rank].start[r.Op]
}

func (p *replay) step(rank int32) {
	r := &p.ranks[rank]
	e := r.events[0]
	r.events = r.events[1:]
	ref := execute.Ref{Rank: rank, Op: e.Op}
	op, at := p.Op(ref), r.start[e.Op]
	if e.End {
		at = max(at+p.Clock.Ticks(op.Time), p.othersReady(ref))
	} else {
		at = max(at, r.free[op.Stream])
		r.start[e.Op], r.started[e.Op] = at, true
	}
	if e.End && op.KeepsStream() {
		r.free[op.Stream] = at
	}
	for _, edge := range p.Graph.Ranks[rank].Waiters(e.Op) {
		if edge.OnStart != e.End {
			r.start[edge.To] = max(r.start[edge.To], at)
		}
	}
	p.end = max(p.end, at)
}

// othersReady returns when the operations of other ranks that one waits for have all started.
func (p *replay) othersReady(r execute.Ref) (at units.Tick) {
	if partner := p.Record(r).Partner; partner.Op != execute.None {
		return p.startOf(partner)
	}
	if p.Op(r).Kind != graph.Collective {
		return 0
	}
	at, known := p.entered[p.callOf(r)]
	if !known {
		for _, other := range p.awaited(r) {
			at = max(at, p.startOf(other))
		}
	}
	if p.needsAll(r) {
		p.entered[p.callOf(r)] = at
	}
	return at
}
