package explain

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// No event tells of a packet's output before it asks for it, which in a FIFO is
// after its wait has begun. So routing is done again here, adaptive choices too.

// depth is the bytes waiting for an output, which adaptive routing compares.
type depth struct {
	routed, lastLength units.Bytes
	lastTail           units.Tick
}

func (d *depth) at(now units.Cycle) units.Bytes {
	if d.lastTail > now.Tick() {
		return d.routed + d.lastLength
	}
	return d.routed
}

// route returns the cycles that a packet takes on the fastest output that admits it, or 0 if none does.
func (t *Tracker) route(now units.Cycle, v *visit) (wire units.Cycle) {
	tables, ports, dlid := v.in.Chip.TablesAt(now), t.ports[v.in.At.Node], v.packet.DLID
	if v.lost || !v.in.Settings.PassesIn(&v.packet) || v.forEngine() {
		return 0
	}
	members := tables.MFT[dlid]
	if chosen := t.choose(now, v, tables.Adaptive.Ports(dlid, v.packet.SL)); chosen != nil {
		members = chosen
	} else if int(dlid) < len(tables.LFT) {
		members = tables.LFT[dlid:][:1]
	}
	for _, member := range members {
		if int(member) >= len(ports) || ports[member] == nil || ports[member] == v.in || !ports[member].Takes(v.in.At.Port, &v.packet) {
			continue
		}
		if w := ports[member].WireTime(v.packet.Length).Edge(); !v.routable || w < wire {
			wire, v.routable = w, true
		}
		if !dlid.Multicast() {
			v.out = ports[member]
		}
	}
	return wire
}

// choose returns the one port of an adaptive group that a packet takes, or nil.
func (t *Tracker) choose(now units.Cycle, v *visit, group []units.Port) []units.Port {
	if v.packet.VL == units.VL15 || v.packet.Flags&packet.ByTable != 0 {
		return nil
	}
	var best []units.Port
	var least units.Bytes
	for _, number := range group {
		out := t.ports[v.in.At.Node][number]
		if out == nil || out == v.in || !out.Takes(v.in.At.Port, &v.packet) || out.Down(now) {
			continue
		}
		if d := out.depth.at(now); best == nil || d < least {
			best, least = append(best[:0], number), d
		} else if d == least {
			best = append(best, number)
		}
	}
	if best == nil {
		return nil
	}
	ties := draw.New(t.net.Seed, int(v.in.At.Node), draw.Adaptive)
	return best[ties.Below(256*uint64(now)+uint64(v.in.At.Port), len(best)):][:1]
}
