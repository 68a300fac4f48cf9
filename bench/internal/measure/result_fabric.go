package measure

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
)

const (
	// A result lists this many ports and links of a fabric, unless all are asked for.
	listedPorts = 512
	listedLinks = 32

	rankedSteps = 101
	// heatStep is how close two links' shares of the window must be to rank as equal.
	heatStep = 0.02
)

// fabricResult sums up the links by tier, and chooses the links and the switch ports to list.
func fabricResult(n *Network, allPorts bool, root *Port) (*result.FabricResult, []*Port) {
	r := &result.FabricResult{Switches: len(n.Switches), Hosts: len(n.Hosts), Cables: len(n.Model.Links), Links: []result.LinkResult{}}
	for _, t := range n.tiers {
		tier := result.Tier{Name: t.Name, Switches: len(t.switches)}
		for _, node := range t.switches {
			tier.SRAMBytes = max(tier.SRAMBytes, sramOf(node.Switch).Total())
		}
		r.Tiers = append(r.Tiers, tier)
	}

	groups := linkGroups{byTiers: map[[2]*Tier]*linkGroup{}}
	ranked := make([]heat, 0, 2*len(n.Model.Links))
	for i := range n.Model.Links {
		for _, end := range n.Model.Links[i].Ends {
			p := n.Port(end)
			l, waited := linkFigures(p)
			groups.add(p, l, waited)
			ranked = append(ranked, heat{p, p == root, heatSteps(l.Utilization + l.CreditStall), heatSteps(l.Utilization), l.Wait.Total()})
		}
	}
	r.TierLinks = groups.results(n.Window)
	slices.SortFunc(ranked, hotterFirst)

	ports := slices.Collect(n.SwitchPorts)
	if !allPorts {
		chosen := choosePorts(ports, ranked)
		r.PortsLeftOut = len(ports) - len(chosen)
		ports = slices.DeleteFunc(ports, func(p *Port) bool { return !chosen[p] })
		ranked = ranked[:min(len(ranked), listedLinks)]
	}
	for _, h := range ranked {
		p := h.from
		l, _ := linkFigures(p)
		r.Links = append(r.Links, result.LinkResult{
			From: p.Node.Name, FromPort: p.Number, To: p.Peer.Node.Name, ToPort: p.Peer.Number, Gbps: p.Gbps(), LinkFigures: l,
		})
	}
	return r, ports
}

// linkFigures measures the link that starts at a port.
func linkFigures(p *Port) (l result.LinkFigures, waited Waited) {
	l.Utilization = p.Utilization
	for i := range p.stats.Lanes {
		out, in := &p.stats.Lanes[i], &p.Peer.stats.Lanes[i]
		l.Packets += out.SentPackets
		l.CreditStall = max(l.CreditStall, p.Net.Window.Share(out.CreditStall))
		l.Egress = result.Fill{Mean: max(l.Egress.Mean, out.Egress.Mean), Peak: max(l.Egress.Peak, out.Egress.Peak)}
		l.Input = result.Fill{Mean: max(l.Input.Mean, in.Input.Mean), Peak: max(l.Input.Peak, in.Input.Peak)}
		own := out.Wait
		own[sim.HeadOfLine] = in.Wait[sim.HeadOfLine]
		waited.Add(own)
	}
	l.Wait = p.Net.Window.MeanWait(waited, l.Packets)
	return l, waited
}

// heat ranks a link by how much it is wanted: the time for which it sends or lacks credit.
// Of two links that are always wanted, the one that sends is the cause of the other.
type heat struct {
	from         *Port
	root         bool  // thousands of links that it holds up may be hotter
	wanted, busy int32 // in heatSteps
	wait         float64
}

func heatSteps(share float64) int32 { return int32(math.Round(min(1, share) / heatStep)) }

func hotterFirst(a, b heat) int {
	switch {
	case a.root && !b.root:
		return -1
	case b.root && !a.root:
		return 1
	case a.wanted != b.wanted || a.busy != b.busy || a.wait != b.wait:
		return cmp.Or(cmp.Compare(b.wanted, a.wanted), cmp.Compare(b.busy, a.busy), cmp.Compare(b.wait, a.wait))
	}
	return a.from.Compare(b.from)
}

// choosePorts picks the switch port whose pool was fullest, and those at the ends of the hottest links.
func choosePorts(ports []*Port, hottest []heat) map[*Port]bool {
	chosen := map[*Port]bool{}
	if fullest := slices.MaxFunc(ports, func(a, b *Port) int { return cmp.Compare(a.Pool().Peak, b.Pool().Peak) }); fullest.Pool().Peak > 0 {
		chosen[fullest] = true
	}
	for _, h := range hottest {
		for _, p := range [...]*Port{h.from, h.from.Peer} {
			if p.Node.Switch != nil && len(chosen) < listedPorts {
				chosen[p] = true
			}
		}
	}
	return chosen
}

// linkGroups adds up the links from each tier to each other.
type linkGroups struct {
	all     []*linkGroup
	byTiers map[[2]*Tier]*linkGroup
}

// linkGroup holds sums where its result will have means, and the utilization of every link.
type linkGroup struct {
	result.TierLinks
	from, to *Tier
	waited   Waited
}

func (groups *linkGroups) add(p *Port, l result.LinkFigures, waited Waited) {
	from, to, gbps := p.Node.Tier, p.Peer.Node.Tier, p.Gbps()
	g := groups.byTiers[[2]*Tier{from, to}]
	if g == nil {
		g = &linkGroup{TierLinks: result.TierLinks{From: from.Name, To: to.Name, Direction: from.Towards(to), MinGbps: gbps}, from: from, to: to}
		groups.byTiers[[2]*Tier{from, to}], groups.all = g, append(groups.all, g)
	}
	g.MinGbps, g.MaxGbps, g.MaxCreditStall = min(g.MinGbps, gbps), max(g.MaxGbps, gbps), max(g.MaxCreditStall, l.CreditStall)
	g.UtilizationRanked = append(g.UtilizationRanked, l.Utilization)
	g.Utilization += l.Utilization
	g.CreditStall += l.CreditStall
	g.Packets += l.Packets
	g.Egress = result.Fill{Mean: g.Egress.Mean + l.Egress.Mean, Peak: max(g.Egress.Peak, l.Egress.Peak)}
	g.Input = result.Fill{Mean: g.Input.Mean + l.Input.Mean, Peak: max(g.Input.Peak, l.Input.Peak)}
	g.waited.Add(waited)
}

// results returns the groups in the order in which a packet goes up and comes down.
func (groups *linkGroups) results(w Window) (results []result.TierLinks) {
	slices.SortStableFunc(groups.all, func(a, b *linkGroup) int {
		order := []result.Direction{result.Up, result.Across, result.Down}
		byHeight := cmp.Or(cmp.Compare(a.from.height, b.from.height), cmp.Compare(a.to.height, b.to.height))
		if a.Direction == result.Down {
			byHeight = -byHeight
		}
		return cmp.Or(slices.Index(order, a.Direction)-slices.Index(order, b.Direction), byHeight)
	})
	for _, g := range groups.all {
		t, all := g.TierLinks, g.UtilizationRanked
		slices.Sort(all)
		slices.Reverse(all)
		t.Links, t.MaxUtilization, t.Wait = len(all), all[0], w.MeanWait(g.waited, g.Packets)
		if len(all) > rankedSteps {
			t.UtilizationRanked = make([]float64, rankedSteps)
			for i := range rankedSteps {
				t.UtilizationRanked[i] = all[i*(len(all)-1)/(rankedSteps-1)]
			}
		}
		for _, mean := range []*float64{&t.Utilization, &t.CreditStall, &t.Egress.Mean, &t.Input.Mean} {
			*mean /= float64(t.Links)
		}
		results = append(results, t)
	}
	return results
}
