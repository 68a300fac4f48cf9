package sizing

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
)

// none stands for no size.
const none = -1

// search is the state of one plan's search. Which sizes it tries depends only
// on what it has measured, so the answer is the same for any number of jobs.
type search struct {
	*Plan
	runner
	checks   []Target // the targets, and then the check against throttling if there is one
	points   map[int]point
	lastSeed uint64 // that was used
	doubted  bool   // fresh seeds have overturned a size, so each is confirmed before the search goes below it
}

// Search answers each plan, with up to jobs runs at a time. If ctx ends, those
// that are unfinished are Interrupted. progress gets a rough share of the work done.
func Search(ctx context.Context, plans []*Plan, jobs int, progress func(fraction float64)) ([]Answer, error) {
	const refinements = 10 // typical, for the estimate alone
	var mutex sync.Mutex
	var done, expected float64
	for _, p := range plans {
		expected += float64(len(p.ladder()) + refinements*len(p.seeds))
	}
	ran := func() {
		mutex.Lock()
		defer mutex.Unlock()
		done++
		progress(done / max(expected, done+1))
	}

	var wg sync.WaitGroup
	answers, errs := make([]Answer, len(plans)), make([]error, len(plans))
	slots, searches := make(chan struct{}, jobs), make(chan struct{}, jobs)
	for i, p := range plans {
		searches <- struct{}{}
		wg.Go(func() {
			defer func() { <-searches }()
			s := &search{Plan: p, runner: runner{p, slots, ran}, checks: slices.Clone(p.Targets), points: map[int]point{}, lastSeed: slices.Max(p.seeds)}
			answers[i], errs[i] = s.answer(ctx)
		})
	}
	wg.Wait()
	return answers, cmp.Or(errs...)
}

func (s *search) answer(ctx context.Context) (Answer, error) {
	a := Answer{Knob: s.Knob, Targets: s.Targets, Step: s.step, Seeds: s.seeds, Notes: s.notes}
	a.FreshSeeds, a.Sets, a.Use, a.Runs, a.Warnings = []uint64{}, []string{}, []string{}, []Run{}, []string{}
	a.ClosedForm, a.PFC = s.formulas()
	if loop := s.scenario.CreditLoop(); loop != nil {
		a.explainLoop(loop)
		return a, nil
	}
	found, err := s.find(ctx)
	if err == nil && found == none {
		err = s.explainMiss(ctx, &a)
	}
	switch {
	case err != nil && errors.Is(err, ctx.Err()):
		a.Status = Interrupted
	case err != nil:
		return a, err
	case found != none:
		s.explainAnswer(&a, found)
	}
	for _, steps := range s.tried() {
		a.Runs = append(a.Runs, s.summary(steps))
	}
	return a, nil
}

// ladder is the sizes of the first scan: the least, then doubling up to the most.
func (p *Plan) ladder() (sizes []int) {
	for steps := p.least; steps < p.most; steps = max(1, 2*steps) {
		sizes = append(sizes, steps)
	}
	return append(sizes, p.most)
}

func (s *search) tried() []int { return slices.Sorted(maps.Keys(s.points)) }

// find returns the least size that it can find to meet every target, or none.
// One seed is enough to see where to look, so the scan uses only the first.
func (s *search) find(ctx context.Context) (int, error) {
	if err := s.measure(ctx, scanned, s.ladder()...); err != nil {
		return none, err
	}
	if err := s.forbidThrottling(ctx); err != nil {
		return none, err
	}
	for {
		found, to, next := s.next()
		if len(next) == 0 {
			return found, nil
		}
		if err := s.measure(ctx, to, next...); err != nil {
			return none, err
		}
	}
}

// measure brings some sizes to a stage, all at once.
func (s *search) measure(ctx context.Context, to stage, sizes ...int) error {
	points, err := inParallel(sizes, func(steps int) (point, error) {
		p := s.points[steps]
		p.steps = steps
		return s.advance(ctx, p, to)
	})
	if err != nil {
		return err
	}
	for _, p := range points {
		s.points[p.steps] = p
		s.doubted = s.doubted || to == confirmed && s.decision(p) != meets
	}
	return nil
}

// next walks up the sizes tried so far. It returns those to bring to a stage next or, if there are none, the answer.
func (s *search) next() (found int, to stage, sizes []int) {
	tried := s.tried()
	for i, steps := range tried {
		missed := s.missed(steps)
		if len(missed) == 0 && s.doubted && s.points[steps].stage < confirmed {
			return none, confirmed, []int{steps}
		}
		if i > 0 && !s.adjacent(tried[i-1], steps) {
			// If the two miss different targets, a size between them may meet both.
			below := s.missed(tried[i-1])
			if !slices.ContainsFunc(below, func(t int) bool { return slices.Contains(missed, t) }) {
				return none, decided, []int{(tried[i-1] + steps) / 2}
			}
		}
		if len(missed) == 0 {
			to, sizes = s.signOff(tried[max(i-1, 0)], steps)
			return steps, to, sizes
		}
	}

	// A figure may fall and rise again between two sizes, so close in on the nearest miss.
	best := s.best()
	sizes = s.before(decided, best, s.most)
	if len(sizes) > 0 || best == s.most || s.levelsOff(best) {
		return none, decided, sizes
	}
	at := slices.Index(tried, best)
	return none, decided, s.before(decided, (tried[max(at-1, 0)]+best+1)/2, (best+tried[at+1])/2)
}

// adjacent reports whether no size between two is worth a try. Where noise hides the difference, small steps are not.
func (s *search) adjacent(low, high int) bool {
	const fine = 32
	return high-low == 1 || high-low <= high/fine && s.decision(s.points[low]) == undecided
}

// signOff returns what is left to do for the least size that meets the targets so far, given the size tried below it.
func (s *search) signOff(below, answer int) (stage, []int) {
	if sizes := s.before(decided, below, answer); len(sizes) > 0 {
		return decided, sizes
	}
	if sizes := s.before(confirmed, answer); len(sizes) > 0 {
		return confirmed, sizes
	}
	// The lower end of the range is found only roughly.
	const rough = 8
	switch miss, above := s.lastMiss(answer); {
	case miss == none:
	case s.points[miss].stage < decided:
		return decided, []int{miss}
	case above-miss > max(1, above/rough):
		return decided, []int{(miss + above) / 2}
	}
	return seeded, s.before(seeded, answer+1)
}

// lastMiss returns the largest size below the answer that surely misses a target, or none, and the next size tried.
func (s *search) lastMiss(answer int) (miss, above int) {
	above = answer
	for _, steps := range slices.Backward(s.tried()) {
		if steps >= answer {
			continue
		}
		if s.decision(s.points[steps]) == misses {
			return steps, above
		}
		above = steps
	}
	return none, above
}

// before returns those of the sizes that are in range and have not come to a stage, once each.
func (s *search) before(to stage, sizes ...int) []int {
	return slices.DeleteFunc(slices.Compact(sizes), func(steps int) bool {
		return steps < s.least || steps > s.most || s.points[steps].stage >= to
	})
}

// unmeasured is the shortfall of a figure that proves nothing, which is more than that of any other.
const unmeasured = 1000

// shortfall adds up how far a size is from each target, as a share of its bound.
func (s *search) shortfall(steps int) (sum float64) {
	p := s.points[steps]
	for i, t := range s.checks {
		if r := s.worst(p, i)[0]; r.void != "" {
			sum += unmeasured
		} else {
			sum += min(max(0, -t.margin(r.value)/cmp.Or(math.Abs(t.Bound), 1)), unmeasured/2)
		}
	}
	if sum > 0 && s.mayLengthen && !steady(p.trials) { // it may miss by far more
		sum += unmeasured
	}
	return sum
}

// best returns the least size that comes as near as any, give or take a stray packet.
func (s *search) best() int {
	const stray = 5e-4
	tried, nearest := s.tried(), math.Inf(1)
	for _, steps := range tried {
		nearest = min(nearest, s.shortfall(steps))
	}
	return tried[slices.IndexFunc(tried, func(steps int) bool { return s.shortfall(steps) <= nearest+stray })]
}

// levelsOff reports whether the largest size does much as well as this one, which is then no peak.
func (s *search) levelsOff(steps int) bool {
	const alike = 1.05
	return s.shortfall(s.most) <= alike*s.shortfall(steps) || s.shortfall(steps) >= unmeasured
}
