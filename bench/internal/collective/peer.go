package collective

import (
	"bytes"
	"math/bits"

	"github.com/ibchip/ibchip/asic/sharp"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// nobody stands for the other end of a step that only sends or only receives.
const nobody = -1

// step is one round of an algorithm on the hosts: a message out and a message in.
// The next begins when both are through, and the host has had its overhead.
type step struct {
	to, from   int
	send, take span
	merge      merge
	last       bool // what it takes is then part of the rank's result
}

// merge says what becomes of a piece that arrives.
type merge uint8

const (
	replace     merge = iota
	theirsFirst       // combined, with the piece as the left operand
	oursFirst
)

// peer is a host that carries out a ring or recursive doubling.
type peer struct {
	*Member
	steps    int64 // in a repeat
	number   int64 // of the current step, through all repeats
	step     step
	sendAt   units.Bytes // the offset of its next packet
	sending  bool
	readyAt  units.Tick // when it began
	held     map[units.Bytes][]byte
	arrivals map[int64]*arrival // by step; those of later steps wait here
}

type arrival struct {
	segments []*packet.Segment
	size     units.Bytes
	at       units.Tick
}

func newPeer(m *Member) role {
	j, n := m.job, len(m.job.Ranks)
	p := &peer{Member: m, held: map[units.Bytes][]byte{}, arrivals: map[int64]*arrival{}, steps: int64(n - 1)}
	switch {
	case j.Used == RecursiveDoubling:
		p.steps = int64(bits.Len(uint(n)) + 1)
	case j.Op == Allreduce:
		p.steps *= 2
	}
	return p
}

// ringStep passes shares round the ring: n-1 steps to reduce each at its owner, and n-1 to gather them.
func (p *peer) ringStep(k int) step {
	j, n := p.job, len(p.job.Ranks)
	if j.Op == Allgather {
		k += n - 1
	}
	s := step{
		to: (p.rank + 1) % n, from: (p.rank + n - 1) % n, last: k >= n-2,
		send: j.share((p.rank + 2*n - 1 - k) % n), take: j.share((p.rank + 2*n - 2 - k) % n),
	}
	if k < n-1 {
		s.merge = theirsFirst
	}
	return s
}

// doublingStep exchanges the whole vector with a rank twice as far away each time.
// Ranks beyond the largest power of two hand theirs in first, and get the result last.
func (p *peer) doublingStep(k int) step {
	n, whole := len(p.job.Ranks), span{0, p.job.Size}
	rounds := bits.Len(uint(n)) - 1
	power := 1 << rounds
	s, twin := step{to: nobody, from: nobody, send: whole, take: whole}, p.rank^power
	switch extra := p.rank >= power; {
	case k >= 1 && k <= rounds && !extra:
		s.to, s.last, s.merge = p.rank^1<<(k-1), k == rounds, oursFirst
		s.from = s.to
		if s.from < p.rank {
			s.merge = theirsFirst
		}
	case k >= 1 && k <= rounds || twin >= n:
	case extra == (k == 0):
		s.to = twin
	case extra:
		s.from, s.last = twin, true
	default:
		s.from, s.merge = twin, oursFirst
	}
	return s
}

func (p *peer) begin(at units.Tick) {
	j := p.job
	clear(p.held)
	if own := j.share(p.rank); j.Op == Allgather {
		for offset := own.offset; offset < own.end(); offset += j.Payload {
			piece := own.cut(offset, j.Payload)
			p.accept(piece, j.contribution(p.rank, piece, nil))
		}
	}
	p.enter(at)
	p.settle(at)
}

func (p *peer) enter(at units.Tick) {
	if k := int(p.number % p.steps); p.job.Used == Ring {
		p.step = p.ringStep(k)
	} else {
		p.step = p.doublingStep(k)
	}
	p.readyAt, p.sendAt, p.sending, p.due = at, p.step.send.offset, p.step.to != nobody, Never
	if p.sending {
		p.due = at
	}
}

// settle goes through every step that is complete.
func (p *peer) settle(now units.Tick) {
	for !p.sending {
		at := max(now, p.readyAt)
		if p.step.from != nobody {
			a := p.arrivals[p.number]
			if a == nil || a.size < p.step.take.size {
				return
			}
			p.absorb(a)
			at = max(at, max(a.at, p.readyAt)+p.overhead())
		}
		p.number++
		if p.number%p.steps == 0 {
			p.endRepeat(at)
			return
		}
		p.enter(at)
	}
}

// piece returns what the rank holds of a piece: its own input, until something is merged into that.
func (p *peer) piece(s span) []byte {
	if data, merged := p.held[s.offset]; merged {
		return data
	}
	return p.job.contribution(p.rank, s, nil)
}

func (p *peer) absorb(a *arrival) {
	j := p.job
	delete(p.arrivals, p.number)
	for _, s := range a.segments {
		piece, data := span{s.Offset, units.Bytes(len(s.Data))}, s.Data
		if piece.size == 0 {
			continue
		}
		if left, right := data, data; p.step.merge != replace {
			if p.step.merge == oursFirst {
				left = p.piece(piece)
			} else {
				right = p.piece(piece)
			}
			data = bytes.Clone(left)
			sharp.Combine(j.Operator, j.Type, data, right)
		}
		p.held[s.Offset] = data
		if p.step.last {
			p.accept(piece, data)
		}
	}
}

func (p *peer) segment() (*packet.Segment, Destination) {
	j, to := p.job, p.job.Ranks[p.step.to]
	piece := p.step.send.cut(p.sendAt, j.Payload)
	s := &packet.Segment{Number: p.number, Offset: piece.offset, Target: int32(to.Host), Way: packet.Across}
	if piece.size > 0 {
		s.Data = p.piece(piece)
		if j.Used == Ring {
			delete(p.held, piece.offset) // it comes round again only as a result
		}
	}
	return s, Destination{to.Host, to.LID, j.QP}
}

func (p *peer) leaves(at units.Tick) {
	p.sendAt = p.step.send.cut(p.sendAt, p.job.Payload).end()
	if p.sendAt == p.step.send.end() {
		p.sending, p.due = false, Never
		p.settle(at)
	}
}

func (p *peer) deliver(at units.Tick, s *packet.Segment) {
	a := p.arrivals[s.Number]
	if a == nil {
		a = &arrival{}
		p.arrivals[s.Number] = a
	}
	a.segments, a.size, a.at = append(a.segments, s), a.size+units.Bytes(len(s.Data)), at
	if p.waiting() {
		p.settle(at)
	}
}

func (p *peer) progress() float64 { return float64(p.number%p.steps) / float64(p.steps) }
