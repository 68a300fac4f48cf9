package collective

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
)

// pollInterval is how often the aggregation manager looks for a free tree while a job waits for one.
const pollInterval = units.Cycle(256)

// Set is the jobs of a run. It begins those that need a streaming tree when it can lock that, and
// the others at their start. Its methods are for use while the engine is not running.
type Set struct {
	Jobs []*Job

	locks   *aggregation.Locks
	waiting []*Job // for their start or their tree, in order of start
	holding []*Job // a lock
	next    units.Cycle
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
	s := &Set{locks: plan.NewLocks(), next: units.Never}
	for _, spec := range specs {
		j := newJob(spec, o.Groups)
		j.recycles, s.Jobs = !o.Probed && spec.Op.Reduces(), append(s.Jobs, j)
		if j.Algorithm == Streaming {
			s.waiting, s.next = append(s.waiting, j), min(s.next, j.Start.Edge())
		} else {
			j.begin(j.Algorithm, j.Start)
		}
	}
	slices.SortStableFunc(s.waiting, func(a, b *Job) int { return cmp.Compare(a.Start, b.Start) })
	return s
}

// NextDecision returns the cycle before which Decide must be called, or units.Never.
func (s *Set) NextDecision() units.Cycle { return s.next }

// Decide unlocks the trees of finished jobs, begins the jobs that can in cycle now, and wakes their hosts.
func (s *Set) Decide(now units.Cycle, wake func(host int)) {
	s.holding = slices.DeleteFunc(s.holding, func(j *Job) bool {
		at, done := j.Finished()
		done = done && at <= now.Tick()
		if done {
			s.locks.Unlock(j.Trees[Streaming])
		}
		return done
	})
	s.next = units.Never
	s.waiting = slices.DeleteFunc(s.waiting, func(j *Job) (begun bool) {
		at := now.Tick()
		if j.Start.Edge() == now {
			at = j.Start
		}
		switch {
		case j.Start.Edge() > now:
			s.next = min(s.next, j.Start.Edge())
			return false
		case s.locks.Lock(j.Trees[Streaming]):
			j.begin(Streaming, at)
			s.holding = append(s.holding, j)
		case j.Fallback != "":
			j.begin(j.Fallback, at)
		default:
			s.next = min(s.next, (now/pollInterval+1)*pollInterval)
			return false
		}
		for rank, m := range j.Members {
			m.Begun(now)
			wake(j.Ranks[rank].Host)
		}
		return true
	})
}

// Hopeful reports whether a job will begin even if no packet moves again.
func (s *Set) Hopeful(now units.Cycle) bool {
	return slices.ContainsFunc(s.waiting, func(j *Job) bool { return j.Start.Edge() >= now }) ||
		len(s.waiting) > 0 && slices.ContainsFunc(s.holding, (*Job).done)
}

// NextActivity returns the first cycle, from now on, in which a rank may send.
func (s *Set) NextActivity(now units.Cycle) units.Cycle {
	next := s.next
	for _, j := range s.Jobs {
		for _, m := range j.Members {
			next = min(next, m.due.Edge())
		}
	}
	return max(next, now)
}

// Unfinished reports whether some job has work left.
func (s *Set) Unfinished() bool {
	return slices.ContainsFunc(s.Jobs, func(j *Job) bool { return !j.done() })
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
