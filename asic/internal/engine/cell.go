package engine

import (
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// transit is a packet with what the node that holds it knows about it.
// A cell of it fills two cache lines exactly.
type transit struct {
	due        units.Cycle // when it takes its next step; in a VOQ, when it left the pipeline
	head, tail units.Tick  // its first and last bit at this node's core
	original   *cell       // of a multicast copy: the packet in the input buffer
	crossing   int32       // once granted: the cycles that the datapath needs for it
	blocks     units.Blocks
	copies     uint8 // of a multicast original: copies that have not crossed
	in, out    uint8 // port indices
	outVL      units.VL
	drop       packet.Drop
	packet.Packet
}

type (
	cell  = buffers.Cell[transit]
	queue = buffers.Queue[transit]
)

// update is a flow-control packet on its way.
type update struct {
	due  units.Cycle
	fccl buffers.Counter
	vl   units.VL
}

// hasDue reports whether the front of q takes its next step by now.
func hasDue(q *queue, now units.Cycle) bool { return !q.Empty() && q.Front().Value.due <= now }

// nextDue returns when the front of q takes its next step, or Never.
func nextDue(q *queue) units.Cycle {
	if q.Empty() {
		return units.Never
	}
	return q.Front().Value.due
}
