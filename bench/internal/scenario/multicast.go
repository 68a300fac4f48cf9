package scenario

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/units"
)

// routeMulticast gives each group of a fabric that something sends to its tree.
func (r *resolver) routeMulticast() {
	if r.Fabric.Topology == Single {
		return
	}
	r.Trees, r.multicasts = map[units.LID][][]units.Port{}, map[units.LID]multicastGroup{}
	senders, blame := map[units.LID][]int{}, map[units.LID]value{}
	for i := range r.Traffic {
		t := &r.Traffic[i]
		if t.Pattern == Multicast {
			r.Trees[t.LID] = r.tree(r.entries[i], t.LID, t.From, t.To)
		}
		if t.List == nil {
			continue
		}
		for position, s := range t.List.Scripts {
			for _, l := range s.Packets {
				if lid := l.Packet.DLID; r.Groups[lid] != nil {
					senders[lid], blame[lid] = append(senders[lid], t.From[position]), r.entries[i]
				}
			}
		}
	}
	for _, lid := range slices.Sorted(maps.Keys(senders)) {
		r.Trees[lid] = r.tree(blame[lid], lid, senders[lid], r.Groups[lid])
	}
}

// multicastGroup is the hosts that get a group's packets, and those together with its senders.
type multicastGroup struct{ members, all []int }

// tree joins the senders and the members.
func (r *resolver) tree(entry value, lid units.LID, senders, members []int) [][]units.Port {
	f := &r.Fabric
	r.multicasts[lid] = multicastGroup{members, slices.Compact(slices.Sorted(slices.Values(slices.Concat(senders, members))))}
	ports, err := subnet.MulticastTree(f.Layout, r.multicasts[lid].all, f.Roots...)
	if err != nil {
		entry.refuse(err, "keep the group to hosts that cables join")
		return nil
	}
	return f.prune(ports, members)
}

// prune keeps only the ports of a tree that lead to a member, so that no copy goes where nobody wants it.
func (f *Fabric) prune(ports [][]units.Port, members []int) [][]units.Port {
	kept := make([][]units.Port, len(ports))
	// below returns the members at and under a node that is entered by a port.
	var below func(sim.End) int
	below = func(in sim.End) (count int) {
		if !f.Layout.IsSwitch(in.Node) {
			if has(members, int(in.Node)-len(ports)) {
				return 1
			}
			return 0
		}
		for _, port := range ports[in.Node] {
			if port == in.Port {
				continue
			}
			if n := below(f.peers[in.Node][port]); n > 0 {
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
