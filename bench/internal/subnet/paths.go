package subnet

import (
	"encoding/binary"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// paths holds the shortest permitted paths from every switch to one destination switch.
type paths struct {
	g       *graph
	ranking *ranking      // nil permits any path
	order   []int32       // the destination first, and each switch after all its next hops
	choices [][]link      // by switch in order: the cables by which it may forward
	kept    topology.LFTs // entries that are to stay wherever they are still permitted; nil for a fresh routing

	dist    []int32
	descent []int32    // the distance going only down
	above   []*parents // by switch
	arena   []link     // that choices are cut from
}

func newPaths(g *graph, rank *ranking) *paths {
	w := &paths{g: g, ranking: rank, choices: make([][]link, len(g.links)), dist: g.unreached(), descent: g.unreached()}
	if rank != nil {
		w.above = rank.parents()
	}
	return w
}

func (w *paths) destination() int32 { return w.order[0] }

// parents caches, for a set of switches above one, their least and greatest distance to the destination.
type parents struct {
	known       bool
	least, most int32
}

// parents returns each switch's cache. Switches with the same parents, such as the leaves of a pod, share one.
func (rank *ranking) parents() []*parents {
	above, known := make([]*parents, len(rank.up)), map[string]*parents{}
	for s, links := range rank.up {
		var key []byte
		for _, l := range links {
			key = binary.AppendVarint(key, int64(l.to))
		}
		if known[string(key)] == nil {
			known[string(key)] = &parents{}
		}
		above[s] = known[string(key)]
	}
	return above
}

// find finds the paths to switch d.
func (w *paths) find(d int32) {
	for _, s := range w.order {
		w.dist[s], w.descent[s] = noPath, noPath
	}
	w.order, w.arena = append(w.order[:0], d), w.arena[:0]
	if w.ranking != nil {
		w.findUpThenDown()
		w.pruneDetours()
		return
	}
	w.order = breadthFirst(w.g.links, w.dist, w.order)
	for _, s := range w.order {
		w.choices[s] = w.nearer(s, w.g.links[s], w.dist)
	}
}

// findUpThenDown obeys the ranking. A table cannot tell whether a packet has
// already gone down, so a switch that can get there by going down must.
func (w *paths) findUpThenDown() {
	rank := w.ranking
	w.order = breadthFirst(rank.up, w.descent, w.order)
	for _, s := range w.order {
		w.dist[s], w.choices[s] = w.descent[s], w.nearer(s, rank.down[s], w.descent)
	}
	for _, above := range w.above {
		above.known = false
	}
	for _, s := range rank.order {
		if w.descent[s] != noPath {
			continue
		}
		above := w.above[s]
		if !above.known {
			*above = parents{known: true, least: noPath}
			for _, l := range rank.up[s] {
				above.least, above.most = min(above.least, w.dist[l.to]), max(above.most, w.dist[l.to])
			}
		}
		if above.least == noPath {
			continue
		}
		w.dist[s], w.choices[s], w.order = above.least+1, rank.up[s], append(w.order, s)
		if above.least != above.most {
			w.choices[s] = w.nearer(s, rank.up[s], w.dist)
		}
	}
}

// pruneDetours leaves out the switches that need a pivot but lie on no path between hosts. They get no
// entry, as in OpenSM, so a pivot adds few entries to the tables and a change of pivot moves few.
func (w *paths) pruneDetours() {
	if w.ranking.base == nil {
		return
	}
	d, needed := w.destination(), make([]bool, len(w.dist))
	for _, s := range slices.Backward(w.order) {
		needed[s] = needed[s] || !w.ranking.needsPivot(s, d) || w.g.hosts[s] != nil && w.g.hosts[d] != nil
		if !needed[s] {
			w.dist[s], w.descent[s] = noPath, noPath
			continue
		}
		for _, l := range w.choices[s] {
			needed[l.to] = true
		}
	}
	w.order = slices.DeleteFunc(w.order, func(s int32) bool { return !needed[s] })
}

// nearer returns those of the links of s that lead one step nearer.
func (w *paths) nearer(s int32, links []link, dist []int32) []link {
	first := len(w.arena)
	for _, l := range links {
		if dist[l.to] == dist[s]-1 {
			w.arena = append(w.arena, l)
		}
	}
	return w.arena[first:]
}

// permits reports whether switch s may forward to a neighbour.
func (w *paths) permits(s, next int32) bool {
	if w.descent[s] != noPath {
		return w.descent[next] == w.descent[s]-1 && w.ranking.isAbove(s, next)
	}
	return w.dist[next] == w.dist[s]-1 && w.ranking.isAbove(next, s)
}

// keep returns the port that switch s has had for a LID if that is still permitted, or else NoPort.
func (w *paths) keep(s int32, lid units.LID) units.Port {
	if w.kept != nil && int(lid) < len(w.kept[s]) {
		if port := w.kept[s][lid]; slices.ContainsFunc(w.choices[s], func(l link) bool { return l.port == port }) {
			return port
		}
	}
	return units.NoPort
}
