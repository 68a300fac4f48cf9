package chip

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Restart starts the measured window.
func (c *Chip) Restart(now units.Cycle) {
	c.ports.Restart(now)
	c.pipeline.Restart()
	c.core.Restart(now)
	if c.aggregator != nil {
		c.aggregator.Restart(now)
	}
}

// Report fills in the switch's part of the figures.
func (c *Chip) Report(w meter.Window, s *sim.Stats) {
	node := c.shared.Node
	s.Switches[node], s.Pools[node] = c.ports.Report(w), c.pool.Report(w)
	c.pipeline.Report(s.Switches[node])
	if memories := c.core.Report(w, s.Switches[node]); memories != nil {
		if s.Memories == nil {
			s.Memories = make([][]sim.MemoryStats, len(s.Switches))
		}
		s.Memories[node] = memories
	}
	if c.aggregator != nil {
		if s.Aggregators == nil {
			s.Aggregators = make([]sim.AggregatorStats, len(s.Switches))
		}
		s.Aggregators[node] = c.aggregator.Report(w)
	}
}

// Visit calls visit for each packet that the switch has taken in and not yet sent.
func (c *Chip) Visit(visit func(*link.Transit)) {
	if c.shared.Group.Descriptors.InUse() == 0 {
		return
	}
	c.visitPassing(visit)
	c.core.Visit(visit)
	c.ports.Visit(visit)
}

// visitPassing visits the packets in input buffers that wait for no output: those in the pipeline, and those for the aggregation engine.
func (c *Chip) visitPassing(visit func(*link.Transit)) {
	c.shared.Group.Calendar.Visit(link.RequestStage, visit)
	if c.aggregator != nil {
		c.aggregator.Visit(visit)
	}
}

// Blocked returns the blocked outputs of some switches, as docs/timing.md defines them. chips
// has an entry for each switch of the network, which is nil if the switch is of another kind.
func Blocked(chips []*Chip, now units.Cycle) (blocked []sim.Blockage) {
	passing := make([][]units.VLMask, len(chips)) // by switch and input; made when it is needed
	for _, c := range chips {
		if c == nil || c.shared.Group.Descriptors.InUse() == 0 {
			continue
		}
		for i := range c.ports.All {
			out := &c.ports.All[i]
			if out.Stalled == 0 || out.ToHost() || chips[out.Far.Node] == nil {
				continue
			}
			node, in := out.Far.Node, uint8(out.Far.Port-1)
			next := chips[node]
			for vl := range out.Stalled.All {
				if !out.Blocked(now, vl, next.Port(in)) {
					continue
				}
				if passing[node] == nil {
					passing[node] = make([]units.VLMask, len(next.ports.All))
					next.visitPassing(func(t *link.Transit) { passing[node][t.In] |= t.VL.Mask() })
				}
				if waits := next.core.Waits(in, vl); waits != nil && !passing[node][in].Has(vl) {
					blocked = append(blocked, sim.Blockage{Output: sim.Lane{End: out.At, VL: vl}, WaitsFor: waits})
				}
			}
		}
	}
	return blocked
}
