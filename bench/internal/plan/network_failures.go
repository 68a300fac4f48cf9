package plan

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// addFailures gives the network what the scenario's events lead to, and its adaptive groups.
func addFailures(n *sim.Network, s *scenario.Scenario) {
	f := &s.Failures
	n.Outages = slices.Clone(f.Outages)
	for h, pauses := range f.Pauses {
		n.Hosts[h].Pauses = slices.Clone(pauses)
	}
	for i, a := range s.Fabric.Adaptive {
		n.Switches[i].Adaptive = a
	}
	for i, reroutes := range f.Reroutes {
		n.Switches[i].Reroutes = slices.Clone(reroutes)
	}
	for _, sweep := range f.Sweeps {
		chip := &n.Switches[0]
		r := withoutLost(chip, sweep.View.Hosts)
		for lid, port := range s.Fabric.Routes {
			r.LFT[lid] = port
		}
		r.At = sweep.At
		chip.Reroutes = append(chip.Reroutes, r)
	}
}

// withoutLost returns a single switch's tables with no way to the hosts that a sweep did not find.
func withoutLost(chip *sim.Switch, found []bool) sim.Reroute {
	lost := func(port units.Port) bool { return port >= 1 && int(port) <= len(found) && !found[port-1] }
	r := sim.Reroute{LFT: slices.Clone(chip.LFT), MFT: map[units.LID][]units.Port{}}
	for lid, port := range r.LFT {
		if lost(port) {
			r.LFT[lid] = units.NoPort
		}
	}
	for lid, ports := range chip.MFT {
		r.MFT[lid] = slices.DeleteFunc(slices.Clone(ports), lost)
	}
	return r
}
