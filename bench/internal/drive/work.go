package drive

import (
	"slices"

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
