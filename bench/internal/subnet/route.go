package subnet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
	// Auto is whichever of those loads the busiest cable least and has no credit loop.
	Auto Engine = "auto"
)

// ParseEngine splits a name such as ar_updn, which stands for an engine with adaptive routing. It does not check the name.
func ParseEngine(name string) (engine Engine, adaptive bool) {
	if rest, adaptive := strings.CutPrefix(name, "ar_"); adaptive && Engine(rest) != Auto {
		return Engine(rest), true
	}
	return Engine(name), false
}

// Policy says how a fabric is to be routed.
type Policy struct {
	Engine Engine
	// Roots are the top switches for UpDn and FTree. Without any, they are found from the cabling.
	Roots []int
	// AdaptiveSLs is a mask of the SLs that may choose among all the ports by which the engine might have sent a host's LID.
	AdaptiveSLs uint16
	// Literal takes the roots as OpenSM does, so that a site's own mistakes show. Hosts with no path up and then down
	// between them get no route, and UpDn may take any number of cables between roots, which can close a credit loop.
	Literal bool
}

// LoopFree reports whether the routes are free of credit loops on any fabric.
func (p Policy) LoopFree() bool { return p.Engine == FTree || p.Engine == UpDn && !p.Literal }

// Tables is the unicast routes of a fabric.
type Tables struct {
	Engine Engine // that made them, which is never Auto; "" if they were read
	LFTs   topology.LFTs
	// Adaptive is by switch, or nil for static routing. A switch's group 0 is empty,
	// and any other holds the port of the forwarding table.
	Adaptive []sim.Adaptive
}

// Gap returns an error that names two switches whose hosts have no route to each other, or nil. The tables must come from Route.
func (t Tables) Gap(top *topology.Topology) error {
	g := newGraph(top)
	for _, s := range g.edges {
		for _, d := range g.edges {
			if t.LFTs[s][g.Hosts[g.hosts[d][0]].LID] == units.NoPort {
				return fmt.Errorf("no route joins the hosts on %s and %s", g.switchName(s), g.switchName(d))
			}
		}
	}
	return nil
}

// Route returns forwarding tables for t, whose LIDs must be assigned.
//
// Unless the policy is literal, every host reaches every host in its part of the fabric, or there is an
// error. LIDs of switches and aggregation nodes are routed where the engine's
// rule allows; at their own switch they go to port 0 and to Aggregation.Port.
// It is an error if adaptive choices add a credit loop.
func Route(t *topology.Topology, p Policy) (Tables, error) {
	size, err := tableSize(t)
	if err != nil {
		return Tables{}, err
	}
	g := newGraph(t)
	if p.Engine == Auto {
		return g.routeBest(p, size)
	}
	tables, _, err := g.route(p, size)
	return tables, err
}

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

// routeBest is Auto. FTree is at least as good as UpDn wherever it works, and spreads permutations too, so MinHop must beat it outright.
func (g *graph) routeBest(p Policy, size int) (Tables, error) {
	p.Engine = FTree
	safe, w, err := g.route(p, size)
	if err != nil {
		p.Engine = UpDn
		if safe, w, err = g.route(p, size); err != nil {
			return Tables{}, err
		}
	}
	p.Engine = MinHop
	shortest, all, err := g.route(p, size)
	if err == nil && all.busiest(shortest.LFTs) < w.busiest(safe.LFTs) && checkStatic(g.Topology, shortest.LFTs).CreditLoop == nil {
		return shortest, nil
	}
	return safe, nil
}

// rankingFor returns the ranking that a policy obeys, which is nil for MinHop.
func (g *graph) rankingFor(p Policy) (*ranking, error) {
	switch {
	case p.Engine != MinHop && p.Engine != UpDn && p.Engine != FTree:
		return nil, fmt.Errorf("there is no routing engine %q; use auto, minhop, updn or ftree", p.Engine)
	case p.Engine == MinHop && len(p.Roots) > 0:
		return nil, errors.New("minhop has no roots; leave them out, or use updn")
	case p.Engine == MinHop:
		return nil, nil
	case len(p.Roots) > 0:
		rank, err := g.rootedRanking(p)
		if err != nil {
			return nil, fmt.Errorf("%s cannot route this fabric from these roots: %w; use updn without roots", p.Engine, err)
		}
		return rank, nil
	case p.Engine == UpDn:
		return g.defaultRanking(), nil
	}
	rank, err := g.treeRanking()
	if err != nil {
		return nil, fmt.Errorf("ftree cannot route this fabric, which is not a fat tree: %w; use updn", err)
	}
	return rank, nil
}

// A balancer shares destinations among equally good cables.
type balancer interface {
	// order returns the switches whose hosts it routes, in the order in which it takes them.
	order() []int32
	// choose enters one LID of each host on the paths' destination into the tables of all other switches.
	choose(lfts topology.LFTs, path units.LID)
}

// fill makes tables of a size, with adaptive groups if any SL is to have them.
// With an LMC, all hosts' first LIDs are routed before any second one, so each is a balanced routing of its own.
func (w *paths) fill(b balancer, size int, sls uint16) Tables {
	g, order := w.g, b.order()
	lfts := make(topology.LFTs, len(g.Switches))
	for s := range lfts {
		lfts[s] = slices.Repeat([]units.Port{units.NoPort}, size)
	}
	groups, done := newGrouper(len(lfts), size, sls), make([]bool, len(lfts))
	for path := range g.lidsPerHost() {
		for _, d := range order {
			w.find(d)
			if !done[d] {
				done[d] = true
				w.enterSwitch(lfts, groups)
			}
			b.choose(lfts, path)
		}
	}
	for d := range done {
		if !done[d] {
			w.find(int32(d))
			w.enterSwitch(lfts, groups)
		}
	}
	return Tables{LFTs: lfts, Adaptive: groups.tables}
}

// enterSwitch makes those entries for the destination that need no balancing: the ones in
// its own table, the adaptive groups, and its own LIDs, whose traffic is too light to count.
func (w *paths) enterSwitch(lfts topology.LFTs, groups *grouper) {
	g, d := w.g, w.destination()
	own, aggregation := g.Switches[d].LID, g.Switches[d].Aggregation
	lfts[d][own] = units.ManagementPort
	if aggregation != nil {
		lfts[d][aggregation.LID] = aggregation.Port
	}
	var lids []units.LID
	for _, h := range g.hosts[d] {
		_, port := g.attachment(h)
		for path := range units.LID(1) << g.Hosts[h].LMC {
			lfts[d][g.Hosts[h].LID+path], lids = port, append(lids, g.Hosts[h].LID+path)
		}
	}
	for _, s := range w.order[1:] {
		choices := w.choices[s]
		if lfts[s][own] = w.keep(s, own); lfts[s][own] == units.NoPort {
			lfts[s][own] = choices[int(d)%len(choices)].port
		}
		if aggregation != nil {
			lfts[s][aggregation.LID] = lfts[s][own]
		}
		groups.add(s, choices, lids)
	}
}
