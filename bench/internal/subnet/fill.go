package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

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
