// Package crossbar decides who goes next: the switch allocators that match
// inputs to outputs, and the arbiter that picks an output's virtual lane.
//
// To add an allocator, implement [Policy], [Register] it, and test it with package crossbartest.
package crossbar

import (
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

type (
	// VL is a virtual lane.
	VL = units.VL
	// VLMask has bit n set for VL n.
	VLMask = units.VLMask
	// Cycle is a count of clock cycles.
	Cycle = units.Cycle

	// Inputs is a set of inputs: bit i%64 of element i/64 stands for input i. Set, Clear and Has take
	// an input's number, All yields the members in order, and From finds the next in a round robin.
	Inputs = mask.Mask
	// Outputs is a set of outputs, likewise.
	Outputs = mask.Mask
)
