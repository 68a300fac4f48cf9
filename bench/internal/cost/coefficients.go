// Package cost estimates a chip's area and power to first order, from its settings and from what it carried.
// docs/reference/cost.md has the formulas and the sources.
package cost

import (
	"slices"

	"github.com/ibchip/ibchip/bench/result"
)

// Process names a set of coefficients.
type Process string

// DefaultProcess is that of a scenario that names none, whatever its preset.
const DefaultProcess Process = "5nm"

var processes = [...]Process{"16nm", "7nm", "5nm", "3nm", "2nm"}

// Processes lists them, oldest first.
func Processes() []Process { return processes[:] }

// Coefficient is a row of the table of coefficients.
type Coefficient int

// The coefficients. The table says what each means.
const (
	sramCell Coefficient = iota
	sramEfficiency
	macroArea
	columnArea
	readPortShare
	sramEnergy
	sramExponent
	descriptorBytes
	queueGates
	wirePitch
	wireEnergy
	gateArea
	gateEnergy
	arbiterGates
	combineGates
	serdesArea
	serdesEnergy
	leakage
	clockPower
	// Coefficients is how many there are.
	Coefficients
)

// Declaration describes a coefficient.
type Declaration struct {
	Key, Help   string
	Least, Most float64

	values  byProcess
	sources [len(processes)]string // "" where the value is assumed
}

type byProcess = [len(processes)]float64

func everywhere(v float64) byProcess { return byProcess{v, v, v, v, v} }

const (
	paperNotes = "second-hand notes on IEDM, ISCA and VLSI papers"
	wikiChip   = `WikiChip, "IEDM 2022: Did We Just Witness The Death Of SRAM?"`
	tomsN2     = "Tom's Hardware, on TSMC's N2"
)

var table = [Coefficients]Declaration{
	sramCell: {
		Key: "sram_cell_um2", Help: "Area of a bit of SRAM", Most: 100,
		values: byProcess{0.074, 0.027, 0.021, 0.021, 0.0175}, sources: [...]string{paperNotes, paperNotes, wikiChip, wikiChip, tomsN2},
	},
	sramEfficiency: {
		Key: "sram_efficiency", Help: "Share of a large macro that is bits", Least: 0.01, Most: 1,
		values: everywhere(0.7), sources: [...]string{"", "", wikiChip, wikiChip, tomsN2},
	},
	macroArea:     {Key: "macro_um2", Help: "Fixed area of each macro", Most: 1e6, values: byProcess{700, 260, 200, 170, 150}},
	columnArea:    {Key: "column_um2", Help: "Area of a macro's driver or sense amplifier, for each bit of each port", Most: 1000, values: byProcess{1.8, 0.65, 0.5, 0.42, 0.37}},
	readPortShare: {Key: "read_port_share", Help: "What each read port after the first adds to a bit's area", Most: 10, values: everywhere(0.5)},
	sramEnergy:    {Key: "sram_pj_per_bit", Help: "Energy to write or read a macro of 32 KiB", Most: 1000, values: byProcess{0.27, 0.133, 0.11, 0.09, 0.075}},
	sramExponent:  {Key: "sram_energy_exponent", Help: "That energy grows as this power of the macro's size", Most: 1, values: everywhere(0.144)},
	descriptorBytes: {
		Key: "descriptor_bytes", Help: "Size of a descriptor", Most: 1024, values: everywhere(8),
	},
	queueGates:   {Key: "queue_gates", Help: "Gates of a queue's head, tail and count", Most: 1e6, values: everywhere(300)},
	wirePitch:    {Key: "wire_pitch_nm", Help: "Pitch of the core's wires, divided by the layers that run each way", Most: 10_000, values: byProcess{128, 80, 80, 72, 64}},
	wireEnergy:   {Key: "wire_pj_per_bit_mm", Help: "Energy to move a bit along a wire", Most: 1000, values: byProcess{0.14, 0.1, 0.1, 0.09, 0.08}},
	gateArea:     {Key: "gate_um2", Help: "Area of a placed two-input gate", Most: 100, values: byProcess{0.25, 0.08, 0.05, 0.035, 0.03}},
	gateEnergy:   {Key: "gate_fj", Help: "Energy of a gate in a cycle in which its block works", Most: 1000, values: byProcess{0.25, 0.12, 0.1, 0.08, 0.065}},
	arbiterGates: {Key: "arbiter_gates", Help: "Gates of an arbiter, for each request that it chooses among", Most: 1e6, values: everywhere(20)},
	combineGates: {Key: "combine_gates", Help: "Gates that combine a byte in each cycle", Most: 1e6, values: everywhere(2000)},
	serdesArea: {
		Key: "serdes_mm2", Help: "Area of SerDes for each 106.25 Gb/s, which is an NDR lane", Most: 100,
		values: byProcess{0.9, 0.47, 0.37, 0.33, 0.3}, sources: [...]string{"", "", paperNotes, "", ""},
	},
	serdesEnergy: {Key: "serdes_pj_per_bit", Help: "Energy of a long-reach SerDes, to send and to receive", Most: 1000, values: byProcess{10, 6.5, 5, 4.5, 4}},
	leakage:      {Key: "leakage_w_per_mm2", Help: "Leakage of memory and logic", Most: 100, values: byProcess{0.015, 0.025, 0.03, 0.035, 0.035}},
	clockPower:   {Key: "clock_w_per_mm2", Help: "Power of clocking logic at 1 GHz", Most: 100, values: byProcess{0.05, 0.08, 0.1, 0.11, 0.11}},
}

// Declaration returns the coefficient's row of the table.
func (c Coefficient) Declaration() *Declaration { return &table[c] }

// Model is the coefficients of a process, of which a scenario may have replaced some.
type Model struct {
	Process Process
	Values  [Coefficients]float64
	Given   [Coefficients]bool
}

// New returns the model of one of the Processes.
func New(p Process) Model {
	m := Model{Process: p}
	for c := range table {
		m.Values[c] = table[c].values[m.column()]
	}
	return m
}

func (m *Model) column() int { return slices.Index(Processes(), m.Process) }

// list returns the coefficients, each with its basis.
func (m *Model) list() (all []result.Coefficient) {
	for c := range table {
		one := result.Coefficient{Name: table[c].Key, Value: m.Values[c], Basis: result.Assumed}
		switch source := table[c].sources[m.column()]; {
		case m.Given[c]:
			one.Basis = result.Given
		case source != "":
			one.Basis, one.Source = result.Sourced, source
		}
		all = append(all, one)
	}
	return all
}
