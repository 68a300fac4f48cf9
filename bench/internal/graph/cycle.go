package graph

import (
	"fmt"
	"slices"
	"strings"
)

// maxListed is how many operations of a cycle a message names.
const maxListed = 12

func (g *Graph) checkRanksAlone() error {
	r := g.dryRun(nil, nil)
	if r.left == 0 {
		return nil
	}
	cycle := r.cycle()
	list := listCycle(cycle, func(s site) string { return fmt.Sprintf("%s %d", g.Unit, g.at(s).Place) })
	return g.errorAt(cycle[0], "remove one of these dependencies", "a cycle of dependencies, in which each waits for the next: %s", list)
}

func (g *Graph) checkRanksTogether(calls callTable, m *mail) error {
	r := g.dryRun(calls, m)
	if r.left == 0 || !r.certain() {
		return nil
	}
	cycle := slices.DeleteFunc(r.cycle(), func(s site) bool { return g.at(s).Kind == Compute })
	list := listCycle(cycle, func(s site) string { return fmt.Sprintf("%s (%s)", g.where(s), g.Describe(g.at(s))) })
	return g.errorAt(cycle[0], "change the order of these operations in one rank", "a cycle of communication, in which each waits for the next: %s", list)
}

func listCycle(cycle []site, name func(site) string) string {
	var names []string
	for _, s := range cycle[:min(len(cycle), maxListed)] {
		names = append(names, name(s))
	}
	if len(cycle) > maxListed {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-maxListed))
	}
	return strings.Join(append(names, "the first again"), " -> ")
}

// cycle returns operations of a stuck run that each wait for the next, and the last for the first.
func (r *dryRun) cycle() []site {
	blockers := r.blockers()
	var s site
	for s = range r.all {
		if !r.ended(s) {
			break
		}
	}
	var path []site
	for seen := map[site]int{}; ; s = blockers[s.rank][s.op] {
		if first, found := seen[s]; found {
			return path[first:]
		}
		seen[s], path = len(path), append(path, s)
	}
}

// blockers returns, by rank and operation, one that it still waits for.
func (r *dryRun) blockers() [][]site {
	blockers := make([][]site, len(r.Ranks))
	for rank := range r.Ranks {
		blockers[rank] = make([]site, len(r.Ranks[rank].Ops))
	}
	unsent := map[*channel]site{}
	for s, op := range r.all {
		for _, e := range r.Ranks[s.rank].Waiters(s.op) {
			if !r.started(s) || !e.OnStart && !r.ended(s) {
				blockers[s.rank][e.To] = s
			}
		}
		if r.mail != nil && op.Kind == Send && !r.started(s) {
			r.mail.ofSend(s, op, func(c *channel) {
				if _, found := unsent[c]; !found {
					unsent[c] = s
				}
			})
		}
	}
	for s, op := range r.all {
		if op.Kind == Receive && r.started(s) && !r.ended(s) {
			blockers[s.rank][s.op] = unsent[r.mail.ofReceive(s, op)]
		}
	}
	for group, entered := range r.entered {
		if len(entered) == 0 {
			continue
		}
		members, call := r.calls[group], r.made[group]
		late := slices.IndexFunc(members, func(calls []site) bool { return !r.started(calls[call]) })
		for _, s := range entered {
			blockers[s.rank][s.op] = members[late][call]
		}
	}
	return blockers
}
