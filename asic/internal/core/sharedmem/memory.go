package sharedmem

import (
	"math"

	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// memory counts the cells that the egress queues hold, and opens and closes those. It implements egress.Memory.
type memory struct {
	core.Switch
	cell          units.Bytes
	size, free    cells // of the pool
	borrowed      meter.Level
	writes, reads banks
	outputs       []output

	// A queue is open while the pool has the free cells that it needs. As long as those
	// stay between two bounds, a change in one queue opens or closes no other.
	needy       mask.Mask // outputs with a queue that needs any
	closesBelow cells     // no open queue needs more
	reopensFrom cells     // no closed queue needs fewer
}

type output struct {
	needy   units.VLMask
	queues  [16]queue
	leaving link.Transit // the packet on the wire
}

type queue struct {
	held, reserve, longest cells
	needs                  cells // free in the pool, to be open
	level                  meter.Level
}

// never is more cells than any pool has.
const never cells = math.MaxInt64

func newMemory(s core.Switch) *memory {
	config, each := s.Config, banks{count: cells(s.Config.Banks)}
	size := cells(config.Memory.Size / config.Cell)
	m := &memory{Switch: s, cell: config.Cell, size: size, free: size, writes: each, reads: each, outputs: make([]output, len(s.Ports)), reopensFrom: never}
	for i := range s.Ports {
		p := &s.Ports[i]
		p.PlaceIn(m)
		for vl := range p.VLs.All {
			reserve, longest := config.Ports[i].Egress[vl], p.Timing.Longest
			if vl == units.VL15 {
				longest = sim.LongestVL15
			}
			m.outputs[i].queues[vl] = queue{reserve: m.cells(reserve), longest: m.cells(min(longest, reserve))}
		}
	}
	return m
}

func (m *memory) cells(n units.Bytes) cells {
	return cells((uint32(n) + uint32(m.cell) - 1) / uint32(m.cell))
}

func (m *memory) bytes(n cells) units.Bytes { return units.Bytes(n) * m.cell }

func (q *queue) borrowed() cells { return max(q.held-q.reserve, 0) }

// needs returns the free cells with which the threshold lets a queue take its longest packet. It inverts buffers.Threshold.
func (m *memory) needs(q *queue, vl units.VL) cells {
	pool, want := &m.Config.Memory, q.held+q.longest-q.reserve
	switch alpha := cells(pool.Alpha); {
	case want <= 0:
		return 0
	case vl == units.VL15 || want > m.size || pool.Cap != 0 && m.bytes(want) > pool.Cap:
		return never
	case pool.Cap == 0:
		want = (want*(sim.AlphaOne+alpha) + alpha - 1) / alpha
	}
	return want - q.borrowed()
}

// Take implements egress.Memory.
func (m *memory) Take(now units.Cycle, t *link.Transit) {
	if t.In == link.Local {
		m.write(now, t)
	}
	m.change(now, sim.Store, t, m.cells(t.Length))
}

// write books a packet's cells on the banks, and returns when they are all written.
func (m *memory) write(now units.Cycle, t *link.Transit) units.Cycle {
	m.writes.book(now, m.cells(t.Length))
	return m.writes.doneAt()
}

// Read implements egress.Memory.
func (m *memory) Read(now units.Cycle, t *link.Transit) units.Cycle {
	m.outputs[t.Out].leaving = *t
	m.reads.book(now, m.cells(t.Length))
	return m.reads.freeAt()
}

// Vacate implements egress.Memory.
func (m *memory) Vacate(now units.Cycle, out uint8) { m.Free(now, &m.outputs[out].leaving) }

// Free implements egress.Memory.
func (m *memory) Free(now units.Cycle, t *link.Transit) {
	m.change(now, sim.Free, t, -m.cells(t.Length))
}

func (m *memory) change(now units.Cycle, kind sim.Kind, t *link.Transit, n cells) {
	o, vl := &m.outputs[t.Out], t.OutVL
	q := &o.queues[vl&15]
	m.free += q.borrowed()
	q.held += n
	m.free -= q.borrowed()
	q.needs = m.needs(q, vl)
	q.level.Set(now, m.bytes(q.held))
	m.borrowed.Set(now, m.bytes(m.size-m.free))
	if m.Group.Probing {
		m.MemoryEvent(now, kind, sim.CentralMemory, t, m.bytes(q.held))
	}

	o.needy |= vl.Mask()
	m.needy.Set(int(t.Out))
	m.review(now, int(t.Out), vl)
	if m.free < m.closesBelow || m.free >= m.reopensFrom {
		m.closesBelow, m.reopensFrom = 0, never
		for out := range m.needy.All {
			for vl := range m.outputs[out].needy.All {
				m.review(now, out, vl)
			}
		}
	}
}

// review opens or closes a queue, and keeps the bounds.
func (m *memory) review(now units.Cycle, out int, vl units.VL) {
	o := &m.outputs[out]
	needs := o.queues[vl&15].needs
	m.Ports[out].SetOpen(now, vl, needs <= m.free)
	switch {
	case needs > m.free:
		m.reopensFrom = min(m.reopensFrom, needs)
	case needs > 0:
		m.closesBelow = max(m.closesBelow, needs)
	default:
		o.needy &^= vl.Mask()
		if o.needy == 0 {
			m.needy.Clear(out)
		}
	}
}

// rivals returns the queues that have borrowed, if a closed queue could open once they had drained.
func (m *memory) rivals(out *egress.Port, vl units.VL) (lanes []sim.Lane) {
	if q := &m.outputs[out.Index].queues[vl]; q.needs > m.size-q.borrowed() || !out.Served().Has(vl) {
		return nil
	}
	for i := range m.outputs {
		for other := range m.outputs[i].needy.All {
			if m.outputs[i].queues[other].borrowed() > 0 {
				lanes = append(lanes, sim.Lane{End: m.Ports[i].At, VL: other})
			}
		}
	}
	return lanes
}

func (m *memory) restart(now units.Cycle) {
	m.borrowed.Restart(now)
	m.writes.moved, m.reads.moved = 0, 0
	for i := range m.outputs {
		for vl := range m.Ports[i].VLs.All {
			m.outputs[i].queues[vl].level.Restart(now)
		}
	}
}

// report returns the pool's figures, and gives each egress queue its occupancy in cells.
func (m *memory) report(w meter.Window, ports []sim.PortStats) sim.MemoryStats {
	for i := range ports {
		for j := range ports[i].Lanes {
			r := &ports[i].Lanes[j]
			r.Egress = m.outputs[i].queues[r.VL].level.Report(w)
		}
	}
	pool := m.borrowed.Report(w)
	return sim.MemoryStats{Mean: pool.Mean, Peak: pool.Peak, Written: m.bytes(m.writes.moved), Read: m.bytes(m.reads.moved)}
}
