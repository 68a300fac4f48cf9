package reference

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// core is a chip's organisation: all that lies between its input buffers and its egress queues.
type core interface {
	egressMemory
	turnTaker
	// latency is the cycles from a header to its request: L in docs/timing.md.
	latency() units.Cycle
	// passes reports whether a packet fits in every buffer on its way to an output VL.
	passes(vl units.VL, length units.Bytes) bool
	// request puts a copy in its request queue. The copies of one packet come one after another.
	request(*packetCopy)
	// release is step 1 of the release stage at a port.
	release(port int)
	allocate()
	// waitsFor returns the output VLs that must send before the packets of an input VL can leave their
	// request queues, in any order. It returns none if some packet can leave without that.
	waitsFor(in *input, vl units.VL) []*queue
	// rowBlocks reports whether a waiting copy is behind one for another output.
	rowBlocks(*packetCopy) bool
	// memories returns the meters of all the memories in one entry of sim.Switch.Memories.
	memories(kind sim.MemoryKind, vl units.VL) []*memoryMeter
	// endCycle checks and samples those memories, once the cycle's bytes have moved.
	endCycle()
}

// egressMemory is what the egress queues are made of.
type egressMemory interface {
	// hasRoom reports whether a queue can take its longest packet.
	hasRoom(*queue) bool
	// backsUp reports whether a queue that cannot send holds up the packets that ask for it.
	backsUp(*queue) bool
	occupancy(*queue) units.Bytes
	// backlog returns the copies that congestion marking counts.
	backlog(*queue) []*packetCopy
	// read notes that a packet is sent, and returns the first cycle in which its port may arbitrate again.
	read(length units.Bytes) units.Cycle
	// joinsInRelease reports whether a granted copy joins its queue in the release stage, and not in the transmit stage.
	joinsInRelease() bool
	// free comes just before a copy's vacate or discard.
	free(*packetCopy)
}

var cores = map[sim.Organisation]func(*chip) core{
	sim.FlatCrossbar:        newCrossbar,
	sim.BufferedCrosspoints: newCrosspoints,
	sim.Tiled:               newTiles,
	sim.SharedMemory:        newSharedMemory,
}

// separateQueues is the egressMemory of a chip in which each queue has memory of its own.
type separateQueues struct{}

func (separateQueues) hasRoom(q *queue) bool {
	return q.taken == 0 || q.taken+q.output.longest(q.vl) <= q.size()
}

func (separateQueues) backsUp(q *queue) bool          { return !q.open() }
func (separateQueues) occupancy(q *queue) units.Bytes { return q.taken }
func (separateQueues) backlog(q *queue) []*packetCopy { return slices.Concat(q.waiting, q.egress) }
func (separateQueues) read(units.Bytes) units.Cycle   { return 0 }
func (separateQueues) joinsInRelease() bool           { return false }
func (separateQueues) free(*packetCopy)               {}

// packetCopy is one copy of a packet, from its request until it has left by its output. A unicast packet has one.
type packetCopy struct {
	*resident
	queue *queue
	// In a chip with buffers, the last one that it entered.
	buffer   *buffer
	storedIn units.Cycle

	last           *transfer // into the egress queue
	egress, vacate units.Cycle
	departed       *packet.Packet // as it was sent or discarded; nil until then
	out            stream
}

// emitMemory reports a store or a free, which are events of the copy's output.
func (pc *packetCopy) emitMemory(kind sim.Kind, memory sim.MemoryKind, level units.Bytes, done units.Cycle) {
	pc.queue.output.emit(kind, pc.queue.vl, sim.Event{Packet: *cmp.Or(pc.departed, &pc.packet), In: pc.inputPort(), Memory: memory, Level: level, Done: done})
}

// cells counts the cells of a memory inside a core.
type cells int64

func (c *chip) cellsOf(length units.Bytes) cells { return cells(ceilDiv(length, c.Cell)) }

func (c *chip) bytesOf(n cells) units.Bytes { return units.Bytes(n) * c.Cell }
