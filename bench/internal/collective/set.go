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
	holding []lock
	next    units.Cycle
}

// Finisher is work that comes to an end.
type Finisher interface {
	// Finished returns when it ended, if it has.
	Finished() (at units.Tick, done bool)
}

type lock struct {
	tree *aggregation.Tree
	by   Finisher
}

func (l lock) mayOpen() bool {
	_, done := l.by.Finished()
	return done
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
	s.holding = slices.DeleteFunc(s.holding, func(l lock) bool {
		at, done := l.by.Finished()
		done = done && at <= now.Tick()
		if done {
			s.locks.Unlock(l.tree)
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
		case s.Hold(j.Trees[Streaming], j):
			j.begin(Streaming, at)
		case j.Fallback != "":
			j.begin(j.Fallback, at)
		default:
			s.next = min(s.next, (now/pollInterval+1)*pollInterval)
			return false
		}
		for _, p := range j.Processes {
			p.Poll(now)
			wake(p.Host)
		}
		return true
	})
}

// Hopeful reports whether a job will begin even if no packet moves again.
func (s *Set) Hopeful(now units.Cycle) bool {
	return slices.ContainsFunc(s.waiting, func(j *Job) bool { return j.Start.Edge() >= now }) ||
		len(s.waiting) > 0 && slices.ContainsFunc(s.holding, lock.mayOpen)
}

// Hold locks a streaming tree for other work until that has finished, or reports that it is not free.
func (s *Set) Hold(tree *aggregation.Tree, by Finisher) bool {
	locked := s.locks.Lock(tree)
	if locked {
		s.holding = append(s.holding, lock{tree, by})
	}
	return locked
}
