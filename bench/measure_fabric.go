package bench

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// What a Result holds of a fabric unless all ports are asked for.
const (
	mostPorts    = 512
	hottestLinks = 32
)

const (
	rankedSteps = 101
	// heatStep is how close two links' shares of the window must be to rank as equal.
	heatStep = 0.02
)

// linkSum adds up links.
type linkSum struct {
	LinkFigures
	waited [sim.Causes]units.Cycle
}

// link measures the link that starts at e.
func (m *measurement) link(e sim.End) linkSum {
	s := linkSum{LinkFigures: LinkFigures{Utilization: m.busy(e)}}
	near, far := m.lanes(e), m.lanes(m.cable(e).peer)
	for i := range near {
		out, in := &near[i], &far[i]
		s.Packets += out.SentPackets
		s.CreditStall = max(s.CreditStall, m.ofWindow(out.CreditStall))
		s.Egress = Fill{Mean: max(s.Egress.Mean, out.Egress.Mean), Peak: max(s.Egress.Peak, out.Egress.Peak)}
		s.Input = Fill{Mean: max(s.Input.Mean, in.Input.Mean), Peak: max(s.Input.Peak, in.Input.Peak)}
		for cause, c := range out.Wait {
			if sim.Cause(cause) == sim.HeadOfLine {
				c = in.Wait[cause]
			}
			s.waited[cause] += c
		}
	}
	s.Wait = m.wait(s.waited, s.Packets)
	return s
}

func (s *linkSum) add(l *linkSum) {
	s.Utilization += l.Utilization
	s.CreditStall += l.CreditStall
	s.Packets += l.Packets
	s.Egress = Fill{Mean: s.Egress.Mean + l.Egress.Mean, Peak: max(s.Egress.Peak, l.Egress.Peak)}
	s.Input = Fill{Mean: s.Input.Mean + l.Input.Mean, Peak: max(s.Input.Peak, l.Input.Peak)}
	for cause, c := range l.waited {
		s.waited[cause] += c
	}
}

// heat ranks a link. One that lacks credit is in demand too, but of two links
// that are always in demand the one that sends is the cause of the other.
type heat struct {
	from         sim.End
	wanted, busy int32 // in heatSteps
	wait         float64
}

func hotterFirst(a, b heat) int {
	switch {
	case a.wanted != b.wanted:
		return cmp.Compare(b.wanted, a.wanted)
	case a.busy != b.busy:
		return cmp.Compare(b.busy, a.busy)
	case a.wait != b.wait:
		return cmp.Compare(b.wait, a.wait)
	}
	return cmp.Or(cmp.Compare(a.from.Node, b.from.Node), cmp.Compare(a.from.Port, b.from.Port))
}

// fabric measures every link, and chooses the ports that the Result shows. It follows the verdict.
func (m *measurement) fabric() *FabricResult {
	f := &FabricResult{
		Switches: len(m.net.Switches), Hosts: len(m.net.Hosts), Cables: len(m.net.Links),
		Tiers: m.tierSizes(), TierLinks: []TierLinks{}, Links: []LinkResult{}, Congestion: m.root,
	}
	type group struct {
		from, to *tier
		sum      linkSum
		TierLinks
	}
	var groups []*group
	byTiers := map[[2]*tier]*group{}
	heats := make([]heat, 0, 2*len(m.net.Links))
	for i := range m.net.Links {
		cable := &m.net.Links[i]
		for side, e := range cable.Ends {
			from, to := m.tierOf(e.Node), m.tierOf(cable.Ends[1-side].Node)
			g, l, gbps := byTiers[[2]*tier{from, to}], m.link(e), cable.Rate.Gbps()
			if g == nil {
				g = &group{from: from, to: to, TierLinks: TierLinks{From: from.name, To: to.name, Direction: from.towards(to), MinGbps: gbps}}
				byTiers[[2]*tier{from, to}], groups = g, append(groups, g)
			}
			g.sum.add(&l)
			g.MinGbps, g.MaxGbps, g.MaxCreditStall = min(g.MinGbps, gbps), max(g.MaxGbps, gbps), max(g.MaxCreditStall, l.CreditStall)
			g.UtilizationRanked = append(g.UtilizationRanked, l.Utilization)
			steps := func(share float64) int32 { return int32(math.Round(min(1, share) / heatStep)) }
			heats = append(heats, heat{e, steps(l.Utilization + l.CreditStall), steps(l.Utilization), l.Wait.Total()})
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		order := []Direction{Up, Across, Down}
		byHeight := cmp.Or(cmp.Compare(a.from.height, b.from.height), cmp.Compare(a.to.height, b.to.height))
		if a.Direction == Down {
			byHeight = -byHeight
		}
		return cmp.Or(slices.Index(order, a.Direction)-slices.Index(order, b.Direction), byHeight)
	})
	for _, g := range groups {
		f.TierLinks = append(f.TierLinks, m.tierLinks(g.TierLinks, &g.sum))
	}

	slices.SortFunc(heats, hotterFirst)
	if i := slices.IndexFunc(heats, func(h heat) bool { return h.from == m.rootEnd }); i > 0 {
		root := heats[i] // thousands of links that it holds up may outrank it
		heats = slices.Insert(slices.Delete(heats, i, i+1), 0, root)
	}
	shown := heats
	if !m.allPorts {
		shown = heats[:min(len(heats), hottestLinks)]
		f.PortsLeftOut = m.choosePorts(heats)
	}
	for _, h := range shown {
		c := m.cable(h.from)
		f.Links = append(f.Links, LinkResult{
			From: m.net.Name(h.from.Node), FromPort: h.from.Port, To: m.net.Name(c.peer.Node), ToPort: c.peer.Port, Gbps: c.link.Rate.Gbps(), LinkFigures: m.link(h.from).LinkFigures,
		})
	}
	return f
}

// tierLinks turns sums into means. UtilizationRanked comes in with every link.
func (m *measurement) tierLinks(t TierLinks, sum *linkSum) TierLinks {
	all := t.UtilizationRanked
	slices.Sort(all)
	slices.Reverse(all)
	t.Links, t.MaxUtilization, t.LinkFigures = len(all), all[0], sum.LinkFigures
	if len(all) > rankedSteps {
		t.UtilizationRanked = make([]float64, rankedSteps)
		for i := range rankedSteps {
			t.UtilizationRanked[i] = all[i*(len(all)-1)/(rankedSteps-1)]
		}
	}
	for _, mean := range []*float64{&t.Utilization, &t.CreditStall, &t.Egress.Mean, &t.Input.Mean} {
		*mean /= float64(t.Links)
	}
	t.Wait = m.wait(sum.waited, sum.Packets)
	return t
}

// choosePorts keeps the switch ports at the ends of the hottest links, and the
// one whose pool was fullest. It returns how many that leaves out.
func (m *measurement) choosePorts(hottest []heat) (leftOut int) {
	m.chosen = map[sim.End]bool{}
	var fullest sim.End
	var peak units.Bytes
	for e := range m.switchPorts() {
		leftOut++
		if lent := m.stats.Switches[e.Node][e.Port-1].Pool.Peak; lent > peak {
			fullest, peak = e, lent
		}
	}
	if peak > 0 {
		m.chosen[fullest] = true
	}
	for _, h := range hottest {
		for _, e := range [...]sim.End{h.from, m.cable(h.from).peer} {
			if m.net.IsSwitch(e.Node) && len(m.chosen) < mostPorts {
				m.chosen[e] = true
			}
		}
	}
	return leftOut - len(m.chosen)
}

func (m *measurement) tierSizes() []Tier {
	sizes := make([]Tier, len(m.tiers))
	for i := range m.net.Switches {
		t := m.tierOf(sim.NodeID(i))
		sizes[t.index] = Tier{Name: t.name, Switches: t.switches, SRAMBytes: max(sizes[t.index].SRAMBytes, sramOf(&m.net.Switches[i]).Total())}
	}
	return sizes
}
