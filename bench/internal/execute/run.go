// Package execute runs an application's graph on the processes of its hosts, and records when each operation ran.
package execute

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/collective"
	"github.com/ibchip/ibchip/bench/internal/graph"
	"github.com/ibchip/ibchip/bench/internal/process"
	"github.com/ibchip/ibchip/internal/units"
)

// Spec describes a workload. Nothing changes it.
type Spec struct {
	process.Channel
	Graph *graph.Graph
	Ranks []collective.Rank
	Teams []collective.Team // by group of the graph
	// Algorithm is for the calls that it can do, and that no tree takes.
	Algorithm collective.Algorithm
	Server    process.ServerLink
	Clock     units.Frequency
	Start     units.Tick
}

// OnHosts returns the algorithm of an operation that no tree takes.
func (s *Spec) OnHosts(op collective.Op) collective.Algorithm {
	choices := append([]collective.Algorithm{s.Algorithm}, collective.OnHosts...)
	return choices[slices.IndexFunc(choices, func(a collective.Algorithm) bool { return a.Does(op) })]
}

// Run is a Spec in a run. While the engine runs, each rank changes only itself.
type Run struct {
	*Spec
	*process.Servers
	Processes []*process.Process     // by rank
	Members   [][]*collective.Member // by group, and by place in it
	Streams   []bool                 // by group: it has locked its streaming tree

	ranks []rank
}

// New returns a workload at cycle 0. It holds the streaming trees that it can lock until it has finished.
func New(s *Spec, locks *collective.Set) *Run {
	r := &Run{Spec: s, ranks: make([]rank, len(s.Ranks))}
	for i, host := range s.Ranks {
		r.Processes = append(r.Processes, &process.Process{Host: host.Host, Costs: host.Costs})
		r.ranks[i].init(r, i)
	}
	for i, group := range s.Graph.Groups {
		processes, team := make([]*process.Process, len(group.Ranks)), &s.Teams[i]
		for place, rank := range group.Ranks {
			processes[place] = r.Processes[rank]
		}
		members, tree := team.Members(processes), team.Trees[collective.Streaming]
		for place, rank := range group.Ranks {
			r.ranks[rank].members[int32(i)] = members[place]
		}
		r.Members, r.Streams = append(r.Members, members), append(r.Streams, tree != nil && locks.Hold(tree, r))
	}
	r.Servers = process.NewServers(s.Server, r.Processes, s.Start, func() bool { return slices.ContainsFunc(r.Members, collective.OnTree) })
	return r
}

// AlgorithmOf returns how a call of some size is carried out.
func (r *Run) AlgorithmOf(c graph.Call, size units.Bytes) collective.Algorithm {
	tree := collective.TreeFor(size)
	if tree.Does(c.Op) && r.Teams[c.Group].Trees[tree] != nil && (tree != collective.Streaming || r.Streams[c.Group]) {
		return tree
	}
	return r.OnHosts(c.Op)
}

// Records returns what became of a rank's operations.
func (r *Run) Records(rank int) []Record { return r.ranks[rank].records }

// RankFinished returns when a rank's last operation ended, if all have.
func (r *Run) RankFinished(rank int) (at units.Tick, done bool) {
	return r.ranks[rank].end, r.ranks[rank].left == 0
}

// Finished returns when the last rank finished, if all have.
func (r *Run) Finished() (at units.Tick, done bool) {
	for i := range r.ranks {
		if r.ranks[i].left != 0 {
			return 0, false
		}
		at = max(at, r.ranks[i].end)
	}
	return at, true
}

// Progress returns the share of all operations that have ended.
func (r *Run) Progress() float64 {
	var left, all int
	for i := range r.ranks {
		left, all = left+r.ranks[i].left, all+len(r.ranks[i].records)
	}
	return 1 - float64(left)/float64(max(all, 1))
}
