// Package stage has the parts of which cores with buffers inside are made: a grid of buffers,
// the merges that empty them, the inputs that fill the first and the outputs that empty the last.
package stage

import (
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Buffers is all the buffers of one kind.
type Buffers struct {
	*Grid
	kind    sim.MemoryKind
	shared  core.Switch
	cell    uint32
	perCell uint64 // just over 2³² / cell, which divides any packet's length exactly
	all     []buffer
	vls     units.VLMask                                  // that have ever had a packet; the others' buffers need no look
	totals  [16]struct{ size, written, read units.Bytes } // by VL; size is that of one buffer

	// reading is, for each buffer, what the datapath could move from cycle 0 until the cells that were last given
	// back have been read. It is nil if the cell divides the datapath, as no write can then catch up.
	reading []units.Bytes
}

type buffer struct {
	queue link.Queue
	used  meter.Level
}

// NewBuffers returns empty buffers.
func NewBuffers(s core.Switch, kind sim.MemoryKind, g *Grid) *Buffers {
	b := &Buffers{Grid: g, kind: kind, shared: s, cell: uint32(s.Config.Cell), perCell: 1<<32/uint64(s.Config.Cell) + 1, all: make([]buffer, g.Len())}
	if s.Config.Datapath%s.Config.Cell != 0 {
		b.reading = make([]units.Bytes, g.Len())
	}
	for _, m := range s.Config.Memories() {
		if m.Kind == kind {
			b.totals[m.VL].size = m.Size
		}
	}
	return b
}

// Queue returns the packets of a buffer.
func (b *Buffers) Queue(number int) *link.Queue { return &b.all[number].queue }

func (b *Buffers) inCells(t *link.Transit) units.Bytes {
	return units.Bytes((uint64(t.Length-1)*b.perCell>>32 + 1) * uint64(b.cell))
}

// Fits reports whether the buffer on a packet's way has room for it.
func (b *Buffers) Fits(t *link.Transit) bool {
	// The room is whole cells, so the length needs no rounding.
	return b.all[b.Of(t)].used.Value()+t.Length <= b.totals[t.OutVL&15].size
}

// CaughtUp reports whether a write into the buffer on a packet's way would overtake the read of the cells that it last gave back.
func (b *Buffers) CaughtUp(now units.Cycle, t *link.Transit) bool {
	return b.reading != nil && b.overrun(now, t) > 0
}

func (b *Buffers) overrun(now units.Cycle, t *link.Transit) units.Bytes {
	number := b.Of(t)
	unread := b.reading[number] - units.Bytes(now)*b.shared.Config.Datapath
	return unread + b.all[number].used.Value() - b.totals[t.OutVL&15].size
}

// Store starts a packet's transfer into the buffer on its way. Only the first copy of a bundle takes cells.
// The stage that empties the buffer must have run in this cycle, and runs again in the next.
func (b *Buffers) Store(now, done units.Cycle, d *link.Descriptor, first bool) {
	t := &d.Value
	buffer := &b.all[b.Of(t)]
	if first {
		bytes := b.inCells(t)
		buffer.used.Add(now, bytes)
		b.totals[t.OutVL&15].written += bytes
		b.vls |= t.OutVL.Mask()
	}
	t.Due = done
	buffer.queue.Push(d)
	b.shared.Group.Calendar.Wake(now+1, link.AllocateStage)
	if b.shared.Group.Probing {
		b.shared.MemoryEvent(now, sim.Store, b.kind, t, buffer.used.Value()).Done = done
	}
}

// CountRead notes a transfer out of a buffer.
func (b *Buffers) CountRead(t *link.Transit) { b.totals[t.OutVL&15].read += b.inCells(t) }

// Free gives back the cells of a bundle whose last copy starts to leave.
func (b *Buffers) Free(now units.Cycle, t *link.Transit) {
	used := &b.all[b.Of(t)].used
	used.Add(now, -b.inCells(t))
	if b.reading != nil {
		b.reading[b.Of(t)] = units.Bytes(now)*b.shared.Config.Datapath + b.inCells(t)
	}
	if b.shared.Group.Probing {
		b.shared.MemoryEvent(now, sim.Free, b.kind, t, used.Value())
	}
}

// of returns the buffers of a VL, or none if it has never had a packet.
func (b *Buffers) of(vl units.VL) []buffer {
	if !b.vls.Has(vl) {
		return nil
	}
	return b.all[b.At(0, 0, vl):][:b.perVL]
}

// SkipRead follows Free if the packet is thrown away unread.
func (b *Buffers) SkipRead(t *link.Transit) {
	if b.reading != nil {
		b.reading[b.Of(t)] = 0
	}
}

// Visit calls visit for each packet in the buffers' queues.
func (b *Buffers) Visit(visit func(*link.Transit)) {
	for vl := range b.vls.All {
		buffers := b.of(vl)
		for i := range buffers {
			buffers[i].queue.Visit(visit)
		}
	}
}

// Restart starts the measured window.
func (b *Buffers) Restart(now units.Cycle) {
	for vl := range b.vls.All {
		buffers := b.of(vl)
		for i := range buffers {
			buffers[i].used.Restart(now)
		}
		b.totals[vl].written, b.totals[vl].read = 0, 0
	}
}

// Report returns the figures of each VL.
func (b *Buffers) Report(w meter.Window) (stats []sim.MemoryStats) {
	for _, m := range b.shared.Config.Memories() {
		if m.Kind != b.kind {
			continue
		}
		s := sim.MemoryStats{In: 1, Out: 1, Written: b.totals[m.VL].written, Read: b.totals[m.VL].read}
		buffers := b.of(m.VL)
		for i := range buffers {
			o := buffers[i].used.Report(w)
			s.Peak = max(s.Peak, o.Peak)
			if o.Mean > s.Mean {
				s.Mean, s.In, s.Out = o.Mean, units.Port(i/b.columns*b.inputs+1), units.Port(i%b.columns*b.outputs+1)
			}
		}
		stats = append(stats, s)
	}
	return stats
}
