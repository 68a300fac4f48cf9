package rtl

import (
	"bufio"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// hex writes a file for $readmemh, under a comment that names the fields of a word.
func (f *folder) hex(name, fields string, fill func(w *bufio.Writer)) {
	f.write(name, func(w *bufio.Writer) {
		fmt.Fprintf(w, "// %s\n", fields)
		fill(w)
	})
}

// writeTables writes the chip's configuration. Tables by port start at port 1.
func writeTables(f *folder, c *fate.Chip) {
	f.hex("lft.hex", "port[7:0], by DLID", func(w *bufio.Writer) {
		for lid := range lftSize(c) {
			out := units.NoPort
			if lid < len(c.LFT) {
				out = c.LFT[lid]
			}
			fmt.Fprintf(w, "%02x\n", out)
		}
	})
	f.hex("mft.hex", "ports[255:0], by DLID - c000", func(w *bufio.Writer) {
		for i := range mftSize(c) {
			var ports big.Int
			for _, p := range c.MFT[units.FirstMulticastLID+units.LID(i)] {
				ports.SetBit(&ports, int(p), 1)
			}
			fmt.Fprintf(w, "%064x\n", &ports)
		}
	})
	byPort := func(name, fields string, fill func(*bufio.Writer, units.Port)) {
		f.hex(name, fields, func(w *bufio.Writer) {
			for i := range c.Ports {
				fill(w, units.Port(i+1))
			}
		})
	}
	byPort("ports.hex", "data_vls[7:0] mtu[15:0] credit_block[31:0] high_limit[7:0], by port", func(w *bufio.Writer, p units.Port) {
		l := &sim.Link{}
		if c.Cabled[p] != nil {
			l = c.Cabled[p].Link
		}
		fmt.Fprintf(w, "%02x_%04x_%08x_%02x\n", l.VLs, l.MTU, l.CreditBlock, c.Settings(p).VLArb.HighLimit)
	})
	byPort("sl2vl.hex", "vl[3:0], by output and SL", func(w *bufio.Writer, p units.Port) {
		for _, vl := range c.Settings(p).SL2VL {
			fmt.Fprintf(w, "%x\n", vl)
		}
	})
	if c.MapsByInput() {
		byPort("sl2vl_by_input.hex", "vl[3:0], by output, input and SL", func(w *bufio.Writer, p units.Port) {
			for in := range len(c.Ports) {
				for sl := range units.SL(16) {
					fmt.Fprintf(w, "%x\n", c.Settings(p).VL(units.Port(in+1), sl))
				}
			}
		})
	}
	byPort("vlarb.hex", "vl[3:0] weight[7:0], by port: 64 high entries, then 64 low", func(w *bufio.Writer, p units.Port) {
		var entries [2 * sim.MaxVLArbEntries]sim.VLWeight
		copy(entries[:], c.Settings(p).VLArb.High)
		copy(entries[sim.MaxVLArbEntries:], c.Settings(p).VLArb.Low)
		for _, e := range entries {
			fmt.Fprintf(w, "%x_%02x\n", e.VL, e.Weight)
		}
	})
	byPort("buffers.hex", "input[31:0] egress[31:0] fccl_out[15:0] fccl_in[15:0], by port and VL", func(w *bufio.Writer, p units.Port) {
		for vl := range units.VL(16) {
			var given, held fate.Blocks
			if port := c.Cabled[p]; port != nil && int(vl) < port.Link.VLs {
				given, held = port.FirstCredit(vl), port.Peer.FirstCredit(vl)
			}
			fmt.Fprintf(w, "%08x_%08x_%04x_%04x\n", c.Settings(p).Input[vl], c.Settings(p).Egress[vl], given, held)
		}
	})
	byPort("pkeys.hex", "kind[3:0] pkey[15:0], IB_PKEYS for each port", func(w *bufio.Writer, p units.Port) {
		const oneKey, anyKey, anyIn, anyOut = 1, 2, 4, 8
		table, open := c.Settings(p).PKeys, 0
		if c.Settings(p).Unenforced.In {
			open |= anyIn
		}
		if c.Settings(p).Unenforced.Out {
			open |= anyOut
		}
		for i := range pKeysSize(c) {
			switch {
			case table == nil:
				fmt.Fprintf(w, "%x_0000\n", anyKey)
			case i < len(table):
				fmt.Fprintf(w, "%x_%04x\n", open|oneKey, table[i])
			default:
				fmt.Fprintf(w, "%x_0000\n", open)
			}
		}
	})
	if slices.ContainsFunc(c.Cabled, func(p *portmap.Port) bool { return p != nil && p.Link.PacketSpacing != 0 }) {
		byPort("spacing.hex", "packet_spacing[15:0], by port", func(w *bufio.Writer, p units.Port) {
			var spacing units.Bytes
			if c.Cabled[p] != nil {
				spacing = c.Cabled[p].Link.PacketSpacing
			}
			fmt.Fprintf(w, "%04x\n", spacing)
		})
	}
	if c.HasPools() {
		writePools(f, c)
	}
	if c.Organisation != sim.FlatCrossbar {
		writeCore(f, c)
	}
}

// A table has one word at least, since Verilog has no empty memory.
func lftSize(c *fate.Chip) int { return max(len(c.LFT), 1) }

func pKeysSize(c *fate.Chip) int {
	size := 1
	for _, p := range c.Ports {
		size = max(size, len(p.PKeys))
	}
	return size
}

func mftSize(c *fate.Chip) int {
	last := slices.Max(append(slices.Collect(maps.Keys(c.MFT)), units.FirstMulticastLID))
	return int(last-units.FirstMulticastLID) + 1
}
