package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// marker sets FECN at a switch output that is the root of congestion.
type marker struct {
	sim.Marking
	draws       draw.Stream
	eligible    uint64
	roundTrip   units.Cycle
	victimUntil [16]units.Cycle // by VL: a round trip after its last stall
	requested   [16]units.Bytes // by VL: in its request queues
}

// mark looks at a packet that has left its egress queue, and still has its room there.
func (p *switchPort) mark(now units.Cycle, t *transit) {
	m, vl := &p.trouble.marker, t.outVL
	if m.Threshold == 0 || vl == units.VL15 || t.DLID.Multicast() || t.Flags&(packet.NoBTH|packet.BECN) != 0 || t.Length < m.Shortest {
		return
	}
	waiting := m.requested[vl] + p.output(vl).room.Used() - t.Length
	if p.entering != nil && p.entering.Value.outVL == vl {
		waiting -= p.entering.Value.Length
	}
	if waiting < m.Threshold || now < m.victimUntil[vl] && !m.Victims {
		return
	}
	if m.draws.Below(m.eligible, m.Rate+1) == 0 {
		t.Flags |= packet.FECN
		p.counters.PortXmitFECNMarks++
	}
	m.eligible++
}
