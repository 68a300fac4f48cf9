// Package tables writes a switch's settings as words in hexadecimal. An export has a file for each
// table, and a design is given the same words on its configuration pins. docs/reference/rtl.md lists the fields.
package tables

import (
	"fmt"
	"io"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// Table is one table. Those by port start at port 1.
type Table struct {
	Number uint8 // on the pin cfg_table
	File   string
	Fields string // of a word, from the top bit down
	// Write writes a word to a line, with an underscore between fields.
	Write func(io.Writer, *fate.Chip)

	needed func(*fate.Chip) bool // nil if every chip has it
}

var all = []Table{
	{0, "ports.hex", "data_vls[7:0] mtu[15:0] credit_block[31:0] high_limit[7:0], by port", byPort(port), nil},
	{1, "links.hex", "silence[31:0] pkeys[15:0] byte_time[31:0] divisor[31:0] framing[15:0] spacing[15:0] drain[31:0], by port", byPort(link), nil},
	{2, "buffers.hex", "input[31:0] egress[31:0] fccl_out[15:0] fccl_in[15:0], by port and VL", byPort(buffers), nil},
	{3, "lft.hex", "port[7:0], by DLID", lft, nil},
	{4, "mft.hex", "ports[255:0], by DLID - c000", mft, nil},
	{5, "sl2vl.hex", "vl[3:0], by output and SL", byPort(sl2vl), nil},
	{6, "sl2vl_by_input.hex", "vl[3:0], by output, input and SL", byPort(sl2vlByInput), (*fate.Chip).MapsByInput},
	{7, "vlarb.hex", "vl[3:0] weight[7:0], by port: 64 high entries, then 64 low", byPort(vlarb), nil},
	{8, "pkeys.hex", "kind[3:0] pkey[15:0], IB_PKEYS for each port", byPort(pkeys), nil},
	{9, "pools.hex", "size[63:0] cap[63:0] alpha[31:0], for the chip and then by port", pools, (*fate.Chip).HasPools},
	{10, "core.hex", "tile_size[7:0] cell[15:0] banks[31:0] memory[63:0] cap[63:0] alpha[31:0]", core, hasCore},
	{11, "core_buffers.hex", "row[31:0] column[31:0] crosspoint[31:0], by VL", coreBuffers, hasCore},
}

// Of returns the tables that a chip has, in order of number.
func Of(c *fate.Chip) (tables []Table) {
	for _, t := range all {
		if t.needed == nil || t.needed(c) {
			tables = append(tables, t)
		}
	}
	return tables
}

func byPort(write func(io.Writer, *fate.Chip, units.Port)) func(io.Writer, *fate.Chip) {
	return func(w io.Writer, c *fate.Chip) {
		for i := range c.Ports {
			write(w, c, units.Port(i+1))
		}
	}
}

func buffers(w io.Writer, c *fate.Chip, p units.Port) {
	for vl := range units.VL(16) {
		var given, held fate.Blocks
		if port := c.Cabled[p]; port != nil && int(vl) < port.Link.VLs {
			given, held = port.FirstCredit(vl), port.Peer.FirstCredit(vl)
		}
		fmt.Fprintf(w, "%08x_%08x_%04x_%04x\n", c.Settings(p).Input[vl], c.Settings(p).Egress[vl], given, held)
	}
}

func vlarb(w io.Writer, c *fate.Chip, p units.Port) {
	var entries [2 * sim.MaxVLArbEntries]sim.VLWeight
	copy(entries[:], c.Settings(p).VLArb.High)
	copy(entries[sim.MaxVLArbEntries:], c.Settings(p).VLArb.Low)
	for _, e := range entries {
		fmt.Fprintf(w, "%x_%02x\n", e.VL, e.Weight)
	}
}

func pools(w io.Writer, c *fate.Chip) {
	word := func(p sim.Pool) { fmt.Fprintf(w, "%016x_%016x_%08x\n", p.Size, p.Cap, p.Alpha) }
	word(c.Shared)
	for _, p := range c.Ports {
		word(p.Shared)
	}
}

func hasCore(c *fate.Chip) bool { return c.Organisation != sim.FlatCrossbar }

func core(w io.Writer, c *fate.Chip) {
	fmt.Fprintf(w, "%02x_%04x_%08x_%016x_%016x_%08x\n", c.Tiles.Size, c.Cell, c.Banks, c.Memory.Size, c.Memory.Cap, c.Memory.Alpha)
}

func coreBuffers(w io.Writer, c *fate.Chip) {
	var sizes [16][sim.CentralMemory + 1]units.Bytes
	for _, m := range c.Inner {
		sizes[m.VL][m.Kind] = m.Size
	}
	for _, size := range sizes {
		fmt.Fprintf(w, "%08x_%08x_%08x\n", size[sim.RowBuffer], size[sim.ColumnBuffer], size[sim.CrosspointBuffer])
	}
}
