package sizing

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A walker moves through a space, one design at a time. It tries many moves at once, and
// chooses among them only when all are back, so its way is the same for any number of jobs.
type walker struct {
	*pricer
	judge *judge
	busy  []int  // the dials that are worth a move: all but those of idle memories
	free  []bool // by dial: the objective does not depend on it
}

// A move takes one dial down to a rung.
type move struct {
	dial, rung int
	merit      float64
}

// The strides with which a descent begins.
const (
	far  = math.MaxInt32 // halve each dial
	near = 1             // one rung, and then ever more
)

// descend lowers some dials of a design that passes, until none can go down a rung. Free dials wait for the others.
func (w *walker) descend(ctx context.Context, by referee, from ruling, dials []int, stride int) (ruling, error) {
	for {
		to, err := w.bisect(ctx, by, from, slices.DeleteFunc(slices.Clone(dials), func(i int) bool { return w.free[i] }), stride)
		if err == nil && slices.Equal(to.design, from.design) {
			to, err = w.bisect(ctx, by, from, slices.DeleteFunc(slices.Clone(dials), func(i int) bool { return !w.free[i] }), near)
		}
		if err != nil || slices.Equal(to.design, from.design) {
			return to, err
		}
		from, stride = to, near // less of one memory can make less of another pass, so look again
	}
}

// bisect lowers all the dials side by side, so that none takes all the room that the targets leave.
func (w *walker) bisect(ctx context.Context, by referee, at ruling, dials []int, stride int) (ruling, error) {
	fails, strides := slices.Repeat([]int{-1}, len(at.design)), slices.Repeat([]int{stride}, len(at.design))
	for {
		var moves []move
		for _, i := range dials {
			if rung := at.design[i]; rung > fails[i]+1 {
				moves = append(moves, move{dial: i, rung: max(rung-strides[i], (fails[i]+rung)/2, fails[i]+1)})
			}
		}
		if len(moves) == 0 {
			return at, nil
		}
		moves, err := inParallel(moves, func(m move) (move, error) { return w.weigh(ctx, by, at, m) })
		if err != nil {
			return at, err
		}
		moves = slices.DeleteFunc(moves, func(m move) bool {
			if m.merit < 0 {
				fails[m.dial] = m.rung
			}
			return m.merit < 0
		})
		slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.merit, a.merit) })
		// Each passes alone. Take all together, or else the better half, and so on.
		for n := len(moves); n > 0; n /= 2 {
			d := at.design
			for _, m := range moves[:n] {
				d = d.with(m.dial, m.rung)
			}
			r, err := w.ruleOn(ctx, by, d)
			if err != nil {
				return at, err
			}
			if r.passes {
				at = r
				for _, m := range moves[:n] {
					strides[m.dial] = min(2*strides[m.dial], far/2)
				}
				break
			}
			if n == 1 {
				fails[moves[0].dial] = moves[0].rung
			}
		}
	}
}

// weigh gives a move its merit: what it saves for the room that it takes from the targets, or -1 if it fails or costs more.
func (w *walker) weigh(ctx context.Context, by referee, at ruling, m move) (move, error) {
	d := at.design.with(m.dial, m.rung)
	saving := w.price(at.design) - w.price(d)
	m.merit = -1
	if math.IsInf(saving, -1) || saving < 0 && !w.free[m.dial] {
		return m, nil
	}
	r, err := by.glance(ctx, at, d)
	if err != nil || !r.passes {
		return m, err
	}
	const noise = 0.02
	taken := noise
	for check := range w.judge.checks {
		if had := w.judge.room(at.first(), check); had > 0 {
			taken += max(0, 1-w.judge.room(r.first(), check)/had)
		}
	}
	m.merit = max(saving, 0) / taken
	return m, nil
}

// ruleOn fails a design that the scenario refuses, and asks the referee about any other.
func (w *walker) ruleOn(ctx context.Context, by referee, d design) (ruling, error) {
	if math.IsInf(w.price(d), 1) {
		return ruling{design: d}, nil
	}
	return by.rule(ctx, d)
}

// cheapest returns the first of the rulings that pass at the least price. It prefers the one at hand, unless another saves more than a trifle.
func (w *walker) cheapest(at ruling, others []ruling) ruling {
	toBeat := w.price(at.design) - w.trifle(at.design)
	for _, r := range others {
		if r.passes && w.price(r.design) < toBeat {
			at, toBeat = r, w.price(r.design)
		}
	}
	return at
}
