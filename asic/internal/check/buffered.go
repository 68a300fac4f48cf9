package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// buffered is the organisations with FIFOs inside: a packet passes a crosspoint, or a row and a column buffer.
type buffered struct {
	*builtIn
	first, last sim.MemoryKind // on a packet's way
	sizes       [sim.CentralMemory][16]units.Bytes
	buffers     map[place]*fifo
	rowMerges   map[place]units.Cycle // when each is idle, by the place of the column buffer that it fills on VL 0
}

// place names a buffer by the input or row, and the output or column, that it serves.
type place struct {
	kind     sim.MemoryKind
	from, to units.Port
	vl       units.VL
}

type fifo struct {
	requests queue[*bundle] // of a first buffer: the input's request queue for it
	bundles  queue[*bundle]
	held     units.Bytes
	lastRead read
	reading  units.Bytes // the cells that were given back as that read started
}

// bundle is the copies of a packet that take their cells in a buffer together.
type bundle struct {
	packet       *stay
	outs         []units.Port // of the copies that are still to leave
	written      int          // copies that have been stored
	stored, done units.Cycle  // the transfer that stored them
	freed        units.Cycle  // when it gave its cells back; 0 until then
}

func newBuffered(common *builtIn) *buffered {
	x := &buffered{
		builtIn: common, first: sim.CrosspointBuffer, last: sim.CrosspointBuffer,
		buffers: map[place]*fifo{}, rowMerges: map[place]units.Cycle{},
	}
	if x.chip.Organisation == sim.Tiled {
		x.first, x.last = sim.RowBuffer, sim.ColumnBuffer
	}
	for _, m := range x.chip.Memories() {
		x.sizes[m.Kind][m.VL] = m.Size
	}
	return x
}

// place returns the buffer of a kind between an input and an output VL.
func (x *buffered) place(kind sim.MemoryKind, in, out units.Port, vl units.VL) place {
	switch size := units.Port(x.chip.Tiles.Size); kind {
	case sim.RowBuffer:
		out = (out - 1) / size
	case sim.ColumnBuffer:
		in = (in - 1) / size
	}
	return place{kind, in, out, vl}
}

// buffer returns the buffer of a kind on the way of the packet of a store or a free.
func (x *buffered) buffer(kind sim.MemoryKind) *fifo {
	return entry(x.buffers, x.place(kind, x.event.In, x.event.Port, x.event.VL))
}

func (x *buffered) observe(p *port) {
	switch e := x.event; {
	case e.Kind == sim.Request:
		x.enqueue(x.request(p))
	case e.Kind == sim.Grant:
		x.grant()
	case e.Kind != sim.Store && e.Kind != sim.Free:
		x.builtIn.observe(p)
	case e.Memory != x.first && e.Memory != x.last:
		x.fail("organisation %s has no memory %q", x.chip.Organisation, e.Memory)
	case x.port(e.In) == nil:
	case e.Kind == sim.Free:
		x.free()
	case e.Memory == x.first:
		x.storeFromInput()
	default:
		x.storeFromRow()
	}
}

// enqueue puts a request in the queue for its first buffer.
func (x *buffered) enqueue(s *stay) {
	if s == nil {
		return
	}
	e := x.event
	requests := &entry(x.buffers, x.place(x.first, e.Port, e.Out, e.OutVL)).requests
	if requests.empty() || (*requests.back()).packet != s {
		requests.push(&bundle{packet: s})
	}
	b := *requests.back()
	b.outs = append(b.outs, e.Out)
}

func (x *buffered) storeFromInput() {
	e, f := x.event, x.buffer(x.first)
	b := x.leading(&f.requests)
	if b == nil || b.outs[b.written] != e.Port {
		x.fail("it is stored without a request, or ahead of an earlier one for this buffer")
		return
	}
	if b.written > 0 && b.stored != e.Cycle {
		x.fail("the other copies of its bundle were stored in cycle %d", b.stored)
	}
	x.checkTransfer(b.packet.tail.Edge())
	x.read(e.In, b.packet, 1, true)
	x.write(f, b)
	if b.written == len(b.outs) {
		f.requests.pop()
	}
}

func (x *buffered) storeFromRow() {
	e := x.event
	b := x.takeOut(x.buffer(sim.RowBuffer), e.Port)
	if b == nil {
		return
	}
	x.checkTransfer(b.done)
	merge := x.place(sim.ColumnBuffer, e.In, e.Port, 0)
	if x.rowMerges[merge] > e.Cycle {
		x.fail("its row's merge carries another packet until cycle %d", x.rowMerges[merge])
	}
	x.rowMerges[merge] = e.Done
	x.write(x.buffer(sim.ColumnBuffer), &bundle{packet: b.packet, outs: []units.Port{e.Port}})
}

func (x *buffered) grant() {
	e, s := x.event, x.granted()
	if s == nil {
		return
	}
	if b := x.takeOut(entry(x.buffers, x.place(x.last, e.Port, e.Out, e.OutVL)), e.Out); b != nil {
		x.carry(s, b.done)
	}
}

// leading returns the first bundle of a queue if that is the event's packet, and otherwise nil.
func (x *buffered) leading(q *queue[*bundle]) *bundle {
	if q.empty() || (*q.front()).packet.id != identify(&x.event.Packet) {
		return nil
	}
	return *q.front()
}

// write stores a copy. The first of a bundle takes the cells.
func (x *buffered) write(f *fifo, b *bundle) {
	e := x.event
	if b.written == 0 {
		unread := f.reading - units.Bytes(e.Cycle-f.lastRead.start)*x.chip.Datapath
		if room := x.sizes[e.Memory][e.VL] - f.held; f.lastRead.done > e.Cycle && unread > room {
			x.fail("its write overtakes a read: %d bytes are free, and %d are still to be read", room, unread)
		}
		b.stored, b.done = e.Cycle, e.Done
		f.bundles.push(b)
		f.held += x.chip.InCells(e.Packet.Length)
	}
	b.written++
	x.checkLevel(f)
}

func (x *buffered) checkLevel(f *fifo) {
	if e, size := x.event, x.sizes[x.event.Memory][x.event.VL]; f.held != e.Level || f.held > size {
		x.fail("the %s buffer holds %d of %d bytes, and is said to hold %d", e.Memory, f.held, size, e.Level)
	}
}

func (x *buffered) free() {
	e, f := x.event, x.buffer(x.event.Memory)
	b := x.leading(&f.bundles)
	if b == nil || b.freed != 0 || len(b.outs) != 1 || b.outs[0] != e.Port {
		x.fail("it gives its cells back twice, or is not the last copy of the buffer's first bundle")
		return
	}
	b.freed = e.Cycle
	f.held -= x.chip.InCells(e.Packet.Length)
	x.checkLevel(f)
}

// takeOut judges the start of a copy's transfer out of a buffer, and returns its bundle, or fails.
func (x *buffered) takeOut(f *fifo, out units.Port) *bundle {
	e, b := x.event, x.leading(&f.bundles)
	if b == nil || b == x.leading(&f.requests) || !slices.Contains(b.outs, out) {
		x.fail("it is not at the front of the buffer that it leaves")
		return nil
	}
	this := read{b.packet, e.Cycle, e.Done}
	switch {
	case e.Cycle <= b.stored:
		x.fail("it leaves a buffer in the cycle in which it was stored")
	case f.lastRead.done > e.Cycle && f.lastRead != this:
		x.fail("its buffer's read port is busy until cycle %d", f.lastRead.done)
	case len(b.outs) == 1 && b.freed != e.Cycle:
		x.fail("it leaves a buffer, and does not give its cells back in that cycle")
	}
	f.lastRead, f.reading = this, 0
	if b.outs = slices.DeleteFunc(b.outs, func(p units.Port) bool { return p == out }); len(b.outs) == 0 {
		f.bundles.pop()
		f.reading = x.chip.InCells(e.Packet.Length)
	}
	return b
}
