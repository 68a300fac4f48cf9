package collective

import (
	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
)

// Set is the jobs of a run. Its methods are for use between the engine's epochs.
type Set struct {
	Jobs     []*Job
	schedule *schedule
}

// Options changes no result.
type Options struct {
	// Groups is the group of each host, or nil for one group. Hosts of different groups may run at the same time.
	Groups []int
	// Probed says that packets may be looked at after they are delivered.
	Probed bool
}

// NewSet returns the jobs at cycle 0. plan is nil if no job has a tree.
func NewSet(specs []*Spec, plan *aggregation.Plan, o Options) *Set {
	s := &Set{}
	for _, spec := range specs {
		j := newJob(spec, o.Groups)
		j.recycles = !o.Probed && spec.Op.Reduces()
		s.Jobs = append(s.Jobs, j)
	}
	s.schedule = newSchedule(s.Jobs, plan.NewLocks())
	return s
}

// NextDecision returns the cycle before which Decide must be called, or units.Never.
func (s *Set) NextDecision() units.Cycle { return s.schedule.next }

// Decide begins the jobs that can in cycle now, and wakes their hosts.
func (s *Set) Decide(now units.Cycle, wake func(host int)) {
	for _, j := range s.schedule.decide(now) {
		for rank, r := range j.Ranks {
			j.Members[rank].Begun(now)
			wake(r.Host)
		}
	}
}

// Hopeful reports whether a job will begin even if no packet moves again.
func (s *Set) Hopeful(now units.Cycle) bool { return s.schedule.hopeful(now) }

// NextActivity returns the first cycle, from now on, in which a rank may send.
func (s *Set) NextActivity(now units.Cycle) units.Cycle {
	next := s.schedule.next
	for _, j := range s.Jobs {
		for _, m := range j.Members {
			next = min(next, m.due.Edge())
		}
	}
	return max(next, now)
}

// Unfinished reports whether some job has work left.
func (s *Set) Unfinished() bool {
	for _, j := range s.Jobs {
		if !j.done() {
			return true
		}
	}
	return false
}

// Packets returns how many the ranks have sent and been delivered, and the cycle in which the last of them finished.
func (s *Set) Packets() (sent, delivered int64, last units.Cycle) {
	for _, j := range s.Jobs {
		for _, m := range j.Members {
			sent, delivered = sent+m.sent, delivered+m.received
		}
		at, _ := j.Finished()
		last = max(last, at.Edge())
	}
	return sent, delivered, last
}

// Progress returns how far the slowest job has come, from 0 to 1.
func (s *Set) Progress() float64 {
	least := 1.0
	for _, j := range s.Jobs {
		least = min(least, j.Progress())
	}
	return least
}
