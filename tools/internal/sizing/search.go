package sizing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/ibchip/ibchip/tools/internal/runs"
)

// Search answers each plan, with up to jobs runs at a time. If ctx ends, those
// that are unfinished are Interrupted. progress gets a rough share of the work done.
func Search(ctx context.Context, plans []*Plan, jobs int, progress func(fraction float64)) ([]Answer, error) {
	var mutex sync.Mutex
	var done, expected float64
	for _, p := range plans {
		expected += float64(p.expectedRuns())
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
			answers[i], errs[i] = answer(ctx, &tester{Plan: p, judge: j, pool: pool, ran: ran, lastSeed: slices.Max(p.seeds), maxPackets: p.budget.usual()})
		})
	}
	wg.Wait()
	return answers, cmp.Or(errs...)
}

// answer does one search, and explains how it ended.
func answer(ctx context.Context, t *tester) (a Answer, err error) {
	a = Answer{Knob: strings.Join(t.knobs, ","), Knobs: t.knobs, Minimise: t.objective, Targets: t.Targets, Seeds: t.seeds, Notes: t.notes}
	a.FreshSeeds, a.Sets, a.Use, a.Runs, a.Warnings = []uint64{}, []string{}, []string{}, []Run{}, []string{}
	a.ClosedForm, a.PFC = t.loops.formulas()
	search := sizeJointly
	if a.Joint = t.space != nil; !a.Joint {
		search, a.Step = sizeOne, t.knob.step
	}
	if loop := t.scenario.CreditLoop(); loop != nil {
		a.explainLoop(loop)
		return a, nil
	}
	err = search(ctx, t, &a)
	if err != nil && errors.Is(err, ctx.Err()) {
		a.Status, err = Interrupted, nil
	}
	return a, err
}

// sizeOne answers a question with one knob, which is a memory's size.
func sizeOne(ctx context.Context, t *tester, a *Answer) error {
	x, s := explainer{t}, &survey{judge: t.judge, knob: t.knob, points: map[int]point{}}
	found, err := find(ctx, t, s)
	for _, steps := range s.tried() {
		r := x.summary(s.points[steps])
		r.Bytes = t.knob.size(steps)
		a.Runs = append(a.Runs, r)
	}
	if err != nil {
		return err
	}
	if found != none {
		x.explainSize(a, s, found)
		x.noteFree(a, s.points[found])
		x.noteSpare(ctx, a, s.points[found])
		return nil
	}
	at := func(steps int) labelled { return labelled{s.points[steps], t.knob.label(steps)} }
	if err := x.explainMiss(ctx, a, miss{at(s.best()), at(t.knob.most), s.all()}); err != nil {
		return err
	}
	a.Best = &a.Runs[slices.Index(s.tried(), s.best())]
	return nil
}

// find returns the least size that it can find to meet every target, or none. It
// scans the whole range with one seed, and then tries the sizes that the survey asks for.
func find(ctx context.Context, t *tester, s *survey) (found int, err error) {
	for to, sizes := scanned, t.knob.doublings(); len(sizes) > 0; found, to, sizes = s.next() {
		points, err := inParallel(sizes, func(steps int) (point, error) {
			p := s.points[steps]
			p.sets = []string{t.knob.setting(steps)}
			return t.advance(ctx, p, to)
		})
		if err == nil && to == scanned {
			err = forbidThrottling(ctx, t, points)
		}
		if err != nil {
			return none, err
		}
		s.record(sizes, points, to)
	}
	return found, nil
}
