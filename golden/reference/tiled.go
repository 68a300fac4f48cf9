package reference

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// tiles is the core whose sub-crossbars lie between row buffers and column buffers.
type tiles struct {
	*buffered
	rowMerges [][]*rowMerge // by output and row; none where there is no link
}

// rowMerge takes one row's packets for one output into their column buffers.
type rowMerge struct {
	*merge
	into [16]*buffer // by VL
}

func newTiles(c *chip) core {
	n, size := len(c.Ports), c.Tiles.Size
	t := &tiles{buffered: newBuffered(c, size, sim.RowBuffer, c.Tiles.Row), rowMerges: make([][]*rowMerge, n)}
	for in := 0; in < n; in += size {
		for out, o := range c.outputs {
			m := &rowMerge{}
			for _, vl := range c.outputVLs() {
				m.into[vl] = t.addBuffer(sim.ColumnBuffer, c.Tiles.Column, vl, in, out)
			}
			if o != nil {
				m.merge = newMerge(o, func(vl units.VL) []*buffer { return t.firstBuffers(t.feeders[in:in+size], o, vl) })
				t.rowMerges[out] = append(t.rowMerges[out], m)
			}
		}
	}
	each(c.outputs, func(o *output) {
		t.merges[o.index] = newMerge(o, func(vl units.VL) (columns []*buffer) {
			for _, m := range t.rowMerges[o.index] {
				columns = append(columns, m.into[vl])
			}
			return columns
		})
	})
	return t
}

func (t *tiles) passes(vl units.VL, length units.Bytes) bool {
	return t.cellsOf(length) <= min(t.bufferCells(t.Tiles.Row, vl), t.bufferCells(t.Tiles.Column, vl))
}

func (t *tiles) allocate() {
	t.mergeOutputs()
	for _, merges := range t.rowMerges {
		for _, m := range merges {
			if pc := m.run(m.offers); pc != nil {
				m.into[pc.queue.vl].store(m.transfer, pc)
			}
		}
	}
	t.feed()
}

// offers lets a candidate that cannot go keep its turn.
func (m *rowMerge) offers(q *queue, candidate int) bool {
	source := m.sources[q.vl][candidate]
	if into := m.into[q.vl]; into.fits(source.request(m.output).resident) && !into.caughtUp() && source.readPortFree() {
		return true
	}
	m.pointers[q.vl] = candidate
	return false
}

// jammed reports whether a VL's pointer is at a request that does not fit.
func (m *rowMerge) jammed(vl units.VL, cycle units.Cycle) bool {
	if m.pointers[vl] == len(m.sources[vl]) { // only a search wraps round
		return false
	}
	pc := copyTo(m.output, m.sources[vl][m.pointers[vl]].front(cycle))
	return pc != nil && !m.into[vl].fits(pc.resident)
}

func (t *tiles) waitsFor(in *input, vl units.VL) []*queue {
	last := t.e.now - 1
	return t.waitsThrough(in, vl, func(l *line) (queues []*queue) {
		for _, pc := range l.buffer.front(last) {
			if !t.rowMerges[pc.queue.output.index][in.index/t.width].jammed(pc.queue.vl, last) {
				return nil
			}
			queues = append(queues, pc.queue)
		}
		return queues
	})
}

func (t *tiles) rowBlocks(pc *packetCopy) bool {
	if pc.packet.DLID.Multicast() || pc.buffer != nil && pc.buffer.kind == sim.ColumnBuffer {
		return false
	}
	l := t.lineOf(pc)
	ahead := l.buffer.bundles
	if len(ahead) == 0 {
		ahead = l.requests
	}
	return len(ahead) > 0 && (ahead[0].packet.DLID.Multicast() || ahead[0].copies[0].queue != pc.queue)
}
