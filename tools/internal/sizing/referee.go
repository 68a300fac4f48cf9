package sizing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/tools/internal/runs"
)

// A ruling is what a referee makes of a design, with the trials that it rests on.
type ruling struct {
	point
	design design
	passes bool
}

// A referee says whether designs are good enough. Its rulings do not depend on the order in which runs end.
type referee interface {
	// glance takes a quick look at a design near one that has passed, and may pass what rule would not. Several may run at once.
	glance(ctx context.Context, passed ruling, d design) (ruling, error)
	rule(ctx context.Context, d design) (ruling, error)
	// repeat runs a design with the window and seed of a trial that this referee made.
	repeat(ctx context.Context, d design, like trial) (trial, error)
	// failed lists the checks that a ruling's design does not pass.
	failed(r ruling) []int
}

// A screen is the referee for the many designs on the way to an answer. It runs them all in one short window, and asks only
// that every seed of the search meets the targets. The same seeds give each design the same traffic, so small differences show.
type screen struct {
	tester *tester
	space  *space
	window runs.Window
	trials memo[trial]
}

func (s *screen) glance(ctx context.Context, _ ruling, d design) (ruling, error) {
	return s.over(ctx, d, s.tester.seeds[:1])
}

func (s *screen) rule(ctx context.Context, d design) (ruling, error) {
	r, err := s.over(ctx, d, s.tester.seeds[:1])
	if err != nil || !r.passes {
		return r, err
	}
	return s.over(ctx, d, s.tester.seeds)
}

func (s *screen) repeat(ctx context.Context, d design, like trial) (trial, error) {
	return s.trials.get(fmt.Sprint(d.id(), like.seed), func() (trial, error) {
		t, err := s.tester.try(ctx, s.space.sets(d), s.window, like.seed)
		if err == nil {
			t.result.Ports = nil
		}
		return t, err
	})
}

func (s *screen) over(ctx context.Context, d design, seeds []uint64) (r ruling, err error) {
	r.design, r.sets = d, s.space.sets(d)
	r.trials, err = inParallel(seeds, func(seed uint64) (trial, error) { return s.repeat(ctx, d, trial{seed: seed}) })
	r.passes = err == nil && len(s.failed(r)) == 0
	return r, err
}

func (s *screen) failed(r ruling) (checks []int) {
	j := s.tester.judge
	for i, t := range j.checks {
		all := j.worst(r.point, i)
		// A short window cannot measure a throughput to the percent that throttling is about.
		if t.againstThrottling && t.decide(all) == misses || !t.againstThrottling && !t.met(all[0]) {
			checks = append(checks, i)
		}
	}
	return checks
}

// A jury is the referee for the last few designs. It judges them as a search with one knob does.
type jury struct {
	tester *tester
	space  *space
	// demands is the stage to which a design must come to pass: decided, or confirmed.
	demands stage

	mutex   sync.Mutex
	rulings map[string]ruling
}

func (j *jury) glance(ctx context.Context, _ ruling, d design) (ruling, error) {
	return j.advance(ctx, d, decided)
}

func (j *jury) rule(ctx context.Context, d design) (ruling, error) {
	return j.advance(ctx, d, j.demands)
}

func (j *jury) repeat(ctx context.Context, d design, like trial) (trial, error) {
	return j.tester.try(ctx, j.space.sets(d), like.window, like.seed)
}

func (j *jury) failed(r ruling) []int { return j.tester.judge.missed(r.point) }

func (j *jury) advance(ctx context.Context, d design, to stage) (_ ruling, err error) {
	r, _ := j.ruled(d)
	if r.stage >= to {
		return r, nil
	}
	r.design, r.sets = d, j.space.sets(d)
	r.point, err = j.tester.advance(ctx, r.point, to)
	if err != nil {
		return r, err
	}
	return j.record(r), nil
}

func (j *jury) record(r ruling) ruling {
	r.passes = j.tester.judge.decision(r.point) == meets
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.rulings[r.design.id()] = r
	return r
}

func (j *jury) ruled(d design) (ruling, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	r, found := j.rulings[d.id()]
	return r, found
}

// all returns the rulings in ascending order of SRAM.
func (j *jury) all() []ruling {
	return slices.SortedFunc(maps.Values(j.rulings), func(a, b ruling) int {
		return cmp.Or(cmp.Compare(a.trials[0].result.SRAMBytes, b.trials[0].result.SRAMBytes), slices.Compare(a.design, b.design))
	})
}

// An appeal is the referee for designs a little below one that the jury has passed. It leaves to the screen
// those that miss clearly, or would save too little to be worth long runs, and takes the others to the jury.
type appeal struct {
	*jury
	screen *screen
	pricer *pricer
}

func (a appeal) glance(ctx context.Context, passed ruling, d design) (ruling, error) {
	if r, found := a.ruled(d); found && r.stage >= seeded {
		return r, nil
	}
	both, err := inParallel([]design{d, passed.design}, func(d design) (ruling, error) { return a.screen.over(ctx, d, a.tester.seeds) })
	if err != nil {
		return ruling{}, err
	}
	less, from := both[0], both[1]
	saving := a.pricer.price(from.design) - a.pricer.price(d)
	const small = 4 // trifles
	switch trifle := a.pricer.trifle(from.design); {
	case !less.passes && (a.clearMiss(less, from, passed) || saving > 0 && saving < trifle):
		return less, nil
	case saving > 0 && saving < small*trifle && passed.trials[0].packets() > a.tester.budget.cheap():
		return a.inWindow(ctx, d, passed.trials[0].window)
	}
	return a.jury.glance(ctx, passed, d)
}

// inWindow judges a design in one window and no longer. It stops at the first seed, if that misses.
func (a appeal) inWindow(ctx context.Context, d design, w runs.Window) (r ruling, err error) {
	r.design, r.sets = d, a.space.sets(d)
	r.trials, err = a.tester.run(ctx, r.sets, w, a.tester.seeds[0])
	r.stage = scanned
	if err == nil && len(a.screen.failed(r)) == 0 {
		r.point, err = a.tester.advance(ctx, r.point, seeded)
	}
	if err != nil {
		return r, err
	}
	r.stage = seeded
	return a.record(r), nil
}

// clearMiss reports whether the screen's runs miss a target by more than chance, and by more than its short window has cost the design above.
// That one has two rulings: from is the screen's, and passed the jury's.
func (a appeal) clearMiss(less, from, passed ruling) bool {
	j := a.tester.judge
	return slices.ContainsFunc(a.screen.failed(less), func(check int) bool {
		handicap := max(0, j.room(passed.point, check)-j.room(from.point, check))
		return j.checks[check].decide(j.worst(less.point, check)) == misses && j.room(less.point, check)+handicap < 0
	})
}
