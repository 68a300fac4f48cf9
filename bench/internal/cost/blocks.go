package cost

import (
	"math"

	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// This file prices the three things that a chip is built of here: memories, wires and gates.

const (
	mm2PerUM2   = 1e-6
	mmPerNM     = 1e-6
	joulesPerPJ = 1e-12
	joulesPerFJ = 1e-15

	usualMacro = 32 * units.KiB // the size for which sramEnergy is given
)

// Flow is the packets and bytes that pass a place in a second.
type Flow struct{ Packets, Bytes float64 }

// Add adds packets and bytes to the flow.
func (f *Flow) Add(packets, bytes float64) { f.Packets, f.Bytes = f.Packets+packets, f.Bytes+bytes }

func (f Flow) times(x float64) Flow { return Flow{x * f.Packets, x * f.Bytes} }

// memory is some SRAM macros of one kind. Each has a write port.
type memory struct {
	macros    int
	size      units.Bytes // of all together
	width     units.Bytes // of a macro's ports
	readPorts int
	unit      units.Bytes // it has a descriptor for each so many bytes
	queues    int

	written, read Flow
}

// wires is a block in which buses cross.
type wires struct {
	blocks        int
	rows, columns buses
	spans         float64 // the mm² of other things that lie among the buses of a block, and lengthen them
}

// buses is the wires that run one way in a block.
type buses struct {
	width units.Bytes // of all together
	moved Flow        // in all blocks; each byte drives one bus from end to end
}

// gates is logic. working is how many of them work in a second, summed over its cycles.
type gates struct{ count, working float64 }

// pricer prices blocks at a clock rate.
type pricer struct {
	value *[Coefficients]float64
	clock units.Frequency
}

func add(to *result.AreaPower, more result.AreaPower) {
	to.AreaMM2 += more.AreaMM2
	to.PowerW += more.PowerW
}

// bitEnergy returns the joules to write or read a bit in one of the memory's macros.
func (p pricer) bitEnergy(m memory) float64 {
	return p.value[sramEnergy] * joulesPerPJ * math.Pow(float64(m.size)/float64(m.macros)/float64(usualMacro), p.value[sramExponent])
}

// bitArea returns the mm² of each of the memory's bits.
func (p pricer) bitArea(m memory) float64 {
	return p.value[sramCell] * mm2PerUM2 / p.value[sramEfficiency] * (1 + p.value[readPortShare]*float64(m.readPorts-1))
}

// data prices the part of a memory that holds the packets' bytes.
func (p pricer) data(m memory) result.AreaPower {
	if m.size == 0 {
		return result.AreaPower{}
	}
	edge := p.value[macroArea] + p.value[columnArea]*bits(m.width)*float64(1+m.readPorts)
	area := bits(m.size)*p.bitArea(m) + float64(m.macros)*edge*mm2PerUM2
	return result.AreaPower{AreaMM2: area, PowerW: area*p.value[leakage] + 8*(m.written.Bytes+m.read.Bytes)*p.bitEnergy(m)}
}

// descriptors prices what keeps track of a memory's packets. The descriptors lie in the same macros, and the queues' state in registers.
func (p pricer) descriptors(m memory) result.AreaPower {
	if m.size == 0 {
		return result.AreaPower{}
	}
	each, accesses := 8*p.value[descriptorBytes], m.written.Packets+m.read.Packets
	area := float64(m.size) / float64(m.unit) * each * p.bitArea(m)
	cost := result.AreaPower{AreaMM2: area, PowerW: area*p.value[leakage] + accesses*each*p.bitEnergy(m)}
	add(&cost, p.logic(gates{float64(m.queues) * p.value[queueGates], accesses * p.value[queueGates]}))
	return cost
}

func (p pricer) wiring(w wires) result.AreaPower {
	pitch := p.value[wirePitch] * mmPerNM
	height, width := bits(w.rows.width)*pitch, bits(w.columns.width)*pitch
	// To make room for what it spans, the block grows by as much each way.
	more := (math.Sqrt((height+width)*(height+width)+4*w.spans) - height - width) / 2
	bitMM := 8 * (w.rows.moved.Bytes*(width+more) + w.columns.moved.Bytes*(height+more))
	return result.AreaPower{AreaMM2: float64(w.blocks) * height * width, PowerW: bitMM * p.value[wireEnergy] * joulesPerPJ}
}

func (p pricer) logic(g gates) result.AreaPower {
	area := g.count * p.value[gateArea] * mm2PerUM2
	perArea := p.value[leakage] + p.value[clockPower]*float64(p.clock)/float64(units.GHz)
	return result.AreaPower{AreaMM2: area, PowerW: area*perArea + g.working*p.value[gateEnergy]*joulesPerFJ}
}

func bits(b units.Bytes) float64 { return 8 * float64(b) }
