package subnet

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// MulticastTree returns the ports, by switch and ascending, of a tree that joins
// the member hosts. The policy is the one that made the tables.
//
// The tree goes only down from the lowest switch above all members, so it adds
// no credit loop to UpDn or FTree. Where no switch is above them all, it is the
// shortest paths from the first member, and has no such guarantee.
func MulticastTree(t *topology.Topology, tables Tables, p Policy, members []int) ([][]units.Port, error) {
	g := newGraph(t)
	rank, err := g.rankingOf(tables, p)
	if err != nil {
		return nil, err
	}
	return g.multicastTree(members, rank)
}

func (g *graph) multicastTree(members []int, rank *ranking) ([][]units.Port, error) {
	t := g.Topology
	ports := make([][]units.Port, len(t.Switches))
	var edges []int32
	for _, h := range members {
		if h < 0 || h >= len(t.Hosts) {
			return nil, fmt.Errorf("multicast member %d is not one of the %d hosts", h, len(t.Hosts))
		}
		s, port := g.attachment(h)
		if port == 0 {
			return nil, fmt.Errorf("multicast member %q has no cable; leave it out of the group", t.Hosts[h].Name)
		}
		if ports[s] == nil {
			edges = append(edges, s)
		}
		if g.partOf[s] != g.partOf[edges[0]] {
			return nil, fmt.Errorf("no cables join the multicast members %q and %q; choose members from one part of the fabric",
				t.Hosts[members[0]].Name, t.Hosts[h].Name)
		}
		ports[s] = append(ports[s], port)
	}
	if edges == nil {
		return ports, nil
	}
	// Different groups take different switches and cables where there is a choice.
	salt := slices.Min(members) + len(members)
	top, down, up := edges[0], g.links, g.links
	if tops := g.lowestAbove(rank, edges); tops != nil {
		top, down, up = tops[salt%len(tops)], rank.down, rank.up
	}
	depth := g.unreached()
	breadthFirst(down, depth, []int32{top})
	inTree := make([]bool, len(ports))
	for _, s := range edges {
		for s != top && !inTree[s] {
			inTree[s] = true
			choices := slices.DeleteFunc(slices.Clone(up[s]), func(l link) bool { return depth[l.to] != depth[s]-1 })
			l := choices[salt%len(choices)]
			if i := slices.IndexFunc(choices, func(l link) bool { return inTree[l.to] }); i >= 0 && !inTree[l.to] {
				l = choices[i]
			}
			ports[s] = append(ports[s], l.port)
			ports[l.to] = append(ports[l.to], l.back)
			s = l.to
		}
	}
	for s := range ports {
		slices.Sort(ports[s])
		ports[s] = slices.Compact(ports[s])
	}
	return ports, nil
}

// lowestAbove returns the switches with the shortest descents, in total, to all of edges.
func (g *graph) lowestAbove(rank *ranking, edges []int32) []int32 {
	dist, total, below := g.unreached(), make([]int, len(g.links)), make([]int, len(g.links))
	for _, attachment := range edges {
		for _, s := range breadthFirst(rank.up, dist, []int32{attachment}) {
			total[s] += int(dist[s])
			below[s]++
			dist[s] = noPath
		}
	}
	var tops []int32
	for s := range int32(len(total)) {
		switch {
		case below[s] < len(edges):
		case tops == nil || total[s] < total[tops[0]]:
			tops = append(tops[:0], s)
		case total[s] == total[tops[0]]:
			tops = append(tops, s)
		}
	}
	return tops
}
