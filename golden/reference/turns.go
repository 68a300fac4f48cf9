package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// turnTaker is a core as the aggregation engine sees it, with which it shares the egress queues.
type turnTaker interface {
	// competes reports whether the core has a packet that asks for room in a queue.
	competes(*queue) bool
	// committed reports whether the core has promised the next place in a queue.
	committed(*queue) bool
	// write takes room for a packet of the engine.
	write(*packetCopy)
}

// turns is what an output VL keeps so that the engine and the core take turns at it.
type turns struct {
	engineWasLast bool // to get room
	claimed       bool
}

// openToCore is open, as the allocate stage sees it.
func (q *queue) openToCore() bool { return !q.claimed && q.open() }

// canTake reports whether the queue can take a packet from the engine.
func (q *queue) canTake() bool {
	core := q.output.chip.core
	return q.open() && !core.committed(q) && (!q.engineWasLast || !core.competes(q))
}

// claim keeps the core from a queue that could not take the engine's packet, unless it is the core's turn.
func (q *queue) claim() { q.claimed = !q.engineWasLast }

// inject puts a packet of the engine in the egress queue. All its bytes are there at once.
func (q *queue) inject(pk packet.Packet) {
	pc := &packetCopy{resident: &resident{flight: &flight{packet: pk}}, queue: q, last: &transfer{moved: pk.Length}}
	q.output.chip.core.write(pc)
	q.turns = turns{engineWasLast: true}
	q.join(pc)
	q.output.emit(sim.Emit, q.vl, sim.Event{Packet: pk, Level: q.taken})
}

// fromEngine reports whether the packet was made in this chip.
func (r *resident) fromEngine() bool { return r.from == nil }

// inputPort is the port by which the packet came in.
func (r *resident) inputPort() units.Port {
	if r.fromEngine() {
		return units.ManagementPort
	}
	return r.from.Port
}

// awaitsGranted reports whether a granted packet has yet to join the queue.
func (q *queue) awaitsGranted() bool {
	return slices.ContainsFunc(q.output.granted, func(pc *packetCopy) bool { return pc.queue == q })
}

func (separateQueues) write(pc *packetCopy) { pc.queue.takeOwnRoom(pc) }

func (*crossbar) competes(q *queue) bool { return len(q.waiting) > 0 }

func (x *crossbar) committed(q *queue) bool {
	col := x.columns[q.output.index]
	return q.awaitsGranted() || col.reserving && col.picked.queue == q
}

func (b *buffered) competes(q *queue) bool {
	return slices.ContainsFunc(b.merges[q.output.index].sources[q.vl], func(last *buffer) bool { return len(last.bundles) > 0 })
}

func (*buffered) committed(q *queue) bool { return q.awaitsGranted() }

func (m *sharedMemory) competes(q *queue) bool {
	return firstFrom(0, len(m.Ports), m.accounts[q].requests.has) != none
}

func (*sharedMemory) committed(*queue) bool { return false }

func (m *sharedMemory) write(pc *packetCopy) {
	m.store(pc)
	m.takeWriteSlots(pc.last, pc.packet.Length)
}
