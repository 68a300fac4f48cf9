package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/banks"
)

// sharedMemory is the core whose egress queues lie in one memory. A packet
// waits in its input buffer, first to be admitted and then to be written.
type sharedMemory struct {
	*sim.Switch
	timers *timers
	ports  []*port

	held   [][16]units.Bytes // by port and VL, in whole cells
	unlent units.Bytes       // of the pool
	reads  banks.Slots
	inputs []memoryInput // by port
}

type memoryInput struct {
	waiting    contentions
	requests   map[outputLane][]*leg
	admitted   []*leg
	writing    flow        // in the latest transfer
	unhindered units.Cycle // when that would be done if the banks kept up
}

type outputLane struct {
	out *port
	vl  units.VL
}

func newSharedMemory(s *sim.Switch, ports []*port, t *timers) *sharedMemory {
	m := &sharedMemory{
		Switch: s, timers: t, ports: ports, held: make([][16]units.Bytes, len(ports)),
		unlent: s.Memories()[0].Size, reads: banks.Of(s), inputs: make([]memoryInput, len(ports)),
	}
	for i := range m.inputs {
		m.inputs[i].requests = map[outputLane][]*leg{}
	}
	return m
}

func (m *sharedMemory) atInput(now units.Cycle, l *leg) place {
	in, out, vl := l.from.in, l.out, l.vl
	return m.inputs[in.At.Port].waiting.find(now, contention{in: in, out: out, vl: vl, outlook: &out.lane(vl).upstream, blame: m.blame})
}

// blame says why a packet that has room was not written.
func (m *sharedMemory) blame(c *contention) obstacle {
	if input := &m.inputs[c.in.At.Port]; c.since < input.unhindered {
		return obstacle{input.writing, heldInput}
	}
	return obstacle{role: busyBanks}
}

func (m *sharedMemory) request(now units.Cycle, l *leg) {
	l.waitIn(m.atInput(now, l))
	requests, key := m.inputs[l.from.in.At.Port].requests, outputLane{l.out, l.vl}
	requests[key] = append(requests[key], l)
}

func (m *sharedMemory) observe(e *sim.Event, p *port) {
	switch e.Kind {
	case sim.Store:
		m.setLevel(e, p)
		if e.In != 0 {
			m.admit(e, p)
		}
	case sim.Free:
		m.setLevel(e, p)
	case sim.Transmit:
		p.catchUp(e.Cycle)
		p.readUntil = m.reads.Book(e.Cycle, e.Packet.Length)
	}
}

func (m *sharedMemory) admit(e *sim.Event, out *port) {
	input, key := &m.inputs[e.In], outputLane{out, e.VL}
	queue := input.requests[key]
	l := pop(&queue)
	input.requests[key], input.admitted = queue, append(input.admitted, l)
	c := m.atInput(e.Cycle, l)
	l.reach(StepAdmitted, e.Cycle)
	l.waitIn(c)
	out.lane(e.VL).granted = l.flow()
}

func (m *sharedMemory) reserve(out *port, vl units.VL) units.Bytes {
	return m.InCells(out.Settings.Egress[vl])
}

func (m *sharedMemory) borrowed(out *port, vl units.VL) units.Bytes {
	return max(m.held[out.At.Port][vl]-m.reserve(out, vl), 0)
}

// setLevel notes what a queue holds. What it borrows may open or close any other.
func (m *sharedMemory) setLevel(e *sim.Event, out *port) {
	out.catchUp(e.Cycle)
	more := max(e.Level-m.reserve(out, e.VL), 0) - m.borrowed(out, e.VL)
	for _, p := range m.ports {
		if more != 0 && p != nil && p.waited != 0 {
			p.catchUp(e.Cycle)
		}
	}
	m.held[out.At.Port][e.VL], m.unlent = e.Level, m.unlent-more
}

func (m *sharedMemory) hasRoom(out *port, vl units.VL) bool {
	limit := m.reserve(out, vl)
	if vl != units.VL15 {
		limit += buffers.Threshold(m.Memory, vl, m.unlent+m.borrowed(out, vl))
	}
	return m.held[out.At.Port][vl]+m.InCells(min(out.Longest(vl), out.Settings.Egress[vl])) <= limit
}

func (m *sharedMemory) grant(e *sim.Event, in, out *port) *leg {
	input := &m.inputs[in.At.Port]
	input.waiting.catchUp(e.Cycle)
	i := slices.IndexFunc(input.admitted, func(l *leg) bool { return l.out == out && idOf(&l.from.packet) == idOf(&e.Packet) })
	l := input.admitted[i]
	input.admitted = slices.Delete(input.admitted, i, i+1)

	crossing := units.Cycle((e.Packet.Length + m.Datapath - 1) / m.Datapath)
	input.writing, input.unhindered = l.flow(), max(e.Cycle+crossing, l.from.tail.Edge()+1)
	if input.unhindered < e.Done {
		m.timers.Push(input.unhindered.Tick(), input.waiting.catchUp)
	}
	l.crossedAt, l.forBanks = e.Done, l.egressTime(e.Cycle, e.Done)-l.egressTime(e.Cycle, input.unhindered)
	return l
}

func (m *sharedMemory) close(end units.Cycle) []*leg {
	for i := range m.inputs {
		m.inputs[i].waiting.catchUp(end)
	}
	return nil
}
