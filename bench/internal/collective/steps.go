package collective

import (
	"iter"
	"math/bits"
)

// nobody stands for the other end of a step that only sends or only receives.
const nobody = -1

// step is one round of an algorithm on the hosts: a message out and a message in.
type step struct {
	to, from   int
	send, take span
	merge      merge
	relayed    bool // its receiver takes the message one step earlier
	last       bool // what it takes is then part of the rank's result
}

// merge says what becomes of a piece that arrives.
type merge uint8

const (
	replace     merge = iota
	theirsFirst       // combined, with the piece as the left operand
	oursFirst
)

// schedule returns how many steps each rank goes through under an algorithm on the hosts, and what they are.
func (c *Call) schedule(a Algorithm) (steps int, at func(rank, k int) step) {
	switch n := c.Hosts; {
	case a == Pairwise:
		return n - 1, c.pairwiseStep
	case a == RecursiveDoubling && c.Op.Rooted():
		return bits.Len(uint(n - 1)), c.binomialStep
	case a == RecursiveDoubling:
		return bits.Len(uint(n)) + 1, c.doublingStep
	case c.Op.Rooted():
		return 2, c.relayStep
	case c.Op == Allreduce:
		return 2 * (n - 1), c.ringStep
	default:
		return n - 1, c.ringStep
	}
}

// Pairs yields each rank that sends under an algorithm on the hosts, with each rank that it sends to.
func (c *Call) Pairs(a Algorithm) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		steps, at := c.schedule(a)
		if a == Ring && !c.Op.Rooted() {
			steps = min(steps, 1)
		}
		for rank := range c.Hosts {
			for k := range steps {
				if to := at(rank, k).to; to != nobody && !yield(rank, to) {
					return
				}
			}
		}
	}
}

// Depth returns how many messages follow each other on the longest path of an algorithm on the hosts.
func (c *Call) Depth(a Algorithm) int {
	steps, _ := c.schedule(a)
	switch {
	case a == Ring && c.Op.Rooted():
		return c.Hosts - 1
	case a == RecursiveDoubling && !c.Op.Rooted() && bits.OnesCount(uint(c.Hosts)) == 1:
		return steps - 2 // no ranks are left over
	}
	return steps
}

// ringStep passes shares round the ring: n-1 steps to reduce each at its owner, and n-1 to gather them.
func (c *Call) ringStep(rank, k int) step {
	n := c.Hosts
	if c.Op == Allgather {
		k += n - 1
	}
	s := step{
		to: (rank + 1) % n, from: (rank + n - 1) % n, last: k >= n-2,
		send: c.share((rank + 2*n - 1 - k) % n), take: c.share((rank + 2*n - 2 - k) % n),
	}
	if k < n-1 {
		s.merge = theirsFirst
	}
	return s
}

// relayStep passes the whole vector once round the ring, from the root or to it.
func (c *Call) relayStep(rank, k int) step {
	n, first := c.Hosts, c.Root
	s := step{to: nobody, from: nobody, send: c.whole(), take: c.whole(), last: c.Op == Broadcast || rank == c.Root}
	if c.Op == Reduce {
		first, s.merge = (c.Root+1)%n, theirsFirst
	}
	if k == 0 && rank != first {
		s.from = (rank + n - 1) % n
	} else if k == 1 && (rank+1)%n != first {
		s.to, s.relayed = (rank+1)%n, true
	}
	return s
}

// doublingStep exchanges the whole vector with a rank twice as far away each time.
// Ranks beyond the largest power of two hand theirs in first, and get the result last.
func (c *Call) doublingStep(rank, k int) step {
	rounds := bits.Len(uint(c.Hosts)) - 1
	power := 1 << rounds
	s, twin := step{to: nobody, from: nobody, send: c.whole(), take: c.whole()}, rank^power
	switch extra := rank >= power; {
	case k >= 1 && k <= rounds && !extra:
		s.to, s.last, s.merge = rank^1<<(k-1), k == rounds, oursFirst
		s.from = s.to
		if s.from < rank {
			s.merge = theirsFirst
		}
	case k >= 1 && k <= rounds || twin >= c.Hosts:
	case extra == (k == 0):
		s.to = twin
	case extra:
		s.from, s.last = twin, true
	default:
		s.from, s.merge = twin, oursFirst
	}
	return s
}

// binomialStep reduces up a binomial tree, over twice the distance each time. A broadcast goes down it.
func (c *Call) binomialStep(rank, k int) step {
	n, rounds := c.Hosts, bits.Len(uint(c.Hosts-1))
	if c.Op == Broadcast {
		k = rounds - 1 - k
	}
	place, distance, parent, child := (rank+n-c.Root)%n, 1<<k, nobody, nobody
	if place%(2*distance) == distance {
		parent = (rank + n - distance) % n
	} else if place%(2*distance) == 0 && place+distance < n {
		child = (rank + distance) % n
	}
	if c.Op == Broadcast {
		return step{to: child, from: parent, send: c.whole(), take: c.whole(), last: true}
	}
	return step{to: parent, from: child, send: c.whole(), take: c.whole(), merge: oursFirst, last: k == rounds-1}
}

// pairwiseStep sends a rank its share, one rank further round each time.
func (c *Call) pairwiseStep(rank, k int) step {
	to := (rank + k + 1) % c.Hosts
	return step{to: to, from: (rank + c.Hosts - k - 1) % c.Hosts, send: c.share(to), take: c.share(rank), last: true}
}
