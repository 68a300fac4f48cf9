package sizing

import (
	"cmp"
	"context"
	"slices"
	"sort"
)

// A descent ends where no dial can go down alone. This file finds the cheaper designs in which some dial is higher.

// improve trades and reshapes until neither saves any more.
func (w *walker) improve(ctx context.Context, s *screen, at ruling) (ruling, error) {
	for {
		before := at.design
		for _, next := range []func(context.Context, *screen, ruling) ([]ruling, error){w.reshape, w.trade} {
			found, err := next(ctx, s, at)
			if err == nil {
				at, err = w.merged(ctx, s, at, found)
			}
			if err == nil {
				at, err = w.descend(ctx, s, at, w.busy, near)
			}
			if err != nil {
				return at, err
			}
		}
		if slices.Equal(at.design, before) {
			return at, nil
		}
	}
}

// merged returns the cheapest of some changes to a design, with all the others that touch different dials and pass on top of it.
func (w *walker) merged(ctx context.Context, s *screen, from ruling, changes []ruling) (ruling, error) {
	at := from
	for {
		best := w.cheapest(from, changes)
		if slices.Equal(best.design, from.design) {
			return at, nil
		}
		changes = slices.DeleteFunc(slices.Clone(changes), func(r ruling) bool { return slices.Equal(r.design, best.design) })
		clash := false
		d := w.space.each(func(i int, _ *dial) int {
			if best.design[i] == from.design[i] {
				return at.design[i]
			}
			clash = clash || at.design[i] != from.design[i]
			return best.design[i]
		})
		if clash {
			continue
		}
		r, err := w.ruleOn(ctx, s, d)
		if err != nil {
			return at, err
		}
		if r.passes && w.price(d) < w.price(at.design) {
			at = r
		}
	}
}

// A deal takes memory from one dial, and gives nearly as much of the price to others.
type deal struct {
	from int
	to   []int
}

// trade tries each deal between dials that serve the same packets, and returns the designs that they lead to.
func (w *walker) trade(ctx context.Context, s *screen, at ruling) ([]ruling, error) {
	memories := slices.DeleteFunc(slices.Clone(w.busy), func(i int) bool { return w.free[i] || w.space.dials[i].kind.role == shape })
	// Deals grow as the square of the dials, so only those that have most to give take part as givers.
	const mostGivers = 12
	stake := func(i int) float64 { return w.price(at.design) - w.price(at.design.with(i, 0)) }
	givers := slices.DeleteFunc(slices.Clone(memories), func(i int) bool { return stake(i) <= w.trifle(at.design) })
	slices.SortStableFunc(givers, func(a, b int) int { return cmp.Compare(stake(b), stake(a)) })
	var deals []deal
	for _, i := range givers[:min(len(givers), mostGivers)] {
		others := slices.DeleteFunc(slices.Clone(memories), func(j int) bool { return j == i || !w.space.dials[i].related(w.space.dials[j]) })
		for _, j := range others {
			deals = append(deals, deal{i, []int{j}})
		}
		if len(others) > 1 {
			deals = append(deals, deal{i, others})
		}
	}
	return inParallel(deals, func(d deal) (ruling, error) {
		designs, err := w.promising(ctx, s, at, d)
		if err != nil {
			return at, err
		}
		offers, err := inParallel(designs, func(offer design) (ruling, error) { return s.rule(ctx, offer) })
		offers = slices.DeleteFunc(offers, func(r ruling) bool { return !r.passes })
		if err != nil || len(offers) == 0 {
			return at, err
		}
		// Of designs that cost the same, the one that has given up most has most to give back.
		return w.descend(ctx, s, offers[len(offers)-1], append([]int{d.from}, d.to...), near)
	})
}

// promising returns a deal's offers, or only the first if the most that any gives does not make up for the least that any takes.
func (w *walker) promising(ctx context.Context, s *screen, at ruling, d deal) ([]design, error) {
	offers := w.offers(at.design, d)
	if len(offers) <= 2 {
		return offers, nil
	}
	r, err := s.glance(ctx, at, offers[len(offers)-1].with(d.from, offers[0][d.from]))
	if !r.passes {
		offers = offers[:1]
	}
	return offers, err
}

// offers returns designs that cost just less than one at hand, with ever more given up. If more
// memory never hurts, then any cheaper design that differs in the deal's dials alone lies below such a one.
func (w *walker) offers(at design, d deal) (all []design) {
	const fineness = 2
	toBeat, given := w.price(at)-w.trifle(at), 0
	for _, taken := range ladder(1, int64(at[d.from]), fineness) {
		raised := func(by int) design {
			offer := at.with(d.from, at[d.from]-int(taken))
			for _, j := range d.to {
				offer[j] = min(offer[j]+by, w.space.dials[j].top())
			}
			return offer
		}
		if by := sort.Search(w.space.dials[d.to[0]].top(), func(by int) bool { return w.price(raised(by+1)) >= toBeat }); by > given {
			all, given = append(all, raised(by)), by
		}
	}
	return all
}

// reshape gives other values to each dial that changes what all memories need, such as a datapath or a pool, and sizes the rest again.
func (w *walker) reshape(ctx context.Context, s *screen, at ruling) ([]ruling, error) {
	var moves []move
	for _, i := range w.busy {
		for _, rung := range w.otherShapes(at.design, i) {
			moves = append(moves, move{dial: i, rung: rung})
		}
	}
	return inParallel(moves, func(m move) (r ruling, err error) {
		rest := slices.DeleteFunc(slices.Clone(w.busy), func(i int) bool { return i == m.dial })
		r, err = w.ruleOn(ctx, s, at.design.with(m.dial, m.rung))
		const doublings = 3
		for range doublings {
			if err != nil || r.passes {
				break
			}
			r, err = w.ruleOn(ctx, s, w.space.each(func(i int, d *dial) int {
				if slices.Contains(rest, i) && d.kind.role != shape {
					return d.doubled(r.design[i])
				}
				return r.design[i]
			}))
		}
		if err == nil && r.passes {
			r, err = w.descend(ctx, s, r, rest, near)
		}
		if err != nil || !r.passes || slices.Equal(r.design.with(m.dial, at.design[m.dial]), at.design) { // the others gain nothing by it
			return r, err
		}
		return w.descend(ctx, s, r, w.busy, far)
	})
}

// otherShapes returns the rungs to try for a dial.
func (w *walker) otherShapes(at design, i int) (rungs []int) {
	d, rung := w.space.dials[i], at[i]
	switch {
	case len(w.busy) == 1 && d.kind != tileSize:
	case w.free[i]:
		rungs = []int{d.doubled(rung), d.top()}
	case d.kind.role == pool:
		rungs = []int{0, max(d.doubled(rung), d.atLeast(int64(d.kind.most(w.space.net))/4))}
	case d.kind.role == shape:
		rungs = []int{rung - 2, rung - 1, rung + 1, d.doubled(rung)}
	}
	return slices.DeleteFunc(slices.Compact(rungs), func(r int) bool {
		// A pool shrinks again, but a shape that costs too much even with the least memory is not worth a run.
		return r < 0 || r > d.top() || r == rung || d.kind.role == shape && !w.free[i] && w.price(w.space.leanest(at.with(i, r))) >= w.price(at)
	})
}
