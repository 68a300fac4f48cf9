package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// reroute replaces the tables, before the stages of a cycle.
func (c *chip) reroute() {
	if len(c.reroutes) > 0 && c.reroutes[0].At == c.e.now {
		c.Switch, c.reroutes = c.Rerouted(&c.reroutes[0]), c.reroutes[1:]
	}
}

// adapt returns the output that a unicast packet chooses, or none if the forwarding table decides.
func (c *chip) adapt(in int, pk *packet.Packet) int {
	if pk.VL == units.VL15 || pk.Flags&(packet.Collective|packet.InOrder) != 0 {
		return none
	}
	var candidates []int
	var depths []units.Bytes
	for _, member := range c.Adaptive.Ports(pk.DLID, pk.SL) {
		if out := int(member) - 1; out != in && c.target(in, out, pk).refusal == packet.NotDropped && !c.outputs[out].down {
			candidates, depths = append(candidates, out), append(depths, c.outputs[out].depth())
		}
	}
	if len(candidates) == 0 {
		return none
	}
	var best []int
	least := slices.Min(depths)
	for i, out := range candidates {
		if depths[i] == least {
			best = append(best, out)
		}
	}
	return best[c.adaptive.Below(256*uint64(c.e.now)+uint64(c.inputs[in].Port), len(best))]
}

func (o *output) depth() units.Bytes {
	if o.lastTail > startOf(o.e.now) {
		return o.routed + o.lastLength
	}
	return o.routed
}
