package crossbar

import (
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// oldestFirst chooses the request that has waited longest, and the lowest port on a tie.
type oldestFirst struct {
	since func(in, out int, vl VL) Cycle
}

func newOldestFirst(c AllocatorConfig) policy { return newSeparable(c, &oldestFirst{c.Since}) }

func (a *oldestFirst) grant(at step, out int, inputs *mask.Mask) int {
	return earliest(inputs, func(in int) Cycle { return a.since(in, out, at.vl[out]) })
}

func (a *oldestFirst) accept(at step, in int, outputs *mask.Mask) int {
	return earliest(outputs, func(out int) Cycle { return a.since(in, out, at.vl[out]) })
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
