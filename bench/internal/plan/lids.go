package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/bench/internal/subnet"
	"github.com/ibchip/ibchip/internal/units"
)

// A lidMap says where each LID leads, once replays have added theirs to the fabric's.
type lidMap struct {
	fabric   *Fabric
	replayed map[units.LID]int   // the host, or NoHost, of each unicast LID that a replay sends to
	groups   map[units.LID][]int // the members of each multicast LID that is declared or that a replay sends to
}

// hostAt returns the host on a port of a single switch, or NoHost.
func (m *lidMap) hostAt(port units.Port) int {
	if port == units.NoPort || port == 0 || int(port) > m.fabric.Hosts {
		return NoHost
	}
	return int(port) - 1
}

// receivers returns the hosts to which the tables send a LID.
func (m *lidMap) receivers(lid units.LID) []int {
	if lid > units.MaxUnicastLID {
		return m.groups[lid]
	}
	h, replayed := m.replayed[lid]
	if !replayed {
		h = m.fabric.owner(lid)
	}
	if port, given := m.fabric.Routes[lid]; given {
		h = m.hostAt(port)
	}
	if h == NoHost {
		return nil
	}
	return []int{h}
}

// redirect gives each replayed LID the routes of its host. Tables are shared, so it changes a copy.
func (m *lidMap) redirect(tables subnet.Tables) subnet.Tables {
	if m.fabric.Topology == scenario.Single {
		return tables
	}
	var moved, like []units.LID
	for _, lid := range slices.Sorted(maps.Keys(m.replayed)) {
		switch h := m.replayed[lid]; h {
		case NoHost:
			moved, like = append(moved, lid), append(like, 0)
		case m.fabric.owner(lid):
		default:
			moved, like = append(moved, lid), append(like, m.fabric.LID(h))
		}
	}
	return tables.Redirected(moved, like)
}

// numberGroups gives each multicast entry a LID that is not declared and that no replay uses.
func (m *lidMap) numberGroups(traffic []Traffic) {
	lid := units.FirstMulticastLID
	for i := range traffic {
		if t := &traffic[i]; t.Pattern == scenario.Multicast {
			for m.groups[lid] != nil {
				lid++
			}
			if lid == units.PermissiveLID {
				t.Where.Fail("fabric.groups and the replays leave no multicast LID for it", "use fewer groups")
			}
			t.LID = lid
			lid++
		}
	}
}

// checkRoutes refuses a route of fabric.routes, which is at v, that would take an entry's packets from their host.
func (m *lidMap) checkRoutes(v schema.Value, traffic []Traffic) {
	f := m.fabric
	for _, lid := range slices.Sorted(maps.Keys(f.Routes)) {
		for i := range traffic {
			if host, used := traffic[i].sendsTo(lid, f); used && host != m.hostAt(f.Routes[lid]) {
				v.Fail(fmt.Sprintf("%s needs LID %d to lead to %s", traffic[i].Where.Key, lid, hostName(host)),
					"route a LID that no host has, or keep that entry from sending there")
			}
		}
	}
}

// sendsTo returns the host that the entry expects behind a unicast LID, and whether it uses that LID.
func (t *Traffic) sendsTo(lid units.LID, f *Fabric) (int, bool) {
	if t.recording != nil {
		host, placed := t.placed[lid]
		return host, placed && t.recording.destinations[lid]
	}
	host := f.owner(lid)
	if t.Partnered() {
		return host, slices.ContainsFunc(t.From, func(h int) bool { return t.Partner(h) == host || h == host && t.Pattern == scenario.PingPong })
	}
	return host, t.Pattern != scenario.Multicast && scenario.Has(t.To, host)
}

// finder returns a function that takes the lowest LID of a range that nothing has, routes or sends to, or gives 0.
func (m *lidMap) finder(traffic []Traffic) func(first, last units.LID) units.LID {
	taken := map[units.LID]bool{}
	for i := range traffic {
		taken[traffic[i].LID] = true
		for _, l := range traffic[i].listed {
			taken[l.Packet.DLID] = true
		}
	}
	return func(first, last units.LID) units.LID {
		for lid := first; lid <= last; lid++ {
			_, replayed := m.replayed[lid]
			_, routed := m.fabric.Routes[lid]
			if !taken[lid] && !replayed && !routed && m.groups[lid] == nil && m.fabric.owner(lid) == NoHost {
				taken[lid] = true
				return lid
			}
		}
		return 0
	}
}

// listed yields the packets of the entry's List, if it has one, each with its sender.
func (t *Traffic) listed(yield func(sender int, l *Listed) bool) {
	if t.List == nil {
		return
	}
	for position, s := range t.List.Scripts {
		for _, l := range s.Packets {
			if !yield(t.From[position], l) {
				return
			}
		}
	}
}
