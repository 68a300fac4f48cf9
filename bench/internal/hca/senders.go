package hca

import (
	"iter"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// The messages that may be made in order to count the backlogs: over all senders, and for each at least.
const (
	totalEffort = 1 << 20
	leastEffort = 64
)

// Sender is the state of one sender of an entry.
type Sender struct {
	Host     int
	VL       units.VL
	Pace     *traffic.Pace
	Created  float64           // wire bytes of the messages created in the window
	Observed *traffic.Observed // in the window; nil unless the entry has a registered workload
	Done     bool              // every message has been sent or is being sent
}

// queuesOf yields the send queues of an entry's senders, each with its position in From. A queue is valid until the next.
func (s *Set) queuesOf(e *entry) iter.Seq2[int, *sendQueue] {
	return func(yield func(int, *sendQueue) bool) {
		var fast standIn
		for position, sender := range e.senders {
			if sender.queues == nil {
				sender.queues = fast.show(&s.adapters[e.plan.From[position]], sender.vl)
			}
			for _, q := range sender.queues {
				if !yield(position, q) {
					return
				}
			}
		}
	}
}

// Senders returns an entry's senders, in the order of From, for a window that ends before the given cycle.
func (s *Set) Senders(entry int, end units.Cycle) []Sender {
	e := &s.traffic[entry]
	senders := make([]Sender, len(e.senders))
	for position, sender := range e.senders {
		senders[position] = Sender{Host: e.plan.From[position], VL: sender.vl, Pace: sender.pace, Observed: sender.observed, Done: true}
	}
	for position, q := range s.queuesOf(e) {
		sender := &senders[position]
		sender.Created += q.source.offered(end.Tick(), s.effort)
		sender.Done = sender.Done && q.source.done()
	}
	return senders
}

// Pending yields when an entry's messages that are still at their hosts were created, and how many were.
// A reliable message counts until it is delivered. Times from end on are left out.
func (s *Set) Pending(entry int, end units.Tick, yield func(created units.Tick, messages int64)) {
	open := func(m *message) {
		if m.created < end {
			yield(m.created, 1)
		}
	}
	for _, q := range s.queuesOf(&s.traffic[entry]) {
		q.transport.pending(s.adapters, open)
		q.source.pending(end, s.effort, yield)
	}
}

// Oldest returns, by entry, when the oldest message not wholly sent is created.
// That may lie in the future, or be traffic.Never.
func (s *Set) Oldest() []units.Tick {
	oldest := make([]units.Tick, len(s.entries))
	for i := range oldest {
		oldest[i] = traffic.Never
	}
	for q := range s.queues {
		oldest[q.entry.index] = min(oldest[q.entry.index], q.oldest())
	}
	for i := range s.adapters {
		for j := range s.adapters[i].fast {
			q := &s.adapters[i].fast[j]
			oldest[q.entry.index] = min(oldest[q.entry.index], q.messages.Next.Created)
		}
	}
	return oldest[:len(s.traffic)]
}

// MessagesSent returns the messages of an unreliable entry whose last packet has left, answers aside.
// It reports false unless the entry's receivers count those that they complete, one for each.
func (s *Set) MessagesSent(entry int) (messages int64, known bool) {
	e := &s.traffic[entry]
	if !e.reassembles || e.plan.Pattern == scenario.Multicast {
		return 0, false
	}
	for _, q := range s.queuesOf(e) {
		messages += q.messages
	}
	return messages, true
}

// PeakRate returns about the most packets that can be delivered per cycle.
func (s *Set) PeakRate() (packets float64) {
	most := make([]float64, len(s.adapters))
	for i := range s.traffic {
		e := &s.traffic[i]
		for position, host := range e.plan.From {
			pace := e.senders[position].pace
			most[host] = max(most[host], float64(e.plan.Copies(host))/(float64(pace.ShortPacket)*pace.TicksPerByte))
		}
	}
	for _, rate := range most {
		packets += rate * float64(units.TicksPerCycle)
	}
	return packets
}

// Progress returns how far the slowest entry has come with its finite work, from 0 to 1.
func (s *Set) Progress(now units.Cycle) float64 {
	slowest := 1.0
	for i := range s.traffic {
		e := &s.traffic[i]
		var share float64
		for _, q := range s.queuesOf(e) {
			switch {
			case e.packets != 0:
				share += float64(q.packets) / float64(e.packets)
			case e.plan.Workload == "":
				// A backlogged sender is as far as its oldest message, not as the clock.
				done := float64(min(now.Tick(), q.oldest())) / float64(e.plan.Timeline.Stop)
				if e.plan.Messages != 0 {
					done = max(done, float64(q.messages)/float64(e.plan.Messages))
				}
				share += min(done, 1) / float64(len(e.senders))
			case q.source.done():
				share += 1 / float64(len(e.senders))
			}
		}
		slowest = min(slowest, share)
	}
	return slowest
}
