package subnet

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
)

// ranking ranks the switches for up/down routing, which gives every cable an upper end.
// Paths that never go up after going down cannot form a credit loop.
type ranking struct {
	level    []int32
	order    []int32 // highest first; among equals, as in OpenSM, the lowest GUID
	place    []int32 // by switch, in that order
	up, down [][]link

	// A ranking with pivots keeps the one that it was made from, and what each switch reaches under that.
	pivots []int32
	base   *ranking
	direct []big.Int
}

func (g *graph) newRanking(level []int32) *ranking {
	n := len(level)
	rank := &ranking{level: level, order: make([]int32, n), place: make([]int32, n), up: make([][]link, n), down: make([][]link, n)}
	for s := range rank.order {
		rank.order[s] = int32(s)
	}
	slices.SortStableFunc(rank.order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(level[b], level[a]), cmp.Compare(g.Switches[a].GUID, g.Switches[b].GUID))
	})
	for i, s := range rank.order {
		rank.place[s] = int32(i)
	}
	for s := range int32(n) {
		for _, l := range g.links[s] {
			if rank.isAbove(l.to, s) {
				rank.up[s] = append(rank.up[s], l)
			} else {
				rank.down[s] = append(rank.down[s], l)
			}
		}
	}
	return rank
}

func (rank *ranking) isAbove(a, b int32) bool { return rank.place[a] < rank.place[b] }

// tree returns the ranking without its pivots.
func (rank *ranking) tree() *ranking { return cmp.Or(rank.base, rank) }

// needsPivot reports whether only a pivot gives switch s a path to switch d. The ranking may be nil.
func (rank *ranking) needsPivot(s, d int32) bool {
	return rank != nil && rank.base != nil && rank.direct[s].Bit(int(d)) == 0
}

// reach returns, as bits, the switches that each can reach by going up and then down.
func (rank *ranking) reach() []big.Int {
	reach := make([]big.Int, len(rank.order))
	for _, s := range slices.Backward(rank.order) {
		reach[s].SetBit(&reach[s], int(s), 1)
		for _, l := range rank.down[s] {
			reach[s].Or(&reach[s], &reach[l.to])
		}
	}
	for _, s := range rank.order {
		for _, l := range rank.up[s] {
			reach[s].Or(&reach[s], &reach[l.to])
		}
	}
	return reach
}

// checkJoined fails for two switches of a part whose hosts cannot reach each other.
func (g *graph) checkJoined(reach []big.Int, part []int32) error {
	edges := g.withHosts(part)
	for i, a := range edges {
		for _, b := range edges[i+1:] {
			if reach[a].Bit(int(b)) == 0 {
				return fmt.Errorf("no path that goes up and then down joins the hosts on %s and %s", g.switchName(a), g.switchName(b))
			}
		}
	}
	return nil
}

// joined returns a ranking that joins all hosts of each part: the given one, or one with a pivot where a part needs it.
//
// Hosts on two spines may have no switch above them both. A pivot is a switch that reaches all hosts. It is put on top,
// and the switches that were above it below it in reverse, so that such hosts go down to it and up again. Paths that
// climb to those switches and descend on another side stay as they are, and it is still a ranking, so it has no credit loop.
// Any earlier pivots are kept if they still serve.
func (g *graph) joined(base *ranking, earlier ...int32) (*ranking, error) {
	reach, above := base.reach(), g.unreached()
	var pivots []int32
	for _, part := range g.parts {
		if err := g.checkJoined(reach, part); err != nil {
			pivot, found := g.pivot(base, reach, part, earlier)
			if !found {
				return nil, err
			}
			pivots = append(pivots, pivot)
		}
	}
	if pivots == nil {
		return base, nil
	}
	level := make([]int32, len(above))
	for s, place := range base.place {
		level[s] = -place
	}
	for _, s := range breadthFirst(base.up, above, slices.Clone(pivots)) {
		level[s] = 1 + base.place[s]
	}
	rank := g.newRanking(level)
	rank.pivots, rank.base, rank.direct = pivots, base, reach
	return rank, nil
}

// stillJoined returns the ranking of a fabric, pivots included, on what is left of it, and reports whether it joins all hosts of each part.
func (g *graph) stillJoined(whole *ranking) (_ *ranking, ok bool) {
	rank := g.newRanking(whole.level)
	if whole.base != nil {
		rank.pivots, rank.base = whole.pivots, g.newRanking(whole.base.level)
		rank.direct = rank.base.reach()
	}
	reach := rank.reach()
	return rank, !slices.ContainsFunc(g.parts, func(part []int32) bool { return g.checkJoined(reach, part) != nil })
}

// pivot returns, of the switches that reach all hosts of a part, the lowest with most cables up. Among
// equals it takes the nearest to the hosts that need it, and then the one with fewest hosts.
func (g *graph) pivot(rank *ranking, reach []big.Int, part, earlier []int32) (pivot int32, found bool) {
	edges := g.withHosts(part)
	cutOff := func(s int32) bool {
		return slices.ContainsFunc(edges, func(d int32) bool { return reach[s].Bit(int(d)) == 0 })
	}
	able := slices.DeleteFunc(slices.Clone(part), cutOff)
	if len(able) == 0 {
		return 0, false
	}
	if i := slices.IndexFunc(earlier, func(s int32) bool { return slices.Contains(able, s) }); i >= 0 {
		return earlier[i], true
	}
	dist, total := g.unreached(), make([]int, len(g.links))
	for _, edge := range edges {
		if cutOff(edge) {
			for _, s := range breadthFirst(g.links, dist, []int32{edge}) {
				total[s], dist[s] = total[s]+int(dist[s])*len(g.hosts[edge]), noPath
			}
		}
	}
	return slices.MinFunc(able, func(a, b int32) int {
		return cmp.Or(cmp.Compare(rank.level[a], rank.level[b]), len(rank.up[b])-len(rank.up[a]), total[a]-total[b], len(g.hosts[a])-len(g.hosts[b]))
	}), true
}
