package stage

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Grid numbers the buffers of one kind. Each serves a row of inputs, a column of outputs and one output VL.
// Those of a VL lie together, so an unused VL stays out of the processor's cache.
type Grid struct {
	inputs, outputs      int // of a row, and of a column
	columns, perVL, size int

	// The tables spare each packet some divisions and multiplications.
	row, column [256]uint8  // by port index
	firstOfRow  [256]uint16 // by input
	firstOfVL   [16]int32
}

// NewGrid returns the grid of a switch whose buffers each serve so many inputs and outputs.
func NewGrid(s *sim.Switch, inputs, outputs int) *Grid {
	n, vls := len(s.Ports), s.DataVLs()
	perVL := n / inputs * (n / outputs)
	g := &Grid{inputs: inputs, outputs: outputs, columns: n / outputs, perVL: perVL, size: (vls + 1) * perVL}
	for port := range n {
		g.row[port], g.column[port], g.firstOfRow[port] = uint8(port/inputs), uint8(port/outputs), uint16(port/inputs*g.columns)
	}
	for vl := range g.firstOfVL {
		g.firstOfVL[vl] = int32(min(vl, vls) * perVL) // VL15 follows the last data VL
	}
	return g
}

// Len returns the number of buffers.
func (g *Grid) Len() int { return g.size }

// Row returns the row of an input.
func (g *Grid) Row(in uint8) int { return int(g.row[in]) }

// Column returns the column of an output.
func (g *Grid) Column(out uint8) int { return int(g.column[out]) }

// At returns the number of a buffer.
func (g *Grid) At(row, column int, vl units.VL) int {
	return int(g.firstOfVL[vl&15]) + row*g.columns + column
}

// Of returns the number of the buffer on a packet's way.
func (g *Grid) Of(t *link.Transit) int {
	return int(g.firstOfVL[t.OutVL&15]) + int(g.firstOfRow[t.In]) + int(g.column[t.Out])
}
