// Package crossbar decides who goes next: the switch allocators that match
// inputs to outputs, and the arbiter that picks an output's virtual lane.
package crossbar

import (
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

type (
	// VL is a virtual lane.
	VL = units.VL
	// VLMask has bit n set for VL n.
	VLMask = units.VLMask
	// Cycle is a count of clock cycles.
	Cycle = units.Cycle
	// Algorithm names a switch allocator.
	Algorithm = model.Allocator
	// Tables is a port's VL arbitration: the lists High and Low of up to 64
	// entries, and HighLimit in units of 4096 bytes, where 255 is no limit.
	Tables = model.VLArb
	// Entry is a VL and its Weight in units of 64 bytes. Weight 0 is skipped.
	Entry = model.VLWeight
)

// The switch allocators.
const (
	ISLIP       = model.ISLIP
	PIM         = model.PIM
	Wavefront   = model.Wavefront
	OldestFirst = model.OldestFirst
)

// Algorithms lists the switch allocators.
func Algorithms() []Algorithm { return []Algorithm{ISLIP, PIM, Wavefront, OldestFirst} }
