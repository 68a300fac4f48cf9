package loop

import (
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
)

// Caveat is a sentence on what a network has and the closed form lacks, or "" if there is nothing.
func Caveat(n *sim.Network) string {
	var ignored []string
	add := func(has bool, what string) {
		if has {
			ignored = append(ignored, what)
		}
	}
	add(slices.ContainsFunc(n.Links, func(l sim.Link) bool { return l.Errors.Unit != 0 && l.Errors.Replay == 0 }), "credit lost to bit errors")
	add(slices.ContainsFunc(n.Links, func(l sim.Link) bool { return l.Errors.Replay != 0 }), "link-level replays")
	add(len(n.Outages) > 0, "outages and reroutes")
	add(slices.ContainsFunc(n.Hosts, func(h sim.Host) bool { return len(h.Pauses) > 0 }), "stalled hosts")
	add(slices.ContainsFunc(n.Switches, func(s sim.Switch) bool { return len(s.Adaptive.Group) > 0 }), "adaptive routing")
	add(slices.ContainsFunc(n.Switches, func(s sim.Switch) bool {
		return slices.ContainsFunc(s.Ports, func(p *sim.PortSettings) bool { return p.Marking.Threshold > 0 })
	}), "congestion control")
	if len(ignored) == 0 {
		return ""
	}
	return "The closed form is for perfect links and the first tables. It leaves out this scenario's " + strings.Join(ignored, "; ") + "."
}
