package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// target is one LID of a host, and its place among that host's LIDs.
type target struct {
	lid  units.LID
	path uint8
}

// A balancer shares destinations among equally good cables.
type balancer interface {
	// begin starts on the hosts of switch d.
	begin(d int32, targets []target)
	// choose enters the targets in the table of s. It is called for a switch before its next hops.
	choose(s int32, choices []link, targets []target, table []units.Port)
}

// leastLoaded takes the lowest port with the fewest LIDs so far, as OpenSM's minhop and updn do.
type leastLoaded struct {
	load [][256]int32 // by switch and port
	// How many LIDs of the current host go to each switch, and by each port.
	bySwitch []int32
	byPort   [256]int32
	taken    []link
}

func newLeastLoaded(g *graph) *leastLoaded {
	return &leastLoaded{load: make([][256]int32, len(g.links)), bySwitch: make([]int32, len(g.links))}
}

func (*leastLoaded) begin(int32, []target) {}

// choose sends a host's further LIDs to another switch if it can, or else by another port.
func (b *leastLoaded) choose(s int32, choices []link, targets []target, table []units.Port) {
	load := &b.load[s]
	for _, t := range targets {
		if t.path == 0 {
			for _, l := range b.taken {
				b.bySwitch[l.to], b.byPort[l.port] = 0, 0
			}
			b.taken = b.taken[:0]
		}
		best, least := link{}, int64(1<<62)
		for _, l := range choices {
			cost := int64(load[l.port])<<8 | int64(l.port)
			if t.path > 0 {
				cost |= int64(b.byPort[l.port])<<48 | int64(b.bySwitch[l.to])<<32
			}
			if cost < least {
				best, least = l, cost
			}
		}
		table[t.lid] = best.port
		load[best.port]++
		b.bySwitch[best.to]++
		b.byPort[best.port]++
		b.taken = append(b.taken, best)
	}
}

// roundRobin gives a switch's cables in turn to the destinations whose traffic
// passes that switch. On a full fat tree that is D-mod-K
// routing, in which no two flows of a shift permutation share a cable. Counting
// rather than dividing keeps the balance when the tree is not full.
type roundRobin struct {
	g       *graph
	turn    [1 << MaxLMC][]uint32 // by path and switch, so that each path is a whole routing of its own
	carries []bool                // by switch and target
}

func newRoundRobin(g *graph) *roundRobin {
	b := &roundRobin{g: g}
	for path := range b.turn {
		b.turn[path] = make([]uint32, len(g.links))
	}
	return b
}

func (b *roundRobin) begin(d int32, targets []target) {
	size := len(b.g.links) * len(targets)
	b.carries = slices.Grow(b.carries[:0], size)[:size]
	clear(b.carries)
	// A leaf counts its own hosts too, to stay in step with the others.
	for _, t := range targets {
		b.turn[t.path][d]++
	}
}

func (b *roundRobin) choose(s int32, choices []link, targets []target, table []units.Port) {
	n, source := len(targets), b.g.hosts[s] != nil
	carries := b.carries[int(s)*n:][:n]
	// Dividing is slow, so it is done only when the path changes.
	path, at := -1, 0
	for i, t := range targets {
		if int(t.path) != path {
			path, at = int(t.path), int((b.turn[t.path][s]+uint32(t.path))%uint32(len(choices)))
		}
		l := choices[at]
		table[t.lid] = l.port
		if source || carries[i] {
			b.turn[path][s]++
			b.carries[int(l.to)*n+i] = true
			at++
			if at == len(choices) {
				at = 0
			}
		}
	}
}

// treeOrder returns the switches with hosts so that those of every subtree are
// together, and otherwise in the order of their hosts.
func (g *graph) treeOrder(rank *ranking) []int32 {
	// Subtrees are merged from the bottom, each named after its earliest switch in order.
	order := slices.Clone(g.edges)
	parent, place := make([]int32, len(g.links)), make([]int, len(g.links))
	for s := range parent {
		parent[s], place[s] = int32(s), noPath
	}
	for i, s := range order {
		place[s] = i
	}
	subtree := func(s int32) int32 {
		for parent[s] != s {
			parent[s] = parent[parent[s]]
			s = parent[s]
		}
		return s
	}
	for i, s := range slices.Backward(rank.order) {
		for _, l := range rank.down[s] {
			a, b := subtree(s), subtree(l.to)
			if place[b] < place[a] {
				a, b = b, a
			}
			parent[b] = a
		}
		if i == 0 || rank.height[rank.order[i-1]] != rank.height[s] {
			slices.SortStableFunc(order, func(a, b int32) int { return place[subtree(a)] - place[subtree(b)] })
		}
	}
	return order
}
