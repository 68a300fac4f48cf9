package wave

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/banks"
)

// sharedMemory is the core whose egress queues lie in one memory. The memory's signals cover all ports, drawn or not.
type sharedMemory struct {
	buses
	chip   *sim.Switch
	levels [][16]units.Bytes // by port and VL

	held, borrowed *signal
	writes, reads  bankSide
	writtenAt      []units.Cycle // by input: the end of its latest transfer
}

// bankSide is the banks' writes, or their reads.
type bankSide struct {
	banks.Slots
	full *signal
}

func newSharedMemory(b buses, s *sim.Switch) *sharedMemory {
	ports := 1 + len(s.Ports)
	return &sharedMemory{
		buses: b, chip: s, levels: make([][16]units.Bytes, ports), writtenAt: make([]units.Cycle, ports),
		writes: bankSide{Slots: banks.Of(s)}, reads: bankSide{Slots: banks.Of(s)},
	}
}

func (m *sharedMemory) declareChip() {
	m.vcd.scope("memory", func() {
		m.held, m.borrowed = m.vcd.number("held_bytes"), m.vcd.number("borrowed_bytes")
		m.writes.full, m.reads.full = m.vcd.flag("all_banks_writing"), m.vcd.flag("all_banks_reading")
	})
}

func (*sharedMemory) declareInput(*port) {}

func (m *sharedMemory) declareOutput(p *port) {
	p.source = m.vcd.ports("writing_from", len(m.chip.Ports))
}

func (*sharedMemory) declareOutputLane(*port, units.VL) {}

func (m *sharedMemory) observe(e *sim.Event) {
	switch e.Kind {
	case sim.Request:
		m.request(moveOf(e), 1)
	case sim.Store:
		m.setLevel(e)
		if e.In != 0 {
			m.request(moveOf(e), -1)
		} else {
			m.book(&m.writes, e)
		}
	case sim.Free:
		m.setLevel(e)
	case sim.Grant:
		m.write(e)
	case sim.Transmit:
		m.book(&m.reads, e)
	}
}

func (m *sharedMemory) setLevel(e *sim.Event) {
	level, reserve := &m.levels[e.Port][e.VL], m.chip.InCells(m.chip.Ports[e.Port-1].Egress[e.VL])
	m.vcd.add(m.held, e.Level-*level)
	m.vcd.add(m.borrowed, max(e.Level, reserve)-max(*level, reserve))
	*level = e.Level
	if p := m.port(e.Port); p != nil {
		m.vcd.set(p.lanes[e.VL].egress, number(e.Level))
	}
}

func (m *sharedMemory) write(e *sim.Event) {
	m.read(moveOf(e), e.Done)
	if m.writtenAt[e.Port] != e.Done { // the copies of a packet share one write
		m.writtenAt[e.Port] = e.Done
		m.book(&m.writes, e)
	}
	if p := m.port(e.Out); p != nil {
		m.pulse(p.grant, e.Cycle)
		m.countUntil(p.source, e.Port, e.Done)
	}
}

func (m *sharedMemory) book(side *bankSide, e *sim.Event) {
	if free := side.Book(e.Cycle, e.Packet.Length); free > e.Cycle {
		m.countUntil(side.full, 1, free)
	}
}
