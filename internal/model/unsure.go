package model

import "slices"

// Unsure reports whether the network may lose or reorder some packets of a connection and deliver others.
func (n *Network) Unsure() bool {
	ages := func(p *PortSettings) bool { return p.Lifetimes.Switch != 0 || p.Lifetimes.HeadOfQueue != 0 }
	return len(n.Outages) != 0 ||
		slices.ContainsFunc(n.Links, func(l Link) bool { return l.Errors.Unit != 0 }) ||
		slices.ContainsFunc(n.Switches, func(s Switch) bool {
			return s.Adaptive.SLs != 0 || len(s.Reroutes) != 0 || slices.ContainsFunc(s.Ports, ages)
		})
}
