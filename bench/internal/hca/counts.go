package hca

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/traffic"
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
	Shut                                     int64 // how often a full window began to hold a packet back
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
	TimedOut   bool // or else its last retry was for a gap in the sequence
}

// Connections is the state of an entry's reliable connections.
type Connections struct {
	Made     int64
	Waiting  units.Tick // since when the one that has waited longest for a response has; Never if none does
	Stranded int        // see [Set.Stranded]
	Flushed  int64      // messages
	Failures []Failure  // in order of time, host and queue pair
}

// Counts returns those of an entry, and whether its receivers look at the order of packets.
func (s *Set) Counts(entry int) (sum Counts, ordered bool) {
	for i := range s.groups {
		sum = sum.Plus(1, &s.groups[i].counts[entry])
	}
	return sum, s.entries[entry].reassembles || s.entries[entry].reliable
}

// Flushed returns the messages that connections in error have given up, of the jobs and of the entries that are flagged.
func (s *Set) Flushed(flagged []bool) (messages int64) {
	for _, t := range s.reliable {
		if t.entry.isJob() || flagged[t.entry.index] {
			messages += t.flushed
		}
	}
	return messages
}

// Dormant reports whether an entry is reliable, and its hosts will do nothing more until a packet arrives: they have none
// to send, and no timer that will fire. They may still have messages, which wait for a response or a handshake's answer.
func (s *Set) Dormant(entry int) bool {
	e := &s.entries[entry]
	return e.reliable && !slices.ContainsFunc(s.reliable, func(t *reliable) bool {
		return t.entry == e && (t.queue.ready || t.queue.due != traffic.Never)
	})
}

// Stranded returns how many connections of a dormant entry wait for a response. For any other entry it returns 0.
func (s *Set) Stranded(entry int) (connections int) {
	if !s.Dormant(entry) {
		return 0
	}
	for _, t := range s.reliable {
		for n := t.timers.first; n != nil && t.entry == &s.entries[entry]; n = n.next {
			connections++
		}
	}
	return connections
}

// Connections returns those of a reliable entry, or of the job with that flow.
func (s *Set) Connections(entry int) Connections {
	c := Connections{Waiting: units.Never.Tick(), Stranded: s.Stranded(entry)}
	for _, t := range s.reliable {
		if t.entry != &s.entries[entry] {
			continue
		}
		c.Made, c.Flushed, c.Failures = c.Made+int64(len(t.requesters)), c.Flushed+t.flushed, append(c.Failures, t.failures...)
		for n := t.timers.first; n != nil; n = n.next {
			if n.owner.awaitsAck() {
				c.Waiting = min(c.Waiting, (n.owner.deadline - t.timeout).Tick())
				break
			}
		}
	}
	slices.SortStableFunc(c.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Host, b.Host), cmp.Compare(a.QP, b.QP))
	})
	return c
}
