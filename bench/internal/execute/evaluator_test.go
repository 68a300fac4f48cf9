package execute_test

import (
	"math/rand/v2"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

// Every message between two ranks takes latency. A send of more than eager bytes hears that long after its receive.
const (
	latency units.Tick  = 333_000
	eager   units.Bytes = 1024
	unknown units.Tick  = -1
)

// span is when an operation started and ended.
type span struct{ start, end units.Tick }

type place struct{ rank, op int }

// evaluator schedules a graph by the rules of docs/timing-hosts.md, on one clock and with nothing but plain lists.
// The rules leave open what goes first at one time, so it draws that. A tick is a picosecond.
type evaluator struct {
	*graph.Graph
	*rand.Rand
	spans              [][]span
	free               map[[2]int]units.Tick // by rank and stream
	flying             []place               // sends, in order of start
	unexpected, posted [][]place             // by rank
}

// move is something that can happen next.
type move struct {
	at      units.Tick
	arrival bool
	place
}

// evaluate returns a schedule that the rules allow. Of the moves of one time, it puts off those that hint has later.
func evaluate(g *graph.Graph, random *rand.Rand, hint [][]span) [][]span {
	e := evaluator{Graph: g, Rand: random, free: map[[2]int]units.Tick{}, unexpected: make([][]place, len(g.Ranks)), posted: make([][]place, len(g.Ranks))}
	for _, r := range g.Ranks {
		e.spans = append(e.spans, slices.Repeat([]span{{unknown, unknown}}, len(r.Ops)))
	}
	for moves := e.moves(); len(moves) != 0; moves = e.moves() {
		e.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
		order := func(m move) units.Tick {
			if !m.arrival && hint[m.rank][m.op].start > m.at {
				return 2*m.at + 1
			}
			return 2 * m.at
		}
		if m := slices.MinFunc(moves, func(a, b move) int { return int(order(a) - order(b)) }); m.arrival {
			e.arrive(m)
		} else {
			e.start(m)
		}
	}
	return e.spans
}

func (e *evaluator) op(p place) *graph.Op { return &e.Ranks[p.rank].Ops[p.op] }

func (e *evaluator) stream(p place) [2]int { return [2]int{p.rank, int(e.op(p).Stream)} }

func (e *evaluator) moves() (moves []move) {
	for rank := range e.Ranks {
		ready := e.readyTimes(rank)
		for op, at := range ready {
			p := place{rank, op}
			waitedLonger := func(other int) bool {
				return ready[other] != unknown && ready[other] < at && e.stream(place{rank, other}) == e.stream(p)
			}
			first := at != unknown
			for other := range ready {
				first = first && !waitedLonger(other)
			}
			if first {
				moves = append(moves, move{at: max(at, e.free[e.stream(p)]), place: p})
			}
		}
	}
	for i, p := range e.flying {
		if slices.ContainsFunc(e.flying[:i], func(q place) bool { return q.rank == p.rank && e.op(q).Peer == e.op(p).Peer }) {
			continue
		}
		moves = append(moves, move{at: e.spans[p.rank][p.op].start + e.delay(p), arrival: true, place: p})
	}
	return moves
}

// readyTimes is unknown for an operation that has started, or whose time is not known yet.
func (e *evaluator) readyTimes(rank int) []units.Tick {
	ready := make([]units.Tick, len(e.spans[rank]))
	for op, s := range e.spans[rank] {
		if s.start != unknown {
			ready[op] = unknown
		}
		for _, edge := range e.Ranks[rank].Waiters(int32(op)) {
			at := s.end
			if edge.OnStart {
				at = s.start
			}
			if at == unknown || ready[edge.To] != unknown && at > ready[edge.To] {
				ready[edge.To] = at
			}
		}
	}
	return ready
}

func (e *evaluator) delay(send place) units.Tick {
	if int(e.op(send).Peer) == send.rank {
		return 0
	}
	return latency
}

func (e *evaluator) start(m move) {
	s := &e.spans[m.rank][m.op]
	s.start = m.at
	switch op := e.op(m.place); op.Kind {
	case graph.Compute:
		s.end = m.at + units.Tick(op.Time)
		e.free[e.stream(m.place)] = s.end
	case graph.Send:
		if op.Size <= eager {
			s.end = m.at
		}
		e.flying = append(e.flying, m.place)
	default:
		e.posted[m.rank] = append(e.posted[m.rank], m.place)
		e.match(m.rank, m.at)
	}
}

func (e *evaluator) arrive(m move) {
	to := int(e.op(m.place).Peer)
	e.flying, e.unexpected[to] = slices.DeleteFunc(e.flying, func(p place) bool { return p == m.place }), append(e.unexpected[to], m.place)
	e.match(to, m.at)
}

// match pairs what has just come with the oldest that fits it. Nothing else fits, or it would have been paired before.
func (e *evaluator) match(rank int, at units.Tick) {
	for i, receive := range e.posted[rank] {
		for j, send := range e.unexpected[rank] {
			r, s := e.op(receive), e.op(send)
			if r.Peer != graph.Any && int(r.Peer) != send.rank || r.Tag != graph.Any && r.Tag != s.Tag {
				continue
			}
			e.spans[rank][receive.op].end = at
			if s.Size > eager {
				e.spans[send.rank][send.op].end = at + e.delay(send)
			}
			e.posted[rank], e.unexpected[rank] = slices.Delete(e.posted[rank], i, i+1), slices.Delete(e.unexpected[rank], j, j+1)
			return
		}
	}
}
