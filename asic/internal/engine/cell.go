package engine

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// transit is a packet with what the node that holds it knows about it.
// A cell of it fills two cache lines exactly, and a switch needs only the first.
type transit struct {
	due        units.Cycle  // when it takes its next step; in a VOQ, when it left the pipeline
	head, tail units.Tick   // its first and last bit at this node's core; once stored in a switch, head is at the pins
	blocks     units.Blocks // on the link that it is crossing, or crossed last
	wire       int32        // once routed: the cycles that it takes on its output
	crossing   uint16       // once granted: the cycles that the datapath needs for it; before, which tables routed a multicast packet
	copies     uint8        // of a multicast original: copies that have not crossed
	in, out    uint8        // port indices
	outVL      units.VL
	drop       packet.Drop
	packet.Packet
	original *cell // of a multicast copy: the packet in the input buffer
}

type (
	cell  = buffers.Cell[transit]
	queue = buffers.Queue[transit]
)

// credit is what a flow-control packet says.
type credit struct {
	fccl    buffers.Counter
	lost    uint16 // the blocks lost on the VL so far, which is what its FCTBS tells the receiver
	vl      units.VL
	damaged bool
}

// update is a flow-control packet on its way.
type update struct {
	due units.Cycle
	credit
	in uint8 // between chips: the port that it left, and once posted the one that it reaches
}

// nextDue returns when the front of q takes its next step, or Never.
func nextDue(q *queue) units.Cycle {
	if q.Empty() {
		return units.Never
	}
	return q.Front().Value.due
}

// stock hands out cells and takes them back, so that steady state allocates nothing.
type stock[T any] struct {
	free  []*buffers.Cell[T] // has the capacity for all
	slabs [][]buffers.Cell[T]
}

const leastSlab = 32

// get returns a cell whose Value is stale.
func (s *stock[T]) get() *buffers.Cell[T] {
	if s.empty() {
		s.grow()
	}
	return s.take()
}

func (s *stock[T]) empty() bool { return len(s.free) == 0 }

// unused reports whether every cell is in the stock.
func (s *stock[T]) unused() bool { return len(s.free) == cap(s.free) }

// take is get for a stock that is not empty.
func (s *stock[T]) take() *buffers.Cell[T] {
	last := len(s.free) - 1
	c := s.free[last]
	s.free = s.free[:last]
	return c
}

// put takes back a cell that is in no queue.
func (s *stock[T]) put(c *buffers.Cell[T]) {
	n := len(s.free)
	s.free = s.free[:n+1]
	s.free[n] = c
}

func (s *stock[T]) grow() {
	slab := make([]buffers.Cell[T], max(cap(s.free)/4/leastSlab, 1)*leastSlab)
	s.slabs, s.free = append(s.slabs, slab), make([]*buffers.Cell[T], 0, cap(s.free)+len(slab))
	for i := range slab {
		s.put(&slab[len(slab)-1-i])
	}
}
