package bench

import "github.com/ibchip/ibchip/asic/sim"

// WithStandIn returns the scenario with a node in the place of one switch of its Network. model names the node
// in messages. newNode is called for each attempt at a run. The node is no part of the scenario's text, so
// MarshalJSON leaves it out, and With gives a scenario without it.
func (s *Scenario) WithStandIn(id sim.NodeID, model string, newNode sim.NewNode) *Scenario {
	changed := *s
	changed.resolved = s.resolved.WithStandIn(id, model, newNode)
	return &changed
}
