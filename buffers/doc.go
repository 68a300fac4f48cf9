// Package buffers is packet memory: the input buffer of a virtual lane with its
// flow-control counters, the shared pools that it borrows from, and the room in an egress queue.
//
// To add a policy that admits to a shared pool, write a [Policy] and [Register] it.
package buffers

import "github.com/ibchip/ibchip/internal/units"

type (
	// Bytes is a size in bytes.
	Bytes = units.Bytes
	// Blocks is a count of flow-control blocks: 64 bytes each, unless the link uses larger ones.
	Blocks = units.Blocks
	// Cycle is a time, or a length of time, in cycles of the chip's clock.
	Cycle = units.Cycle
	// VL is a virtual lane.
	VL = units.VL
)
