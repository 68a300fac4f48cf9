package tables

import (
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// LFTSize returns the words of lft.hex. A table has one at least, since Verilog has no empty memory.
func LFTSize(c *fate.Chip) int { return max(len(c.LFT), 1) }

// MFTSize returns the words of mft.hex.
func MFTSize(c *fate.Chip) int {
	last := slices.Max(append(slices.Collect(maps.Keys(c.MFT)), units.FirstMulticastLID))
	return int(last-units.FirstMulticastLID) + 1
}

// PKeysSize returns the words that each port has in pkeys.hex.
func PKeysSize(c *fate.Chip) int {
	size := 1
	for _, p := range c.Ports {
		size = max(size, len(p.PKeys))
	}
	return size
}

func lft(w io.Writer, c *fate.Chip) {
	for lid := range LFTSize(c) {
		out := units.NoPort
		if lid < len(c.LFT) {
			out = c.LFT[lid]
		}
		fmt.Fprintf(w, "%02x\n", out)
	}
}

func mft(w io.Writer, c *fate.Chip) {
	for i := range MFTSize(c) {
		var ports big.Int
		for _, p := range c.MFT[units.FirstMulticastLID+units.LID(i)] {
			ports.SetBit(&ports, int(p), 1)
		}
		fmt.Fprintf(w, "%064x\n", &ports)
	}
}

func sl2vl(w io.Writer, c *fate.Chip, p units.Port) {
	for _, vl := range c.Settings(p).SL2VL {
		fmt.Fprintf(w, "%x\n", vl)
	}
}

func sl2vlByInput(w io.Writer, c *fate.Chip, p units.Port) {
	for in := range len(c.Ports) {
		for sl := range units.SL(16) {
			fmt.Fprintf(w, "%x\n", c.Settings(p).VL(units.Port(in+1), sl))
		}
	}
}

func pkeys(w io.Writer, c *fate.Chip, p units.Port) {
	const oneKey, anyKey, anyIn, anyOut = 1, 2, 4, 8
	table, open := c.Settings(p).PKeys, 0
	if c.Settings(p).Unenforced.In {
		open |= anyIn
	}
	if c.Settings(p).Unenforced.Out {
		open |= anyOut
	}
	for i := range PKeysSize(c) {
		switch {
		case table == nil:
			fmt.Fprintf(w, "%x_0000\n", anyKey)
		case i < len(table):
			fmt.Fprintf(w, "%x_%04x\n", open|oneKey, table[i])
		default:
			fmt.Fprintf(w, "%x_0000\n", open)
		}
	}
}
