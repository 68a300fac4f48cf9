package graph

import "slices"

// dryRun runs a graph without time. Streams and sends never block, so whatever it cannot reach, no run can.
type dryRun struct {
	*Graph
	calls callTable // nil, with mail, if the ranks run alone and no operation waits for another rank
	mail  *mail

	needs   [][]int32 // by rank and operation: the dependencies that are not yet met, or ended
	ready   []site
	left    int      // operations that have not ended
	entered [][]site // by group: the operations that are in its current call
	made    []int    // by group: the calls that have ended
}

const ended = -1

func (g *Graph) dryRun(calls callTable, m *mail) *dryRun {
	r := &dryRun{Graph: g, calls: calls, mail: m, entered: make([][]site, len(g.Groups)), made: make([]int, len(g.Groups))}
	for rank := range g.Ranks {
		r.needs = append(r.needs, g.Ranks[rank].Needs())
		r.left += len(g.Ranks[rank].Ops)
	}
	for s := range g.all {
		if r.needs[s.rank][s.op] == 0 {
			r.ready = append(r.ready, s)
		}
	}
	for len(r.ready) > 0 {
		s := r.ready[len(r.ready)-1]
		r.ready = r.ready[:len(r.ready)-1]
		r.start(s)
	}
	return r
}

func (r *dryRun) start(s site) {
	r.release(s, true)
	switch op := r.at(s); {
	case r.mail == nil, op.Kind == Compute:
		r.end(s)
	case op.Kind == Send:
		r.end(s)
		r.mail.ofSend(s, op, func(c *channel) {
			c.sent++
			if len(c.waiting) > 0 {
				r.end(site{op.Peer, c.waiting[0]})
				c.waiting = c.waiting[1:]
			}
		})
	case op.Kind == Receive:
		c := r.mail.ofReceive(s, op)
		if c.posted++; c.posted <= c.sent {
			r.end(s)
		} else {
			c.waiting = append(c.waiting, s.op)
		}
	default:
		r.enter(s, r.Calls[op.Peer].Group)
	}
}

func (r *dryRun) enter(s site, group int32) {
	r.entered[group] = append(r.entered[group], s)
	if len(r.entered[group]) < len(r.Groups[group].Ranks) {
		return
	}
	for _, member := range r.entered[group] {
		r.end(member)
	}
	r.entered[group] = r.entered[group][:0]
	r.made[group]++
}

func (r *dryRun) end(s site) {
	r.needs[s.rank][s.op] = ended
	r.left--
	r.release(s, false)
}

func (r *dryRun) release(s site, onStart bool) {
	needs := r.needs[s.rank]
	for _, e := range r.Ranks[s.rank].Waiters(s.op) {
		if e.OnStart == onStart {
			if needs[e.To]--; needs[e.To] == 0 {
				r.ready = append(r.ready, site{s.rank, e.To})
			}
		}
	}
}

func (r *dryRun) started(s site) bool { return r.needs[s.rank][s.op] <= 0 }
func (r *dryRun) ended(s site) bool   { return r.needs[s.rank][s.op] == ended }

// certain reports whether every timing gets stuck as this run did. That is so if each waiting receive
// comes, by dependencies, after receives that take all that its channel was sent.
// To stay linear it gives up after some passes over a rank.
func (r *dryRun) certain() bool {
	const passes, leastWork = 16, 1 << 16
	for rank := range r.Ranks {
		program := &r.Ranks[rank]
		var earlier [][]int32
		budget := leastWork + passes*(len(program.Ops)+len(program.edges))
		for i := range program.Ops {
			s := site{int32(rank), int32(i)}
			if r.at(s).Kind != Receive || !r.started(s) || r.ended(s) {
				continue
			}
			sent := r.mail.ofReceive(s, r.at(s)).sent
			if sent == 0 {
				continue
			}
			if earlier == nil {
				earlier = program.reversed()
			}
			if budget -= len(program.Ops) + len(program.edges); budget < 0 || program.receivesBefore(s.op, earlier) < sent {
				return false
			}
		}
	}
	return true
}

// reversed returns, for each operation, those that it waits for.
func (r *Rank) reversed() [][]int32 {
	earlier := make([][]int32, len(r.Ops))
	for op := range int32(len(r.Ops)) {
		for _, e := range r.Waiters(op) {
			earlier[e.To] = append(earlier[e.To], op)
		}
	}
	return earlier
}

// receivesBefore counts the receives of the same pattern that a receive waits for, directly or not.
func (r *Rank) receivesBefore(receive int32, earlier [][]int32) (count int32) {
	seen, own := make([]bool, len(r.Ops)), r.Ops[receive]
	for queue := slices.Clone(earlier[receive]); len(queue) > 0; queue = queue[1:] {
		if i := queue[0]; !seen[i] {
			seen[i], queue = true, append(queue, earlier[i]...)
			if op := r.Ops[i]; op.Kind == Receive && op.Peer == own.Peer && op.Tag == own.Tag {
				count++
			}
		}
	}
	return count
}
