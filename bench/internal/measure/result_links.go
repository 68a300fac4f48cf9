package measure

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
)

// linkSettings returns the settings at the switch end of a link.
func linkSettings(p *plan.Plan, net *sim.Network, link int) *scenario.Port {
	if far := net.Links[link].Ends[1].Node; !net.IsSwitch(far) {
		return p.Ports[int(far)-len(net.Switches)]
	}
	return p.Trunks[link][0]
}

// linkRates counts the links of each speed and width, the commonest first.
func linkRates(p *plan.Plan, n *Network) []result.LinkRate {
	rates := []result.LinkRate{}
	for link := range n.Model.Links {
		l := &linkSettings(p, n.Model, link).Link
		i := slices.IndexFunc(rates, func(r result.LinkRate) bool { return r.Speed == l.Speed && r.Lanes == l.Width })
		if i < 0 {
			i, rates = len(rates), append(rates, result.LinkRate{Speed: l.Speed, Lanes: l.Width})
		}
		rates[i].Links++
	}
	slices.SortStableFunc(rates, func(a, b result.LinkRate) int { return cmp.Compare(b.Links, a.Links) })
	return rates
}
