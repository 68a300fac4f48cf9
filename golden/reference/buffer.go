package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// bundle is the copies of one packet that share a place in a request queue or a buffer.
type bundle struct {
	*resident
	copies []*packetCopy // that are still in it, in ascending order of output
	write  *transfer     // into its buffer
	offset units.Bytes   // where that write begins: after all the cells that the buffer has ever given out
}

// buffer is a row, column or crosspoint buffer: a FIFO in a ring of cells.
type buffer struct {
	memoryMeter
	chip           *chip
	kind           sim.MemoryKind
	capacity, used cells
	bundles        []*bundle

	taken      cells     // ever
	latestRead *transfer // out of it
	gone       *bundle   // the last one that gave its cells back
	goneBy     *transfer // which read it last
}

// bufferCells is the capacity of a buffer of an output VL.
func (c *chip) bufferCells(sizes sim.Sizes, vl units.VL) cells {
	if vl == units.VL15 {
		return c.cellsOf(vl15MTU + overhead)
	}
	return cells(sizes.Of(vl) / c.Cell)
}

// newBuffer makes the buffer that serves an input and an output, or a row or column that starts with them.
func (c *chip) newBuffer(kind sim.MemoryKind, capacity cells, in, out int) *buffer {
	return &buffer{memoryMeter: memoryMeter{in: units.Port(in + 1), out: units.Port(out + 1)}, chip: c, kind: kind, capacity: capacity}
}

func (b *buffer) level() units.Bytes { return b.chip.bytesOf(b.used) }

func (b *buffer) fits(r *resident) bool {
	return b.used+b.chip.cellsOf(r.packet.Length) <= b.capacity
}

// caughtUp reports whether a write that started now would overtake the read of the cells that were last given back.
func (b *buffer) caughtUp() bool {
	c := b.chip
	if !b.goneBy.inProgress(c.e.now) {
		return false
	}
	unread := c.bytesOf(c.cellsOf(b.gone.packet.Length)) - units.Bytes(c.e.now-b.goneBy.start)*c.Datapath
	return unread > c.bytesOf(b.capacity-b.used)
}

// store takes cells for the copies that a transfer starts to write.
func (b *buffer) store(write *transfer, copies ...*packetCopy) {
	c := b.chip
	n := c.cellsOf(write.packet.Length)
	b.bundles = append(b.bundles, &bundle{resident: write.resident, copies: copies, write: write, offset: c.bytesOf(b.taken)})
	b.used, b.taken, b.written = b.used+n, b.taken+n, b.written+c.bytesOf(n)
	for _, pc := range copies {
		pc.buffer, pc.storedIn = b, c.e.now
		pc.emitMemory(sim.Store, b.kind, b.level(), write.done)
	}
}

// front returns the copies of the first bundle, unless the one before it is still being read in a cycle.
func (b *buffer) front(cycle units.Cycle) []*packetCopy {
	if len(b.bundles) == 0 || b.goneBy.inProgress(cycle) {
		return nil
	}
	return b.bundles[0].copies
}

// request returns the copy that the buffer presents to an output in this cycle, or nil.
func (b *buffer) request(o *output) *packetCopy {
	now := b.chip.e.now
	if pc := copyTo(o, b.front(now)); pc != nil && pc.storedIn < now {
		return pc
	}
	return nil
}

func copyTo(o *output, copies []*packetCopy) *packetCopy {
	if i := slices.IndexFunc(copies, func(pc *packetCopy) bool { return pc.queue.output == o }); i >= 0 {
		return copies[i]
	}
	return nil
}

// readPortFree reports whether a merge can start a read of the buffer, or share one that starts in this cycle.
func (b *buffer) readPortFree() bool {
	now := b.chip.e.now
	return !b.latestRead.inProgress(now) || b.latestRead.start == now
}

// take starts the transfer of a presented copy, and gives the bundle's cells back if that is its last.
func (b *buffer) take(pc *packetCopy) *transfer {
	c, first := b.chip, b.bundles[0]
	n := c.cellsOf(pc.packet.Length)
	if !b.latestRead.inProgress(c.e.now) {
		b.latestRead = c.startTransfer(pc.resident, first.write)
		b.read += c.bytesOf(n)
	}
	if b.latestRead.start != c.e.now || b.latestRead.resident != pc.resident {
		pc.from.fail(pc.packet.VL, "a %s buffer is read in two places at once", b.kind)
	}
	first.copies = slices.DeleteFunc(first.copies, func(other *packetCopy) bool { return other == pc })
	if len(first.copies) == 0 {
		b.bundles, b.used, b.gone, b.goneBy = b.bundles[1:], b.used-n, first, b.latestRead
		pc.emitMemory(sim.Free, b.kind, b.level(), 0)
	}
	return b.latestRead
}

// endCycle samples the buffer, and checks that no byte has been written where one is still to be read.
func (b *buffer) endCycle() {
	if b.used == 0 {
		return
	}
	b.levels.sample(b.level())
	oldest := b.bundles[0].offset
	if b.gone != nil && !b.goneBy.complete() {
		oldest = b.gone.offset + b.goneBy.moved
	}
	newest := b.bundles[len(b.bundles)-1]
	if over := newest.offset + newest.write.moved - oldest - b.chip.bytesOf(b.capacity); over > 0 {
		newest.from.fail(newest.packet.VL, "a write overtakes the read of a %s buffer by %d bytes", b.kind, over)
	}
}
