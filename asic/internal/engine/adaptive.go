package engine

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// depth is the bytes that are ahead of a packet that would choose an output.
type depth struct {
	routed     units.Bytes // and not yet sent
	lastLength units.Bytes
	lastTail   units.Tick
}

func (d *depth) depthAt(now units.Cycle) units.Bytes {
	if d.lastTail > now.Tick() {
		return d.routed + d.lastLength
	}
	return d.routed
}

// unroute takes a packet that is sent or discarded off its output's depth.
func (p *switchPort) unroute(t *transit) {
	if p.chip.adapts && t.in != tap && !t.DLID.Multicast() {
		p.trouble.routed -= t.Length
	}
}

// adapts reports whether any of a switch's tables offers a choice.
func adapts(s *sim.Switch) bool {
	return len(s.Adaptive.Group) != 0 || slices.ContainsFunc(s.Reroutes, func(r sim.Reroute) bool { return len(r.Adaptive.Group) != 0 })
}

// choose returns one of the least deep outputs that a packet may take, or else the table's.
// A tie is broken at random: by a rule, flows in step would keep meeting further on.
func (c *chip) choose(now units.Cycle, t *transit, byTable units.Port) units.Port {
	if t.VL == units.VL15 || t.Flags&packet.ByTable != 0 {
		return byTable
	}
	best, least := c.candidates[:0], units.Bytes(0)
	for _, number := range c.config.Adaptive.Ports(t.DLID, t.SL) {
		p := &c.ports[number-1]
		if _, refusal := c.gates[number].admits(t); refusal != packet.NotDropped || p.index == t.in || p.trouble.down {
			continue
		}
		if depth := p.trouble.depthAt(now); len(best) == 0 || depth < least {
			best, least = append(best[:0], number), depth
		} else if depth == least {
			best = append(best, number)
		}
	}
	c.candidates = best
	if len(best) == 0 {
		return byTable
	}
	return best[c.tieBreaks.Below(uint64(now)<<8+uint64(t.in)+1, len(best))]
}
