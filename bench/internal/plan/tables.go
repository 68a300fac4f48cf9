package plan

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/units"
)

// multicastGroups is the groups that something sends to, in a fabric of several switches.
type multicastGroups struct {
	members map[units.LID][]int // the hosts that get a group's packets
	joined  map[units.LID][]int // those, and its senders
	trees   map[units.LID][][]units.Port
}

// routeMulticast gives each group in use its tree.
func routeMulticast(traffic []Traffic, f *Fabric, lids *lidMap) (g multicastGroups) {
	if f.Topology == scenario.Single {
		return g
	}
	g = multicastGroups{map[units.LID][]int{}, map[units.LID][]int{}, map[units.LID][][]units.Port{}}
	add := func(entry schema.Value, lid units.LID, senders, members []int) {
		g.members[lid], g.joined[lid] = members, scenario.SortedSet(slices.Concat(senders, members))
		tree, err := subnet.MulticastTree(f.Layout, f.routed, f.Policy, g.joined[lid])
		entry.Check(err, "keep the group to hosts that cables join")
		g.trees[lid] = prune(f, tree, members)
	}
	senders, blame := map[units.LID][]int{}, map[units.LID]schema.Value{}
	for i := range traffic {
		t := &traffic[i]
		if t.Pattern == scenario.Multicast {
			add(t.Where, t.LID, t.From, t.To)
		}
		for sender, l := range t.listed {
			if lid := l.Packet.DLID; lids.groups[lid] != nil {
				senders[lid], blame[lid] = append(senders[lid], sender), t.Where
			}
		}
	}
	for _, lid := range slices.Sorted(maps.Keys(senders)) {
		add(blame[lid], lid, senders[lid], lids.groups[lid])
	}
	return g
}

// prune keeps only the ports of a tree that lead to a member, so that no copy goes where nobody wants it.
func prune(f *Fabric, tree [][]units.Port, members []int) [][]units.Port {
	kept := make([][]units.Port, len(tree))
	// below returns the members at and under a node that is entered by a port.
	var below func(sim.End) int
	below = func(in sim.End) (count int) {
		if !f.Layout.IsSwitch(in.Node) {
			if scenario.Has(members, int(in.Node)-len(tree)) {
				return 1
			}
			return 0
		}
		for _, port := range tree[in.Node] {
			if port == in.Port {
				continue
			}
			n := below(f.peers[in.Node][port])
			if n > 0 {
				count, kept[in.Node] = count+n, append(kept[in.Node], port)
			}
		}
		if count < len(members) {
			kept[in.Node] = append(kept[in.Node], in.Port)
		}
		slices.Sort(kept[in.Node])
		return count
	}
	below(f.Attachment(members[0]))
	return kept
}

// initialTables returns each switch's tables at time zero.
func initialTables(f *Fabric, traffic []Traffic, lids *lidMap, groups multicastGroups) []sim.Reroute {
	if f.Topology == scenario.Single {
		return []sim.Reroute{singleTables(f, traffic, lids)}
	}
	all := make([]sim.Reroute, len(f.Tables))
	for s := range all {
		all[s] = tablesOf(s, subnet.Tables{LFTs: f.Tables, Adaptive: f.Adaptive}, groups.trees)
	}
	return all
}

// tablesOf returns the tables of switch s.
func tablesOf(s int, tables subnet.Tables, trees map[units.LID][][]units.Port) sim.Reroute {
	r := sim.Reroute{LFT: tables.LFTs[s]}
	if tables.Adaptive != nil {
		r.Adaptive = tables.Adaptive[s]
	}
	for lid, tree := range trees {
		if len(tree[s]) == 0 {
			continue
		}
		if r.MFT == nil {
			r.MFT = map[units.LID][]units.Port{}
		}
		r.MFT[lid] = tree[s]
	}
	return r
}

// singleTables routes the hosts of a single switch, then the LIDs that replays send to, and then those that the scenario lists.
func singleTables(f *Fabric, traffic []Traffic, lids *lidMap) sim.Reroute {
	r := sim.Reroute{MFT: map[units.LID][]units.Port{}}
	portOf := func(h int) units.Port {
		if h == NoHost {
			return units.NoPort
		}
		return f.Attachment(h).Port
	}
	for h := range f.Hosts {
		r.LFT = withRoute(r.LFT, f.LID(h), portOf(h))
	}
	for lid, h := range lids.replayed {
		r.LFT = withRoute(r.LFT, lid, portOf(h))
	}
	for lid, port := range f.Routes {
		r.LFT = withRoute(r.LFT, lid, port)
	}
	groups := maps.Clone(lids.groups)
	for i := range traffic {
		if t := &traffic[i]; t.Pattern == scenario.Multicast {
			groups[t.LID] = t.To
		}
	}
	for lid, members := range groups {
		for _, h := range members {
			r.MFT[lid] = append(r.MFT[lid], portOf(h))
		}
	}
	return r
}
