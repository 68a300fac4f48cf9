package sim

import (
	"slices"
	"sort"

	"github.com/ibchip/ibchip/internal/units"
)

// Hazard is a mechanism that makes a packet's fate, way or bits depend on when it travels.
type Hazard string

// The hazards, as messages name them.
const (
	BitErrors         Hazard = "bit errors (link.ber)"
	LinkOutages       Hazard = "outages (events)"
	Rerouting         Hazard = "reroutes (subnet_manager)"
	AdaptiveRouting   Hazard = "adaptive routing (fabric.adaptive)"
	PacketLifetimes   Hazard = "lifetimes (chip.lifetimes)"
	CongestionMarking Hazard = "congestion marking (congestion_control)"
)

// Hazards returns those that the network has.
func (n *Network) Hazards() (found []Hazard) {
	note := func(h Hazard, has bool) {
		if has && !slices.Contains(found, h) {
			found = append(found, h)
		}
	}
	note(BitErrors, slices.ContainsFunc(n.Links, func(l Link) bool { return l.Errors.Unit != 0 }))
	note(LinkOutages, len(n.Outages) != 0)
	for i := range n.Switches {
		s := &n.Switches[i]
		note(Rerouting, len(s.Reroutes) != 0)
		note(AdaptiveRouting, len(s.Adaptive.Group) != 0)
		for _, p := range s.Ports {
			note(PacketLifetimes, p.Lifetimes.Switch != 0 || p.Lifetimes.HeadOfQueue != 0)
			note(CongestionMarking, p.Marking.Threshold != 0)
		}
	}
	return found
}

// TablesAt returns the tables that are in force in a cycle.
func (s *Switch) TablesAt(now units.Cycle) Reroute {
	if i := sort.Search(len(s.Reroutes), func(i int) bool { return s.Reroutes[i].At > now }); i > 0 {
		return s.Reroutes[i-1]
	}
	return Reroute{LFT: s.LFT, MFT: s.MFT, Adaptive: s.Adaptive}
}

// Upcoming returns the first of some ordered times that is not over in a cycle. If there is none, it starts Never.
func Upcoming(times []Interval, now units.Cycle) Interval {
	if i := sort.Search(len(times), func(i int) bool { return times[i].Until > now }); i < len(times) {
		return times[i]
	}
	return Interval{units.Never, units.Never}
}
