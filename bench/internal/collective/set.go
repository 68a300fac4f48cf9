package collective

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
)

// pollInterval is how often the aggregation manager looks for a free tree while a job waits for one.
const pollInterval = units.Cycle(256)

// Set is the jobs of a run. It begins those that need a streaming tree when it can lock that, and
// the others at their start. Its methods are for use while the engine is not running.
type Set struct {
	Jobs       []*Job
	Recoveries []*Recovery // of all trees that have one, those of other work included

	plan    *aggregation.Plan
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
	planned, tree *aggregation.Tree // tree is in the place of planned
	by            Finisher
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
	s := &Set{plan: plan, locks: plan.NewLocks(), next: units.Never}
	for _, spec := range specs {
		j := newJob(spec, o.Groups)
		j.recycles, s.Jobs = !o.Probed && spec.Op.Reduces(), append(s.Jobs, j)
		j.Recoveries = s.Guard(j.Members, j)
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
	for i := range s.holding {
		l := &s.holding[i]
		if tree := l.planned.At(now); tree != l.tree {
			s.locks.Move(l.tree, tree)
			l.tree = tree
		}
	}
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
		case s.Hold(now, j.Trees[Streaming], j):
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
func (s *Set) Hold(now units.Cycle, planned *aggregation.Tree, by Finisher) bool {
	tree := planned.At(now)
	locked := s.locks.Lock(tree)
	if locked {
		s.holding = append(s.holding, lock{planned, tree, by})
	}
	return locked
}

// Guard gives a Recovery to each of a team's trees that needs one, until some work has finished.
func (s *Set) Guard(members []*Member, work Finisher) map[Algorithm]*Recovery {
	trees, recoveries := members[0].Team.Trees, map[Algorithm]*Recovery{}
	for _, a := range slices.Sorted(maps.Keys(trees)) {
		if trees[a].Stages == nil {
			continue
		}
		var leaves []*leaf
		for _, m := range members {
			leaves = append(leaves, m.leaves[a])
		}
		recoveries[a] = newRecovery(leaves, work, s.plan.RetryDelay)
		s.Recoveries = append(s.Recoveries, recoveries[a])
	}
	return recoveries
}
