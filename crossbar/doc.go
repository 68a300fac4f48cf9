// Package crossbar decides who goes next: the switch allocators that match
// inputs to outputs, and the arbiter that picks an output's virtual lane.
package crossbar

import (
	"github.com/ibchip/ibchip/internal/units"
)

type (
	// VL is a virtual lane.
	VL = units.VL
	// VLMask has bit n set for VL n.
	VLMask = units.VLMask
	// Cycle is a count of clock cycles.
	Cycle = units.Cycle
)

// Limits of an allocator.
const (
	MaxPorts      = 254
	MaxIterations = 16
)

// Algorithm names a switch allocator.
type Algorithm string

// The built-in allocators.
const (
	ISLIP       Algorithm = "islip"
	PIM         Algorithm = "pim"
	Wavefront   Algorithm = "wavefront"
	OldestFirst Algorithm = "oldest-first"
)

// Algorithms lists the switch allocators.
func Algorithms() []Algorithm { return []Algorithm{ISLIP, PIM, Wavefront, OldestFirst} }
