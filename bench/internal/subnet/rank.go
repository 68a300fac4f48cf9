package subnet

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
)

// ranking ranks the switches for up/down routing, which gives every cable an upper end.
// Paths that never go up after going down cannot form a credit loop.
type ranking struct {
	height   []int32
	order    []int32 // highest first; among equals, the first in the topology
	up, down [][]link
}

func (g *graph) newRanking(height []int32) *ranking {
	n := len(height)
	rank := &ranking{height: height, order: make([]int32, n), up: make([][]link, n), down: make([][]link, n)}
	compare := func(a, b int32) int { return cmp.Or(cmp.Compare(height[b], height[a]), cmp.Compare(a, b)) }
	for s := range int32(n) {
		rank.order[s] = s
		for _, l := range g.links[s] {
			if compare(l.to, s) < 0 {
				rank.up[s] = append(rank.up[s], l)
			} else {
				rank.down[s] = append(rank.down[s], l)
			}
		}
	}
	slices.SortFunc(rank.order, compare)
	return rank
}

// rankFrom ranks the switches by their distance from the roots.
func (g *graph) rankFrom(roots []int) (*ranking, error) {
	var queue []int32
	for _, root := range roots {
		if root < 0 || root >= len(g.links) {
			return nil, fmt.Errorf("root %d is not one of the %d switches", root, len(g.links))
		}
		queue = append(queue, int32(root))
	}
	height := g.unreached()
	breadthFirst(g.links, height, queue)
	for _, part := range g.parts {
		if height[part[0]] != noPath {
			continue
		}
		if edges := g.withHosts(part); len(edges) > 1 {
			return nil, fmt.Errorf("no root is in the part of the fabric that has %s", g.switchName(edges[0]))
		}
		breadthFirst(g.links, height, []int32{part[0]})
	}
	for s := range height {
		height[s] = -height[s]
	}
	return g.newRanking(height), nil
}

func (g *graph) withHosts(switches []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(switches), func(s int32) bool { return g.hosts[s] == nil })
}

// treeHeights returns each switch's distance from the leaves. In a tree the
// levels alternate, so the leaves are those switches with hosts that are on
// the side with most hosts. That keeps a spine with a management host a spine.
func (g *graph) treeHeights() []int32 {
	side, height := g.unreached(), g.unreached()
	for _, part := range g.parts {
		breadthFirst(g.links, side, []int32{part[0]})
		var hosts [2]int
		var edges [2][]int32
		for _, s := range g.withHosts(part) {
			hosts[side[s]%2] += len(g.hosts[s])
			edges[side[s]%2] = append(edges[side[s]%2], s)
		}
		leaves := edges[0]
		if hosts[1] > hosts[0] {
			leaves = edges[1]
		}
		if leaves == nil {
			leaves = []int32{part[0]}
		}
		breadthFirst(g.links, height, leaves)
	}
	return height
}

// defaultRanking is the ranking when no roots are given. A connected part that is a tree is
// ranked from its leaves, as for ftree, and any other from a single root.
func (g *graph) defaultRanking() *ranking {
	height := g.treeHeights()
	tree := g.newRanking(height)
	reach := g.reach(tree)
	for _, part := range g.parts {
		if g.checkLevels(tree, part) == nil && g.checkJoined(reach, part) == nil {
			continue
		}
		depth := g.unreached()
		for _, s := range breadthFirst(g.links, depth, []int32{g.singleRoot(part, height)}) {
			height[s] = -depth[s]
		}
	}
	return g.newRanking(height)
}

// singleRoot returns that root: of the leaves with most cables to switches, the one
// nearest to the hosts. With a leaf as its root, a fabric that is nearly a tree
// keeps all its spines in use. With a spine, it would use only that one.
func (g *graph) singleRoot(part, height []int32) int32 {
	leaves := slices.DeleteFunc(slices.Clone(part), func(s int32) bool { return height[s] != 0 })
	cables := 0
	for _, s := range leaves {
		cables = max(cables, len(g.links[s]))
	}
	best, least := leaves[0], int64(-1)
	dist := g.unreached()
	for _, s := range leaves {
		if len(g.links[s]) < cables {
			continue
		}
		var total int64
		for _, other := range breadthFirst(g.links, dist, []int32{s}) {
			total += int64(dist[other]) * int64(len(g.hosts[other]))
			dist[other] = noPath
		}
		if least < 0 || total < least {
			best, least = s, total
		}
	}
	return best
}

// checkLevels fails for a cable of a part that joins two switches of one height.
func (g *graph) checkLevels(rank *ranking, part []int32) error {
	for _, s := range part {
		for _, l := range g.links[s] {
			if rank.height[s] == rank.height[l.to] {
				return fmt.Errorf("%s and %s are cabled together but on the same level", g.switchName(s), g.switchName(l.to))
			}
		}
	}
	return nil
}

// reach returns, as bits, the switches that each can reach by going up and then down.
func (g *graph) reach(rank *ranking) []big.Int {
	reach := make([]big.Int, len(rank.order))
	for _, s := range slices.Backward(rank.order) {
		reach[s].SetBit(&reach[s], int(s), 1)
		for _, l := range rank.down[s] {
			reach[s].Or(&reach[s], &reach[l.to])
		}
	}
	for _, s := range rank.order {
		for _, l := range rank.up[s] {
			reach[s].Or(&reach[s], &reach[l.to])
		}
	}
	return reach
}

// checkJoined fails for two switches of a part whose hosts cannot reach each other.
func (g *graph) checkJoined(reach []big.Int, part []int32) error {
	edges := g.withHosts(part)
	for i, a := range edges {
		for _, b := range edges[i+1:] {
			if reach[a].Bit(int(b)) == 0 {
				return fmt.Errorf("no path that goes up and then down joins the hosts on %s and %s", g.switchName(a), g.switchName(b))
			}
		}
	}
	return nil
}
