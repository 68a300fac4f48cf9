package measure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

func largestSRAM(net *sim.Network) (largest result.SRAM) {
	for i := range net.Switches {
		if chip := sramOf(&net.Switches[i]); chip.Total() > largest.Total() {
			largest = chip
		}
	}
	return largest
}

func sramOf(s *sim.Switch) result.SRAM {
	chip := result.SRAM{ChipShared: s.Shared.Size}
	if s.Aggregator != nil {
		chip.Aggregation = s.Aggregator.Memory
	}
	for _, port := range s.Ports {
		for vl := range units.VL15 {
			chip.Input += port.Input[vl]
			chip.Egress += s.EgressReserve(port, vl)
		}
		chip.Shared += port.Shared.Size
		chip.Replay += port.Replay
		chip.VL15 += port.Input[units.VL15] + s.EgressReserve(port, units.VL15)
	}
	parts := [...]*units.Bytes{sim.RowBuffer: &chip.Row, sim.ColumnBuffer: &chip.Column, sim.CrosspointBuffer: &chip.Crosspoint, sim.CentralMemory: &chip.Memory}
	for _, m := range memoriesOf(s) {
		part := parts[m.Kind]
		if m.VL == units.VL15 {
			part = &chip.VL15
		}
		*part += units.Bytes(m.Count) * m.Size
	}
	return chip
}
