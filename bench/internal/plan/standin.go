package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
)

// standIn is a node in the place of one switch.
type standIn struct {
	id      sim.NodeID
	model   string
	newNode sim.NewNode
}

// WithStandIn returns the plan with a node in the place of a switch. A warning names the features that go with the built-in chip.
func (p *Plan) WithStandIn(id sim.NodeID, model string, newNode sim.NewNode) *Plan {
	s, net, changed := standIn{id, model, newNode}, p.Network(), *p
	changed.standIns = append(slices.Clip(p.standIns), s)
	if lost := s.install(net); lost != nil {
		changed.Warnings = append(slices.Clip(p.Warnings), fmt.Sprintf(
			"%s is the %s design, so it runs without the built-in chip's %s", net.Name(id), model, strings.Join(lost, " and ")))
	}
	return &changed
}

// install puts the node in a network, and returns the features of the built-in chip that it turned off.
func (s standIn) install(n *sim.Network) (lost []string) {
	chip := &n.Switches[s.id]
	chip.Model, chip.StandIn = s.model, s.newNode
	lose := func(used bool, feature sim.Hazard) {
		if used && !slices.Contains(lost, string(feature)) {
			lost = append(lost, string(feature))
		}
	}
	lose(len(chip.Adaptive.Group) != 0, sim.AdaptiveRouting)
	chip.Adaptive = sim.Adaptive{}
	for i, shared := range chip.Ports {
		own := *shared
		lose(own.Lifetimes != sim.Lifetimes{}, sim.PacketLifetimes)
		lose(own.Marking.Threshold != 0, sim.CongestionMarking)
		own.Lifetimes, own.Marking = sim.Lifetimes{}, sim.Marking{}
		chip.Ports[i] = &own
	}
	return lost
}
