package subnet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// Router routes what is left of a fabric.
type Router struct {
	whole   *graph
	ranking *ranking // of the whole fabric, as UpDn or FTree has it
	engine  Engine
	tables  Tables
	size    int
	sls     uint16
}

// NewRouter takes the tables of the whole fabric, and how they were made. The engine is "" if they were read.
func NewRouter(t *topology.Topology, tables Tables, engine Engine, roots []int, sls uint16) (*Router, error) {
	size, err := tableSize(t)
	if err != nil {
		return nil, err
	}
	r := &Router{whole: newGraph(t), engine: engine, tables: tables, size: size, sls: sls}
	if engine != FTree {
		engine = UpDn // multicast needs a ranking under any engine
	}
	r.ranking, err = r.whole.rankingFor(engine, roots)
	return r, err
}

// Routing is the outcome of a sweep. It holds only for the switches that the sweep found.
type Routing struct {
	Tables        // may share memory with those of the whole fabric
	Engine Engine // that made them; "" for tables that were read
	Note   string // what was done instead of what the scenario asks for, if anything

	graph   *graph
	ranking *ranking
	view    View
}

// Route returns tables that lead to all that is in view, and to nothing else.
//
// The ranking of the whole fabric is kept for as long as it joins all hosts, so that
// packets on old and new routes form no credit loop together. Lost hosts still
// count in the balancing, so losing one moves no other host's route.
func (r *Router) Route(v View) Routing {
	left := r.with(func(c int) bool { return v.Cables[c] || !r.whole.IsSwitch(r.whole.Cables[c].Ends[1].Node) })
	out := Routing{Tables: r.tables, Engine: r.engine, graph: r.whole, ranking: r.ranking, view: v}
	if len(left.Cables) < len(r.whole.Cables) {
		out.graph = newGraph(left)
		r.routeDamaged(&out)
	}
	var lost []units.LID
	for h, found := range v.Hosts {
		for path := 0; !found && path < 1<<left.Hosts[h].LMC; path++ {
			lost = append(lost, left.Hosts[h].LID+units.LID(path))
		}
	}
	slices.Sort(lost)
	out.Tables = out.Redirected(lost, nil)
	if r.engine == MinHop && r.sls != 0 && newGraph(r.with(func(c int) bool { return v.Cables[c] })).gainsLoop(out.Tables) {
		out.Adaptive, out.Note = nil, "a choice among minhop's shortest paths would add a credit loop to what is left, so its routes are static"
	}
	return out
}

func (r *Router) routeDamaged(out *Routing) {
	g := out.graph
	out.Engine, out.ranking = cmp.Or(r.engine, UpDn), g.newRanking(r.ranking.height)
	if err := g.checkRanking(UpDn, out.ranking); err != nil {
		out.ranking = g.defaultRanking()
		if r.engine == FTree || r.engine == UpDn {
			out.Engine, out.Note = UpDn, fmt.Sprintf("%s cannot route what is left from its roots, since %v, so updn routes it from new roots", r.engine, err)
		}
	}
	if r.engine == "" {
		out.Note = "the imported tables do not fit what is left of the fabric, so updn routes it until it is whole again"
	}
	if out.Engine == MinHop {
		out.Tables = g.route(MinHop, nil, r.size, r.sls)
	} else {
		out.Tables = g.route(out.Engine, out.ranking, r.size, r.sls)
	}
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
	out := Tables{make(topology.LFTs, len(t.LFTs)), slices.Clone(t.Adaptive)}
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
