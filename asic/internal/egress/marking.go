package egress

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// marker sets FECN at an output that is the root of congestion.
type marker struct {
	sim.Marking
	port      *Port
	draws     draw.Stream
	eligible  uint64      // packets so far
	roundTrip units.Cycle // a VL is a victim for this long after a stall
}

// AddMarking makes the port mark packets, if the settings say so.
func (p *Port) AddMarking(settings sim.Marking, seed uint64) {
	if settings.Threshold != 0 {
		m := &marker{Marking: settings, port: p, draws: p.Draws(seed, draw.Mark), roundTrip: p.Timing.RoundTrip()}
		p.OnLeave(m.mark)
	}
}

func (m *marker) mark(now units.Cycle, t *link.Transit, sent bool) {
	p, vl := m.port, t.OutVL
	l := p.Lane(vl)
	waiting := p.distant[vl&15] + l.requested + l.room.Used() - t.Length
	if e := p.Entering(); e != nil && e.OutVL == vl {
		waiting -= e.Length
	}
	switch {
	case waiting < m.Threshold || !sent:
	case vl == units.VL15 || t.DLID.Multicast() || t.Flags&(packet.NoBTH|packet.BECN) != 0 || t.Length < m.Shortest:
	case now < p.StallEnded(vl)+m.roundTrip && !m.Victims:
	default:
		if m.draws.Below(m.eligible, m.Rate+1) == 0 {
			t.Flags |= packet.FECN
			p.Counters.PortXmitFECNMarks++
		}
		m.eligible++
	}
}
