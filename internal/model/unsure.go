package model

import "slices"

// Unsure reports whether the network may lose or reorder some packets of a connection and deliver others.
func (n *Network) Unsure() bool {
	return slices.ContainsFunc(n.Hazards(), func(h Hazard) bool { return h != CongestionMarking })
}
