package subnet

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// noPath is the distance to a switch that cannot be reached.
const noPath = 1 << 30

// link is a cable to another switch, seen from one end.
type link struct {
	to         int32
	port, back units.Port // at this end and at the other
}

// graph is the switches of a topology, without cables from a switch to itself.
type graph struct {
	*topology.Topology
	peers topology.Peers
	// links has one cable to each neighbour in turn, then the second to each, and so on.
	// Taking them in order therefore spreads over neighbours first.
	links  [][]link
	next   [][]int32 // by switch and port: the switch at the other end of a link
	hosts  [][]int   // by switch, ascending
	edges  []int32   // the switches that have hosts, in the order of their first hosts
	parts  [][]int32 // the switches of each connected part
	partOf []int
}

func newGraph(t *topology.Topology) *graph {
	n := len(t.Switches)
	g := &graph{Topology: t, peers: t.Peers(), links: make([][]link, n), hosts: make([][]int, n), partOf: make([]int, n)}
	seen := make([]int, n)
	for s := range n {
		var links []link
		var round [256]int
		for port, end := range g.peers[s] {
			if end.Port != 0 && t.IsSwitch(end.Node) && int(end.Node) != s {
				links = append(links, link{int32(end.Node), units.Port(port), end.Port})
				round[port] = seen[end.Node]
				seen[end.Node]++
			}
		}
		for _, l := range links {
			seen[l.to] = 0
		}
		slices.SortFunc(links, func(a, b link) int {
			return cmp.Or(round[a.port]-round[b.port], int(a.to-b.to))
		})
		g.links[s], g.next = links, append(g.next, make([]int32, len(g.peers[s])))
		for _, l := range links {
			g.next[s][l.port] = l.to
		}
	}
	for h := range t.Hosts {
		if s, port := g.attachment(h); port != 0 {
			if g.hosts[s] == nil {
				g.edges = append(g.edges, s)
			}
			g.hosts[s] = append(g.hosts[s], h)
		}
	}
	dist := g.unreached()
	for s := range int32(n) {
		if dist[s] == noPath {
			part := breadthFirst(g.links, dist, []int32{s})
			for _, member := range part {
				g.partOf[member] = len(g.parts)
			}
			g.parts = append(g.parts, part)
		}
	}
	return g
}

// attachment returns the switch and port that host h is cabled to, or port 0.
func (g *graph) attachment(h int) (int32, units.Port) {
	end := g.peers[g.HostNode(h)][1]
	return int32(end.Node), end.Port
}

// lidsPerHost returns the most LIDs that a host has.
func (g *graph) lidsPerHost() (most units.LID) {
	for h := range g.Hosts {
		most = max(most, 1<<g.Hosts[h].LMC)
	}
	return most
}

// lidsOn returns one LID of each host on switch d: its first, its second and so on, as path says.
func (g *graph) lidsOn(d int32, path units.LID) (lids []units.LID) {
	for _, h := range g.hosts[d] {
		if path < 1<<g.Hosts[h].LMC {
			lids = append(lids, g.Hosts[h].LID+path)
		}
	}
	return lids
}

func (g *graph) withHosts(switches []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(switches), func(s int32) bool { return g.hosts[s] == nil })
}

func (g *graph) switchName(s int32) string { return named(g.Switches[s].Name, g.Switches[s].Line) }

func (g *graph) unreached() []int32 { return slices.Repeat([]int32{noPath}, len(g.links)) }

// breadthFirst searches breadth first from the switches in queue, over those whose distance
// is noPath. It sets their distances and returns them all, nearest first.
func breadthFirst(links [][]link, dist, queue []int32) []int32 {
	for _, s := range queue {
		dist[s] = 0
	}
	for i := 0; i < len(queue); i++ {
		s := queue[i]
		for _, l := range links[s] {
			if dist[l.to] == noPath {
				dist[l.to] = dist[s] + 1
				queue = append(queue, l.to)
			}
		}
	}
	return queue
}
