package subnet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

var engines = []Engine{MinHop, UpDn, FTree}

func must(t *topology.Topology, err error) *topology.Topology {
	if err != nil {
		panic(err)
	}
	return t
}

// cabled returns switches with a host on each of homes, joined by cables. Ports are taken in that order.
func cabled(switches int, edges []int, cables ...[2]int) *topology.Topology {
	t := &topology.Topology{}
	for s := range switches {
		t.Switches = append(t.Switches, topology.Switch{Name: fmt.Sprint("s", s)})
	}
	plug := func(s int) sim.End {
		t.Switches[s].Ports++
		return sim.End{Node: sim.NodeID(s), Port: units.Port(t.Switches[s].Ports)}
	}
	for h, s := range edges {
		t.Hosts = append(t.Hosts, topology.Host{Name: fmt.Sprint("h", h)})
		t.Cables = append(t.Cables, topology.Cable{Ends: [2]sim.End{plug(s), {Node: t.HostNode(h), Port: 1}}})
	}
	for _, c := range cables {
		t.Cables = append(t.Cables, topology.Cable{Ends: [2]sim.End{plug(c[0]), plug(c[1])}})
	}
	return t
}

// randomFabric may have several parts, parallel cables, self-links and switches without hosts.
func randomFabric(r *rand.Rand) *topology.Topology {
	n := 1 + r.IntN(12)
	edges, cables := make([]int, 1+r.IntN(14)), make([][2]int, r.IntN(3*n))
	for h := range edges {
		edges[h] = r.IntN(n)
	}
	for i := range cables {
		cables[i] = [2]int{r.IntN(n), r.IntN(n)}
	}
	return cabled(n, edges, cables...)
}

func routed(tb testing.TB, t *topology.Topology, engine Engine, lmc uint8) topology.LFTs {
	tb.Helper()
	require.NoError(tb, AssignLIDs(t, lmc))
	lfts, err := route(t, engine)
	require.NoError(tb, err)
	return lfts
}

// walk returns the output ports from a host towards a LID, without the code under test.
func walk(t *topology.Topology, peers topology.Peers, lfts topology.LFTs, source int, lid units.LID) (path []Channel, last sim.NodeID) {
	at := peers[t.HostNode(source)][1]
	for at.Port != 0 && t.IsSwitch(at.Node) && len(path) <= len(t.Switches) {
		out := lfts[at.Node][lid]
		if int(out) >= len(peers[at.Node]) {
			break
		}
		path = append(path, Channel{int(at.Node), out})
		at = peers[at.Node][out]
	}
	return path, at.Node
}

// distances returns the cables from a node to each node, or -1.
func distances(peers topology.Peers, from sim.NodeID) []int {
	dist := slices.Repeat([]int{-1}, len(peers))
	dist[from] = 0
	for queue := []sim.NodeID{from}; len(queue) > 0; queue = queue[1:] {
		for _, end := range peers[queue[0]] {
			if end.Port != 0 && dist[end.Node] < 0 {
				dist[end.Node] = dist[queue[0]] + 1
				queue = append(queue, end.Node)
			}
		}
	}
	return dist
}

// dependencies is a plain channel dependency graph, to hold Check against.
type dependencies map[[2]Channel]bool

func (d dependencies) add(path []Channel) {
	for i := 1; i < len(path); i++ {
		d[[2]Channel{path[i-1], path[i]}] = true
	}
}

// cyclic removes the waits for ports that wait for nothing, until none is left or none goes.
func (d dependencies) cyclic() bool {
	for before := -1; before != len(d); {
		before = len(d)
		waiting := map[Channel]bool{}
		for edge := range d {
			waiting[edge[0]] = true
		}
		for edge := range d {
			if !waiting[edge[1]] {
				delete(d, edge)
			}
		}
	}
	return len(d) > 0
}

// everyPair walks from each host to every LID of each other.
func everyPair(t *topology.Topology, lfts topology.LFTs) (unreachable int64, loops int, waits dependencies) {
	peers, waits, looping := t.Peers(), dependencies{}, map[units.LID]bool{}
	for a := range t.Hosts {
		for b, host := range t.Hosts {
			if a == b {
				continue
			}
			failed := false
			for lid := host.LID; lid < host.LID+1<<host.LMC; lid++ {
				path, last := walk(t, peers, lfts, a, lid)
				waits.add(path)
				failed = failed || last != t.HostNode(b)
				if len(path) > len(t.Switches) {
					looping[lid] = true
				}
			}
			if failed {
				unreachable++
			}
		}
	}
	return unreachable, len(looping), waits
}

// detours counts the pairs, from every step-th host, whose path is longer than it need be.
func detours(tb testing.TB, t *topology.Topology, lfts topology.LFTs, step int) (count int) {
	tb.Helper()
	peers := t.Peers()
	for a := 0; a < len(t.Hosts); a += step {
		dist := distances(peers, t.HostNode(a))
		for b, host := range t.Hosts {
			if a == b || dist[t.HostNode(b)] < 0 {
				continue
			}
			path, last := walk(t, peers, lfts, a, host.LID)
			if last != t.HostNode(b) {
				tb.Fatalf("host %d does not reach host %d: %v", a, b, path)
			}
			if len(path)+1 != dist[last] {
				count++
			}
		}
	}
	return count
}

// busiest returns the most flows on one cable between switches when each host sends to the hosts that are shifts after it.
func busiest(t *topology.Topology, peers topology.Peers, lfts topology.LFTs, path units.LID, shifts ...int) (most int) {
	flows := make([][256]int32, len(t.Switches))
	for _, shift := range shifts {
		for a := range t.Hosts {
			ports, _ := walk(t, peers, lfts, a, t.Hosts[(a+shift)%len(t.Hosts)].LID+path)
			for _, c := range ports[:len(ports)-1] {
				flows[c.Switch][c.Port]++
				most = max(most, int(flows[c.Switch][c.Port]))
			}
		}
	}
	return most
}

func (r Report) OK() bool { return r.Unreachable == 0 && r.ForwardingLoops == 0 && r.CreditLoop == nil }

// rootsOf returns the top switches that UpDn uses when it is given none.
func rootsOf(t *topology.Topology) (roots []int) {
	for s, up := range newGraph(t).defaultRanking().up {
		if up == nil {
			roots = append(roots, s)
		}
	}
	return roots
}

// route returns the static tables of an engine.
func route(t *topology.Topology, engine Engine, roots ...int) (topology.LFTs, error) {
	tables, err := Route(t, Policy{Engine: engine, Roots: roots})
	return tables.LFTs, err
}
