// Package subnet is a subnet manager, as functions from a topology to tables.
// It also works out, before the run, how the managers answer each failure.
// Switches and hosts are given by their index in the topology.
package subnet

import (
	"fmt"

	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxLMC is the largest LID mask control: 128 LIDs to a port.
const MaxLMC = 7

// address is a port's claim to 1<<lmc LIDs.
type address struct {
	lid  *units.LID
	lmc  uint8
	name string
	line int
}

func assigned(lid units.LID) bool { return lid != 0 && lid != units.PermissiveLID }

func (a *address) String() string { return named(a.name, a.line) }

func named(name string, line int) string {
	if line == 0 {
		return fmt.Sprintf("%q", name)
	}
	return fmt.Sprintf("%q (line %d)", name, line)
}

// addresses lists the hosts, then the switches, then the aggregation nodes.
func addresses(t *topology.Topology) []address {
	all := make([]address, 0, len(t.Hosts)+len(t.Switches))
	for i := range t.Hosts {
		h := &t.Hosts[i]
		all = append(all, address{&h.LID, h.LMC, h.Name, h.Line})
	}
	for i := range t.Switches {
		s := &t.Switches[i]
		all = append(all, address{&s.LID, 0, s.Name, s.Line})
	}
	for _, s := range t.Switches {
		if s.Aggregation != nil {
			all = append(all, address{&s.Aggregation.LID, 0, s.Name + " aggregation node", s.Line})
		}
	}
	return all
}

// owners returns who holds each unicast LID, or the first contradiction.
func owners(all []address) ([]*address, error) {
	owner := make([]*address, int(units.MaxUnicastLID)+1)
	for i := range all {
		a := &all[i]
		if a.lmc > MaxLMC {
			return nil, fmt.Errorf("%v has LMC %d; use 0 to %d", a, a.lmc, MaxLMC)
		}
		first, count := int(*a.lid), 1<<a.lmc
		switch {
		case !assigned(*a.lid):
			continue
		case *a.lid > units.MaxUnicastLID:
			return nil, fmt.Errorf("%v has LID %d, which is for multicast; use 1 to %d, or 0 to have one assigned", a, first, units.MaxUnicastLID)
		case first%count != 0:
			return nil, fmt.Errorf("%v has LID %d with LMC %d; use a multiple of %d, or 0 to have one assigned", a, first, a.lmc, count)
		}
		for lid := first; lid < first+count; lid++ {
			if owner[lid] != nil {
				return nil, fmt.Errorf("LID %d belongs to both %v and %v; set one to 0 to have another assigned", lid, owner[lid], a)
			}
			owner[lid] = a
		}
	}
	return owner, nil
}

// AssignLIDs keeps the LIDs that t has and gives the lowest free ones to the
// rest: 1<<lmc to each host, then one to each switch and aggregation node.
// LIDs 0 and 65535 count as none. On an error t is unchanged.
func AssignLIDs(t *topology.Topology, lmc uint8) error {
	if lmc > MaxLMC {
		return fmt.Errorf("LMC %d is out of range; use 0 to %d", lmc, MaxLMC)
	}
	all := addresses(t)
	owner, err := owners(all)
	if err != nil {
		return err
	}
	lids := make([]units.LID, len(all))
	var next [MaxLMC + 1]int // by LMC: no block of that size is free below it
	for i := range all {
		a := &all[i]
		if i < len(t.Hosts) && a.lmc < lmc {
			if assigned(*a.lid) {
				return fmt.Errorf("%v already has LID %d with LMC %d, so it cannot have LMC %d; leave the LMC out, or use a fabric without LIDs", a, *a.lid, a.lmc, lmc)
			}
			a.lmc = lmc
		}
		lids[i] = *a.lid
		if assigned(*a.lid) {
			continue
		}
		first := claim(owner, max(next[a.lmc], 1<<a.lmc), a)
		if first == 0 {
			return fmt.Errorf("%d hosts at LMC %d and %d switches do not fit in the %d unicast LIDs; use a smaller fabric or LMC",
				len(t.Hosts), lmc, len(t.Switches), units.MaxUnicastLID)
		}
		lids[i], next[a.lmc] = units.LID(first), first
	}
	for i, a := range all {
		*a.lid = lids[i]
		if i < len(t.Hosts) {
			t.Hosts[i].LMC = a.lmc
		}
	}
	return nil
}

// KnownLMC returns the LMC of the first host that has LIDs already, as those of a dump do.
func KnownLMC(t *topology.Topology) (lmc uint8, known bool) {
	for _, h := range t.Hosts {
		if assigned(h.LID) {
			return h.LMC, true
		}
	}
	return 0, false
}

// ForgetLIDs takes all LIDs away, so that they can be assigned with another LMC. It changes nothing that t only points to.
func ForgetLIDs(t *topology.Topology) {
	for h := range t.Hosts {
		t.Hosts[h].LID, t.Hosts[h].LMC = 0, 0
	}
	for s := range t.Switches {
		sw := &t.Switches[s]
		if sw.LID = 0; sw.Aggregation != nil {
			node := *sw.Aggregation
			node.LID, sw.Aggregation = 0, &node
		}
	}
}

// claim gives a the first free aligned block at or after from, and returns its first LID or 0.
func claim(owner []*address, from int, a *address) int {
	count := 1 << a.lmc
blocks:
	for first := from; first+count <= len(owner); first += count {
		block := owner[first : first+count]
		for _, o := range block {
			if o != nil {
				continue blocks
			}
		}
		for i := range block {
			block[i] = a
		}
		return first
	}
	return 0
}

// tableSize returns the highest LID plus one, once every port has LIDs of its own.
func tableSize(t *topology.Topology) (int, error) {
	all := addresses(t)
	size := 1
	for _, a := range all {
		if !assigned(*a.lid) {
			return 0, fmt.Errorf("%v has no LID; assign LIDs before routing", &a)
		}
		size = max(size, int(*a.lid)+1<<a.lmc)
	}
	_, err := owners(all)
	return size, err
}
