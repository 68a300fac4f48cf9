package rtl

import (
	"bufio"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// room is what a chip can hold, beyond an input's buffers, of that input's packets for one output VL.
type room struct {
	own units.Bytes // that it shares with none of the input's other packets
	// It may also have a share of a memory that serves several output VLs.
	share, common units.Bytes
	sharedWith    lane // the same for all of those
}

// roomFor includes one packet on the wire, which a test bench may log when it ends.
func (c *chip) roomFor(out lane) room {
	egress := c.settings(out.port).Egress[out.vl]
	r := room{own: egress + c.cabled[out.port].Link.MTU + sim.MaxOverhead}
	for _, m := range c.memories {
		switch {
		case m.Kind == sim.CentralMemory:
			r.own += c.InCells(egress) - egress
			if out.vl != units.VL15 {
				r.share, r.common = c.Memory.MostFor(out.vl, c.Cell), m.Size
			}
		case m.VL != out.vl:
		case m.Kind == sim.RowBuffer:
			r.share, r.common, r.sharedWith = m.Size, m.Size, c.column(out)
		default:
			r.own += m.Size
		}
	}
	return r
}

// column stands for the output VLs whose packets from one input pass the same FIFO as this one's.
// Only a tiled chip has more than one.
func (c *chip) column(out lane) lane {
	if c.Organisation == sim.Tiled {
		out.port -= (out.port - 1) % units.Port(c.Tiles.Size)
	}
	return out
}

// writeCore writes the settings that a crossbar lacks.
func writeCore(f *folder, c *chip) {
	f.hex("core.hex", "tile_size[7:0] cell[15:0] banks[31:0] memory[63:0] cap[63:0] alpha[31:0]", func(w *bufio.Writer) {
		fmt.Fprintf(w, "%02x_%04x_%08x_%016x_%016x_%08x\n", c.Tiles.Size, c.Cell, c.Banks, c.Memory.Size, c.Memory.Cap, c.Memory.Alpha)
	})
	var sizes [16][sim.CentralMemory + 1]units.Bytes
	for _, m := range c.memories {
		sizes[m.VL][m.Kind] = m.Size
	}
	f.hex("core_buffers.hex", "row[31:0] column[31:0] crosspoint[31:0], by VL", func(w *bufio.Writer) {
		for _, size := range sizes {
			fmt.Fprintf(w, "%08x_%08x_%08x\n", size[sim.RowBuffer], size[sim.ColumnBuffer], size[sim.CrosspointBuffer])
		}
	})
}
