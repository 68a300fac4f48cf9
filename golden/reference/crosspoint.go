package reference

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// crosspoints is the core with a buffer for each input, output and VL.
type crosspoints struct{ *buffered }

func newCrosspoints(c *chip) core {
	x := crosspoints{newBuffered(c, 1, sim.CrosspointBuffer, c.Crosspoint)}
	each(c.outputs, func(o *output) {
		x.merges[o.index] = newMerge(o, func(vl units.VL) []*buffer { return x.firstBuffers(x.feeders, o, vl) })
	})
	return x
}

func (x crosspoints) passes(vl units.VL, length units.Bytes) bool {
	return x.cellsOf(length) <= x.bufferCells(x.Crosspoint, vl)
}

func (x crosspoints) allocate() {
	x.mergeOutputs()
	x.feed()
}

func (x crosspoints) waitsFor(in *input, vl units.VL) []*queue {
	return x.waitsThrough(in, vl, func(l *line) []*queue { return []*queue{l.requests[0].copies[0].queue} })
}

func (crosspoints) rowBlocks(*packetCopy) bool { return false }
