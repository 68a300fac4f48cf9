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
	points map[int]point
	slots  chan struct{} // one for each run under way, shared with other searches
	ran    func()
}

// Search answers each plan, with up to jobs runs at a time. If ctx ends, those
// that are unfinished are Interrupted. progress gets a rough share of the work done.
func Search(ctx context.Context, plans []*Plan, jobs int, progress func(fraction float64)) ([]Answer, error) {
	const refinements = 6 // typical, for the estimate alone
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
			s := &search{Plan: p, points: map[int]point{}, slots: slots, ran: ran}
			answers[i], errs[i] = s.answer(ctx)
		})
	}
	wg.Wait()
	return answers, cmp.Or(errs...)
}

func (s *search) answer(ctx context.Context) (Answer, error) {
	a := Answer{Knob: s.Knob, Targets: s.Targets, Step: s.step, Seeds: s.seeds, Sets: s.sets, Runs: []Run{}, Notes: s.notes, Warnings: []string{}}
	a.ClosedForm, a.PFC = s.formulas()
	found, err := s.find(ctx)
	switch {
	case err != nil && errors.Is(err, ctx.Err()):
		a.Status = Interrupted
	case err != nil:
		return a, err
	case found == none:
		s.explainMiss(&a)
	default:
		s.explainAnswer(&a, found)
	}
	for _, steps := range s.tried() {
		a.Runs = append(a.Runs, s.run(steps))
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

// find returns the least size that it can find to meet every target with every seed, or none.
// One seed is enough to rule a size out, so the scan uses only the first.
func (s *search) find(ctx context.Context) (int, error) {
	if err := s.measure(ctx, 1, s.ladder()...); err != nil {
		return none, err
	}
	for {
		found, next := s.next()
		if len(next) == 0 {
			return found, nil
		}
		if err := s.measure(ctx, len(s.seeds), next...); err != nil {
			return none, err
		}
	}
}

// next walks up the sizes tried so far. It returns those to measure next with
// all seeds or, if there are none, the answer.
func (s *search) next() (found int, sizes []int) {
	tried := s.tried()
	for i, steps := range tried {
		missed := s.missed(steps)
		if i > 0 && tried[i-1]+1 < steps {
			// If the two miss different targets, a size between them may meet both.
			below := s.missed(tried[i-1])
			if !slices.ContainsFunc(below, func(t int) bool { return slices.Contains(missed, t) }) {
				return none, []int{(tried[i-1] + steps) / 2}
			}
		}
		if len(missed) == 0 {
			if sizes = s.unfinished(steps); len(sizes) == 0 {
				sizes = s.unfinished(steps-1, steps+1)
			}
			return steps, sizes
		}
	}

	// A figure may fall and rise again between two sizes, so close in on the nearest miss.
	best := s.best()
	if sizes = s.unfinished(best, s.most); len(sizes) > 0 || best == s.most || s.levelsOff(best) {
		return none, sizes
	}
	at := slices.Index(tried, best)
	return none, s.unfinished((tried[max(at-1, 0)]+best+1)/2, (best+tried[at+1])/2)
}

// unfinished returns those of the sizes that are in range and lack a seed, once each.
func (s *search) unfinished(sizes ...int) []int {
	return slices.DeleteFunc(slices.Compact(sizes), func(steps int) bool {
		return steps < s.least || steps > s.most || len(s.points[steps].trials) == len(s.seeds)
	})
}

// shortfall is how far a size is from the target that it misses most, as a share of the bound.
func (s *search) shortfall(steps int) (most float64) {
	for i, t := range s.Targets {
		r := s.worst(s.points[steps], i)[0]
		if r.void != "" {
			return math.Inf(1)
		}
		most = max(most, -t.margin(r.value)/cmp.Or(math.Abs(t.Bound), 1))
	}
	return most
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
	return s.shortfall(s.most) <= alike*s.shortfall(steps)
}
