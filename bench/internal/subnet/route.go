package subnet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Engine names a way to choose routes.
type Engine string

// The engines, named as in OpenSM.
const (
	MinHop Engine = "minhop" // shortest paths by the least loaded port; may have credit loops
	UpDn   Engine = "updn"   // likewise, but never up after down
	FTree  Engine = "ftree"  // up and down a tree, with neighbouring destinations on different cables
)

// Route returns forwarding tables for t, whose LIDs must be assigned. Roots are
// the top switches for UpDn and FTree; without any, those of a tree are
// found, or else one well-connected leaf is taken.
//
// Every host reaches every host in its part of the fabric, or there is an
// error. LIDs of switches and aggregation nodes are routed where the engine's
// rule allows; at their own switch they go to port 0 and to Aggregation.Port.
func Route(t *topology.Topology, engine Engine, roots []int) (topology.LFTs, error) {
	tables, err := RouteAdaptive(t, engine, roots, 0)
	return tables.LFTs, err
}

// route makes tables of a size, with adaptive groups if any SL is to have them.
func (g *graph) route(engine Engine, rank *ranking, size int, sls uint16) Tables {
	lfts := make(topology.LFTs, len(g.Switches))
	for s := range lfts {
		lfts[s] = slices.Repeat([]units.Port{units.NoPort}, size)
	}
	edges, b := g.edges, balancer(newLeastLoaded(g))
	if engine == FTree {
		edges, b = g.treeOrder(rank), newRoundRobin(g)
	}
	destinations := slices.Clone(edges)
	for s, hosts := range g.hosts {
		if hosts == nil {
			destinations = append(destinations, int32(s))
		}
	}
	w := &paths{g: g, ranking: rank, dist: g.unreached(), descent: g.unreached()}
	if sls != 0 {
		w.groups = grouper{make([]sim.Adaptive, len(lfts)), make([]map[mask.Mask]uint16, len(lfts)), size, sls}
	}
	if rank != nil {
		w.above = rank.parents()
	}
	for _, d := range destinations {
		w.fill(lfts, d, b)
	}
	return Tables{lfts, w.groups.tables}
}

// rankingFor returns the ranking that engine obeys, which is nil for MinHop.
func (g *graph) rankingFor(engine Engine, roots []int) (rank *ranking, err error) {
	switch {
	case engine != MinHop && engine != UpDn && engine != FTree:
		return nil, fmt.Errorf("there is no routing engine %q; use minhop, updn or ftree", engine)
	case engine == MinHop && len(roots) > 0:
		return nil, errors.New("minhop has no roots; leave them out, or use updn")
	case engine == MinHop:
		return nil, nil
	case len(roots) > 0:
		if rank, err = g.rankFrom(roots); err == nil {
			err = g.checkRanking(engine, rank)
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot route this fabric from these roots: %w; use updn without roots", engine, err)
		}
		return rank, nil
	case engine == UpDn:
		return g.defaultRanking(), nil
	}
	rank = g.newRanking(g.treeHeights())
	if err := g.checkRanking(engine, rank); err != nil {
		return nil, fmt.Errorf("ftree cannot route this fabric, which is not a fat tree: %w; use updn", err)
	}
	return rank, nil
}

// checkRanking fails unless an engine can join all hosts under a ranking.
func (g *graph) checkRanking(engine Engine, rank *ranking) error {
	reach := g.reach(rank)
	for _, part := range g.parts {
		if engine == FTree {
			if err := g.checkLevels(rank, part); err != nil {
				return err
			}
		}
		if err := g.checkJoined(reach, part); err != nil {
			return err
		}
	}
	return nil
}

// paths holds the permitted paths from every switch to one destination switch.
type paths struct {
	g       *graph
	ranking *ranking
	dist    []int32
	descent []int32    // the distance going only down
	order   []int32    // the destination first, and each switch after all its next hops
	above   []*parents // by switch
	choices []link
	groups  grouper
}

// parents caches, for a set of switches above one, their least and greatest distance to a destination.
type parents struct{ destination, least, most int32 }

// parents returns each switch's cache. Switches with the same parents, such as the leaves of a pod, share one.
func (rank *ranking) parents() []*parents {
	above, known := make([]*parents, len(rank.up)), map[string]*parents{}
	for s, links := range rank.up {
		var key []byte
		for _, l := range links {
			key = binary.AppendVarint(key, int64(l.to))
		}
		if known[string(key)] == nil {
			known[string(key)] = &parents{destination: -1}
		}
		above[s] = known[string(key)]
	}
	return above
}

// findPaths finds the paths to switch d. A table cannot tell whether a packet has
// already gone down, so a switch that can get there by going down must.
func (w *paths) findPaths(d int32) {
	for _, s := range w.order {
		w.dist[s], w.descent[s] = noPath, noPath
	}
	w.order = append(w.order[:0], d)
	if w.ranking == nil {
		w.order = breadthFirst(w.g.links, w.dist, w.order)
		return
	}
	w.order = breadthFirst(w.ranking.up, w.descent, w.order)
	for _, s := range w.ranking.order {
		w.dist[s] = w.descent[s]
		if w.dist[s] != noPath {
			continue
		}
		above := w.above[s]
		if above.destination != d {
			least, most := int32(noPath), int32(0)
			for _, l := range w.ranking.up[s] {
				least, most = min(least, w.dist[l.to]), max(most, w.dist[l.to])
			}
			*above = parents{d, least, most}
		}
		if above.least != noPath {
			w.dist[s] = above.least + 1
			w.order = append(w.order, s)
		}
	}
}

// from returns the cables by which s may forward, valid until the next call.
func (w *paths) from(s int32) []link {
	links, dist := w.g.links[s], w.dist
	if w.descent[s] != noPath {
		links, dist = w.ranking.down[s], w.descent
	} else if w.ranking != nil {
		links = w.ranking.up[s]
		if w.above[s].least == w.above[s].most {
			return links
		}
	}
	choices, nearer := w.choices[:0], dist[s]-1
	for _, l := range links {
		if dist[l.to] == nearer {
			choices = append(choices, l)
		}
	}
	w.choices = choices
	return choices
}

// fill enters switch d and all that is attached to it in every table.
func (w *paths) fill(lfts topology.LFTs, d int32, b balancer) {
	g := w.g
	own, aggregation := g.Switches[d].LID, g.Switches[d].Aggregation
	lfts[d][own] = units.ManagementPort
	if aggregation != nil {
		lfts[d][aggregation.LID] = aggregation.Port
	}
	var targets []target
	for _, h := range g.hosts[d] {
		_, port := g.attachment(h)
		for path := range 1 << g.Hosts[h].LMC {
			lid := g.Hosts[h].LID + units.LID(path)
			lfts[d][lid] = port
			targets = append(targets, target{lid, uint8(path)})
		}
	}
	w.findPaths(d)
	b.begin(d, targets)
	for _, s := range slices.Backward(w.order[1:]) {
		choices := w.from(s)
		// Management traffic is too light to count as load.
		lfts[s][own] = choices[int(d)%len(choices)].port
		if aggregation != nil {
			lfts[s][aggregation.LID] = lfts[s][own]
		}
		if targets != nil {
			b.choose(s, choices, targets, lfts[s])
			w.groups.add(s, choices, targets)
		}
	}
}
