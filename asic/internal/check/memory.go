package check

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// sharedMemory is the organisation whose egress queues lie in one memory of cells and banks.
type sharedMemory struct {
	*builtIn
	queues           [][16]memoryQueue // by port and VL
	lent             units.Bytes       // to all queues, beyond their reserves
	writing, reading banks
	readUntil        []units.Cycle // by port: when the banks have read the last packet that it sent
}

// memoryQueue is what an egress queue has of the memory.
type memoryQueue struct {
	held     units.Bytes
	requests map[units.Port]*queue[*stay] // by input, until they are admitted
	admitted map[admission]int            // and not yet written
	lastSent identity
	freed    *freeing // whose vacate or discard is still to come
}

// admission is a packet from an input, or from the aggregation engine as input 0.
type admission struct {
	in units.Port
	id identity
}

type freeing struct {
	id identity
	at units.Cycle
}

// banks is the next free slot for writing, or for reading. A cycle has a slot for each bank.
type banks int64

// use gives the event's packet its slots, and returns the next free one.
func (b *banks) use(x *sharedMemory) int64 {
	cells := x.chip.InCells(x.event.Packet.Length) / x.chip.Cell
	*b = max(*b, banks(x.event.Cycle)*banks(x.chip.Banks)) + banks(cells)
	return int64(*b)
}

func newSharedMemory(common *builtIn) *sharedMemory {
	return &sharedMemory{builtIn: common, queues: make([][16]memoryQueue, len(common.ports)), readUntil: make([]units.Cycle, len(common.ports))}
}

func (x *sharedMemory) queue(out units.Port, vl units.VL) *memoryQueue {
	q := &x.queues[out][vl]
	if q.requests == nil {
		q.requests, q.admitted = map[units.Port]*queue[*stay]{}, map[admission]int{}
	}
	return q
}

func (x *sharedMemory) observe(p *port) {
	switch e := x.event; {
	case e.Kind == sim.Request:
		if s := x.request(p); s != nil {
			entry(x.queue(e.Out, e.OutVL).requests, e.Port).push(s)
		}
	case e.Kind == sim.Grant:
		x.grant()
	case e.Kind == sim.Emit:
		x.engine.emit(p)
		x.writing.use(x)
		x.join(units.ManagementPort, e.Port, e.VL, x.egress().emitted())
	case e.Kind == sim.Reset:
		x.engine.reset()
	case e.Kind == sim.Vacate:
		x.wasFreed(x.queue(e.Port, e.VL).lastSent)
		x.egress().vacate()
	case e.Kind == sim.Discard:
		x.wasFreed(identify(&e.Packet))
		x.egress().discard()
	case e.Memory != sim.CentralMemory:
		x.fail("organisation %s has no memory %q", x.chip.Organisation, e.Memory)
	case e.Kind == sim.Store:
		x.admit(p)
	default:
		x.free(p)
	}
}

func (x *sharedMemory) admit(out *port) {
	e, q := x.event, x.queue(x.event.Port, x.event.VL)
	if e.In != units.ManagementPort {
		requests := entry(q.requests, e.In)
		if requests.empty() || (*requests.front()).id != identify(&e.Packet) {
			x.fail("it is stored without a request, or ahead of an earlier one of its input")
			return
		}
		requests.pop()
		x.egress().requested -= e.Packet.Length
		x.engine.coreTookRoom(out, e.VL)
	}
	longest := x.chip.InCells(min(out.Longest(e.VL), out.Settings.Egress[e.VL]))
	if limit := x.limit(out, q); q.held+max(longest, x.chip.InCells(e.Packet.Length)) > limit {
		x.fail("the queue holds %d bytes, and its limit of %d leaves no room for a packet of %d", q.held, limit, longest)
	}
	q.admitted[admission{e.In, identify(&e.Packet)}]++
	x.egress().taken += e.Packet.Length
	x.hold(out, q, x.chip.InCells(e.Packet.Length))
}

// limit returns the most that the event's queue may hold now.
func (x *sharedMemory) limit(out *port, q *memoryQueue) units.Bytes {
	pool, cell := x.chip.Memory, x.chip.Cell
	if x.event.VL == units.VL15 {
		return x.reserve(out)
	}
	free := pool.Size/cell*cell - x.lent + x.loan(out, q)
	if pool.Cap != 0 {
		return x.reserve(out) + min(free, pool.Cap)
	}
	return x.reserve(out) + free*units.Bytes(pool.Alpha)/units.Bytes(sim.AlphaOne+pool.Alpha)
}

func (x *sharedMemory) reserve(out *port) units.Bytes {
	return x.chip.InCells(out.Settings.Egress[x.event.VL])
}

func (x *sharedMemory) loan(out *port, q *memoryQueue) units.Bytes {
	return max(q.held-x.reserve(out), 0)
}

// hold changes what the event's queue holds.
func (x *sharedMemory) hold(out *port, q *memoryQueue, more units.Bytes) {
	x.lent -= x.loan(out, q)
	q.held += more
	x.lent += x.loan(out, q)
	if q.held != x.event.Level {
		x.fail("the queue's cells hold %d bytes, and are said to hold %d", q.held, x.event.Level)
	}
}

func (x *sharedMemory) grant() {
	e, s := x.event, x.granted()
	if s == nil {
		return
	}
	x.checkTransfer(s.tail.Edge())
	if x.read(e.Port, s, 1, true) && x.writing.use(x) > int64(e.Done)*int64(x.chip.Banks) {
		x.fail("it is written by cycle %d, and the banks are busy until slot %d, at %d a cycle", e.Done, x.writing, x.chip.Banks)
	}
	x.join(e.Port, e.Out, e.OutVL, x.outputs[e.Out].egress[e.OutVL].granted(s))
}

// join puts a packet that is being written in its egress queue. Inputs write side by side, so it may be there before one that started earlier.
func (x *sharedMemory) join(in, out units.Port, vl units.VL, p queued) {
	admitted, egress := x.queue(out, vl).admitted, &x.outputs[out].egress[vl]
	key := admission{in, p.id}
	switch admitted[key]--; {
	case admitted[key] < 0:
		x.fail("it is written without having been admitted")
	case admitted[key] == 0:
		delete(admitted, key)
	}
	if egress.taken != x.event.Level {
		x.fail("the egress queue of port %d holds %d bytes, and is said to hold %d", out, egress.taken, x.event.Level)
	}
	egress.packets.insert(p, func(ahead *queued) bool { return ahead.joins > p.joins })
}

func (x *sharedMemory) transmit(out *port) {
	e := x.event
	if e.VL != units.VL15 && e.Cycle < x.readUntil[e.Port] {
		x.fail("it is sent while the banks read the port's last packet, until cycle %d", x.readUntil[e.Port])
	}
	x.readUntil[e.Port] = units.Cycle(x.reading.use(x) / int64(x.chip.Banks))
	x.queue(e.Port, e.VL).lastSent = identify(&e.Packet)
	x.builtIn.transmit(out)
}

func (x *sharedMemory) free(out *port) {
	e, q := x.event, x.queue(x.event.Port, x.event.VL)
	if q.freed != nil {
		x.fail("the packet that gave its cells back in cycle %d has not left the queue", q.freed.at)
	}
	q.freed = &freeing{identify(&e.Packet), e.Cycle}
	x.hold(out, q, -x.chip.InCells(e.Packet.Length))
}

// wasFreed judges the end of a packet's time in its egress queue.
func (x *sharedMemory) wasFreed(id identity) {
	q := x.queue(x.event.Port, x.event.VL)
	if q.freed == nil || *q.freed != (freeing{id, x.event.Cycle}) {
		x.fail("the packet that leaves the queue has not given its cells back in this cycle")
	}
	q.freed = nil
}
