package rtl

import (
	"bufio"
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// writeCore writes the settings that a crossbar lacks.
func writeCore(f *folder, c *fate.Chip) {
	f.hex("core.hex", "tile_size[7:0] cell[15:0] banks[31:0] memory[63:0] cap[63:0] alpha[31:0]", func(w *bufio.Writer) {
		fmt.Fprintf(w, "%02x_%04x_%08x_%016x_%016x_%08x\n", c.Tiles.Size, c.Cell, c.Banks, c.Memory.Size, c.Memory.Cap, c.Memory.Alpha)
	})
	var sizes [16][sim.CentralMemory + 1]units.Bytes
	for _, m := range c.Inner {
		sizes[m.VL][m.Kind] = m.Size
	}
	f.hex("core_buffers.hex", "row[31:0] column[31:0] crosspoint[31:0], by VL", func(w *bufio.Writer) {
		for _, size := range sizes {
			fmt.Fprintf(w, "%08x_%08x_%08x\n", size[sim.RowBuffer], size[sim.ColumnBuffer], size[sim.CrosspointBuffer])
		}
	})
}

func writePools(f *folder, c *fate.Chip) {
	f.hex("pools.hex", "size[63:0] cap[63:0] alpha[31:0], for the chip and then by port", func(w *bufio.Writer) {
		word := func(p sim.Pool) { fmt.Fprintf(w, "%016x_%016x_%08x\n", p.Size, p.Cap, p.Alpha) }
		word(c.Shared)
		for _, p := range c.Ports {
			word(p.Shared)
		}
	})
}
