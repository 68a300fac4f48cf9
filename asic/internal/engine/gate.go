package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// gate is what routing needs to know of a port. Like ports share one, so routing
// a packet touches nothing of its output.
type gate struct {
	sl2vl   [16]units.VL    // 15 where the port lacks the VL
	longest [16]units.Bytes // by VL: the packet that the MTU and the egress queue allow
	wire    serdes.Wire     // stays idle
	framing units.Bytes
	pKeys   []uint16

	plainBySL [16]units.Bytes // the longest packet that needs no further check; 0 where all do
}

func newGate(settings *sim.PortSettings, vls int, cable *cable) *gate {
	g := &gate{sl2vl: settings.SL2VL, wire: cable.wire, framing: cable.link.framing, pKeys: settings.PKeys}
	for i := range g.sl2vl {
		if int(g.sl2vl[i]) >= vls {
			g.sl2vl[i] = units.VL15
		}
		g.longest[i] = min(cable.link.longest, settings.Egress[i])
	}
	g.longest[units.VL15] = min(longestVL15, settings.Egress[units.VL15])
	if g.pKeys == nil {
		for sl, vl := range g.sl2vl {
			if vl != units.VL15 {
				g.plainBySL[sl] = g.longest[vl]
			}
		}
	}
	return g
}

// admits returns the VL on which a packet leaves by this output, or why it cannot.
func (g *gate) admits(t *transit) (units.VL, packet.Drop) {
	if g == nil {
		return 0, packet.DropInactive
	}
	vl := units.VL15
	if t.VL != units.VL15 {
		vl = g.sl2vl[t.SL&15]
		if vl == units.VL15 {
			return 0, packet.DropVLMapping
		}
	}
	if t.Length > g.longest[vl&15] {
		return 0, packet.DropNeighborMTU
	}
	if g.pKeys != nil && !g.letsOut(&t.Packet) {
		return 0, packet.DropPartitionOut
	}
	return vl, packet.NotDropped
}

func (g *gate) wireCycles(length units.Bytes) units.Cycle {
	return g.wire.Time(length + g.framing).Edge()
}
