package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// roundRobin is FTree for a regular tree. It gives a switch's cables in turn to the destinations whose traffic
// passes that switch. On a full fat tree that is D-mod-K routing, in which no two flows of a shift permutation
// share a cable. Counting rather than dividing keeps the balance when the tree is not full.
type roundRobin struct {
	*paths
	path    units.LID
	turn    []uint32 // by switch
	carries []bool   // by switch and host of the destination
}

func newRoundRobin(w *paths) *roundRobin {
	return &roundRobin{paths: w, turn: make([]uint32, len(w.g.links))}
}

func (b *roundRobin) order() []int32 { return b.g.treeOrder(b.ranking) }

func (b *roundRobin) choose(lfts topology.LFTs, path units.LID) {
	if path != b.path {
		b.path, b.turn = path, slices.Repeat([]uint32{uint32(path)}, len(b.turn))
	}
	lids := b.g.lidsOn(b.destination(), path)
	n := len(lids)
	b.carries = slices.Grow(b.carries[:0], n*len(b.turn))[:n*len(b.turn)]
	clear(b.carries)
	// A leaf counts its own hosts too, to stay in step with the others.
	b.turn[b.destination()] += uint32(n)
	for _, s := range slices.Backward(b.paths.order[1:]) {
		choices, table, source, carries := b.choices[s], lfts[s], b.g.hosts[s] != nil, b.carries[int(s)*n:][:n]
		at := int(b.turn[s] % uint32(len(choices)))
		for i, lid := range lids {
			l := choices[at]
			table[lid] = l.port
			if source || carries[i] {
				b.turn[s]++
				b.carries[int(l.to)*n+i] = true
				at++
				if at == len(choices) {
					at = 0
				}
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
		if i == 0 || rank.level[rank.order[i-1]] != rank.level[s] {
			slices.SortStableFunc(order, func(a, b int32) int { return place[subtree(a)] - place[subtree(b)] })
		}
	}
	return order
}
