package drive

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/hca"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/internal/units"
)

// A coordinator is finite work whose hosts act on each other outside the network, such as by locking a tree.
// Hosts are simulated out of step, so it does that only while the engine is stopped.
type coordinator interface {
	// NextDecision returns the cycle before which Decide must be called, or units.Never.
	NextDecision() units.Cycle
	// Decide acts in cycle now, and wakes each host whose offer that may change.
	Decide(now units.Cycle, wake func(host int))
	// Hopeful reports whether a decision will bring more work even if no packet moves again.
	Hopeful(now units.Cycle) bool
}

// job is a collective or a workload.
type job interface {
	collective.Finisher
	// Progress returns the share of its work that is done.
	Progress() float64
}

// work is the collectives and the workloads of a run.
type work struct {
	collectives *collective.Set
	workloads   []*execute.Run
	jobs        []job       // both
	retryDelay  units.Cycle // of the aggregation trees
}

func newWork(p *plan.Plan, o collective.Options) *work {
	w := &work{collectives: collective.NewSet(p.Jobs, p.Aggregation, o)}
	if p.Aggregation != nil {
		w.retryDelay = p.Aggregation.RetryDelay
	}
	for _, j := range w.collectives.Jobs {
		w.jobs = append(w.jobs, j)
	}
	for _, spec := range p.Workloads {
		run := execute.New(spec.Spec, w.collectives)
		w.workloads, w.jobs = append(w.workloads, run), append(w.jobs, run)
	}
	return w
}

// forAdapters returns the jobs as package hca takes them.
func (w *work) forAdapters() (jobs []hca.Job) {
	for _, j := range w.collectives.Jobs {
		jobs = append(jobs, hca.Job{Channel: j.Channel, Processes: j.Processes, SendsMessages: j.SendsMessages(), Members: j.Members})
	}
	for _, r := range w.workloads {
		jobs = append(jobs, hca.Job{Channel: r.Channel, Processes: r.Processes, SendsMessages: true, Members: slices.Concat(r.Members...)})
	}
	return jobs
}

func (w *work) coordinators() coordinators {
	all := coordinators{w.collectives}
	for _, r := range w.workloads {
		all = append(all, r.Servers)
	}
	return all
}

// finished returns the cycle in which the last job ended, if all have.
func (w *work) finished() (last units.Cycle, done bool) {
	for _, j := range w.jobs {
		at, done := j.Finished()
		if !done {
			return 0, false
		}
		last = max(last, at.Edge())
	}
	return last, true
}

func (w *work) unfinished() bool {
	_, done := w.finished()
	return !done
}

// progress returns how far the slowest job has come, from 0 to 1.
func (w *work) progress() float64 {
	least := 1.0
	for _, j := range w.jobs {
		least = min(least, j.Progress())
	}
	return least
}

// coordinators acts as one.
type coordinators []coordinator

func (all coordinators) nextDecision() units.Cycle {
	next := units.Never
	for _, c := range all {
		next = min(next, c.NextDecision())
	}
	return next
}

// decide lets those act whose decision is due.
func (all coordinators) decide(now units.Cycle, wake func(host int)) {
	for _, c := range all {
		if c.NextDecision() == now {
			c.Decide(now, wake)
		}
	}
}

func (all coordinators) hopeful(now units.Cycle) bool {
	return slices.ContainsFunc(all, func(c coordinator) bool { return c.Hopeful(now) })
}
