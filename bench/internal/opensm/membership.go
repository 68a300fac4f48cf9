package opensm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/lines"
	"github.com/ibchip/ibchip/bench/internal/topology"
)

// maxMemberships bounds the work of Resolve, in which ALL counts once for each host.
const maxMemberships = 1 << 24

// Membership is the P_Key tables of a fabric's hosts.
type Membership struct {
	// Hosts holds each host's P_Keys, with FullMember where it applies. The
	// first is the default partition's, unless the host is in one marked indx0.
	Hosts    [][]uint16
	Warnings []string // those of the file included
}

func hexKey(key uint16) string { return fmt.Sprintf("%#04x", key) }

// Resolve returns the tables that OpenSM would give t's hosts when it runs on
// host manager, which SELF means. A negative manager is on no host. bothKeys is allow_both_pkeys.
func (p *Partitions) Resolve(t *topology.Topology, manager int, bothKeys bool) (*Membership, error) {
	f := p.file.Clone()
	find := newFinder(t, manager)
	byKey := map[uint16][]rule{}
	for _, r := range p.rules {
		byKey[r.pkey] = append(byKey[r.pkey], r)
	}
	// OpenSM starts from these, whatever the file says.
	byKey[DefaultPKey] = slices.Insert(byKey[DefaultPKey], 0, rule{members: []member{{group: "ALL"}, {group: "SELF", membership: full}}})

	result := &Membership{Hosts: make([][]uint16, len(t.Hosts))}
	work := 0
	for _, part := range slices.SortedFunc(slices.Values(p.List), func(a, b Partition) int { return cmp.Compare(a.PKey%DefaultPKey, b.PKey%DefaultPKey) }) {
		held, first, line := map[int]member{}, false, 0
		for _, r := range byKey[part.PKey] {
			first, line = first || r.first, cmp.Or(line, r.line)
			for _, m := range r.members {
				hosts := find.hosts(m, f)
				work += len(hosts)
				if work > maxMemberships {
					return nil, f.ErrorAt(m.line, "more than %d memberships, which is the limit; remove some partitions", maxMemberships)
				}
				for _, h := range hosts {
					if old := held[h]; old.membership != limited && m.membership == limited && old.line > 0 {
						f.WarnAt(m.line, "this makes %s a limited member of %s, which line %d made full; the later wins", t.Hosts[h].Name, part.Name, old.line)
					}
					held[h] = m
				}
			}
		}
		anyFull := false
		for h, m := range held {
			at := len(result.Hosts[h])
			if first {
				at = 0
			}
			result.Hosts[h] = slices.Insert(result.Hosts[h], at, m.keys(part.PKey, bothKeys)...)
			anyFull = anyFull || m.membership != limited
		}
		switch {
		case anyFull || len(held) == 0 || line == 0:
		case part.PKey != DefaultPKey:
			f.WarnAt(line, "no host is a full member of %s, and limited members cannot talk to each other; write =full after those that the others must reach", part.Name)
		case manager >= 0: // sites keep all but the manager limited here, to isolate their hosts
			f.WarnAt(line, "no host is a full member of %s, not even the subnet manager's, which all must reach; end the rule with SELF=full", part.Name)
		}
	}
	find.warnOfAbsent(f)
	if p.caution != "" { // first, and never among those that are only counted
		result.Warnings = []string{p.caution}
	}
	result.Warnings = append(result.Warnings, f.Warnings()...)
	return result, nil
}

// keys returns a member's entries in its P_Key table.
func (m membership) keys(pkey uint16, bothKeys bool) []uint16 {
	switch {
	case m == limited:
		return []uint16{pkey}
	case m == both && bothKeys:
		return []uint16{pkey | FullMember, pkey}
	}
	return []uint16{pkey | FullMember}
}

// finder tells which hosts a member stands for.
type finder struct {
	groups map[string][]int
	ports  map[topology.GUID][]int // a switch's GUID gives no host
	nodes  map[topology.GUID]topology.Host
	absent map[topology.GUID]int // the first line of each GUID that was asked for, and that the fabric lacks
}

func newFinder(t *topology.Topology, manager int) finder {
	find := finder{groups: map[string][]int{}, ports: map[topology.GUID][]int{}, nodes: map[topology.GUID]topology.Host{}, absent: map[topology.GUID]int{}}
	for _, s := range t.Switches {
		find.ports[s.GUID] = nil
		if s.Aggregation != nil {
			find.ports[s.Aggregation.PortGUID] = nil
		}
	}
	for i, h := range t.Hosts {
		group := "ALL_CAS"
		if h.Router {
			group = "ALL_ROUTERS"
		}
		find.groups["ALL"], find.groups[group] = append(find.groups["ALL"], i), append(find.groups[group], i)
		find.ports[h.PortGUID], find.nodes[h.GUID] = []int{i}, h
		if i == manager {
			find.groups["SELF"] = []int{i}
		}
	}
	return find
}

func (find finder) hosts(m member, f *lines.File) []int {
	if m.group != "" {
		return find.groups[m.group]
	}
	hosts, ok := find.ports[m.guid]
	if h, isNode := find.nodes[m.guid]; !ok && isNode {
		f.WarnAt(m.line, "%#016x is the node GUID of %s, which OpenSM ignores; its port GUID is %#016x", m.guid, h.Name, h.PortGUID)
	} else if !ok {
		find.absent[m.guid] = min(m.line, cmp.Or(find.absent[m.guid], m.line))
	}
	return hosts
}

// warnOfAbsent gives one warning for all the GUIDs that the fabric lacks, since a site's file also lists the hosts that are switched off.
func (find finder) warnOfAbsent(f *lines.File) {
	if len(find.absent) == 0 {
		return
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(find.absent)), func(a, b topology.GUID) int {
		return cmp.Or(cmp.Compare(find.absent[a], find.absent[b]), cmp.Compare(a, b))
	})
	if others := len(find.absent) - 1; others > 0 {
		f.WarnAt(find.absent[first], "no port of the fabric has the GUID %#016x, nor %d more of the file's, so OpenSM ignores them", first, others)
	} else {
		f.WarnAt(find.absent[first], "no port of the fabric has the GUID %#016x, so OpenSM ignores it", first)
	}
}
