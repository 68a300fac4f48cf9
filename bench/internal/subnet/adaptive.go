package subnet

import (
	"errors"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Tables is the unicast routes of a fabric.
type Tables struct {
	LFTs topology.LFTs
	// Adaptive is by switch, or nil for static routing. A switch's group 0 is empty,
	// and any other holds the port of the forwarding table.
	Adaptive []sim.Adaptive
}

// RouteAdaptive is Route with a choice, for the SLs in a mask, among all the
// ports by which the engine might have sent a host's LID. UpDn and FTree stay free of
// credit loops. MinHop may not, and it is an error if the choice adds one.
func RouteAdaptive(t *topology.Topology, engine Engine, roots []int, sls uint16) (Tables, error) {
	size, err := tableSize(t)
	if err != nil {
		return Tables{}, err
	}
	g := newGraph(t)
	rank, err := g.rankingFor(engine, roots)
	if err != nil {
		return Tables{}, err
	}
	tables := g.route(engine, rank, size, sls)
	if rank == nil && g.gainsLoop(tables) {
		return Tables{}, errors.New("a choice among minhop's shortest paths would add a credit loop to this fabric; use updn, or static routing")
	}
	return tables, nil
}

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

// add lets switch s choose among cables for the targets.
func (gr *grouper) add(s int32, choices []link, targets []target) {
	if gr.sls == 0 || len(choices) < 2 {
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
	for _, t := range targets {
		a.Group[t.lid] = group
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
