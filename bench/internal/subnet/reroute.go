package subnet

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Router routes what is left of a fabric, sweep after sweep.
type Router struct {
	whole   *graph
	policy  Policy
	ranking *ranking // of the whole fabric, as UpDn or FTree has it
	tables  Tables   // of the whole fabric
	size    int

	cables []bool        // those that the last sweep found
	latest topology.LFTs // and its tables, with the routes to lost hosts still in them
}

// NewRouter takes the tables of the whole fabric, and the policy that made them, whose engine is "" if they were read.
func NewRouter(t *topology.Topology, tables Tables, p Policy) (*Router, error) {
	size, err := tableSize(t)
	if err != nil {
		return nil, err
	}
	r := &Router{whole: newGraph(t), policy: p, tables: tables, size: size, cables: slices.Repeat([]bool{true}, len(t.Cables)), latest: tables.LFTs}
	r.ranking, err = r.whole.rankingOf(tables, p)
	return r, err
}

// Routing is the outcome of a sweep. It holds only for the switches that the sweep found.
type Routing struct {
	Tables        // may share memory with those of the whole fabric
	Note   string // what was done instead of what the scenario asks for, if anything

	graph   *graph
	ranking *ranking
	view    View
}

// Route returns tables that lead to all that is in view, and to nothing else.
//
// As in OpenSM, an entry stays for as long as it is on a shortest permitted path, until a cable comes back. The
// ranking of the whole fabric is kept for as long as it joins all hosts, so that packets on old and new routes form
// no credit loop together, unless the policy is literal. Lost hosts still count in the balancing, so losing one
// moves no other host's route.
func (r *Router) Route(v View) Routing {
	left := r.with(func(c int) bool {
		found := v.Cables[c] || !r.whole.IsSwitch(r.whole.Cables[c].Ends[1].Node)
		if found && !r.cables[c] {
			r.latest = r.tables.LFTs
		}
		r.cables[c] = found
		return found
	})
	out := Routing{Tables: r.tables, graph: r.whole, ranking: r.ranking, view: v}
	if len(left.Cables) < len(r.whole.Cables) {
		out.graph = newGraph(left)
		r.routeDamaged(&out)
	}
	r.latest = out.LFTs
	var lost []units.LID
	for h, found := range v.Hosts {
		for path := 0; !found && path < 1<<left.Hosts[h].LMC; path++ {
			lost = append(lost, left.Hosts[h].LID+units.LID(path))
		}
	}
	slices.Sort(lost)
	out.Tables = out.Redirected(lost, nil)
	if !r.policy.LoopFree() && out.Adaptive != nil && newGraph(r.with(func(c int) bool { return v.Cables[c] })).gainsLoop(out.Tables) {
		out.Adaptive = nil
		out.Note = fmt.Sprintf("a choice among %s's shortest paths would add a credit loop to what is left, so its routes are static", out.Engine)
	}
	return out
}

func (r *Router) routeDamaged(out *Routing) {
	g, engine := out.graph, r.policy.Engine
	switch level := r.tables.openSMLevel; {
	case level != nil:
		tables, w, ok := g.routeIfSound(level, r.size, r.latest)
		if ok {
			out.Tables, out.ranking = tables, w.ranking
			return
		}
		out.ranking = g.defaultRanking()
		out.Note = "the roots that OpenSM found would leave hosts apart or close a credit loop in what is left, so updn routes it from new roots"
	case r.policy.Literal:
		out.ranking, engine, out.Note = r.rankAsOpenSM(g, out.view)
	default:
		out.ranking, engine, out.Note = r.rank(g)
	}
	w := newPaths(g, out.ranking)
	if engine == MinHop {
		w = newPaths(g, nil)
	}
	w.kept = r.latest
	out.Tables = w.fill(newLeastLoaded(w), r.size, r.policy.AdaptiveSLs)
	out.Engine = engine
	if r.policy.Literal {
		inView := slices.DeleteFunc(slices.Clone(g.edges), func(s int32) bool { return !out.view.Switches[s] })
		if err := g.gap(out.LFTs, inView); err != nil {
			out.Note = fmt.Sprintf("under OpenSM's %s with these roots, %v in what is left", engine, err)
		}
	}
}

// rankAsOpenSM ranks a damaged fabric afresh from the roots that are in view. Its results are those of rank.
func (r *Router) rankAsOpenSM(g *graph, v View) (_ *ranking, _ Engine, note string) {
	engine := r.policy.Engine
	if !slices.ContainsFunc(r.policy.Roots, func(s int) bool { return v.Switches[s] }) {
		return g.defaultRanking(), MinHop, fmt.Sprintf("none of %s's roots is left, so minhop routes the fabric", engine)
	}
	level, _ := g.below(r.policy.Roots) // a part with no root is out of view
	return g.literalRanking(engine, level), engine, ""
}

// rank ranks a damaged fabric so that all hosts are joined. It returns the engine that this amounts to, and a note if that is news.
func (r *Router) rank(g *graph) (_ *ranking, _ Engine, note string) {
	engine := r.policy.Engine
	rank, kept := g.stillJoined(r.ranking)
	var err error
	if !kept {
		if rank, err = g.joined(rank.tree(), r.ranking.pivots...); err != nil {
			rank = g.defaultRanking()
		}
	}
	switch {
	case engine == "":
		return rank, UpDn, "the imported tables do not fit what is left of the fabric, so updn routes it until it is whole again, and keeps the entries that it can"
	case engine == MinHop, kept:
	case err != nil:
		return rank, UpDn, fmt.Sprintf("%s cannot route what is left from its roots, since %v, so updn routes it from new roots", engine, err)
	case rank.base == nil:
		note = fmt.Sprintf("%s can no longer be the pivot, and the hosts that are left need none", g.switchName(r.ranking.pivots[0]))
	default:
		note = fmt.Sprintf("some hosts have no path up and then down left, so their packets turn at %s", g.switchName(rank.pivots[0]))
	}
	return rank, engine, note
}

// with returns the fabric with some of its cables.
func (r *Router) with(keep func(cable int) bool) *topology.Topology {
	left := *r.whole.Topology
	left.Cables = nil
	for c, cable := range r.whole.Cables {
		if keep(c) {
			left.Cables = append(left.Cables, cable)
		}
	}
	return &left
}

// Redirected returns a copy of t in which lids[i] is routed as like[i] is, or not at
// all if that is 0 or missing. lids is in ascending order.
func (t Tables) Redirected(lids, like []units.LID) Tables {
	if len(lids) == 0 {
		return t
	}
	out := Tables{Engine: t.Engine, LFTs: make(topology.LFTs, len(t.LFTs)), Adaptive: slices.Clone(t.Adaptive)}
	for s, old := range t.LFTs {
		out.LFTs[s] = redirected(old, lids, like, units.NoPort)
	}
	for s, old := range t.Adaptive {
		if old.Group != nil {
			out.Adaptive[s].Group = redirected(old.Group, lids, like, 0)
		}
	}
	return out
}

func redirected[T any](old []T, lids, like []units.LID, none T) []T {
	table := slices.Repeat([]T{none}, max(len(old), int(lids[len(lids)-1])+1))
	copy(table, old)
	for i, lid := range lids {
		table[lid] = none
		if i < len(like) && like[i] != 0 && int(like[i]) < len(old) {
			table[lid] = old[like[i]]
		}
	}
	return table
}

// InView returns those of the hosts that the sweep found.
func (r *Routing) InView(hosts []int) []int {
	return slices.DeleteFunc(slices.Clone(hosts), func(h int) bool { return !r.view.Hosts[h] })
}

// MulticastTree is the function of that name, for members that are in view.
func (r *Routing) MulticastTree(members []int) ([][]units.Port, error) {
	return r.graph.multicastTree(members, r.ranking)
}
