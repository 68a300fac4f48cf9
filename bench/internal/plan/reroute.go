package plan

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/units"
)

// rerouteBudget is the bytes of tables that all reroutes may compute, which bounds their time and memory.
const rerouteBudget = 2 << 30

// A rerouter takes the subnet manager's sweeps in turn, and keeps the tables that each one changes.
type rerouter struct {
	fabric  *Fabric
	lids    *lidMap
	groups  multicastGroups
	initial []sim.Reroute // by switch

	reroutes [][]sim.Reroute // by switch
	current  []sim.Reroute
	router   *subnet.Router // nil for Single
	store    *tableStore
	found    []bool // Single: the hosts that the last sweep found
}

func (r *rerouter) maxSweeps() int {
	const perCable = 32 // what a search of the fabric costs, in entries of a table
	f, entries := r.fabric, int64(0)
	for _, table := range f.Tables {
		entries += int64(max(len(table), len(f.owners)))
	}
	if f.Adapts {
		entries *= 3
	}
	entries += perCable * int64(len(f.Layout.Cables)) * int64(1+len(r.groups.trees)+len(r.lids.groups))
	return int(min(max(rerouteBudget/entries, 1), sim.MaxReroutes))
}

// start prepares for the first sweep. v is the events list, for messages.
func (r *rerouter) start(v schema.Value) {
	f := r.fabric
	r.reroutes = make([][]sim.Reroute, len(r.initial))
	if f.Topology == scenario.Single {
		r.found = slices.Repeat([]bool{true}, f.Hosts)
		return
	}
	var err error
	r.router, err = subnet.NewRouter(f.Layout, f.routed, f.Policy)
	v.Check(err, "change the routing")
	r.store = newTableStore()
	for _, tables := range r.initial {
		r.current = append(r.current, r.store.share(tables))
	}
}

// sweep routes what a sweep found, and notes the outcome in its event.
func (r *rerouter) sweep(v schema.Value, step subnet.Step, e *Event) {
	if r.router == nil {
		if !slices.Equal(r.found, step.View.Hosts) {
			r.found, e.Changed = step.View.Hosts, 1
			r.reroutes[0] = append(r.reroutes[0], r.withoutLost(step.At))
		}
		return
	}
	routing := r.router.Route(step.View)
	e.Routing, e.Note = cmp.Or(string(routing.Engine), string(scenario.Imported)), routing.Note
	tables, trees := r.lids.redirect(routing.Tables), map[units.LID][][]units.Port{}
	for _, lid := range slices.Sorted(maps.Keys(r.groups.members)) {
		if members := routing.InView(r.groups.members[lid]); len(members) > 0 {
			tree, err := routing.MulticastTree(routing.InView(r.groups.joined[lid]))
			v.Check(err, "change the group")
			trees[lid] = prune(r.fabric, tree, members)
		}
	}
	for s, found := range step.View.Switches {
		if next := tablesOf(s, tables, trees); found && !sameTables(&next, &r.current[s]) {
			next.At = step.At
			r.current[s] = r.store.share(next)
			r.reroutes[s] = append(r.reroutes[s], r.current[s])
			e.Changed++
		}
	}
}

// withoutLost returns a single switch's tables with no way to the hosts that were not found, except by the scenario's own routes.
func (r *rerouter) withoutLost(at units.Cycle) sim.Reroute {
	lost := func(port units.Port) bool {
		h := r.lids.hostAt(port)
		return h != NoHost && !r.found[h]
	}
	next := sim.Reroute{At: at, LFT: slices.Clone(r.initial[0].LFT), MFT: map[units.LID][]units.Port{}}
	for lid, port := range next.LFT {
		if _, own := r.fabric.Routes[units.LID(lid)]; lost(port) && !own {
			next.LFT[lid] = units.NoPort
		}
	}
	for lid, ports := range r.initial[0].MFT {
		next.MFT[lid] = slices.DeleteFunc(slices.Clone(ports), lost)
	}
	return next
}

func sameTables(a, b *sim.Reroute) bool {
	return slices.Equal(a.LFT, b.LFT) && maps.EqualFunc(a.MFT, b.MFT, slices.Equal) &&
		slices.Equal(a.Adaptive.Group, b.Adaptive.Group) && slices.EqualFunc(a.Adaptive.Groups, b.Adaptive.Groups, slices.Equal)
}

// A tableStore keeps one copy of each long table, so a link that flaps costs the memory of two routings.
type tableStore struct {
	lfts   copies[units.Port]
	groups copies[uint16]
}

func newTableStore() *tableStore { return &tableStore{copies[units.Port]{}, copies[uint16]{}} }

func (ts *tableStore) share(r sim.Reroute) sim.Reroute {
	r.LFT, r.Adaptive.Group = ts.lfts.share(r.LFT), ts.groups.share(r.Adaptive.Group)
	return r
}

// copies holds tables by their hash.
type copies[T ~uint8 | ~uint16] map[uint64][]T

var tableSeed = maphash.MakeSeed()

func (c copies[T]) share(table []T) []T {
	var hash uint64
	for part := range slices.Chunk(table, 256) {
		block := struct {
			before  uint64
			entries [256]T
		}{before: hash}
		copy(block.entries[:], part)
		hash = maphash.Comparable(tableSeed, block)
	}
	if known, ok := c[hash]; ok && slices.Equal(known, table) {
		return known
	}
	c[hash] = table
	return table
}
