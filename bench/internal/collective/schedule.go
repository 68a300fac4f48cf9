package collective

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/internal/units"
)

// pollInterval is how often the manager looks for a free tree while a job waits for one.
const pollInterval = units.Cycle(256)

// schedule begins jobs: those that need a streaming tree when the manager can
// lock it, and the others at their start. It acts only between the engine's epochs.
type schedule struct {
	locks   *aggregation.Locks
	pending []*Job // in order of start
	holding []*Job
	next    units.Cycle
}

func newSchedule(jobs []*Job, locks *aggregation.Locks) *schedule {
	s := &schedule{locks: locks, next: units.Never}
	for _, j := range jobs {
		if j.Algorithm == Streaming {
			s.pending, s.next = append(s.pending, j), min(s.next, j.Start.Edge())
		} else {
			j.begin(j.Algorithm, j.Start)
		}
	}
	slices.SortStableFunc(s.pending, func(a, b *Job) int { return cmp.Compare(a.Start, b.Start) })
	return s
}

// decide begins the jobs that can in cycle now, and returns them.
func (s *schedule) decide(now units.Cycle) (begun []*Job) {
	s.holding = slices.DeleteFunc(s.holding, func(j *Job) bool {
		at, done := j.Finished()
		done = done && at <= now.Tick()
		if done {
			s.locks.Unlock(j.Trees[Streaming])
		}
		return done
	})
	s.next = units.Never
	s.pending = slices.DeleteFunc(s.pending, func(j *Job) bool {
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
		begun = append(begun, j)
		return true
	})
	return begun
}

func (s *schedule) hopeful(now units.Cycle) bool {
	return slices.ContainsFunc(s.pending, func(j *Job) bool { return j.Start.Edge() >= now }) ||
		len(s.pending) > 0 && slices.ContainsFunc(s.holding, (*Job).done)
}
