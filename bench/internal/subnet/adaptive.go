package subnet

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// gainsLoop reports whether the tables have a credit loop only because they are adaptive.
func (g *graph) gainsLoop(tables Tables) bool {
	return tables.Adaptive != nil && g.adaptiveLoop(tables) != nil && checkStatic(g.Topology, tables.LFTs).CreditLoop == nil
}

// grouper collects the groups of equal-cost ports.
type grouper struct {
	tables []sim.Adaptive
	known  []map[mask.Mask]uint16
	size   int
	sls    uint16
}

func newGrouper(switches, size int, sls uint16) *grouper {
	if sls == 0 {
		return &grouper{}
	}
	return &grouper{make([]sim.Adaptive, switches), make([]map[mask.Mask]uint16, switches), size, sls}
}

// add lets switch s choose among cables for some LIDs.
func (gr *grouper) add(s int32, choices []link, lids []units.LID) {
	if gr.sls == 0 || len(choices) < 2 || lids == nil {
		return
	}
	a := &gr.tables[s]
	if a.Group == nil {
		*a, gr.known[s] = sim.Adaptive{SLs: gr.sls, Group: make([]uint16, gr.size), Groups: [][]units.Port{nil}}, map[mask.Mask]uint16{}
	}
	var set mask.Mask
	for _, l := range choices {
		set.Set(int(l.port))
	}
	group, known := gr.known[s][set]
	if !known {
		ports := make([]units.Port, len(choices))
		for i, l := range choices {
			ports[i] = l.port
		}
		slices.Sort(ports)
		group = uint16(len(a.Groups)) // there are fewer destinations than LIDs
		gr.known[s][set], a.Groups = group, append(a.Groups, ports)
	}
	for _, lid := range lids {
		a.Group[lid] = group
	}
}

// Choices returns the ports among which switch s may choose for a LID, or nil.
func (t Tables) Choices(s int, lid units.LID) []units.Port {
	if t.Adaptive == nil || int(lid) >= len(t.Adaptive[s].Group) {
		return nil
	}
	return t.Adaptive[s].Groups[t.Adaptive[s].Group[lid]]
}

// adaptiveLoop returns a credit loop, or nil. The hosts of a switch have the same groups, so one stands for all.
func (g *graph) adaptiveLoop(tables Tables) []Channel {
	w, seen := newWaits(g), make([]bool, len(g.links))
	exits, sets := make([][]units.Port, len(g.links)), make([]mask.Mask, len(g.links))
	for _, d := range g.edges {
		lid := g.Hosts[g.hosts[d][0]].LID
		for s := range exits {
			exits[s], sets[s] = tables.Choices(s, lid), (mask.Mask{})
			if exits[s] == nil {
				exits[s] = tables.LFTs[s][lid:][:1]
			}
			for _, port := range exits[s] {
				if w.toSwitch(Channel{s, port}) != nil {
					sets[s].Set(int(port))
				}
			}
			seen[s] = g.hosts[s] != nil
		}
		for queue := slices.Clone(g.edges); len(queue) > 0; queue = queue[1:] {
			for _, port := range exits[queue[0]] {
				cable := w.toSwitch(Channel{int(queue[0]), port})
				if cable == nil {
					continue
				}
				cable.on.Add(&sets[cable.next])
				if !seen[cable.next] {
					seen[cable.next], queue = true, append(queue, cable.next)
				}
			}
		}
	}
	return w.cycle()
}
