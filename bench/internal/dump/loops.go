package dump

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// check follows every row. A loop is an error; a dead end is a warning, since real fabrics have them.
func (tr *tableReader) check() error {
	if !slices.ContainsFunc(tr.lfts, func(table []units.Port) bool { return table != nil }) {
		return tr.ErrorAt(0, "no forwarding table found; give opensm-lfts.dump, an fdbs file, or the output of dump_fts or ibroute")
	}
	for node, table := range tr.lfts {
		if table == nil {
			tr.WarnAt(0, "%s has no table, so it forwards nothing", tr.t.Switches[node].Name)
		}
	}
	walk := make([]int, len(tr.lfts)) // by switch: the one that reached it first, from 1
	for lid, o := range tr.byLID {
		if o == nil {
			continue
		}
		clear(walk)
		for start := range tr.lfts {
			node, onward := sim.NodeID(start), true
			for onward && walk[node] == 0 {
				walk[node] = start + 1
				node, onward = tr.next(node, lid)
			}
			if onward && walk[node] == start+1 {
				return tr.loop(node, lid)
			}
		}
	}
	return nil
}

// next returns the switch to which node forwards lid, if it is a switch.
func (tr *tableReader) next(node sim.NodeID, lid int) (sim.NodeID, bool) {
	if tr.lfts[node] == nil || tr.lfts[node][lid] == units.NoPort {
		return 0, false
	}
	port, o := tr.lfts[node][lid], tr.byLID[lid]
	if o.node == node && o.inside == port {
		return 0, false
	}
	where := "which leads to no other node"
	if int(port) < len(tr.peers[node]) && tr.peers[node][port].Port != 0 {
		peer := tr.peers[node][port].Node
		if tr.t.IsSwitch(peer) || peer == o.node {
			return peer, tr.t.IsSwitch(peer)
		}
		where = "which leads to " + tr.t.Name(peer)
	}
	tr.WarnAt(int(tr.rowLines[node][lid]), "%s sends LID %d (%s) to port %d, %s", tr.t.Name(node), lid, tr.t.Name(o.node), port, where)
	return 0, false
}

func (tr *tableReader) loop(start sim.NodeID, lid int) error {
	var hops []string
	for node := start; node != start || hops == nil; node, _ = tr.next(node, lid) {
		hops = append(hops, fmt.Sprintf("%s port %d (%s)", tr.t.Name(node), tr.lfts[node][lid], tr.Place(int(tr.rowLines[node][lid]))))
	}
	return tr.ErrorAt(int(tr.rowLines[start][lid]), "forwarding loop for LID %d (%s): %s -> %s; correct a row, or dump the tables again once routing has settled",
		lid, tr.t.Name(tr.byLID[lid].node), strings.Join(hops, " -> "), tr.t.Name(start))
}
