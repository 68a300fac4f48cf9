package plan

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// addMarking gives each cabled switch port its marking. Ports that were alike, and mark alike, still share their settings.
func addMarking(n *sim.Network, c *scenario.Congestion) {
	if c == nil {
		return
	}
	type variant struct {
		plain   *sim.PortSettings
		marking sim.Marking
	}
	made := map[variant]*sim.PortSettings{}
	for i := range n.Links {
		link := &n.Links[i]
		for side, end := range link.Ends {
			if !n.IsSwitch(end.Node) {
				continue
			}
			v := variant{n.Settings(end), c.Marking(end.Port, link.MTU, !n.IsSwitch(link.Ends[1-side].Node))}
			if made[v] == nil {
				marked := *v.plain
				marked.Marking = v.marking
				made[v] = &marked
			}
			n.Switches[end.Node].Ports[end.Port-1] = made[v]
		}
	}
}
