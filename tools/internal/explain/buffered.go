package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// buffered is the core with a buffer at each crosspoint, and the two ends of the tiled one:
// each input's bus fills its first buffers, and each output's bus empties its last ones.
type buffered struct {
	timers *timers
	ports  []*port
	size   int // the outputs that a first buffer serves, and the inputs that a last one does

	firstKind sim.MemoryKind
	sizes     map[sim.MemoryKind]*[16]units.Bytes // by VL
	buffers   map[bufferKey]*coreBuffer           // made on first use
	inputs    []busInput                          // by port
	leaving   *leg                                // between its Free and its Grant
}

// bufferKey names a buffer by the first input and the first output that it serves.
type bufferKey struct {
	kind    sim.MemoryKind
	in, out units.Port
	vl      units.VL
}

// coreBuffer is a row, column or crosspoint buffer.
type coreBuffer struct {
	room     units.Bytes
	legs     []*leg // in order, until each starts to leave
	requests []*leg // of a first buffer: its request queue

	freed       freedCells
	unreadUntil units.Cycle // a write would overtake the read of those cells

	// Of a row buffer.
	reading  transfer
	first    *visit // of the line
	blocked  waitLog
	caughtUp units.Cycle
}

// freedCells is those that a buffer last gave back.
type freedCells struct {
	flow  flow
	at    units.Cycle
	bytes units.Bytes
}

type busInput struct {
	waiting contentions
	reading flow // in the latest transfer
}

var fillers = map[sim.MemoryKind]role{sim.RowBuffer: filledRow, sim.ColumnBuffer: filledColumn, sim.CrosspointBuffer: filledCrosspoint}

var storeSteps = map[sim.MemoryKind]Step{
	sim.RowBuffer: StepInRow, sim.ColumnBuffer: StepInColumn, sim.CrosspointBuffer: StepInCrosspoint, sim.CentralMemory: StepAdmitted,
}

func newBuffered(s *sim.Switch, ports []*port, t *timers, first sim.MemoryKind, size int) *buffered {
	b := &buffered{
		timers: t, ports: ports, size: size, firstKind: first,
		sizes: map[sim.MemoryKind]*[16]units.Bytes{}, buffers: map[bufferKey]*coreBuffer{}, inputs: make([]busInput, len(ports)),
	}
	for _, m := range s.Memories() {
		if b.sizes[m.Kind] == nil {
			b.sizes[m.Kind] = new([16]units.Bytes)
		}
		b.sizes[m.Kind][m.VL] = m.Size
	}
	return b
}

// firstOfRun returns the first port of the row or column that a port is in.
func (b *buffered) firstOfRun(p units.Port) units.Port { return p - units.Port(int(p-1)%b.size) }

// buffer returns the one of a kind on the way from an input to an output VL.
func (b *buffered) buffer(kind sim.MemoryKind, in, out *port, vl units.VL) *coreBuffer {
	key := bufferKey{kind, in.At.Port, b.firstOfRun(out.At.Port), vl}
	if kind == sim.ColumnBuffer {
		key.in, key.out = b.firstOfRun(in.At.Port), out.At.Port
	}
	buffer := b.buffers[key]
	if buffer == nil {
		buffer = &coreBuffer{room: b.sizes[kind][vl]}
		b.buffers[key] = buffer
	}
	return buffer
}

// bufferOf returns the buffer that a Store or a Free is about.
func (b *buffered) bufferOf(e *sim.Event, out *port) *coreBuffer {
	return b.buffer(e.Memory, b.ports[e.In], out, e.VL)
}

// setLevel applies a Store or a Free to a buffer, for whose room some writers wait.
func (b *buffered) setLevel(e *sim.Event, buffer *coreBuffer, writers *contentions) {
	room, chip := b.sizes[e.Memory][e.VL]-e.Level, b.ports[e.Port].Chip
	if e.Kind == sim.Free {
		buffer.freed = freedCells{flowOf(&e.Packet), e.Cycle, room - buffer.room}
	}
	buffer.room, buffer.unreadUntil = room, 0
	if unread := buffer.freed.bytes - room; unread > 0 && chip.Datapath%chip.Cell != 0 {
		buffer.unreadUntil = buffer.freed.at + units.Cycle((unread+chip.Datapath-1)/chip.Datapath)
	}
	if buffer.unreadUntil > e.Cycle {
		b.timers.Push(buffer.unreadUntil.Tick(), writers.catchUp)
	}
}

// lacksRoom reports whether a packet does not fit in a buffer, whose first packet is then to blame.
func (b *coreBuffer) lacksRoom(l *leg) bool { return len(b.legs) > 0 && l.from.packet.Length > b.room }

func (b *buffered) atInput(now units.Cycle, l *leg) place {
	in, out, vl := l.from.in, l.out, l.vl
	return b.inputs[in.At.Port].waiting.find(now, contention{in: in, out: out, vl: vl, outlook: &out.lane(vl).upstream, blame: b.blameInput})
}

// blameInput says why a request queue did not move. An input leaves its bus idle only if no queue is ready.
func (b *buffered) blameInput(c *contention) obstacle {
	switch first := b.buffer(b.firstKind, c.in, c.out, c.vl); {
	case len(first.requests) == 0:
	case first.lacksRoom(first.requests[0]):
		return obstacle{first.legs[0].flow(), fillers[b.firstKind]}
	case first.unreadUntil > c.since:
		return obstacle{first.freed.flow, fillers[b.firstKind]}
	}
	return obstacle{b.inputs[c.in.At.Port].reading, heldInput}
}

func (b *buffered) request(now units.Cycle, l *leg) {
	l.waitIn(b.atInput(now, l))
	first := b.buffer(b.firstKind, l.from.in, l.out, l.vl)
	first.requests = append(first.requests, l)
}

func (b *buffered) observe(e *sim.Event, p *port) {
	switch e.Kind {
	case sim.Store:
		b.landInLast(e.Cycle, b.storeFirst(e, p))
	case sim.Free:
		b.inputs[e.In].waiting.catchUp(e.Cycle)
		b.freeLast(e, p, &b.inputs[e.In].waiting)
	}
}

// storeFirst moves a leg from its request queue to its first buffer.
func (b *buffered) storeFirst(e *sim.Event, out *port) *leg {
	input, buffer := &b.inputs[e.In], b.bufferOf(e, out)
	input.waiting.catchUp(e.Cycle)
	l := takeFor(&buffer.requests, out)
	input.reading, l.crossedAt = l.flow(), e.Done
	b.store(e, buffer, l, &input.waiting)
	return l
}

// store puts a leg, whose waits are logged, in a buffer.
func (b *buffered) store(e *sim.Event, buffer *coreBuffer, l *leg, writers *contentions) {
	l.reach(storeSteps[e.Memory], e.Cycle)
	buffer.legs = append(buffer.legs, l)
	b.setLevel(e, buffer, writers)
}

// landInLast has a leg wait in its last buffer from the next cycle on. Its output accounts for
// all of that wait, since the bus there is never idle while a packet can use it.
func (b *buffered) landInLast(now units.Cycle, l *leg) {
	b.timers.Push((now + 1).Tick(), func(now units.Cycle) {
		l.out.catchUp(now)
		l.out.subscribe(l.vl, &l.out.lane(l.vl).next, &l.subscriptions[0], &l.inCore)
	})
}

func (b *buffered) freeLast(e *sim.Event, out *port, writers *contentions) {
	buffer := b.bufferOf(e, out)
	b.leaving = pop(&buffer.legs)
	b.setLevel(e, buffer, writers)
}

func (b *buffered) grant(*sim.Event, *port, *port) *leg { return b.leaving }

func (*buffered) hasRoom(out *port, vl units.VL) bool { return out.lanes[vl].room.Open() }

func (b *buffered) close(end units.Cycle) (inside []*leg) {
	for i := range b.inputs {
		b.inputs[i].waiting.catchUp(end)
	}
	for _, buffer := range b.buffers {
		inside = append(inside, buffer.legs...)
	}
	return inside
}

// takeFor removes the first leg for an output from a queue. Only the copies of its own packet can be ahead of it.
func takeFor(queue *[]*leg, out *port) *leg {
	i := slices.IndexFunc(*queue, func(l *leg) bool { return l.out == out })
	l := (*queue)[i]
	copy((*queue)[1:], (*queue)[:i])
	pop(queue)
	return l
}
