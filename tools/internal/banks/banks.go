// Package banks works out when the banks of a shared memory are busy, which no event says.
// The rules are in docs/timing-cores.md.
package banks

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Slots is the slots in which the banks write, or those in which they read.
type Slots struct {
	chip *sim.Switch
	next int64
}

// Of returns those of a shared-memory switch, all free.
func Of(s *sim.Switch) Slots { return Slots{chip: s} }

// Book takes the slots of a packet, and returns the first cycle that still has one free.
func (s *Slots) Book(now units.Cycle, length units.Bytes) units.Cycle {
	inCycle := int64(s.chip.Banks)
	s.next = max(s.next, int64(now)*inCycle) + int64(s.chip.InCells(length)/s.chip.Cell)
	return units.Cycle(s.next / inCycle)
}
