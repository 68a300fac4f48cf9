package sizing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

// A joint is a search with several dials. It scans a few designs, finds a cheap one with the
// screen's short runs, and has the jury judge that, mend it or lower it further, and confirm it.
type joint struct {
	*tester
	walker *walker
	screen *screen
	jury   *jury

	scan []ruling // in ascending order of price
	used peaks    // in any run of the scan
	best ruling   // so far
}

// scanFactors multiply the closed form's memories in the first designs.
var scanFactors = []int64{1, 2, 4, 16}

// find returns the cheapest confirmed design that it can find or, if there is none, the nearest miss.
func (j *joint) find(ctx context.Context) (ruling, error) {
	if err := j.scanAll(ctx); err != nil {
		return ruling{}, err
	}
	start, err := j.start(ctx)
	if err != nil {
		return start, err
	}
	at := start
	if at.passes {
		j.best = at
		at, err = j.walker.descend(ctx, j.screen, at, j.walker.busy, far)
		j.best = at
	}
	if err == nil && at.passes {
		at, err = j.walker.improve(ctx, j.screen, at)
		j.best = at
	}
	for _, j.jury.demands = range []stage{decided, confirmed} {
		if err == nil {
			at, err = j.settle(ctx, at.design, start.design)
		}
		if err != nil || !at.passes {
			break
		}
		j.best = at
	}
	return at, err
}

// scanAll gives a first run to the closed form's design at several scales, to the scenario's own, and to the least and the largest.
func (j *joint) scanAll(ctx context.Context) (err error) {
	own := j.space.own()
	designs := []design{j.space.leanest(own), own, j.space.largest()}
	for _, factor := range scanFactors {
		designs = append(designs, j.space.byClosedForm(j.loops.all, factor))
	}
	slices.SortFunc(designs, slices.Compare)
	designs = slices.DeleteFunc(slices.CompactFunc(designs, slices.Equal), func(d design) bool { return !accepts(j.scenario, j.space.sets(d)...) })
	if len(designs) == 0 {
		_, err := j.scenario.With(j.space.sets(own)...)
		return fmt.Errorf("--knob: %w", err)
	}
	detailed := *j.tester
	detailed.options.AllPorts = true
	points, err := inParallel(designs, func(d design) (point, error) { return detailed.advance(ctx, point{sets: j.space.sets(d)}, scanned) })
	if err == nil {
		err = forbidThrottling(ctx, &detailed, points)
	}
	if err != nil {
		return err
	}
	j.jury = &jury{tester: j.tester, space: j.space, rulings: map[string]ruling{}}
	var results []*bench.Result
	for i, p := range points {
		j.scan, results = append(j.scan, j.jury.record(ruling{point: p, design: designs[i]})), append(results, p.trials[0].result)
	}
	j.used = peaksOf(j.space.net, results...)

	j.walker = &walker{pricer: &pricer{space: j.space, objective: j.objective, traffic: j.nearest(j.scan).trials[0].result}, judge: j.judge}
	for i, d := range j.space.dials {
		j.walker.free = append(j.walker.free, d.top() > 0 && j.walker.pricer.free(j.nearest(j.scan).design, i))
		if d.top() > 0 && !j.used.idle(d) {
			j.walker.busy = append(j.walker.busy, i)
		}
	}
	slices.SortStableFunc(j.scan, func(a, b ruling) int { return cmp.Compare(j.walker.price(a.design), j.walker.price(b.design)) })
	return nil
}

// nearest returns the first of the rulings that come nearest to the targets. Whether they had settled
// plays no part: often only the leanest design has, and it is the worst place to go on from.
func (j *joint) nearest(rulings []ruling) ruling {
	var points []point
	for _, r := range rulings {
		points = append(points, r.point)
	}
	asMeasured := *j.judge
	asMeasured.budget.mayLengthen = false
	return rulings[asMeasured.nearest(points)]
}

// withoutIdle returns a design with the least of each memory that nothing uses.
func (j *joint) withoutIdle(d design) design {
	return j.space.each(func(i int, _ *dial) int {
		if slices.Contains(j.walker.busy, i) {
			return d[i]
		}
		return 0
	})
}

// start returns a design that passes the screen, without the memory that it does not use, or else the nearest miss.
func (j *joint) start(ctx context.Context) (ruling, error) {
	scanned, at, err := j.fitScreen(ctx)
	if err != nil {
		return at, err
	}
	if !at.passes {
		everyDial := func(ruling, []int) []int { return j.walker.busy }
		return repair{j.walker, j.screen, everyDial, true, strides}.run(ctx, at)
	}
	trimmed, err := j.walker.ruleOn(ctx, j.screen, j.space.trimmed(at.design, peaksOf(j.space.net, scanned.trials[0].result), j.loops.all))
	if trimmed.passes {
		at = trimmed
	}
	return at, err
}

// fitScreen gives the screen the shortest window in which it passes a design that the scan has passed. If the scan
// passed none, it must find no more fault with the nearest miss than the scan did. It returns both rulings on that design.
func (j *joint) fitScreen(ctx context.Context) (scanned, screened ruling, err error) {
	known := slices.DeleteFunc(slices.Clone(j.scan), func(r ruling) bool { return !r.passes })
	if len(known) == 0 {
		known = []ruling{j.nearest(j.scan)}
	}
	window, err := j.shortWindow(ctx, known[0])
	for possible := true; possible && err == nil; {
		j.screen = &screen{tester: j.tester, space: j.space, window: window}
		for _, scanned = range known {
			screened, err = j.screen.rule(ctx, j.withoutIdle(scanned.design))
			faults := j.jury.failed(scanned)
			if err != nil || !slices.ContainsFunc(j.screen.failed(screened), func(check int) bool { return !slices.Contains(faults, check) }) {
				return scanned, screened, err
			}
		}
		window, possible = j.budget.longer(screened.trials[0], true)
	}
	return scanned, screened, err
}

// shortWindow returns the window that a run of a design finds with a small share of the usual work, or the scenario's own if that is no more.
func (j *joint) shortWindow(ctx context.Context, like ruling) (runs.Window, error) {
	first := like.trials[0]
	if !j.budget.mayLengthen {
		return j.budget.first, nil
	}
	warmup, duration := first.window.Times()
	ownWarmup, ownDuration := j.budget.first.Times()
	switch work := j.budget.cheap() / 2; {
	case first.packets() <= work:
		return first.window, nil
	case ownDuration != 0 && j.budget.first.Warmup != runs.Auto && first.packets()*float64(ownWarmup+ownDuration)/float64(warmup+duration) <= work:
		return j.budget.first, nil
	}
	brief := *j.tester
	brief.maxPackets = int64(j.budget.cheap() / 2)
	t, err := brief.try(ctx, like.sets, autoWindow, first.seed)
	return t.window, err
}

// settle has the jury rule on a design. It mends one that fails, or falls back on a roomier one, and then lowers what it can.
func (j *joint) settle(ctx context.Context, d, roomier design) (ruling, error) {
	const patience = 2
	at, err := j.jury.rule(ctx, d)
	if err == nil && j.best.passes { // a design that never passed the screen has been through a repair already
		at, err = repair{j.walker, j.jury, j.suspects, false, patience}.run(ctx, at)
	}
	fallbacks := []design{roomier}
	for _, r := range j.scan {
		if r.passes {
			fallbacks = append(fallbacks, j.withoutIdle(r.design))
		}
	}
	for _, d := range fallbacks {
		if err == nil && !at.passes {
			at, err = j.jury.rule(ctx, d)
		}
	}
	if err != nil {
		return at, err
	}
	if !at.passes {
		return j.nearest(slices.DeleteFunc(j.jury.all(), func(r ruling) bool { return r.passes })), nil
	}
	return j.walker.descend(ctx, appeal{j.jury, j.screen, j.walker.pricer}, at, j.walker.busy, near)
}

// suspects returns the busy dials that serve the entries which fail some checks. That is all of them if their VLs are unknown.
func (j *joint) suspects(r ruling, checks []int) []int {
	var vls []units.VL
	for _, check := range checks {
		entry := j.judge.worst(r.point, check)[0].entry
		hops := j.loops.hopsOf(j.space.net, func(name string) bool { return name == entry })
		if len(hops) == 0 {
			return j.walker.busy
		}
		for _, h := range hops {
			vls = append(vls, h.VL)
		}
	}
	return slices.DeleteFunc(slices.Clone(j.walker.busy), func(i int) bool {
		d := j.space.dials[i]
		return d.ofOneVL() && !slices.Contains(vls, d.vls[0])
	})
}
