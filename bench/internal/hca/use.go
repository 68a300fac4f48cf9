package hca

import (
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/units"
)

// This file counts how busy the hosts are. Software runs lazily, so a message is charged as its last packet
// leaves, which does not depend on when the engine looks at the host.

func (s *software) charge(m *message) {
	e, costs, work := s.queue.entry, &s.process.Costs, &s.process.Work
	work.Posts++
	work.Posting += costs.Post
	if s.retire != nil {
		work.Posting += costs.Complete
	}
	if isHandshake(m.qp) {
		return
	}
	var copying units.Tick
	if e.reliable && !e.reads() {
		copying = costs.Copying(m.size)
		if costs.Handshakes(m.size) {
			work.Handshakes++
		}
	}
	work.Messages++
	work.Copying += copying
	work.Lead += costs.Post + 2*copying + costs.ToWire(m.size, !e.reads())
}

// Posting is the processes of a traffic entry in the window.
type Posting struct {
	// ByHost has the busiest process of each host that has one.
	ByHost map[int]*process.Process
	// Unsent is the most messages that a sender may have posted and not sent, or 0 if there is no limit.
	Unsent int
}

// Posting returns the zero value if software does not post the entry's messages.
func (s *Set) Posting(entry int) (p Posting) {
	e := &s.traffic[entry]
	if !e.posted {
		return p
	}
	p.ByHost = map[int]*process.Process{}
	for _, sw := range s.software {
		if other := p.ByHost[sw.process.Host]; sw.queue.entry == e && (other == nil || sw.process.Work.Posts > other.Work.Posts) {
			p.ByHost[sw.process.Host] = sw.process
		}
	}
	if file := e.plan.FlowFile; file != nil {
		p.Unsent = file.QPs
	} else if e.generated && !e.pingPong {
		p.Unsent = e.plan.QPs * e.depth()
	}
	return p
}

// BusUse is the time for which packets held an adapter's bus on their way out, by what set that time.
type BusUse struct{ Bytes, Messages units.Tick }

// Buses returns each host's in the window.
func (s *Set) Buses() []BusUse {
	all := make([]BusUse, len(s.adapters))
	for i := range s.adapters {
		if scheduler := s.adapters[i].scheduler; scheduler != nil && scheduler.bus != nil {
			all[i] = scheduler.bus.use
		}
	}
	return all
}

func (s *Set) forgetUse() {
	for _, sw := range s.software {
		if !sw.queue.entry.isJob() {
			sw.process.Work = process.Work{}
		}
	}
	for q := range s.queues {
		if bus := q.scheduler.bus; bus != nil {
			bus.use = BusUse{}
		}
	}
}
