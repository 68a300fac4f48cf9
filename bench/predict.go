package bench

import (
	"iter"
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/deadlock"
	"github.com/ibchip/ibchip/bench/internal/demand"
	"github.com/ibchip/ibchip/bench/internal/measure"
)

// This file holds what can be told of a scenario without running it.

// Demands yields who sends how much to whom. It covers generated traffic on
// data VLs, and leaves out replayed and listed packets, reads and ACKs.
func (s *Scenario) Demands() iter.Seq[sim.Demand] { return demand.Of(s.resolved) }

// CreditLoop returns buffers that this scenario's packets can make wait on each other in a cycle, or nil.
// It goes by the routes alone, so a loop counts at any load and buffer size, and even if lifetimes would break it.
func (s *Scenario) CreditLoop() []DeadlockHop { return deadlock.Risk(s.resolved) }

// SRAM returns the packet memory of the largest chip, as a Result has it, and that of all switches together.
func (s *Scenario) SRAM() (largest SRAM, total sim.Bytes) { return measure.SRAM(s.Network()) }

// IdleCost returns the cost of the switches while they carry nothing. Its areas are those that a
// Result has, and a run only adds to its power. It is nil if a switch is a user's own model.
func (s *Scenario) IdleCost() *Cost { return measure.IdleCost(s.resolved) }

// CostAt is IdleCost with the traffic of a run, which had Options.AllPorts. That run's scenario may differ from this one in its
// sizes, but must have the same switches, organisations and VLs. It compares the power of designs at equal traffic.
func (s *Scenario) CostAt(r *Result) *Cost { return measure.CostAt(s.resolved, r) }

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
