package subnet

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
)

// slope gives every cable an upper end. Paths that never go up after going
// down cannot form a credit loop, because order is total.
type slope struct {
	height   []int32
	order    []int32 // highest first; among equals, the first in the topology
	up, down [][]link
}

func (g *graph) newSlope(height []int32) *slope {
	n := len(height)
	sl := &slope{height: height, order: make([]int32, n), up: make([][]link, n), down: make([][]link, n)}
	compare := func(a, b int32) int { return cmp.Or(cmp.Compare(height[b], height[a]), cmp.Compare(a, b)) }
	for s := range int32(n) {
		sl.order[s] = s
		for _, l := range g.links[s] {
			if compare(l.to, s) < 0 {
				sl.up[s] = append(sl.up[s], l)
			} else {
				sl.down[s] = append(sl.down[s], l)
			}
		}
	}
	slices.SortFunc(sl.order, compare)
	return sl
}

// slopeFrom hangs the fabric from roots.
func (g *graph) slopeFrom(roots []int) (*slope, error) {
	var queue []int32
	for _, root := range roots {
		if root < 0 || root >= len(g.links) {
			return nil, fmt.Errorf("root %d is not one of the %d switches", root, len(g.links))
		}
		queue = append(queue, int32(root))
	}
	height := g.unreached()
	spread(g.links, height, queue)
	for _, part := range g.parts {
		if height[part[0]] != far {
			continue
		}
		if homes := g.withHosts(part); len(homes) > 1 {
			return nil, fmt.Errorf("no root is in the part of the fabric that has %s", g.switchName(homes[0]))
		}
		spread(g.links, height, []int32{part[0]})
	}
	for s := range height {
		height[s] = -height[s]
	}
	return g.newSlope(height), nil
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
		spread(g.links, side, []int32{part[0]})
		var hosts [2]int
		var homes [2][]int32
		for _, s := range g.withHosts(part) {
			hosts[side[s]%2] += len(g.hosts[s])
			homes[side[s]%2] = append(homes[side[s]%2], s)
		}
		leaves := homes[0]
		if hosts[1] > hosts[0] {
			leaves = homes[1]
		}
		if leaves == nil {
			leaves = []int32{part[0]}
		}
		spread(g.links, height, leaves)
	}
	return height
}

// foundSlope is the slope when no roots are given. A part that is a tree
// stands on its leaves, as for ftree; any other hangs from one switch.
func (g *graph) foundSlope() *slope {
	height := g.treeHeights()
	tree := g.newSlope(height)
	reach := g.reach(tree)
	for _, part := range g.parts {
		if g.levelled(tree, part) == nil && g.joined(reach, part) == nil {
			continue
		}
		depth := g.unreached()
		for _, s := range spread(g.links, depth, []int32{g.anchor(part, height)}) {
			height[s] = -depth[s]
		}
	}
	return g.newSlope(height)
}

// anchor returns the one root for a part: of the leaves with most cables to
// switches, that nearest to the hosts. Hung from a leaf, a fabric that is nearly
// a tree keeps all its spines in use; hung from a spine, it would use only that one.
func (g *graph) anchor(part, height []int32) int32 {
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
		for _, other := range spread(g.links, dist, []int32{s}) {
			total += int64(dist[other]) * int64(len(g.hosts[other]))
			dist[other] = far
		}
		if least < 0 || total < least {
			best, least = s, total
		}
	}
	return best
}

// levelled reports a cable of a part that joins two switches of one height.
func (g *graph) levelled(sl *slope, part []int32) error {
	for _, s := range part {
		for _, l := range g.links[s] {
			if sl.height[s] == sl.height[l.to] {
				return fmt.Errorf("%s and %s are cabled together but on the same level", g.switchName(s), g.switchName(l.to))
			}
		}
	}
	return nil
}

// reach returns, as bits, the switches that each can reach by going up and then down.
func (g *graph) reach(sl *slope) []big.Int {
	reach := make([]big.Int, len(sl.order))
	for _, s := range slices.Backward(sl.order) {
		reach[s].SetBit(&reach[s], int(s), 1)
		for _, l := range sl.down[s] {
			reach[s].Or(&reach[s], &reach[l.to])
		}
	}
	for _, s := range sl.order {
		for _, l := range sl.up[s] {
			reach[s].Or(&reach[s], &reach[l.to])
		}
	}
	return reach
}

// joined reports two switches of a part whose hosts cannot reach each other.
func (g *graph) joined(reach []big.Int, part []int32) error {
	homes := g.withHosts(part)
	for i, a := range homes {
		for _, b := range homes[i+1:] {
			if reach[a].Bit(int(b)) == 0 {
				return fmt.Errorf("no path that goes up and then down joins the hosts on %s and %s", g.switchName(a), g.switchName(b))
			}
		}
	}
	return nil
}
