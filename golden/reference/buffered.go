package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// buffered is what crosspoints and tiles have in common: inputs that write into first buffers, and a
// merge at each output that reads the last ones.
type buffered struct {
	*chip
	separateQueues
	width   int       // the outputs that share a first buffer
	feeders []*feeder // by input
	merges  []*merge  // by output; nil where there is no link
	buffers map[bufferClass][]*buffer
	all     []*buffer
}

// bufferClass names the buffers of one entry of sim.Switch.Memories.
type bufferClass struct {
	kind sim.MemoryKind
	vl   units.VL
}

// feeder is an input's request queues, and the bus that serves them.
type feeder struct {
	inputBus
	lines     [16][]*line // by output VL, and then by output or column
	queued    int         // bundles in all of them
	vlPointer int
	pointers  [16]int
}

// line is a request queue and its first buffer.
type line struct {
	requests []*bundle
	buffer   *buffer
}

func (l *line) fits() bool { return len(l.requests) > 0 && l.buffer.fits(l.requests[0].resident) }

func (l *line) ready() bool { return l.fits() && !l.buffer.caughtUp() }

// holds reports whether the request queue has a packet of an input VL.
func (l *line) holds(vl units.VL) bool {
	return slices.ContainsFunc(l.requests, func(b *bundle) bool { return b.packet.VL == vl })
}

func newBuffered(c *chip, width int, first sim.MemoryKind, sizes sim.Sizes) *buffered {
	n := len(c.Ports)
	b := &buffered{chip: c, width: width, merges: make([]*merge, n), buffers: map[bufferClass][]*buffer{}}
	for in := range n {
		f := &feeder{}
		for _, vl := range c.outputVLs() {
			for out := 0; out < n; out += width {
				f.lines[vl] = append(f.lines[vl], &line{buffer: b.addBuffer(first, sizes, vl, in, out)})
			}
		}
		b.feeders = append(b.feeders, f)
	}
	return b
}

func (b *buffered) addBuffer(kind sim.MemoryKind, sizes sim.Sizes, vl units.VL, in, out int) *buffer {
	made, class := b.newBuffer(kind, b.bufferCells(sizes, vl), in, out), bufferClass{kind, vl}
	b.buffers[class], b.all = append(b.buffers[class], made), append(b.all, made)
	return made
}

// outputVLs lists the VLs that the chip has memory for or that any output has, in ascending order.
func (c *chip) outputVLs() (vls []units.VL) {
	for vl := range units.VL(16) {
		if int(vl) < c.DataVLs() || slices.ContainsFunc(c.outputs, func(o *output) bool { return o != nil && o.byVL[vl] != nil }) {
			vls = append(vls, vl)
		}
	}
	return vls
}

// firstBuffers returns those of some inputs that lead to an output VL.
func (b *buffered) firstBuffers(feeders []*feeder, o *output, vl units.VL) (buffers []*buffer) {
	for _, f := range feeders {
		buffers = append(buffers, f.lines[vl][o.index/b.width].buffer)
	}
	return buffers
}

func (b *buffered) lineOf(pc *packetCopy) *line {
	return b.feeders[pc.from.index].lines[pc.queue.vl][pc.queue.output.index/b.width]
}

func (b *buffered) latency() units.Cycle { return max(b.Pipeline, 1) }

func (b *buffered) request(pc *packetCopy) {
	l := b.lineOf(pc)
	if n := len(l.requests); n == 0 || l.requests[n-1].resident != pc.resident {
		l.requests = append(l.requests, &bundle{resident: pc.resident})
		b.feeders[pc.from.index].queued++
	}
	last := l.requests[len(l.requests)-1]
	last.copies = append(last.copies, pc)
}

func (b *buffered) release(port int) { b.feeders[port].release(b.e.now) }

// mergeOutputs is step 1 of the allocate stage.
func (b *buffered) mergeOutputs() {
	each(b.merges, func(m *merge) {
		o := m.output
		pc := m.run(func(q *queue, _ int) bool { return q.openToCore() })
		if pc == nil {
			return
		}
		if o.overAge(pc) {
			m.transfer.cancel()
			pc.buffer.read -= b.bytesOf(b.cellsOf(pc.packet.Length))
		}
		pc.queue.takeOwnRoom(pc)
		o.grant(pc, m.transfer)
	})
}

// feed is step 3 of the allocate stage.
func (b *buffered) feed() {
	for _, f := range b.feeders {
		if f.queued == 0 || f.transfer.inProgress(b.e.now) {
			continue
		}
		picked := f.pick()
		if picked == nil {
			continue
		}
		r, lines := picked.requests[0].resident, []*line{picked}
		if r.packet.DLID.Multicast() {
			r, lines = f.oldestMulticast(r)
		}
		f.transfer, f.copies = b.startTransfer(r, nil), 0
		for _, l := range lines {
			copies := l.requests[0].copies
			l.requests, f.queued, f.copies = l.requests[1:], f.queued-1, f.copies+len(copies)
			l.buffer.store(f.transfer, copies...)
		}
	}
}

// pick returns a ready queue, or nil, and moves the pointers past it.
func (f *feeder) pick() *line {
	hasReady := func(vl int) bool { return slices.ContainsFunc(f.lines[vl], (*line).ready) }
	vl := int(units.VL15)
	if !hasReady(vl) {
		vl = firstFrom(f.vlPointer, sim.MaxDataVLs, hasReady)
		if vl == none {
			return nil
		}
		f.vlPointer = vl + 1
	}
	lines := f.lines[vl]
	i := firstFrom(f.pointers[vl], len(lines), func(i int) bool { return lines[i].ready() })
	f.pointers[vl] = i + 1
	return lines[i]
}

// oldestMulticast returns the packet to read in place of a multicast packet that was picked, and the ready queues that start with it.
func (f *feeder) oldestMulticast(picked *resident) (oldest *resident, lines []*line) {
	ready := slices.DeleteFunc(slices.Concat(f.lines[:]...), func(l *line) bool { return !l.ready() })
	oldest = picked
	for _, l := range ready {
		if r := l.requests[0].resident; r.packet.DLID.Multicast() && r.packet.VL == picked.packet.VL && r.arrivedBefore(oldest) {
			oldest = r
		}
	}
	return oldest, slices.DeleteFunc(ready, func(l *line) bool { return l.requests[0].resident != oldest })
}

// waitsThrough is core.waitsFor, given what a request queue waits for if its first bundle does not fit.
func (b *buffered) waitsThrough(in *input, vl units.VL, blockers func(*line) []*queue) (all []*queue) {
	for _, l := range slices.Concat(b.feeders[in.index].lines[:]...) {
		if !l.holds(vl) {
			continue
		}
		if l.fits() || len(blockers(l)) == 0 {
			return nil
		}
		all = append(all, blockers(l)...)
	}
	return all
}

func (b *buffered) memories(kind sim.MemoryKind, vl units.VL) (meters []*memoryMeter) {
	for _, buffer := range b.buffers[bufferClass{kind, vl}] {
		meters = append(meters, &buffer.memoryMeter)
	}
	return meters
}

func (b *buffered) endCycle() {
	for _, buffer := range b.all {
		buffer.endCycle()
	}
}
