package subnet

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
)

// route is Route for one engine. It also returns the paths that the tables keep to.
func (g *graph) route(p Policy, size int) (tables Tables, w *paths, err error) {
	rank, err := g.rankingFor(p)
	if err != nil {
		return Tables{}, nil, err
	}
	switch w = newPaths(g, rank); {
	case p.Engine != FTree:
		tables = w.fill(newLeastLoaded(w), size, p.AdaptiveSLs)
	case g.Regular:
		tables = w.routeRegularTree(size, p.AdaptiveSLs)
	default:
		tables = w.routeAnyTree(size, p.AdaptiveSLs)
	}
	if !p.LoopFree() && g.gainsLoop(tables) {
		return Tables{}, nil, fmt.Errorf("a choice among %s's shortest paths would add a credit loop to this fabric; use updn, or static routing", p.Engine)
	}
	tables.Engine = p.Engine
	return tables, w, nil
}

// routeRegularTree is FTree for a built-in tree. Taking turns is best unless a leaf's hosts do not divide
// evenly among its cables. Then, in a small tree, the remainders can add up to more than UpDn's.
func (w *paths) routeRegularTree(size int, sls uint16) Tables {
	tables, fullest := w.fill(newRoundRobin(w), size, sls), w.g.edges[0]
	hosts, cables := len(w.g.hosts[fullest]), len(w.g.links[fullest])
	if hosts > cables && hosts%cables != 0 && w.busiest(tables.LFTs) > w.busiest(w.fill(newLeastLoaded(w), size, 0).LFTs) {
		return w.routeAnyTree(size, sls)
	}
	return tables
}

// routeAnyTree is FTree for a tree that may have any flaw. It never does worse than UpDn from the same roots.
func (w *paths) routeAnyTree(size int, sls uint16) Tables {
	tables, other := w.fill(newMainPath(w), size, sls), w.fill(newLeastLoaded(w), size, sls)
	w.relieve(tables.LFTs)
	if w.busiest(tables.LFTs) > w.busiest(other.LFTs) {
		w.relieve(other.LFTs)
		return other
	}
	return tables
}

// routeBest is Auto. FTree is at least as good as UpDn from the same roots, and spreads permutations too, so the others must beat it outright.
func (g *graph) routeBest(p Policy, size int) (Tables, error) {
	p.Engine = FTree
	best, w, err := g.route(p, size)
	if err != nil {
		p.Engine = UpDn
		if best, w, err = g.route(p, size); err != nil {
			return Tables{}, err
		}
	}
	least := w.busiest(best.LFTs)
	if tables, w, ok := g.routeFromOpenSMRoots(p, size); ok {
		// Without ftree these are updn's own routes, and a scenario that names the engine must get the same.
		if load := w.busiest(tables.LFTs); load < least || best.Engine == UpDn {
			best, least = tables, load
		}
	}
	p.Engine = MinHop
	tables, w, err := g.route(p, size)
	if err == nil && w.busiest(tables.LFTs) < least && checkStatic(g.Topology, tables.LFTs).CreditLoop == nil {
		return tables, nil
	}
	return best, nil
}

// routeFromOpenSMRoots is UpDn as OpenSM routes a real fabric when it is given no roots. ok is false
// if the policy or the fabric is another, or if those routes would leave hosts apart or have a credit loop.
func (g *graph) routeFromOpenSMRoots(p Policy, size int) (_ Tables, _ *paths, ok bool) {
	if p.Roots != nil || p.AdaptiveSLs != 0 || g.File == "" {
		return Tables{}, nil, false
	}
	roots := OpenSMRoots(g.Topology)
	level, err := g.depths(roots)
	if roots == nil || err != nil {
		return Tables{}, nil, false
	}
	return g.routeIfSound(level, size, nil)
}

// routeIfSound routes by OpenSM's updn, and reports whether that joins all hosts of each part with no credit loop.
func (g *graph) routeIfSound(level []int32, size int, kept topology.LFTs) (_ Tables, _ *paths, ok bool) {
	w := newPaths(g, g.literalRanking(UpDn, level))
	w.kept = kept
	tables := w.fill(newLeastLoaded(w), size, 0)
	tables.Engine, tables.openSMLevel = UpDn, level
	apart := slices.ContainsFunc(g.parts, func(part []int32) bool { return g.gap(tables.LFTs, g.withHosts(part)) != nil })
	return tables, w, !apart && checkStatic(g.Topology, tables.LFTs).CreditLoop == nil
}
