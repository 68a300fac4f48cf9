package subnet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
)

// This file has the tests by which OpenSM's engines accept a fabric or leave it to the next engine. Ours accept more.

// OpenSMRoots returns the roots that OpenSM's updn finds by itself: the switches that have over 90% of the adapters at
// one distance, and no more than 5% at any other. With none it gives up. In a large tree even the leaves can pass.
func OpenSMRoots(t *topology.Topology) (roots []int) {
	g := newGraph(t)
	byDistance, all, dist := make([]map[int32]int, len(g.links)), 0, g.unreached()
	for s := range byDistance {
		byDistance[s] = map[int32]int{}
	}
	for d := range int32(len(g.links)) {
		if adapters := len(g.adapters(d)); adapters > 0 {
			all += adapters
			for _, s := range breadthFirst(g.links, dist, []int32{d}) {
				byDistance[s][dist[s]] += adapters
				dist[s] = noPath
			}
		}
	}
	for s, counts := range byDistance {
		most, notable := 0, 0
		for _, n := range counts {
			if most = max(most, n); 20*n > all {
				notable++
			}
		}
		if 10*most > 9*all && notable == 1 {
			roots = append(roots, s)
		}
	}
	return roots
}

// CheckOpenSMFatTree returns why OpenSM's ftree would not take a fabric, or nil. compute says by port GUID which adapters
// are compute nodes, all of which must be on one level. Without roots, the switches of each level must be cabled alike too.
func CheckOpenSMFatTree(t *topology.Topology, roots []int, compute func(topology.GUID) bool) error {
	const mostLevels = 8
	g, given := newGraph(t), roots != nil
	if g.lidsPerHost() > 1 {
		return errors.New("it does not work with an LMC above 0")
	}
	if !given {
		roots = g.farthestFromAdapters()
	}
	level, err := g.depths(roots)
	if err != nil {
		return err
	}
	leaf := int32(-1)
	for s := range int32(len(level)) {
		switch {
		case !g.hasAdapter(s, compute):
		case leaf < 0:
			leaf = s
		case level[s] != level[leaf]:
			return fmt.Errorf("%s and %s have compute nodes but are on different levels", g.switchName(leaf), g.switchName(s))
		}
	}
	switch {
	case leaf < 0:
		return errors.New("no adapter is a compute node")
	case level[leaf] == 0 && len(level) > 1 && !given:
		return errors.New("it takes each switch with an adapter or an aggregation node for a leaf, and finds no switch above them")
	case level[leaf] == 0 || level[leaf] <= -mostLevels:
		return fmt.Errorf("the tree must have 2 to %d levels, and has %d", mostLevels, 1-level[leaf])
	case given:
		return nil
	}
	return g.checkCabledAlike(level, level[leaf])
}

// FatTreeRoots returns the roots that FTree needs for a fabric that OpenSM's ftree takes without any. It is nil unless FTree
// would find no tree there, as in a small one with a cable between two leaves.
func FatTreeRoots(t *topology.Topology) []int {
	g := newGraph(t)
	if _, err := g.treeRanking(); err == nil {
		return nil
	}
	return g.farthestFromAdapters()
}

// farthestFromAdapters returns the switches that OpenSM's ftree takes for the roots.
func (g *graph) farthestFromAdapters() (roots []int) {
	var edges []int32
	for s := range int32(len(g.links)) {
		if g.adapters(s) != nil {
			edges = append(edges, s)
		}
	}
	dist := g.unreached()
	reached := breadthFirst(g.links, dist, edges)
	for _, s := range reached {
		if dist[s] == dist[reached[len(reached)-1]] {
			roots = append(roots, int(s))
		}
	}
	return roots
}

// hasAdapter reports whether switch s has an adapter, aggregation nodes included, whose port GUID passes a test.
func (g *graph) hasAdapter(s int32, test func(topology.GUID) bool) bool {
	node := g.Switches[s].Aggregation
	return node != nil && test(node.PortGUID) || slices.ContainsFunc(g.hosts[s], func(h int) bool { return !g.Hosts[h].Router && test(g.Hosts[h].PortGUID) })
}

// checkCabledAlike fails unless the switches of each level have as many neighbours above and below, and as many cables to each above.
func (g *graph) checkCabledAlike(level []int32, leaves int32) error {
	type shape struct{ above, below, parallel int }
	first, shapes := map[int32]int32{}, make([]shape, len(level))
	for s := range int32(len(level)) {
		if level[s] < leaves {
			return fmt.Errorf("%s is below the switches with compute nodes", g.switchName(s))
		}
		own, cables := &shapes[s], map[int32]int{}
		for _, l := range g.links[s] {
			cables[l.to]++
		}
		for _, l := range g.links[s][:len(cables)] { // one to each neighbour
			switch {
			case level[l.to] < level[s]:
				own.below++
			case level[l.to] == level[s]:
			case own.above > 0 && own.parallel != cables[l.to]:
				return fmt.Errorf("%s has more cables to one switch above it than to another", g.switchName(s))
			default:
				own.above, own.parallel = own.above+1, cables[l.to]
			}
		}
		if other, seen := first[level[s]]; !seen {
			first[level[s]] = s
		} else if shapes[other] != *own {
			return fmt.Errorf("%s and %s are on one level but not cabled alike", g.switchName(other), g.switchName(s))
		}
	}
	return nil
}
