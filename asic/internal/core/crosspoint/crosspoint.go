// Package crosspoint is the core of a switch with a buffer at each crossing of an input and an output.
// Inputs and outputs then choose on their own, and need no allocator.
package crosspoint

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

// Core implements core.Core and stage.FirstStage.
type Core struct {
	*stage.Inputs
	outputs *stage.Outputs
}

// New implements core.New.
func New(s core.Switch) (core.Core, error) {
	c, buffers := &Core{}, stage.NewBuffers(s, sim.CrosspointBuffer, stage.NewGrid(s.Config, 1, 1))
	c.Inputs = stage.NewInputs(s, buffers, c)
	c.outputs = stage.NewOutputs(s, buffers, func(now units.Cycle, in int, out uint8, vl units.VL) { c.Review(now, uint8(in), int(out), vl) })
	return c, nil
}

// Requested implements stage.FirstStage.
func (c *Core) Requested(now units.Cycle, t *link.Transit) {
	c.Ports[t.Out].Lane(t.OutVL).AddWaiting(now, 1, 0)
}

// Store implements stage.FirstStage.
func (c *Core) Store(now, done units.Cycle, d *link.Descriptor, _, _ bool) {
	c.outputs.Store(now, done, d)
}

// WaitsFor implements stage.FirstStage.
func (c *Core) WaitsFor(_ uint8, out int, vl units.VL) []sim.Lane {
	return []sim.Lane{{End: c.Ports[out].At, VL: vl}}
}

// Release implements core.Core.
func (c *Core) Release(now units.Cycle, first int, ports uint64) {
	for ; ports != 0; ports &= ports - 1 {
		p := &c.Ports[first|bits.TrailingZeros64(ports)]
		c.Inputs.Release(now, p.Index)
		c.outputs.Release(now, p)
	}
}

// Allocate implements core.Core.
func (c *Core) Allocate(now units.Cycle) {
	c.outputs.Allocate(now)
	c.Inputs.Allocate(now)
}

// Opened implements core.Core.
func (c *Core) Opened(now units.Cycle, out *egress.Port, vl units.VL) { c.outputs.Opened(now, out, vl) }

// Visit implements core.Core.
func (c *Core) Visit(visit func(*link.Transit)) {
	c.Inputs.Visit(visit)
	c.outputs.Buffers.Visit(visit)
}

// Restart implements core.Core.
func (c *Core) Restart(now units.Cycle) {
	c.Inputs.Restart(now)
	c.outputs.Buffers.Restart(now)
}

// Report implements core.Core.
func (c *Core) Report(w meter.Window, ports []sim.PortStats) []sim.MemoryStats {
	c.Inputs.Report(w, ports)
	return c.outputs.Buffers.Report(w)
}
