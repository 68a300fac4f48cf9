package bench

import (
	"iter"
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/deadlock"
	"github.com/ibchip/ibchip/bench/internal/demand"
)

// This file holds what can be told of a scenario without running it.

// Demands yields who sends how much to whom. It covers generated traffic on
// data VLs, and leaves out replayed and listed packets, reads and ACKs.
func (s *Scenario) Demands() iter.Seq[sim.Demand] { return demand.Of(s.resolved) }

// CreditLoop returns buffers that this scenario's packets can make wait on each other in a cycle, or nil.
// It goes by the routes alone, so a loop counts at any load and buffer size, and even if lifetimes would break it.
func (s *Scenario) CreditLoop() []DeadlockHop { return deadlock.Risk(s.resolved) }

// StationaryNS returns until when the scenario's traffic goes on unchanged, so that any window that is long
// enough and ends by then measures the same. It is 0 if there are events or finite work, and may be +Inf.
func (s *Scenario) StationaryNS() float64 {
	switch c := s.resolved.Schedule(); {
	case s.resolved.Run.UntilDone || c.HasEpisode:
		return 0
	case c.Stop != 0:
		return c.Stop.Nanoseconds()
	}
	return math.Inf(1)
}
