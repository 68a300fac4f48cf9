package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// chip is a switch. Its ports count from 0.
type chip struct {
	*sim.Switch
	e          *engine
	node       sim.NodeID
	core       core
	aggregator *aggregator
	inputs     []*input  // nil where there is no link
	outputs    []*output // likewise
	uncabled   []sim.Counters
	pool       pool
	reroutes   []sim.Reroute // still to come
	adaptive   draw.Stream
	transfers  []*transfer // in progress, in the order of their starts
}

func newChip(e *engine, net *sim.Network, node sim.NodeID, cabled map[sim.End]*port) *chip {
	n := len(net.Switches[node].Ports)
	c := &chip{
		Switch: &net.Switches[node], e: e, node: node, pool: pool{Pool: net.Switches[node].Shared},
		inputs: make([]*input, n), outputs: make([]*output, n), uncabled: make([]sim.Counters, n),
		reroutes: net.Switches[node].Reroutes, adaptive: draw.New(net.Seed, int(node), draw.Adaptive),
	}
	for i := range n {
		if p := cabled[sim.End{Node: node, Port: units.Port(i + 1)}]; p != nil {
			p.usePools(&c.pool)
			c.inputs[i], c.outputs[i] = &input{port: p, chip: c, index: i}, newOutput(p, c, i, net)
		}
	}
	for _, in := range c.inputs {
		if in != nil {
			in.takeHeadStarts()
		}
	}
	c.core, c.aggregator = cores[c.Organisation](c), newAggregator(c)
	return c
}

func (c *chip) step() {
	c.reroute()
	each(c.inputs, (*input).receive)
	c.endTransfers()
	each(c.outputs, (*output).release)
	each(c.inputs, (*input).request)
	c.aggregator.aggregate()
	each(c.outputs, (*output).transmitStage)
	c.core.allocate()
	c.moveBytes()
	each(c.outputs, (*output).moveBytes)
	each(c.inputs, (*input).sample)
	each(c.outputs, (*output).sample)
	c.pool.sample()
	c.aggregator.sample()
	c.core.endCycle()
}

// each runs a stage on the ports that have a link, in ascending order.
func each[P any](ports []*P, stage func(*P)) {
	for _, p := range ports {
		if p != nil {
			stage(p)
		}
	}
}

func (c *chip) cross(length units.Bytes) units.Cycle { return units.Cycle(ceilDiv(length, c.Datapath)) }

func (c *chip) counters(port int) *sim.Counters {
	if in := c.inputs[port]; in != nil {
		return &in.counters
	}
	return &c.uncabled[port]
}

func (c *chip) quiet() bool {
	return len(c.transfers) == 0 && c.aggregator.idle() &&
		!slices.ContainsFunc(c.inputs, func(in *input) bool { return in != nil && len(in.pipeline) > 0 }) &&
		!slices.ContainsFunc(c.outputs, func(o *output) bool { return o != nil && !o.idle() })
}

// appendHeld appends every packet or copy that has yet to leave the chip.
func (c *chip) appendHeld(all []*packet.Packet) []*packet.Packet {
	each(c.inputs, func(in *input) {
		for _, r := range in.pipeline {
			all = append(all, &r.packet)
		}
		for _, f := range in.fifos {
			for _, r := range f.behind {
				all = append(all, &r.packet)
			}
		}
	})
	for _, r := range c.aggregator.waiting() {
		all = append(all, &r.packet)
	}
	each(c.outputs, func(o *output) {
		copies := slices.Clone(o.granted)
		for _, q := range o.queues {
			copies = slices.Concat(copies, q.egress, q.waiting)
		}
		for _, pc := range copies {
			all = append(all, &pc.packet)
		}
	})
	return all
}
