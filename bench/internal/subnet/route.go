package subnet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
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
// the top switches for UpDn and FTree; without any they are found, see Roots.
//
// Every host reaches every host in its part of the fabric, or there is an
// error. LIDs of switches and aggregation nodes are routed where the engine's
// rule allows; at their own switch they go to port 0 and to Aggregation.Port.
func Route(t *topology.Topology, engine Engine, roots []int) (topology.LFTs, error) {
	tables, err := RouteAdaptive(t, engine, roots, 0)
	return tables.LFTs, err
}

// route makes tables of a size, with adaptive groups if any SL is to have them.
func (g *graph) route(engine Engine, sl *slope, size int, sls uint16) Tables {
	lfts := make(topology.LFTs, len(g.Switches))
	for s := range lfts {
		lfts[s] = slices.Repeat([]units.Port{units.NoPort}, size)
	}
	homes, b := g.homes, balancer(newLeastLoaded(g))
	if engine == FTree {
		homes, b = g.treeOrder(sl), newRoundRobin(g)
	}
	destinations := slices.Clone(homes)
	for s, hosts := range g.hosts {
		if hosts == nil {
			destinations = append(destinations, int32(s))
		}
	}
	w := &ways{g: g, slope: sl, dist: g.unreached(), descent: g.unreached()}
	if sls != 0 {
		w.groups = grouper{make([]sim.Adaptive, len(lfts)), make([]map[portSet]uint16, len(lfts)), size, sls}
	}
	if sl != nil {
		w.above = sl.parents()
	}
	for _, d := range destinations {
		w.fill(lfts, d, b)
	}
	return Tables{lfts, w.groups.tables}
}

// Roots returns the top switches that UpDn uses when it is given none: those
// of a tree, which FTree uses too, and otherwise one well connected leaf.
func Roots(t *topology.Topology) []int {
	var roots []int
	for s, up := range newGraph(t).foundSlope().up {
		if up == nil {
			roots = append(roots, s)
		}
	}
	return roots
}

// slopeFor returns the slope that engine obeys, which is nil for MinHop.
func (g *graph) slopeFor(engine Engine, roots []int) (sl *slope, err error) {
	switch {
	case engine != MinHop && engine != UpDn && engine != FTree:
		return nil, fmt.Errorf("there is no routing engine %q; use minhop, updn or ftree", engine)
	case engine == MinHop && len(roots) > 0:
		return nil, errors.New("minhop has no roots; leave them out, or use updn")
	case engine == MinHop:
		return nil, nil
	case len(roots) > 0:
		if sl, err = g.slopeFrom(roots); err == nil {
			err = g.suits(engine, sl)
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot route this fabric from these roots: %w; use updn without roots", engine, err)
		}
		return sl, nil
	case engine == UpDn:
		return g.foundSlope(), nil
	}
	sl = g.newSlope(g.treeHeights())
	if err := g.suits(engine, sl); err != nil {
		return nil, fmt.Errorf("ftree cannot route this fabric, which is not a fat tree: %w; use updn", err)
	}
	return sl, nil
}

func (g *graph) suits(engine Engine, sl *slope) error {
	reach := g.reach(sl)
	for _, part := range g.parts {
		if engine == FTree {
			if err := g.levelled(sl, part); err != nil {
				return err
			}
		}
		if err := g.joined(reach, part); err != nil {
			return err
		}
	}
	return nil
}

// ways holds the permitted paths from every switch to one of them.
type ways struct {
	g       *graph
	slope   *slope
	dist    []int32
	descent []int32    // the distance going only down
	order   []int32    // the destination first, and each switch after all its next hops
	above   []*parents // by switch
	choices []link
	groups  grouper
}

// parents is the switches above one, with their distances to the switch last aimed at.
type parents struct{ aimedAt, least, most int32 }

// parents gives switches below the same ones, as the leaves of a pod are, one value to share.
func (sl *slope) parents() []*parents {
	above, known := make([]*parents, len(sl.up)), map[string]*parents{}
	for s, links := range sl.up {
		var key []byte
		for _, l := range links {
			key = binary.AppendVarint(key, int64(l.to))
		}
		if known[string(key)] == nil {
			known[string(key)] = &parents{aimedAt: -1}
		}
		above[s] = known[string(key)]
	}
	return above
}

// aim finds the paths to switch d. A table cannot tell whether a packet has
// already gone down, so a switch that can get there by going down must.
func (w *ways) aim(d int32) {
	for _, s := range w.order {
		w.dist[s], w.descent[s] = far, far
	}
	w.order = append(w.order[:0], d)
	if w.slope == nil {
		w.order = spread(w.g.links, w.dist, w.order)
		return
	}
	w.order = spread(w.slope.up, w.descent, w.order)
	for _, s := range w.slope.order {
		w.dist[s] = w.descent[s]
		if w.dist[s] != far {
			continue
		}
		above := w.above[s]
		if above.aimedAt != d {
			least, most := int32(far), int32(0)
			for _, l := range w.slope.up[s] {
				least, most = min(least, w.dist[l.to]), max(most, w.dist[l.to])
			}
			*above = parents{d, least, most}
		}
		if above.least != far {
			w.dist[s] = above.least + 1
			w.order = append(w.order, s)
		}
	}
}

// from returns the cables by which s may forward, valid until the next call.
func (w *ways) from(s int32) []link {
	links, dist := w.g.links[s], w.dist
	if w.descent[s] != far {
		links, dist = w.slope.down[s], w.descent
	} else if w.slope != nil {
		links = w.slope.up[s]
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
func (w *ways) fill(lfts topology.LFTs, d int32, b balancer) {
	g := w.g
	own, aggregation := g.Switches[d].LID, g.Switches[d].Aggregation
	lfts[d][own] = units.ManagementPort
	if aggregation != nil {
		lfts[d][aggregation.LID] = aggregation.Port
	}
	var targets []target
	for _, h := range g.hosts[d] {
		_, port := g.home(h)
		for path := range 1 << g.Hosts[h].LMC {
			lid := g.Hosts[h].LID + units.LID(path)
			lfts[d][lid] = port
			targets = append(targets, target{lid, uint8(path)})
		}
	}
	w.aim(d)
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
