package hca

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// Counts is what the transport of one entry has seen in the whole run.
type Counts struct {
	Arrived, Reordered int64 // packets with payload, where the order is looked at

	Completed int64 // unreliable messages, answers left out
	Discarded int64 // unreliable messages whose last packet came, but not all before it in order

	Received                                 int64 // reliable packets of every kind
	Retransmitted, Duplicates, OutOfSequence int64 // packets
	ACKs, NAKs, Timeouts                     int64
	Shut                                     int64 // how often a window came to hold a packet back
}

// Plus returns c and a multiple of other.
func (c Counts) Plus(times int64, other *Counts) Counts {
	c.Arrived += times * other.Arrived
	c.Reordered += times * other.Reordered
	c.Completed += times * other.Completed
	c.Discarded += times * other.Discarded
	c.Received += times * other.Received
	c.Retransmitted += times * other.Retransmitted
	c.Duplicates += times * other.Duplicates
	c.OutOfSequence += times * other.OutOfSequence
	c.ACKs += times * other.ACKs
	c.NAKs += times * other.NAKs
	c.Timeouts += times * other.Timeouts
	c.Shut += times * other.Shut
	return c
}

// Failure is a connection that ran out of retries.
type Failure struct {
	Host, Peer int
	QP         uint32
	At         units.Tick
	TimedOut   bool // or else the last straw was a gap in the sequence
	peer       units.LID
}

// Connections is the state of an entry's reliable connections.
type Connections struct {
	Made     int64
	Waiting  units.Tick // since when the one that has waited longest for a response has; Never if none does
	Flushed  int64      // messages
	Failures []Failure  // in order of time, host and queue pair
}

// Settle has the timers and messages that are due before a cycle take effect,
// which a busy port may have put off. It changes nothing that a host sends.
func (s *Set) Settle(end units.Cycle) {
	for _, st := range s.stations {
		// If anything is due, the flow is due too, and so the next Advance renews the offer.
		st.catchUp((end - 1).Tick())
	}
}

// Counts returns those of an entry, and whether its receivers look at the order of packets.
func (s *Set) Counts(entry int) (sum Counts, ordered bool) {
	for i := range s.groups {
		sum = sum.Plus(1, &s.groups[i].counts[entry])
	}
	return sum, s.entries[entry].checked || s.entries[entry].reliable
}

// Flushed returns the messages that connections in error have given up.
func (s *Set) Flushed() (messages int64) {
	for _, st := range s.stations {
		messages += st.flushed
	}
	return messages
}

// Connections returns those of a reliable entry.
func (s *Set) Connections(entry int) Connections {
	e, c := &s.entries[entry], Connections{Waiting: units.Never.Tick()}
	for _, st := range s.stations {
		if st.entry != e {
			continue
		}
		c.Made, c.Flushed, c.Failures = c.Made+int64(len(st.requesters)), c.Flushed+st.flushed, append(c.Failures, st.failures...)
		for n := st.timers.first; n != nil; n = n.next {
			if n.owner.awaitsAck() {
				c.Waiting = min(c.Waiting, (n.owner.deadline - st.timeout).Tick())
				break
			}
		}
	}
	owners := map[units.LID]int{}
	for id, a := range e.addresses {
		owners[a.Base] = id
	}
	for i := range c.Failures {
		c.Failures[i].Peer = owners[c.Failures[i].peer]
	}
	slices.SortStableFunc(c.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Host, b.Host), cmp.Compare(a.QP, b.QP))
	})
	return c
}

// MessagesSent returns the messages of an unreliable entry whose last packet has left, answers aside.
// It reports false unless the entry's receivers count those that they complete, one for each.
func (s *Set) MessagesSent(entry int) (messages int64, known bool) {
	e := &s.entries[entry]
	if !e.checked || e.plan.Pattern == scenario.Multicast {
		return 0, false
	}
	for position, f := range s.sendersOf(e) {
		if !e.listed {
			messages += f.source.Popped() - int64(f.count)
			if f.bypass != nil {
				messages -= int64(f.bypass.unopened())
			}
			continue
		}
		messages += int64(len(e.plan.Workload.BySender[position]))
		for _, part := range f.listed.flows {
			messages -= int64(len(part.listed.left) + len(part.listed.open))
		}
	}
	return messages, true
}
