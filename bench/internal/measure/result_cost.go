package measure

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/cost"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// SRAM returns the packet memory of a network's largest chip, and that of all its switches.
func SRAM(net *sim.Network) (largest result.SRAM, total units.Bytes) {
	for i := range net.Switches {
		total += sramOf(&net.Switches[i]).Total()
	}
	return largestSRAM(net), total
}

// IdleCost returns the cost of a plan's switches while they carry nothing, or nil if one is a user's own model.
func IdleCost(p *plan.Plan) *result.Cost {
	chips := idleChips(p, p.Network())
	if chips == nil {
		return nil
	}
	all, _ := p.Cost.Of(chips)
	return all
}

// idleChips returns the switches with what their cables say of them. It returns nil
// if one is a user's own model, since a cost without its inside would flatter it.
func idleChips(p *plan.Plan, net *sim.Network) []cost.Chip {
	if slices.ContainsFunc(net.Switches, func(s sim.Switch) bool { return s.Model != "" }) {
		return nil
	}
	chips := make([]cost.Chip, len(net.Switches))
	for i := range net.Links {
		link := &net.Links[i]
		gbps := linkSettings(p, net, i).Link.SignallingRate().Gbps()
		for _, end := range link.Ends {
			if net.IsSwitch(end.Node) {
				c := &chips[end.Node]
				c.Cabled, c.CabledGbps = c.Cabled+1, c.CabledGbps+gbps
				c.CreditBlock = min(cmp.Or(c.CreditBlock, link.CreditBlock), link.CreditBlock)
			}
		}
	}
	for i := range chips {
		c := &chips[i]
		c.Switch, c.Clock, c.CreditBlock = &net.Switches[i], net.Clock, cmp.Or(c.CreditBlock, p.Link.Sim.CreditBlock)
	}
	return chips
}

// addCost gives a result, and its tiers, the cost of the switches at the window's activity.
func (f *Figures) addCost(r *result.Result) {
	chips := idleChips(f.Plan, f.Net.Model)
	if chips == nil {
		return
	}
	perSecond := Ratio(1e9, f.Window.NS())
	for p := range f.Net.SwitchPorts {
		c := &chips[p.Node.Number]
		p.addSent(&c.Sent, perSecond)
		p.Peer.addSent(&c.Received, perSecond)
		for i := range p.stats.Lanes {
			rereads := &p.stats.Lanes[i].Rereads
			c.Reread.Add(float64(rereads.Count)*perSecond, float64(rereads.Bytes)*perSecond)
		}
	}
	for i, engine := range f.counts.Stats.Aggregators {
		chips[i].Combined = float64(engine.Combined) * perSecond
	}
	for i, stats := range f.counts.Stats.Memories {
		c := &chips[i]
		memories := c.Memories()
		for j, s := range stats {
			c.Written[memories[j].Kind] += float64(s.Written) * perSecond
			c.Read[memories[j].Kind] += float64(s.Read) * perSecond
		}
	}
	var each []result.AreaPower
	r.Cost, each = f.Plan.Cost.Of(chips)
	if r.Fabric == nil {
		return
	}
	for i, tier := range f.Net.tiers {
		most := &result.AreaPower{}
		for _, node := range tier.switches {
			most.AreaMM2, most.PowerW = max(most.AreaMM2, each[node.Number].AreaMM2), max(most.PowerW, each[node.Number].PowerW)
		}
		r.Fabric.Tiers[i].Cost = most
	}
}

// addSent adds the packets that left by the port in the window, without their framing and idles.
func (p *Port) addSent(to *cost.Flow, perSecond float64) {
	for i := range p.stats.Lanes {
		lane := &p.stats.Lanes[i]
		bytes := lane.Sent - lane.Idles - units.Bytes(lane.SentPackets)*p.Link.Framing
		to.Add(float64(lane.SentPackets)*perSecond, float64(bytes)*perSecond)
	}
}
