// Package tiled is the core of a switch that is a grid of small crossbars. A packet goes along its input's row
// to a row buffer, through that tile's sub-crossbar into a column buffer, and down the column to its output.
package tiled

import (
	"math/bits"

	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/stage"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Core implements core.Core.
type Core struct {
	*stage.Inputs
	tiles   *tiles
	outputs *stage.Outputs
}

// New implements core.New.
func New(s core.Switch) (core.Core, error) {
	size := s.Config.Tiles.Size
	rows := stage.NewBuffers(s, sim.RowBuffer, stage.NewGrid(s.Config, 1, size))
	columns := stage.NewBuffers(s, sim.ColumnBuffer, stage.NewGrid(s.Config, size, 1))
	t := newTiles(s, rows)
	t.inputs, t.outputs = stage.NewInputs(s, rows, t), stage.NewOutputs(s, columns, func(now units.Cycle, row int, out uint8, _ units.VL) { t.wake(now, t.merge(out, row)) })
	t.inputs.BookWaits(t.lines.follow)
	return &Core{t.inputs, t, t.outputs}, nil
}

// Release implements core.Core.
func (c *Core) Release(now units.Cycle, first int, ports uint64) {
	for ; ports != 0; ports &= ports - 1 {
		p := &c.Ports[first|bits.TrailingZeros64(ports)]
		c.Inputs.Release(now, p.Index)
		c.tiles.release(now, p.Index)
		c.outputs.Release(now, p)
	}
}

// Allocate implements core.Core. The last stage runs first, so the room that it frees can be taken at once.
func (c *Core) Allocate(now units.Cycle) {
	c.outputs.Allocate(now)
	c.tiles.allocate(now)
	c.Inputs.Allocate(now)
}

// Opened implements core.Core.
func (c *Core) Opened(now units.Cycle, out *egress.Port, vl units.VL) { c.outputs.Opened(now, out, vl) }

// Visit implements core.Core.
func (c *Core) Visit(visit func(*link.Transit)) {
	c.Inputs.Visit(visit)
	c.tiles.visit(visit)
	c.outputs.Buffers.Visit(visit)
}

// Restart implements core.Core.
func (c *Core) Restart(now units.Cycle) {
	c.Inputs.Restart(now)
	c.tiles.rows.Restart(now)
	c.tiles.lines.restart(now)
	c.outputs.Buffers.Restart(now)
}

// Report implements core.Core.
func (c *Core) Report(w meter.Window, ports []sim.PortStats) []sim.MemoryStats {
	c.Inputs.Report(w, ports)
	c.tiles.lines.report(w, ports)
	return append(c.tiles.rows.Report(w), c.outputs.Buffers.Report(w)...)
}
