package hca

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// Set is all the adapters of a run. Its methods are for use while the engine is not running.
type Set struct {
	adapters   []adapter
	groups     []group
	entries    []entry // the traffic entries, then the jobs
	traffic    []entry // the first of those
	reliable   []*reliable
	registered []*registered
	relay      Relay
	software   []*software
	jobHosts   []*jobHost
	watcher    *watcher     // nil unless Options.Watch asks for messages
	sum        *meter.Meter // of the groups' meters; kept because its histograms are large
	overTime   bool         // see Options
	effort     int          // see backlog
}

// Endpoints returns the adapters as an engine sees them.
func (s *Set) Endpoints() []sim.Endpoint {
	endpoints := make([]sim.Endpoint, len(s.adapters))
	for i := range s.adapters {
		endpoints[i] = &s.adapters[i]
	}
	return endpoints
}

// Plan returns the stimulus of an entry.
func (s *Set) Plan(entry int) *traffic.Plan { return s.traffic[entry].plan }

// queues yields the send queues of all adapters.
func (s *Set) queues(yield func(*sendQueue) bool) {
	for i := range s.adapters {
		scheduler := s.adapters[i].scheduler
		for j := 0; scheduler != nil && j < len(scheduler.queues); j++ {
			if !yield(&scheduler.queues[j]) {
				return
			}
		}
	}
}

// StartWindow starts the measured window at the next cycle to be simulated.
func (s *Set) StartWindow(start units.Cycle) {
	for i := range s.groups {
		s.groups[i].meter.StartWindow()
		clear(s.groups[i].notices[:len(s.traffic)])
	}
	for i := range s.traffic { // a job's figures cover the whole run
		s.traffic[i].window = start.Tick()
	}
	if s.watcher != nil {
		s.watcher.startWindow()
	}
	for q := range s.queues {
		q.created = 0
	}
	s.forgetUse()
	for _, r := range s.registered {
		r.observed = traffic.Observed{}
	}
	for i := range s.adapters {
		a := &s.adapters[i]
		a.forgetCounted()
		for j := range a.fast {
			a.beforeWindow[a.fast[j].mask.First()] = a.fast[j].messages.Popped()
		}
	}
}

// Settle has the timers and messages that are due before a cycle take effect,
// which a busy port may have put off. It changes nothing that a host sends.
func (s *Set) Settle(end units.Cycle) {
	s.relay.tell(end)
	for _, t := range s.reliable {
		// If anything is due, its send queue is due too, and so the next Advance renews the offer.
		t.catchUp((end - 1).Tick())
	}
}

// Injected returns the packets sent in the whole run.
func (s *Set) Injected() (packets int64) {
	for i := range s.adapters {
		packets += s.adapters[i].sent
	}
	return packets
}

// Offering returns the number of hosts that have a packet of a traffic entry to send.
func (s *Set) Offering() (hosts int) {
	for i := range s.adapters {
		a := &s.adapters[i]
		ready := a.scheduler != nil && a.scheduler.hasTraffic()
		for j := range a.fast {
			ready = ready || a.offer.Ready&a.fast[j].mask != 0
		}
		if ready {
			hosts++
		}
	}
	return hosts
}

// NextActivity returns the first cycle, from now on, in which a host may send.
func (s *Set) NextActivity(now units.Cycle) units.Cycle {
	next := units.Never
	for i := 0; i < len(s.adapters) && next > now; i++ {
		a := &s.adapters[i]
		_, created := readyFast(a.fast, -1)
		next = min(next, created.Edge())
		if a.scheduler != nil {
			next = min(next, a.scheduler.nextActivity())
		}
	}
	return max(next, now)
}
