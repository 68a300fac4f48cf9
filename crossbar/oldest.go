package crossbar

import (
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// oldestFirst chooses the request that has waited longest, and the lowest port on a tie.
type oldestFirst struct{}

func newOldestFirst(c AllocatorConfig) Policy { return newSeparable(c, oldestFirst{}) }

func (oldestFirst) grant(r *Round, _, out int, inputs *Inputs) int {
	return earliest(inputs, func(in int) Cycle { return r.Since(in, out) })
}

func (oldestFirst) accept(r *Round, _, in int, outputs *Outputs) int {
	return earliest(outputs, func(out int) Cycle { return r.Since(in, out) })
}

func earliest(ports *mask.Mask, since func(int) Cycle) int {
	best, oldest := mask.None, units.Never
	for port := range ports.All {
		if t := since(port); best == mask.None || t < oldest {
			best, oldest = port, t
		}
	}
	return best
}
