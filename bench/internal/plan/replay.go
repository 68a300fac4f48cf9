package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// placeReplays gives the recorded LIDs their hosts and routes, and the hosts their packets.
func placeReplays(traffic []Traffic, ports *portMap) *lidMap {
	lids := &lidMap{fabric: ports.fabric, replayed: map[units.LID]int{}, groups: map[units.LID][]int{}}
	maps.Copy(lids.groups, ports.fabric.Groups)
	for i := range traffic {
		t := &traffic[i]
		if t.recording == nil {
			continue
		}
		t.placed = givenPlaces(t)
		placeOthers(t, lids)
		routeRecorded(t, traffic, lids)
		joinGroups(t, lids)
		bySender := map[int][]*Listed{}
		for n := range t.recording.packets {
			l := &t.recording.packets[n]
			h := t.placed[l.Packet.SLID]
			bySender[h] = append(bySender[h], l)
		}
		setList(t, bySender, ports, lids)
	}
	return lids
}

func unicast(lid units.LID) bool { return lid != 0 && lid <= units.MaxUnicastLID }

// givenPlaces checks the entry's lids against its capture.
func givenPlaces(t *Traffic) map[units.LID]int {
	placed := map[units.LID]int{}
	for _, p := range t.Replay.LIDs {
		switch sends := t.recording.sources[p.LID]; {
		case !sends && p.LID.Multicast():
			p.Where.Fail(fmt.Sprintf("LID %#x is a multicast group", uint16(p.LID)), "give the members of the groups with the entry's to")
		case sends && p.Host == NoHost:
			p.Where.Fail(fmt.Sprintf("LID %d sends packets, so it needs a host", p.LID), "give it one, or remove it for the default")
		case sends || unicast(p.LID) && t.recording.destinations[p.LID]:
			placed[p.LID] = p.Host
		default:
			p.Where.Warn(fmt.Sprintf("LID %d is no source or unicast destination in the capture", p.LID), "remove it; ibchip decode shows the LIDs")
		}
	}
	return placed
}

// placeOthers gives each LID that lids leaves out the host to which it already leads, or else the lowest that the capture does not use.
func placeOthers(t *Traffic, lids *lidMap) {
	named := map[int]bool{}
	for lid, h := range t.placed {
		named[h] = named[h] || unicast(lid)
	}
	all, taken := maps.Clone(t.recording.sources), maps.Clone(named)
	maps.Copy(all, t.recording.destinations)
	var homeless []units.LID
	for _, lid := range slices.Sorted(maps.Keys(all)) {
		_, given := t.placed[lid]
		switch own := lids.receivers(lid); {
		case given:
		case !unicast(lid):
			if t.recording.sources[lid] {
				t.placed[lid] = 0
			}
		case own != nil && !named[own[0]]:
			t.placed[lid], taken[own[0]] = own[0], true
		default:
			homeless = append(homeless, lid)
		}
	}
	free := slices.DeleteFunc(lids.fabric.allHosts(), func(h int) bool { return taken[h] })
	if len(homeless) > len(free) {
		t.Where.Get("lids").Fail(
			fmt.Sprintf("the capture has more LIDs than the %d hosts, so none is left for LID %d and %d more", lids.fabric.Hosts, homeless[len(free)], len(homeless)-len(free)-1),
			"use more hosts, or list LIDs here: several may share a host, and none leaves a destination without a route")
	}
	for i, lid := range homeless {
		t.placed[lid] = free[i]
	}
	t.Replay.LIDs = nil
	for _, lid := range slices.Sorted(maps.Keys(t.placed)) {
		t.Replay.LIDs = append(t.Replay.LIDs, scenario.Placement{LID: lid, Host: t.placed[lid]})
	}
}

// routeRecorded routes the recorded destinations, unless another entry needs one of them elsewhere.
func routeRecorded(t *Traffic, traffic []Traffic, lids *lidMap) {
	for _, p := range t.Replay.LIDs {
		if !unicast(p.LID) || !t.recording.destinations[p.LID] {
			continue
		}
		for i := range traffic {
			if other, used := traffic[i].sendsTo(p.LID, lids.fabric); used && other != p.Host {
				t.Where.Get("lids").Fail(fmt.Sprintf("LID %d would lead to %s, but %s needs it to lead to %s", p.LID, hostName(p.Host), traffic[i].Where.Key, hostName(other)),
					fmt.Sprintf("map LID %d to %s, or keep that entry from sending there", p.LID, hostName(other)))
			}
		}
		lids.replayed[p.LID] = p.Host
	}
}

// joinGroups gives the recorded multicast LIDs their members.
func joinGroups(t *Traffic, lids *lidMap) {
	r, to := &t.Replay, t.Where.Get("to")
	groups := slices.DeleteFunc(slices.Sorted(maps.Keys(t.recording.destinations)), func(lid units.LID) bool { return !lid.Multicast() })
	if len(groups) == 0 && to.Given() {
		to.Fail("in a replay it gives the members of the multicast groups, and the capture has none", "remove it; lids says where unicast packets go")
	}
	if len(groups) > 0 && !to.Given() {
		for _, p := range r.LIDs {
			if unicast(p.LID) && p.Host != NoHost {
				r.Group = append(r.Group, p.Host)
			}
		}
		r.Group = scenario.SortedSet(r.Group)
		if len(r.Group) < 2 {
			r.Group = lids.fabric.allHosts()
		}
	}
	for _, lid := range groups {
		if known := lids.groups[lid]; known != nil && !slices.Equal(known, r.Group) {
			to.Fail(fmt.Sprintf("fabric.groups or an earlier replay gives multicast LID %#x the members %s", uint16(lid), quantity.FormatHosts(known)),
				"give the entry the same hosts in to")
		}
		lids.groups[lid] = r.Group
	}
}
