package sizing

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
)

// This file guesses what each memory needs, from the closed form and from measured occupancy. Runs then test the guesses.

// loop returns the buffer that covers the longest credit loop into a dial's memories, or 0 if none is known.
func (d *dial) loop(hops []closedform.Hop) (most int64) {
	if d.kind.role != reserve {
		return 0
	}
	own := d.placeSet()
	for _, h := range hops {
		if need, _ := h.Need(); own[h.Receiver] && slices.Contains(d.vls, h.VL) {
			most = max(most, int64(need))
		}
	}
	return most
}

// byClosedForm returns a design whose buffers cover their credit loops with a packet to spare, and whose queues hold
// two packets. What has no closed form keeps the scenario's own value. All memories are then multiplied by a factor.
func (sp *space) byClosedForm(hops []closedform.Hop, factor int64) design {
	own := sp.own()
	return sp.each(func(i int, d *dial) int {
		switch loop := d.loop(hops); {
		case d.kind.role == shape:
			return own[i]
		case loop > 0:
			return d.atLeast(factor * (loop + d.step))
		case d.kind.role == queue || d.bare && d.kind.role == reserve:
			return d.atLeast(factor * 2 * d.step)
		case d.value(own[i]) == 0: // a pool that the scenario lacks
			return d.atLeast(int64(d.kind.most(sp.net)) / 32 * factor)
		}
		return d.atLeast(factor * d.value(own[i]))
	})
}

// A gauge is the memories of a kind at one place, and on one VL if they are by VL.
type gauge struct {
	kind *kind
	at   sim.End
	vl   units.VL
}

// peaks is the most that each memory has held. A memory that was not measured has no entry.
type peaks map[gauge]int64

var coreKinds = map[string]*kind{
	sim.RowBuffer.String(): rowBuffer, sim.ColumnBuffer.String(): columnBuffer,
	sim.CrosspointBuffer.String(): crosspoint, sim.CentralMemory.String(): centralMemory,
}

func peaksOf(net *sim.Network, results ...*bench.Result) peaks {
	all, nodes := peaks{}, map[string]sim.NodeID{}
	for i := range net.Switches {
		nodes[net.Switches[i].Name] = sim.NodeID(i)
	}
	note := func(k *kind, chip string, port units.Port, vl units.VL, peak units.Bytes) {
		g := gauge{k, sim.End{Node: nodes[chip], Port: port}, vl}
		all[g] = max(all[g], int64(peak))
	}
	for _, r := range results {
		for _, p := range r.Ports {
			for _, lane := range p.VLs {
				note(inputBuffer, p.Switch, p.Port, lane.VL, lane.Input.Peak)
				note(egressQueue, p.Switch, p.Port, lane.VL, lane.Egress.Peak)
			}
			if p.Pool != nil {
				note(portPool, p.Switch, p.Port, 0, p.Pool.Peak)
			}
		}
		for _, p := range r.ChipPools {
			note(chipPool, p.Switch, 0, 0, p.Pool.Peak)
		}
		for _, core := range r.Cores {
			for _, m := range core.Memories {
				var vl units.VL
				if m.VL != nil {
					vl = *m.VL
				}
				note(coreKinds[m.Kind], core.Switch, 0, vl, m.Occupancy.Peak)
			}
		}
	}
	return all
}

// of returns the peak of a dial's fullest memory, and whether any was measured. Ports with no cable hold nothing.
func (p peaks) of(d *dial) (most int64, measured bool) {
	for _, at := range d.places {
		for _, vl := range d.vls {
			peak, found := p[gauge{d.kind, at, vl}]
			most, measured = max(most, peak), measured || found
		}
	}
	return most, measured || d.bare && d.kind.byVL
}

// idle reports whether a dial's memories have no traffic: the scenario knows of none, and no run saw any.
func (p peaks) idle(d *dial) bool {
	peak, measured := p.of(d)
	return d.bare && measured && peak == 0
}

// trimmed returns a design without the memory that a run of it never used. An input buffer keeps its credit loop on top of its peak.
func (sp *space) trimmed(of design, used peaks, hops []closedform.Hop) design {
	return sp.each(func(i int, d *dial) int {
		peak, measured := used.of(d)
		loop := d.loop(hops)
		if !measured || d.kind.role == reserve && peak > 0 && loop == 0 {
			return of[i]
		}
		return min(of[i], d.atLeast(peak+loop))
	})
}
