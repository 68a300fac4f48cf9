// Package execute runs an application's graph on the processes of its hosts, and records when each operation ran.
package execute

import (
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sharp"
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

// Pairs yields the places in its group between which a call sends under an algorithm on the hosts.
func (s *Spec) Pairs(c graph.Call, a collective.Algorithm) iter.Seq2[int, int] {
	return (&collective.Call{Op: c.Op, Type: sharp.Uint8, Hosts: len(s.Graph.Groups[c.Group].Ranks), Root: int(c.Root)}).Pairs(a)
}

// Apart reports whether two ranks are in different servers.
func (s *Spec) Apart(a, b int32) bool { return int(a)/s.Server.Ranks != int(b)/s.Server.Ranks }

// Spans reports whether a group has ranks in different servers.
func (s *Spec) Spans(group int32) bool {
	ranks := s.Graph.Groups[group].Ranks
	return slices.ContainsFunc(ranks, func(rank int32) bool { return s.Apart(rank, ranks[0]) })
}

// Run is a Spec in a run. While the engine runs, each rank changes only itself.
type Run struct {
	*Spec
	*process.Servers
	Processes  []*process.Process                              // by rank
	Members    [][]*collective.Member                          // by group, and by place in it
	Streams    []bool                                          // by group: it has locked its streaming tree
	Recoveries []map[collective.Algorithm]*collective.Recovery // by group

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
		r.Members, r.Streams = append(r.Members, members), append(r.Streams, tree != nil && locks.Hold(0, tree, r))
		r.Recoveries = append(r.Recoveries, locks.Guard(members, r))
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

// Events returns the starts and ends of a rank's operations, in the order in which they happened.
func (r *Run) Events(rank int) []Event { return r.ranks[rank].events }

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

// AwaitsTree reports whether the aggregation manager will act on one of its trees, for all that it has been told.
func (r *Run) AwaitsTree() bool {
	for _, ofGroup := range r.Recoveries {
		for _, recovery := range ofGroup {
			if recovery.Due() != units.Never {
				return true
			}
		}
	}
	return false
}
