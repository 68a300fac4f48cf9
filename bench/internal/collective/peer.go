package collective

import (
	"bytes"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/internal/units"
)

// A step's message is cut into slices. docs/timing-hosts.md has the rule.
const (
	mpiSlice      = 16 * units.MiB // which only bounds the memory for real data
	longestSlice  = 512 * units.KiB
	shortestSlice = 32 * units.KiB // that is worth making
	leastChains   = 4
	chainBytes    = 2 * units.MiB // that the chains which run at once have in a step, unless there are leastChains
)

// peer is a host that carries out an algorithm on the hosts. Its work is chains of steps, which do not depend on each other.
// Each slice has a chain, and under Pairwise one for each step.
type peer struct {
	*Member
	pipeline
	first    int64      // the number of its first step
	overhead units.Tick // after each step that takes a message

	begun, ended int // chains
	stepped      int
	end          units.Tick // of the chain that has ended last
}

// pipeline is how an algorithm on the hosts cuts a call into chains.
type pipeline struct {
	stepAt  func(rank, k int) step
	length  int // steps in a chain
	slices  int
	chains  int
	window  int         // chains that run at once
	message units.Bytes // about the size of each
}

func newPipeline(t *Team, c *Call, a Algorithm) pipeline {
	p := pipeline{slices: 1, window: 1}
	steps, stepAt := c.schedule(a)
	size := c.VectorSize()
	if a != RecursiveDoubling && !c.Op.Rooted() {
		size = (size + units.Bytes(c.Hosts) - 1) / units.Bytes(c.Hosts)
	}
	switch {
	case t.Unreliable:
	case t.Ranks[0].Costs.MPI:
		p.slices = max(1, int(units.BlocksOf(size, mpiSlice)))
	default:
		p.slices = max(1, int(units.BlocksOf(size, longestSlice)), int(min(leastChains, size/shortestSlice)))
		p.window = max(leastChains, int(chainBytes/max(1, size/units.Bytes(p.slices))))
	}
	p.stepAt, p.length, p.chains, p.message = stepAt, steps, p.slices, size/units.Bytes(p.slices)
	if a == Pairwise {
		p.length, p.chains = 1, steps*p.slices
	}
	return p
}

// Series returns how many messages follow each other in one repeat of an algorithm on the hosts, and their size.
func (s *Spec) Series(a Algorithm) (messages int, size units.Bytes) {
	p := newPipeline(&s.Team, &s.Call, a)
	rounds := (p.chains + p.window - 1) / p.window
	switch {
	case a == Pairwise:
		return rounds, p.message
	case s.Op.Rooted(): // a rank goes on to its next slice while later ranks still pass this one on
		return s.Depth(a) + rounds - 1, p.message
	}
	return s.Depth(a) * rounds, p.message
}

func newPeer(m *Member, a Algorithm) *peer {
	p := &peer{Member: m, pipeline: newPipeline(m.Team, m.Call, a), first: m.steps, overhead: m.Team.Overhead}
	if m.Team.Unreliable {
		p.overhead += m.Process.Costs.Receive
	}
	m.steps += int64(p.chains) * int64(p.length)
	return p
}

func (p *peer) begin(at units.Tick) {
	own := span{}
	if p.Op == Allgather || p.Op == AllToAll {
		own = p.share(p.rank)
	} else if p.Op == Broadcast && p.rank == p.Root {
		own = p.whole()
	}
	for slice := 0; own.size != 0 && slice < p.slices; slice++ {
		s := p.part(own, slice, p.slices)
		p.accept(piece{s, p.contribution(s, nil)}, p.rank)
	}
	p.beginChains(at)
}

// beginChains fills the window.
func (p *peer) beginChains(at units.Tick) {
	for p.begun < p.chains && p.begun-p.ended < p.window {
		c := &chain{peer: p, index: p.begun}
		p.begun++
		c.enter(at)
		c.settle()
	}
}

func (p *peer) endChain(at units.Tick) {
	p.ended, p.end = p.ended+1, max(p.end, at)
	if p.ended == p.chains {
		p.done(p.end)
	} else {
		p.beginChains(at)
	}
}

func (p *peer) progress() float64 { return float64(p.stepped) / float64(p.chains*p.length) }

// piece is a part of a vector. Its data is nil if only the timing matters.
type piece struct {
	span
	data []byte
}

// chain is steps that follow each other. The next begins when both messages of one are through, and the host has done its work.
type chain struct {
	*peer
	index int
	k     int // the step, from the chain's first
	step
	readyAt units.Tick // when the step began
	sending bool
	leftAt  units.Tick // when its message had left
	held    piece      // what it took last
}

// arrival is the message of one step at its receiver, which may not have come to that step yet.
type arrival struct {
	pieces []piece
	size   units.Bytes
	at     units.Tick
	accept func() // of a handshake that waits for the step
	taker  *chain // once it is at the step
}

func (m *Member) arrivalOf(number int64) *arrival {
	a := m.arrivals[number]
	if a == nil {
		a = &arrival{}
		m.arrivals[number] = a
	}
	return a
}

// announce lets a handshake go on, once the rank is at its step.
func (m *Member) announce(number int64, accept func()) {
	if a := m.arrivalOf(number); a.taker != nil {
		m.Process.At(a.taker.readyAt, accept)
	} else {
		a.accept = accept
	}
}

func (m *Member) arrive(number int64, at units.Tick, p piece) {
	a := m.arrivalOf(number)
	a.pieces, a.size, a.at = append(a.pieces, p), a.size+p.size, at
	if a.taker != nil {
		a.taker.settle()
	}
}

func (c *chain) number() int64 { return c.first + int64(c.index)*int64(c.length) + int64(c.k) }

func (c *chain) enter(at units.Tick) {
	slice := c.index % c.slices
	c.step = c.stepAt(c.rank, c.index/c.slices+c.k)
	c.send, c.take = c.part(c.send, slice, c.slices), c.part(c.take, slice, c.slices)
	c.readyAt, c.leftAt, c.sending = at, at, c.to != nobody
	if c.sending {
		c.sent += c.send.size
		c.post(c.piece(c.send))
	}
	if c.from != nobody {
		a := c.arrivalOf(c.number())
		a.taker = c
		c.Process.At(at, a.accept)
	}
}

// left reports that the step's message has left.
func (c *chain) left(at units.Tick) {
	c.sending, c.leftAt = false, max(c.leftAt, at)
	c.settle()
}

// settle goes through every step that is complete.
func (c *chain) settle() {
	for !c.sending {
		at := c.leftAt
		if c.from != nobody {
			a := c.arrivals[c.number()]
			if a.pieces == nil || a.size < c.take.size {
				return
			}
			delete(c.arrivals, c.number())
			c.absorb(a)
			at = max(at, max(a.at, c.readyAt)+c.overhead)
			if c.merge != replace {
				at = c.Process.Reduce(at, c.take.size)
			}
		}
		c.k++
		c.stepped++
		if c.k == c.length {
			c.endChain(at)
			return
		}
		c.enter(at)
	}
}

// piece returns what the rank holds of a span: its own input, until it has taken something there.
func (c *chain) piece(s span) piece {
	if c.held.span == s {
		return c.held
	}
	return piece{s, c.contribution(s, nil)}
}

func (c *chain) absorb(a *arrival) {
	taken := piece{span: c.take}
	if c.data != nil {
		taken.data = a.joined(c.take)
		if left, right := taken.data, taken.data; c.merge != replace {
			if c.merge == oursFirst {
				left = c.piece(c.take).data
			} else {
				right = c.piece(c.take).data
			}
			taken.data = bytes.Clone(left)
			sharp.Combine(c.Operator, c.Type, taken.data, right)
		}
	}
	c.held = taken
	if c.last {
		c.accept(taken, c.from)
	}
}

// joined returns the data of the whole message.
func (a *arrival) joined(whole span) []byte {
	if len(a.pieces) == 1 {
		return a.pieces[0].data
	}
	data := make([]byte, whole.size)
	for _, p := range a.pieces {
		copy(data[p.offset-whole.offset:], p.data)
	}
	return data
}
