// Package buffers is packet memory: the space of a virtual lane with its
// flow-control counters, the room in an egress queue, and the queues that
// FIFO, virtual output and egress queueing are built from.
package buffers

import "github.com/ibchip/ibchip/internal/units"

type (
	// Bytes is a size in bytes.
	Bytes = units.Bytes
	// Blocks is a count of flow-control blocks: 64 bytes each, unless the link uses larger ones.
	Blocks = units.Blocks
	// Cycle is a time, or a length of time, in cycles of the chip's clock.
	Cycle = units.Cycle
)
