package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/document"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// readByLID reads a mapping whose keys are LIDs from lo to hi.
func readByLID[T any](v value, lo, hi units.LID, example string, read func(value) T) map[units.LID]T {
	table := map[units.LID]T{}
	if !v.given() {
		return table
	}
	if v.node.Kind != document.Mapping {
		v.fail("expected LIDs as keys", "write it like "+example)
		return table
	}
	for _, n := range v.node.Children {
		item := value{n, v.key, n.At, v.report}
		lid := units.LID(item.part(n.Key).count(int(lo), int(lo), int(hi)))
		if _, twice := table[lid]; twice {
			item.fail(fmt.Sprintf("LID %d is there twice", lid), "keep one of them")
		}
		if item.given() {
			table[lid] = read(item)
		}
	}
	return table
}

// readTables reads the forwarding entries that the scenario gives itself.
func (r *resolver) readTables() {
	r.Fabric.Routes = readByLID(r.root.get("fabric.routes"), 1, units.MaxUnicastLID, "{100: 2, 101: none}", func(v value) units.Port {
		if v.is(none) {
			return units.NoPort
		}
		return units.Port(v.count(0, 0, r.Chip.Ports))
	})
	r.Fabric.Groups = readByLID(r.root.get("fabric.groups"), units.FirstMulticastLID, units.PermissiveLID-1, "{0xC000: 1-3}", func(v value) []int {
		return v.hosts(nil, r.Fabric.Hosts)
	})
	r.Groups = maps.Clone(r.Fabric.Groups)
}

// hostAt returns the host on a port of the switch, or NoHost.
func (f *Fabric) hostAt(port units.Port) int {
	if port == units.NoPort || port == 0 || int(port) > f.Hosts {
		return NoHost
	}
	return int(port) - 1
}

// checkRoutes refuses a route that would take a traffic entry's packets from their host.
func (r *resolver) checkRoutes() {
	for _, lid := range slices.Sorted(maps.Keys(r.Fabric.Routes)) {
		for i := range r.Traffic {
			if host, used := r.Traffic[i].sendsTo(lid, &r.Fabric); used && host != r.Fabric.hostAt(r.Fabric.Routes[lid]) {
				r.root.get("fabric.routes").fail(fmt.Sprintf("%s needs LID %d to lead to %s", r.entries[i].key, lid, hostName(host)),
					"route a LID that no host has, or keep that entry from sending there")
				return
			}
		}
	}
}

func (f *Fabric) object() object {
	routes, groups := object{}, object{}
	for _, lid := range slices.Sorted(maps.Keys(f.Routes)) {
		m := member{strconv.Itoa(int(lid)), none}
		if f.Routes[lid] != units.NoPort {
			m.value = f.Routes[lid]
		}
		routes = append(routes, m)
	}
	for _, lid := range slices.Sorted(maps.Keys(f.Groups)) {
		groups = append(groups, member{fmt.Sprintf("%#x", uint16(lid)), quantity.FormatHosts(f.Groups[lid])})
	}
	if f.Topology != Single {
		return slices.Concat(f.keys, object{{"groups", groups}})
	}
	return slices.Concat(f.keys, object{{"routes", routes}, {"groups", groups}})
}
