package measure

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/aggregation"
	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/execute"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/internal/units"
)

// hop is a lane on the way of some data.
type hop struct {
	Lane
	depth int // how many links come before it, at most
}

// workloadRoutes finds the lanes that the data of a workload's operations may take.
type workloadRoutes struct {
	net      *Network
	workload *Workload
	reroutes []units.Cycle // in which any table changes
	known    map[wayKey][]hop
}

// wayKey stands for a message between two ranks, or else for a call.
type wayKey struct {
	from, to  int32
	call      graph.Call
	algorithm collective.Algorithm
	tree      *aggregation.Tree // in force, if the algorithm has one
	reroutes  int               // so far
}

// way is the depth of each lane.
type way map[Lane]int

func newWorkloadRoutes(net *Network, w *Workload) *workloadRoutes {
	r := &workloadRoutes{net: net, workload: w, known: map[wayKey][]hop{}}
	for i := range net.Switches {
		for _, change := range net.Switches[i].Switch.Reroutes {
			r.reroutes = append(r.reroutes, change.At)
		}
	}
	slices.Sort(r.reroutes)
	return r
}

// of returns an operation's lanes under the tables of a cycle, in order of depth.
func (r *workloadRoutes) of(ref execute.Ref, at units.Cycle) []hop {
	run, key := r.workload.Run, wayKey{}
	key.reroutes, _ = slices.BinarySearch(r.reroutes, at+1)
	if op := run.Op(ref); op.Kind == graph.Collective {
		key.call = run.Graph.Calls[op.Peer]
		key.algorithm = run.AlgorithmOf(key.call, op.Size)
		if tree := run.Teams[key.call.Group].Trees[key.algorithm]; tree != nil {
			key.tree = tree.At(at)
		}
	} else {
		key.from, key.to = run.Ends(ref)
	}
	if r.known[key] == nil {
		depths := r.find(key, at)
		for _, l := range slices.SortedFunc(maps.Keys(depths), func(a, b Lane) int {
			return cmp.Or(cmp.Compare(depths[a], depths[b]), a.Compare(b.Port), cmp.Compare(a.VL, b.VL))
		}) {
			r.known[key] = append(r.known[key], hop{l, depths[l]})
		}
	}
	return r.known[key]
}

func (r *workloadRoutes) find(key wayKey, at units.Cycle) way {
	run, w := r.workload.Run, way{}
	if key.algorithm == "" {
		r.addRoute(w, key.from, key.to, at)
	} else if key.tree != nil {
		r.addTree(w, key.tree.Root, key.tree.Root.Depth(), 0)
	} else {
		ranks := run.Graph.Groups[key.call.Group].Ranks
		for from, to := range run.Pairs(key.call, key.algorithm) {
			if run.Apart(ranks[from], ranks[to]) {
				r.addRoute(w, ranks[from], ranks[to], at)
			}
		}
	}
	return w
}

// addTree adds both directions of the links below a switch, which is so many below the root.
func (r *workloadRoutes) addTree(w way, v *aggregation.Vertex, height, below int) {
	e := r.workload.entry
	for _, child := range v.Children {
		down := r.net.Switches[v.Node].Port(child.Down)
		w[down.Peer.Lane(down.Peer.Settings().SL2VL[e.SL])] = height - 1 - below
		w[down.Lane(down.Settings().SL2VL[e.DownSL])] = height + below
		r.addTree(w, child, height, below+1)
	}
}

// addRoute adds the way between two ranks, with every port that adaptive routing may choose.
func (r *workloadRoutes) addRoute(w way, from, to int32, at units.Cycle) {
	run := r.workload.Run
	first, lid := r.net.HostPort(run.Ranks[from].Host), run.Ranks[to].LID
	hops, passed := []hop{{Lane: first.Lane(first.Settings().SL2VL[run.SL])}}, map[*Node]bool{}
	for i := 0; i < len(hops); i++ {
		h := hops[i]
		w[h.Lane] = max(w[h.Lane], h.depth)
		node := h.Peer.Node
		if node.Switch == nil || passed[node] {
			continue
		}
		passed[node] = true
		tables := node.Switch.TablesAt(at)
		exits := tables.Adaptive.Ports(lid, run.SL)
		if len(exits) == 0 && int(lid) < len(tables.LFT) {
			exits = tables.LFT[lid : lid+1]
		}
		for _, number := range exits {
			if number >= 1 && int(number) <= len(node.ports) && node.Port(number).Link != nil {
				out := node.Port(number)
				hops = append(hops, hop{out.Lane(out.Settings().VL(h.Peer.Number, run.SL)), h.depth + 1})
			}
		}
	}
}
