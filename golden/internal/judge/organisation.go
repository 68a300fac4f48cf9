package judge

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/internal/units"
)

// room is what a chip can hold, beyond an input's buffers, of that input's packets for one output VL.
type room struct {
	own units.Bytes // that it shares with none of the input's other packets
	// It may also have a share of a memory that serves several output VLs.
	share, common units.Bytes
	sharedWith    fate.Lane // the same for all of those
}

// roomFor includes one packet on the wire, which a test bench may log when it ends.
func (s *Switch) roomFor(out fate.Lane) room {
	egress := s.chip.Settings(out.Port).Egress[out.VL]
	r := room{own: egress + s.chip.Cabled[out.Port].Link.MTU + sim.MaxOverhead}
	for _, m := range s.chip.Inner {
		switch {
		case m.Kind == sim.CentralMemory:
			r.own += s.chip.InCells(egress) - egress
			if out.VL != units.VL15 {
				r.share, r.common = s.chip.Memory.MostFor(out.VL, s.chip.Cell), m.Size
			}
		case m.VL != out.VL:
		case m.Kind == sim.RowBuffer:
			r.share, r.common, r.sharedWith = m.Size, m.Size, s.column(out)
		default:
			r.own += m.Size
		}
	}
	return r
}

// column stands for the output VLs whose packets from one input pass the same FIFO as this one's.
// Only a tiled chip has more than one.
func (s *Switch) column(out fate.Lane) fate.Lane {
	if s.chip.Organisation == sim.Tiled {
		out.Port -= (out.Port - 1) % units.Port(s.chip.Tiles.Size)
	}
	return out
}
