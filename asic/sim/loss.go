package sim

import "slices"

// MayLoseOrReorder reports whether the network may lose or reorder some packets of a connection and deliver others.
func (n *Network) MayLoseOrReorder() bool {
	return slices.ContainsFunc(n.Hazards(), func(h Hazard) bool { return h != CongestionMarking })
}

// MayReorder reports whether packets of one connection may take different ways, and so overtake each other.
func (n *Network) MayReorder() bool {
	return slices.ContainsFunc(n.Hazards(), func(h Hazard) bool { return h == Rerouting || h == AdaptiveRouting })
}
