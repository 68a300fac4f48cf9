package wave

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// MostBuffers is the most row, column and crosspoint buffers that a dump shows one by one. The sums by port are always there.
const MostBuffers = 8192

// buffered is the core with crosspoint buffers, or with row and column buffers.
type buffered struct {
	buses
	chip *sim.Switch
	size int // the ports in a row or a column; 1 for crosspoints

	levels map[buffer]units.Bytes
	single map[buffer]*signal
	sums   map[buffer]*signal // with no port at the other end
	tiles  map[units.Port]*signal
}

// buffer names a buffer by its first input and first output.
type buffer struct {
	kind    sim.MemoryKind
	in, out units.Port
	vl      units.VL
}

func newBuffered(b buses, s *sim.Switch) *buffered {
	return &buffered{
		buses: b, chip: s, size: max(s.Tiles.Size, 1),
		levels: map[buffer]units.Bytes{}, single: map[buffer]*signal{}, sums: map[buffer]*signal{}, tiles: map[units.Port]*signal{},
	}
}

// buffersOf returns about how many buffers the scopes of one port of a switch show one by one.
func buffersOf(s *sim.Switch) (buffers int) {
	for _, m := range s.Memories() {
		buffers += m.Count / len(s.Ports)
	}
	return buffers
}

func (*buffered) declareChip() {}

func (b *buffered) declareOutput(p *port) {
	p.source = b.vcd.number("crossing_from")
	if b.chip.Organisation == sim.Tiled {
		b.tiles[p.At.Port] = b.vcd.ports("tiles_crossing_from", len(b.chip.Ports))
	}
}

func (b *buffered) declareOutputLane(p *port, vl units.VL) {
	kind := sim.CrosspointBuffer
	if b.chip.Organisation == sim.Tiled {
		kind = sim.ColumnBuffer
	}
	b.declareBuffers(buffer{kind: kind, out: p.At.Port, vl: vl})
}

// declareInput keeps an input's buffers apart from its lanes, because they go by the output's VL.
func (b *buffered) declareInput(p *port) {
	for _, m := range b.chip.Memories() {
		if m.Kind != sim.ColumnBuffer {
			b.vcd.scope(fmt.Sprintf("to_vl%d", m.VL), func() { b.declareBuffers(buffer{kind: m.Kind, in: p.At.Port, vl: m.VL}) })
		}
	}
}

// declareBuffers declares the sum of a port's buffers, and each of them unless another scope has it.
func (b *buffered) declareBuffers(sum buffer) {
	b.sums[sum] = b.vcd.number(sum.kind.String() + "_bytes")
	if b.folded || sum.kind == sim.CrosspointBuffer && sum.in != 0 {
		return
	}
	for first := 1; first <= len(b.chip.Ports); first += b.size {
		key, way, ports := sum, "from", fmt.Sprint(first)
		if sum.in == 0 {
			key.in = units.Port(first)
		} else {
			key.out, way = units.Port(first), "to"
		}
		if b.size > 1 {
			ports = fmt.Sprintf("%d_%d", first, first+b.size-1)
		}
		b.single[key] = b.vcd.number(fmt.Sprintf("%s_%s_%s_bytes", sum.kind, way, ports))
	}
}

func (b *buffered) observe(e *sim.Event) {
	switch m := moveOf(e); {
	case e.Kind == sim.Request:
		b.request(m, 1)
	case e.Kind == sim.Store && e.Memory != sim.ColumnBuffer:
		b.request(m, -1)
		b.read(m, e.Done)
	case e.Kind == sim.Store && b.tiles[m.out] != nil:
		b.countUntil(b.tiles[m.out], m.in, e.Done)
	case e.Kind == sim.Grant:
		b.grant(e)
	default:
		b.egress(e)
	}
	if e.Kind == sim.Store || e.Kind == sim.Free {
		b.setLevel(e)
	}
}

func (b *buffered) setLevel(e *sim.Event) {
	firstOfRun := func(p units.Port) units.Port { return p - units.Port(int(p-1)%b.size) }
	key := buffer{e.Memory, e.In, firstOfRun(e.Port), e.VL}
	if e.Memory == sim.ColumnBuffer {
		key.in, key.out = firstOfRun(e.In), e.Port
	}
	more := e.Level - b.levels[key]
	b.levels[key] = e.Level
	for _, s := range [...]*signal{b.single[key], b.sums[buffer{key.kind, key.in, 0, key.vl}], b.sums[buffer{key.kind, 0, key.out, key.vl}]} {
		if s != nil {
			b.vcd.add(s, more)
		}
	}
}
