package subnet

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// mainPath is FTree for any tree, however it is numbered. Each destination gets a main path down from one top switch, by
// the cables that have the fewest so far, and every switch that can climbs to that path. So a cable carries
// traffic down to few hosts, and to only one in a full tree, where no two flows of a shift permutation share a cable.
type mainPath struct {
	*paths
	tree *ranking
	up   [][]link // by switch, in an order of planes that all switches agree on

	path    units.LID
	byCable [][256]int32 // main paths, by the lower switch and its port
	byTop   []int32      // main paths, by the upper switch
	load    *loads
	joins   []bool // by switch: it is on the main path, or climbs to it
}

func newMainPath(w *paths) *mainPath {
	tree, n := w.ranking.tree(), len(w.g.links)
	b := &mainPath{paths: w, tree: tree, up: make([][]link, n), joins: make([]bool, n)}
	// A switch's plane is named after the first top switch above it.
	plane := make([]int32, n)
	for _, s := range tree.order {
		plane[s] = s
		if b.up[s] = slices.Clone(tree.up[s]); b.up[s] != nil {
			slices.SortStableFunc(b.up[s], func(x, y link) int { return cmp.Compare(plane[x.to], plane[y.to]) })
			plane[s] = plane[b.up[s][0].to]
		}
	}
	return b
}

func (b *mainPath) order() []int32 { return b.g.treeOrder(b.tree) }

func (b *mainPath) choose(lfts topology.LFTs, path units.LID) {
	if n := len(lfts); b.load == nil || path != b.path {
		b.path, b.byCable, b.byTop, b.load = path, make([][256]int32, n), make([]int32, n), newLoads(b.paths)
	}
	for _, lid := range b.g.lidsOn(b.destination(), path) {
		clear(b.joins)
		for _, s := range b.climb(lfts, lid) {
			b.gather(lfts, lid, s)
		}
		// The others take their least loaded cable if they have traffic for the LID, and any if not.
		for _, s := range b.paths.order {
			if !b.joins[s] {
				lfts[s][lid] = b.choices[s][int(lid)%len(b.choices[s])].port
			}
		}
		b.load.follow(lfts, lid, func(s int32, flow pairs) {
			load := b.load.on[s]
			if !b.joins[s] {
				lfts[s][lid] = slices.MinFunc(b.choices[s], func(x, y link) int { return cmp.Compare(load[x.port], load[y.port]) }).port
			}
			load[lfts[s][lid]] += flow
		})
	}
}

// climb lays the main path to a LID, and returns its switches from the lowest up.
func (b *mainPath) climb(lfts topology.LFTs, lid units.LID) (switches []int32) {
	for s := b.destination(); ; {
		b.joins[s], switches = true, append(switches, s)
		var best *link
		for i := range b.up[s] {
			// A host's further LIDs start further on, so that they cross other switches.
			l := &b.up[s][(i+int(b.path)*b.parallel(s))%len(b.up[s])]
			if b.permits(l.to, s) && (best == nil || cmp.Or(b.byCable[s][l.port]-b.byCable[s][best.port], b.byTop[l.to]-b.byTop[best.to]) < 0) {
				best = l
			}
		}
		if best == nil {
			return switches
		}
		b.byCable[s][best.port]++
		b.byTop[best.to]++
		lfts[best.to][lid], s = best.back, best.to
	}
}

// parallel returns the number of cables from s to the first switch above it.
func (b *mainPath) parallel(s int32) (cables int) {
	for cables < len(b.up[s]) && b.up[s][cables].to == b.up[s][0].to {
		cables++
	}
	return cables
}

// gather makes the switches below s climb to it, each by its least loaded cable towards the main path.
func (b *mainPath) gather(lfts topology.LFTs, lid units.LID, s int32) {
	for _, l := range b.tree.down[s] {
		switch entry, load := &lfts[l.to][lid], b.load.on[l.to]; {
		case !b.permits(l.to, s):
		case !b.joins[l.to]:
			b.joins[l.to], *entry = true, l.back
			b.gather(lfts, lid, l.to)
		case load[l.back] < load[*entry]:
			*entry = l.back
		}
	}
}
