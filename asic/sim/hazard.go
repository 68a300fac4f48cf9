package sim

import "slices"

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

// MayLose reports whether the network may lose a packet that is sound and has a route.
func (n *Network) MayLose() bool {
	return slices.ContainsFunc(n.Hazards(), func(h Hazard) bool { return h == BitErrors || h == LinkOutages || h == PacketLifetimes }) ||
		slices.ContainsFunc(n.Hosts, func(h Host) bool { return h.IgnoresCredit })
}

// MayLoseOrReorder reports whether the network may lose or reorder some packets of a connection and deliver others.
func (n *Network) MayLoseOrReorder() bool {
	return slices.ContainsFunc(n.Hazards(), func(h Hazard) bool { return h != CongestionMarking })
}

// MayReorder reports whether packets of one connection may take different ways, and so overtake each other.
func (n *Network) MayReorder() bool {
	return slices.ContainsFunc(n.Hazards(), func(h Hazard) bool { return h == Rerouting || h == AdaptiveRouting })
}
