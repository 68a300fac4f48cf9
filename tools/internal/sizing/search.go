package sizing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/tools/internal/runs"
)

// Search answers each plan, with up to jobs runs at a time. If ctx ends, those
// that are unfinished are Interrupted. progress gets a rough share of the work done.
func Search(ctx context.Context, plans []*Plan, jobs int, progress func(fraction float64)) ([]Answer, error) {
	const refinements = 10 // typical, for the estimate alone
	var mutex sync.Mutex
	var done, expected float64
	for _, p := range plans {
		expected += float64(len(p.knob.doublings()) + refinements*len(p.seeds))
	}
	ran := func() {
		mutex.Lock()
		defer mutex.Unlock()
		done++
		progress(done / max(expected, done+1))
	}

	var wg sync.WaitGroup
	answers, errs := make([]Answer, len(plans)), make([]error, len(plans))
	pool, searches := runs.NewPool(jobs), make(chan struct{}, jobs)
	for i, p := range plans {
		searches <- struct{}{}
		wg.Go(func() {
			defer func() { <-searches }()
			j := &judge{checks: slices.Clone(p.Targets), seeds: len(p.seeds), budget: p.budget}
			answers[i], errs[i] = answer(ctx, &tester{Plan: p, judge: j, pool: pool, ran: ran, lastSeed: slices.Max(p.seeds)})
		})
	}
	wg.Wait()
	return answers, cmp.Or(errs...)
}

// answer does one search, and explains how it ended.
func answer(ctx context.Context, t *tester) (Answer, error) {
	a := Answer{Knob: t.knob.key, Targets: t.Targets, Step: t.knob.step, Seeds: t.seeds, Notes: t.notes}
	a.FreshSeeds, a.Sets, a.Use, a.Runs, a.Warnings = []uint64{}, []string{}, []string{}, []Run{}, []string{}
	a.ClosedForm, a.PFC = t.loops.formulas()
	if loop := t.scenario.CreditLoop(); loop != nil {
		a.explainLoop(loop)
		return a, nil
	}
	x := explainer{t, &survey{judge: t.judge, knob: t.knob, points: map[int]point{}}}
	found, err := find(ctx, t, x.survey)
	if err == nil && found == none {
		err = x.explainMiss(ctx, &a)
	}
	switch {
	case err != nil && errors.Is(err, ctx.Err()):
		a.Status = Interrupted
	case err != nil:
		return a, err
	case found != none:
		x.explainAnswer(&a, found)
	}
	for _, steps := range x.survey.tried() {
		a.Runs = append(a.Runs, x.summary(steps))
	}
	return a, nil
}

// find returns the least size that it can find to meet every target, or none. It
// scans the whole range with one seed, and then tries the sizes that the survey asks for.
func find(ctx context.Context, t *tester, s *survey) (int, error) {
	measure := func(to stage, sizes []int) error {
		points, err := inParallel(sizes, func(steps int) (point, error) {
			p := s.points[steps]
			p.steps = steps
			return t.advance(ctx, p, to)
		})
		if err == nil {
			s.record(points, to)
		}
		return err
	}
	err := measure(scanned, t.knob.doublings())
	if err == nil {
		err = forbidThrottling(ctx, t, s.points, s.tried())
	}
	for err == nil {
		found, to, sizes := s.next()
		if len(sizes) == 0 {
			return found, nil
		}
		err = measure(to, sizes)
	}
	return none, err
}
