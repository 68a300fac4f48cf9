package sizing

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A repair moves a design that fails towards one that passes, at the least cost that it can find.
type repair struct {
	*walker
	by referee
	// suspects returns the dials that may be to blame for some checks.
	suspects func(r ruling, checks []int) []int
	// downToo is set to try less memory as well, which shortens queues. patience is how many rounds in a row may bring nothing.
	downToo  bool
	patience int
}

// strides is how many there are: one rung, two, four and so on. After the last comes the first again.
const strides = 6

// run returns a design that passes, or else the last that came nearer.
func (x repair) run(ctx context.Context, at ruling) (ruling, error) {
	const rounds = 24
	stride, fruitless := 1, 0
	for range rounds {
		if at.passes || fruitless == x.patience {
			break
		}
		d, share, err := x.bestMove(ctx, at, stride)
		if err != nil {
			return at, err
		}
		if d == nil {
			stride, fruitless = max(2*stride%(1<<strides), 1), fruitless+1
			continue
		}
		next, err := x.by.rule(ctx, d)
		if err != nil {
			return at, err
		}
		switch {
		case !slices.Equal(x.by.failed(next), x.by.failed(at)): // it may have gone too far
			stride = 1
		case share < 1.0/2:
			stride *= 2
		}
		at, fruitless = next, 0
	}
	return at, nil
}

// bestMove repeats the design's worst trial with each move. It returns the one that gains most for its price, or nil, and its share of the gain that is needed.
func (x repair) bestMove(ctx context.Context, at ruling, stride int) (best design, share float64, err error) {
	failed := x.by.failed(at)
	standing := func(t trial) (sum float64) {
		for check := range x.judge.checks {
			room := x.judge.room(point{trials: []trial{t}}, check)
			if slices.Contains(failed, check) || room < 0 {
				sum += min(room, x.judge.spread(at.point, check))
			}
		}
		return sum
	}
	worst := slices.MinFunc(at.trials, func(a, b trial) int { return cmp.Compare(standing(a), standing(b)) })
	needed := -standing(worst)
	for _, check := range failed {
		needed += x.judge.spread(at.point, check)
	}
	moves := x.moves(at.design, x.suspects(at, failed), stride)
	trials, err := inParallel(moves, func(d design) (trial, error) {
		return x.by.repeat(ctx, d, worst)
	})
	if err != nil {
		return nil, 0, err
	}
	const slight = 0.1 // of what is needed
	var most, bestMerit float64
	for _, t := range trials {
		most = max(most, standing(t)-standing(worst))
	}
	for i, d := range moves {
		gain := standing(trials[i]) - standing(worst)
		merit := gain / max(x.price(d)-x.price(at.design), x.trifle(at.design), math.SmallestNonzeroFloat32)
		if gain > slight*needed && gain >= most/2 && merit > bestMerit {
			best, share, bestMerit = d, gain/needed, merit
		}
	}
	return best, share, nil
}

// moves returns the design with each dial raised, and with all its memories raised, since two may bind at once.
func (x repair) moves(from design, dials []int, stride int) (all []design) {
	add := func(d design) {
		if !slices.Equal(d, from) && !math.IsInf(x.price(d), 1) && !slices.ContainsFunc(all, func(e design) bool { return slices.Equal(d, e) }) {
			all = append(all, d)
		}
	}
	together := from
	for _, i := range dials {
		d := x.space.dials[i]
		const coarse = 8 // on a fine ladder, a rung is lost in the noise
		by := stride * max(1, d.atLeast(d.value(from[i])*(coarse+1)/coarse)-from[i])
		up := min(from[i]+by, d.top())
		add(from.with(i, up))
		if d.kind.role != shape {
			together = together.with(i, up)
		}
		if x.downToo {
			add(from.with(i, max(from[i]-by, 0)))
		}
	}
	add(together)
	return all
}
