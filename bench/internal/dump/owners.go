package dump

import (
	"strconv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

// owner is the port that a LID addresses.
type owner struct {
	guid      topology.GUID
	simulated topology.GUID // the GUID that ibsim gives it instead
	node      sim.NodeID    // for an aggregation node, its switch
	lid       units.LID
	lmc       uint8
	inside    units.Port // at which a switch delivers it: 0, or its aggregation node's
	line      int
}

// owners returns every port that can have a LID, and their owners by LID.
func owners(t *topology.Topology) (all, byLID []*owner) {
	for i, s := range t.Switches {
		all = append(all, &owner{guid: s.GUID, simulated: s.GUID, node: sim.NodeID(i), lid: s.LID, line: s.Line})
		if a := s.Aggregation; a != nil {
			all = append(all, &owner{guid: a.PortGUID, simulated: a.GUID + 1, node: sim.NodeID(i), lid: a.LID, inside: a.Port, line: s.Line})
		}
	}
	for i, h := range t.Hosts {
		all = append(all, &owner{
			guid: h.PortGUID, simulated: h.GUID + topology.GUID(max(h.Port, 1)), node: t.HostNode(i), lid: h.LID, lmc: h.LMC, line: h.Line,
		})
	}
	for _, o := range all {
		if o.lid != 0 {
			end := int(o.lid) + 1<<o.lmc
			byLID = append(byLID, make([]*owner, max(0, end-len(byLID)))...)
			for lid := int(o.lid); lid < end; lid++ {
				byLID[lid] = o
			}
		}
	}
	return all, byLID
}

// place returns the LID in the topology that a row is about, or 0 if there is none.
func (tr *tableReader) place(lid int, guid topology.GUID) (int, error) {
	var o *owner
	if lid < len(tr.byLID) {
		o = tr.byLID[lid]
	}
	if o != nil && (guid == 0 || guid == o.guid || guid == o.simulated || invented(o.guid)) {
		return lid, nil
	}
	named := tr.byGUID[guid]
	if o == nil && tr.isSpare(lid, named) {
		return 0, nil
	}
	if named == nil && o != nil {
		return 0, tr.Errorf("LID %d is port %#016x here, but %s%s, so this table is for another fabric; dump both at the same time",
			lid, guid, tr.t.Name(o.node), tr.source(o.line))
	}
	fresh := !tr.warned[lid]
	tr.warned[lid] = true
	if named == nil || guid == 0 || named.lid == 0 {
		if fresh {
			tr.Warnf("no port of the topology has LID %d; its rows are left out", lid)
		}
		return 0, nil
	}
	moved := int(named.lid) + lid&(1<<named.lmc-1)
	if moved < lid && int(tr.rowLines[tr.open.node][moved]) > tr.open.line {
		return 0, tr.Errorf("%s has more LIDs here than LMC %d gives it in the topology; set fabric.lmc in a scenario, or give the plain output of ibnetdiscover", tr.t.Name(named.node), named.lmc)
	}
	if fresh {
		tr.Warnf("%s has LID %d here and %d in the topology; its rows follow its GUID, as in OpenSM", tr.t.Name(named.node), lid, moved)
	}
	return moved, nil
}

// isSpare reports whether a LID is a further one of a switch or an aggregation node. They may
// have as many as a host, but the topology keeps only the first. named is nil if the row gives no GUID.
func (tr *tableReader) isSpare(lid int, named *owner) bool {
	if len(tr.t.Hosts) == 0 {
		return false
	}
	first := lid &^ (1<<tr.t.Hosts[0].LMC - 1)
	if first >= len(tr.byLID) || tr.byLID[first] == nil {
		return false
	}
	o := tr.byLID[first]
	return tr.t.IsSwitch(o.node) && (named == nil || named == o)
}

// source points to a line of the topology's file.
func (tr *tableReader) source(line int) string {
	if tr.t.File == "" || line == 0 {
		return " in the topology"
	}
	return " at " + tr.t.File + ":" + strconv.Itoa(line)
}
