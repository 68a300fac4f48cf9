package hca

import (
	"iter"

	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Messages that Senders may look ahead at, over all sources and for one at least.
const (
	backlogEffort      = 1 << 20
	leastBacklogEffort = 64
)

func (s *Set) effort() int { return max(backlogEffort/s.senders, leastBacklogEffort) }

// Sender is the state of one sender of an entry.
type Sender struct {
	Host    int
	VL      units.VL
	Pace    *traffic.Pace
	Created float64 // wire bytes of the messages created in the window
	Done    bool    // every message has been sent or is being sent
}

// Senders returns an entry's senders, in the order of From, for a window that
// ends before the given cycle.
func (s *Set) Senders(entry int, end units.Cycle) []Sender {
	e := &s.entries[entry]
	senders := make([]Sender, len(e.senders))
	for position, f := range s.sendersOf(e) {
		if e.listed {
			senders[position] = f.listed.sender(e.plan.From[position], end.Tick())
			continue
		}
		senders[position] = Sender{
			Host: e.plan.From[position], VL: f.vl, Pace: f.source.Pace(), Done: f.source.Done(),
			Created: float64(f.opened) + f.source.Backlog(e.window, end.Tick(), s.effort()),
		}
	}
	return senders
}

// sendersOf yields the flow of each position in an entry's From, to be read only until the next.
func (s *Set) sendersOf(e *entry) iter.Seq2[int, *flow] {
	return func(yield func(int, *flow) bool) {
		var general flow
		for position, f := range e.senders {
			if f == nil {
				general = s.hosts[e.plan.From[position]].general(e)
				f = &general
			}
			if !yield(position, f) {
				return
			}
		}
	}
}

// Oldest returns, by entry, when the oldest message not wholly sent is created.
// That may lie in the future, or be traffic.Never.
func (s *Set) Oldest() []units.Tick {
	oldest := make([]units.Tick, len(s.entries))
	for i := range oldest {
		oldest[i] = traffic.Never
	}
	for i := range s.flows {
		f := &s.flows[i]
		oldest[f.entry.index] = min(oldest[f.entry.index], f.oldest())
	}
	for i := range s.short {
		f := &s.short[i]
		oldest[f.entry.index] = min(oldest[f.entry.index], f.source.Next.Created)
	}
	return oldest
}

// Meter returns the deliveries to all hosts. It must not be changed, and is
// valid until the hosts run again.
func (s *Set) Meter() *meter.Meter {
	for _, m := range s.meters {
		m.Flush()
	}
	if len(s.meters) == 1 {
		return s.meters[0]
	}
	if s.sum == nil {
		s.sum = s.newMeter()
	}
	s.sum.Reset()
	for _, m := range s.meters {
		s.sum.Merge(m)
	}
	return s.sum
}

// Arrived returns the packets of an entry delivered in the window. Unlike Meter, it merges no histograms.
func (s *Set) Arrived(entry int) (packets int64) {
	for _, m := range s.meters {
		packets += m.Flows[entry].Packets()
	}
	return packets
}

// Injected returns the packets sent in the whole run.
func (s *Set) Injected() (packets int64) {
	for i := range s.hosts {
		packets += s.hosts[i].sent
	}
	return packets
}

// Offering returns the number of hosts that have a packet ready.
func (s *Set) Offering() (hosts int) {
	for i := range s.hosts {
		if s.hosts[i].offer.Ready != 0 {
			hosts++
		}
	}
	return hosts
}

// NextActivity returns the first cycle, from now on, in which a host may send.
func (s *Set) NextActivity(now units.Cycle) units.Cycle {
	next := units.Never
	for i := 0; i < len(s.hosts) && next > now; i++ {
		next = min(next, s.hosts[i].nextActivity(now))
	}
	return next
}

// PeakRate returns about the most packets that can be delivered per cycle.
func (s *Set) PeakRate() (packets float64) {
	for i := range s.hosts {
		h, most := &s.hosts[i], 0.0
		note := func(e *entry, pace *traffic.Pace) {
			most = max(most, float64(e.plan.Copies(i))/(float64(pace.ShortPacket)*pace.TicksPerByte))
		}
		for j := range h.flows {
			if f := &h.flows[j]; f.answers == nil {
				note(f.entry, f.pace())
			}
		}
		for j := range h.short {
			note(h.short[j].entry, h.short[j].source.Pace())
		}
		packets += most * float64(units.TicksPerCycle)
	}
	return packets
}

// Progress returns how far the slowest entry has come with its finite work, from 0 to 1.
func (s *Set) Progress(now units.Cycle) float64 {
	slowest := 1.0
	for i := range s.entries {
		e := &s.entries[i]
		var sum float64
		for _, f := range s.sendersOf(e) {
			if e.listed {
				sum += float64(f.listed.sent) / float64(f.listed.total)
				continue
			}
			// A backlogged source is as far as its oldest message, not as the clock.
			done := float64(min(now.Tick(), f.oldest())) / float64(e.plan.Timeline.Stop)
			if e.plan.Messages != 0 {
				done = max(done, float64(f.source.Popped()-int64(f.count))/float64(e.plan.Messages))
			}
			sum += min(done, 1)
		}
		slowest = min(slowest, sum/float64(len(e.senders)))
	}
	return slowest
}
