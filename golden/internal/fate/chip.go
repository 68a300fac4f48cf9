package fate

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// Blocks is a count of credit blocks that does not wrap.
type Blocks = int64

// Lane is one VL of one port.
type Lane struct {
	Port units.Port
	VL   units.VL
}

// Chip is the part of a switch that is the same for any pipeline: its tables and its links.
type Chip struct {
	*sim.Switch
	Clock  units.Frequency
	Cabled []*portmap.Port // by port; nil without a cable
	Inner  []sim.Memories  // those of the core
}

// Chips returns a network's switches, by node.
func Chips(net *sim.Network) []*Chip {
	ports, chips := portmap.Of(net), make([]*Chip, len(net.Switches))
	for i := range chips {
		chips[i] = &Chip{&net.Switches[i], net.Clock, ports[i], net.Switches[i].Memories()}
	}
	return chips
}

// ForDesign returns a switch as a design stands in for it, without the features that go with the built-in chip.
func ForDesign(s *bench.Scenario, id sim.NodeID) *Chip {
	return Chips(s.WithStandIn(id, "", nil).Network())[id]
}

// Settings returns the memory and the tables of a port, from 1.
func (c *Chip) Settings(p units.Port) *sim.PortSettings { return c.Ports[p-1] }

// Silence returns how long the scenario lets a port that has something to send be silent.
func (c *Chip) Silence(p *portmap.Port) units.Cycle {
	return c.Pipeline + c.Clock.Cycles(p.Link.UpdateTimeout) + p.WireTime(sim.MaxPacket).Edge()
}

// HasPools reports whether any input buffer can borrow.
func (c *Chip) HasPools() bool {
	return c.Shared.Size > 0 || slices.ContainsFunc(c.Ports, func(p *sim.PortSettings) bool { return p.Shared.Size > 0 })
}

// WithoutRules names the first mechanism of this switch or its links for which there are no rules, or returns "".
// What other switches do is no matter.
func (c *Chip) WithoutRules() string {
	alone := sim.Network{Switches: []sim.Switch{*c.Switch}}
	for _, p := range c.Cabled {
		if p == nil {
			continue
		}
		if len(p.Outages) != 0 {
			return dependsOnTiming(sim.LinkOutages)
		}
		alone.Links = append(alone.Links, *p.Link)
	}
	return WithoutRules(&alone)
}

// WithoutRules names the first mechanism in a whole network for which there are no rules, or returns "".
func WithoutRules(n *sim.Network) string {
	if n.Aggregates() {
		return "aggregation engines, which the sharp algorithms need"
	}
	if hazards := n.Hazards(); hazards != nil {
		return dependsOnTiming(hazards[0])
	}
	for i := range n.Switches {
		if model := n.Switches[i].Model; model != "" {
			return fmt.Sprintf("the switch model %q, whose buffers and drops are its own", model)
		}
	}
	return ""
}

func dependsOnTiming(h sim.Hazard) string {
	return fmt.Sprintf("%s, under which a packet's fate depends on timing", h)
}
