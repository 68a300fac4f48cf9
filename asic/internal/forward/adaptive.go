package forward

import (
	"slices"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// adaptive chooses among equal-cost outputs by their depth: the bytes that are ahead of a packet which takes them.
type adaptive struct {
	pipeline   *Pipeline
	depths     []units.Bytes // by output: unicast packets routed to it, and not yet sent or discarded
	tieBreaks  draw.Stream
	candidates []units.Port // scratch
}

// adapts reports whether any of a switch's tables offers a choice.
func adapts(s *sim.Switch) bool {
	return len(s.Adaptive.Group) != 0 || slices.ContainsFunc(s.Reroutes, func(r sim.Reroute) bool { return len(r.Adaptive.Group) != 0 })
}

func newAdaptive(p *Pipeline, tieBreaks draw.Stream) *adaptive {
	a := &adaptive{pipeline: p, depths: make([]units.Bytes, len(p.ports)), tieBreaks: tieBreaks}
	for i := range p.ports {
		p.ports[i].OnLeave(func(_ units.Cycle, t *link.Transit, _ bool) {
			if t.In != link.Local && !t.DLID.Multicast() {
				a.depths[i] -= t.Length
			}
		})
	}
	return a
}

func (a *adaptive) routed(t *link.Transit) {
	if t.Out != link.Local && !t.DLID.Multicast() {
		a.depths[t.Out] += t.Length
	}
}

// choose returns one of the least deep outputs that a packet may take, or else the table's.
// A tie is broken at random: by a rule, flows in step would keep meeting further on.
func (a *adaptive) choose(now units.Cycle, t *link.Transit, byTable units.Port) units.Port {
	if t.VL == units.VL15 || t.Flags&packet.ByTable != 0 {
		return byTable
	}
	p, best, least := a.pipeline, a.candidates[:0], units.Bytes(0)
	for _, number := range p.Tables.adaptive.Ports(t.DLID, t.SL) {
		out := &p.ports[number-1]
		if _, refusal := p.checks[number].out(t); refusal != packet.NotDropped || out.Index == t.In || out.Down {
			continue
		}
		if depth := a.depths[number-1] + out.OnWire(now); len(best) == 0 || depth < least {
			best, least = append(best[:0], number), depth
		} else if depth == least {
			best = append(best, number)
		}
	}
	a.candidates = best
	if len(best) == 0 {
		return byTable
	}
	return best[a.tieBreaks.Below(uint64(now)<<8+uint64(t.In)+1, len(best))]
}
