package sizing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

// A trial is one run: one size, one window and one seed.
type trial struct {
	seed   uint64
	window runs.Window // that it used
	result *bench.Result
}

// packets returns the work that it takes to repeat the trial.
func (t trial) packets() float64 {
	return float64(max(t.result.Packets.Injected, t.result.Packets.Delivered, 1))
}

func (t trial) traffic(name string) *bench.TrafficResult {
	return &t.result.Traffic[slices.IndexFunc(t.result.Traffic, func(e bench.TrafficResult) bool { return e.Name == name })]
}

// A stage is how thoroughly a size has been tried.
type stage int

const (
	untried   stage = iota
	scanned         // with one seed
	seeded          // with all the search's seeds
	decided         // and for as long as it took to decide, or as the budget allows
	confirmed       // and with fresh seeds
)

// A point is the trials of one size or design, which share a window. Those of the search's seeds come first.
type point struct {
	sets   []string // KEY=VALUE
	stage  stage
	trials []trial
}

// first returns the point with only the trial of the first seed.
func (p point) first() point { return point{trials: p.trials[:1]} }

// most reports whether more than half of the trials pass a test. One may fail by chance.
func (p point) most(pass func(*bench.Result) bool) bool {
	passed := 0
	for _, t := range p.trials {
		if pass(t.result) {
			passed++
		}
	}
	return 2*passed > len(p.trials)
}

// steady counts a deadlock or a failed connection as steady, since no longer run would undo it.
func (p point) steady() bool {
	return p.most(func(r *bench.Result) bool {
		return r.Window.Steady || r.Status == bench.StatusDeadlock || r.Status == bench.StatusFailed
	})
}

// A tester does the trials of one search.
type tester struct {
	*Plan
	judge    *judge
	pool     *runs.Pool // shared with other searches
	ran      func()     // is called after each run
	lastSeed uint64     // the highest that has been used

	options    bench.Options
	maxPackets int64 // that a run may take to find its window
}

var autoWindow = runs.Window{Warmup: runs.Auto, Duration: runs.Auto}

// advance returns a point that has come to a stage. Several may advance at once, up to the stage decided.
func (t *tester) advance(ctx context.Context, p point, to stage) (point, error) {
	var err error
	var more []trial
	if p.stage == untried {
		p.trials, err = t.scan(ctx, p.sets)
	}
	if err == nil && to >= seeded && len(p.trials) < len(t.seeds) && !t.judge.hopeless(p.trials[0]) {
		more, err = t.run(ctx, p.sets, p.trials[0].window, t.seeds[1:]...)
		p.trials = slices.Concat(p.trials, more)
	}
	for err == nil && to >= decided {
		d := t.judge.decision(p)
		if to == confirmed && d == meets && len(p.trials) == len(t.seeds) {
			more, err = t.run(ctx, p.sets, p.trials[0].window, t.freshSeeds(p.trials[0])...)
			p.trials = slices.Concat(p.trials, more)
			continue
		}
		w, possible := t.judge.longer(p)
		if d != undecided || !possible {
			break
		}
		p.trials, err = t.run(ctx, p.sets, w, t.seeds...)
	}
	p.stage = max(p.stage, to)
	return p, err
}

// scan makes the first run of a size. If the scenario's own window is too short to be steady, a second run finds one.
func (t *tester) scan(ctx context.Context, sets []string) ([]trial, error) {
	trials, err := t.run(ctx, sets, t.budget.first, t.seeds[0])
	if err == nil && t.budget.mayLengthen && t.budget.first != autoWindow && !(point{trials: trials}).steady() {
		return t.run(ctx, sets, autoWindow, t.seeds[0])
	}
	return trials, err
}

// freshSeeds returns seeds that the search has not used: as many as are cheap together, within limits.
func (t *tester) freshSeeds(like trial) (seeds []uint64) {
	const least, most = 5, 20
	for range min(max(int(t.budget.cheap()/like.packets()), least), most) {
		t.lastSeed++
		seeds = append(seeds, t.lastSeed)
	}
	return seeds
}

// run runs a size with each of some seeds at once.
func (t *tester) run(ctx context.Context, sets []string, w runs.Window, seeds ...uint64) ([]trial, error) {
	return inParallel(seeds, func(seed uint64) (trial, error) { return t.try(ctx, sets, w, seed) })
}

// try does one run.
func (t *tester) try(ctx context.Context, sets []string, w runs.Window, seed uint64) (trial, error) {
	const leastMaxPackets = 1000 // that a scenario accepts
	sets = append(slices.Clone(sets), fmt.Sprint("run.max_packets=", max(t.maxPackets, leastMaxPackets)))
	if w != t.budget.given {
		sets = append(sets, w.Sets()...)
	}
	result, err := t.pool.Run(ctx, t.scenario, seed, t.options, sets...)
	if err != nil {
		return trial{}, err
	}
	used, err := runs.SettingsOf(result.Scenario)
	result.Scenario = nil
	if seed != t.seeds[0] { // ports are most of a result's memory, and one seed shows how full they get
		result.Ports = nil
	}
	t.ran()
	return trial{seed, used.Window, result}, err
}

// inParallel calls do for all items at once, and returns the first error in their order.
func inParallel[In, Out any](items []In, do func(In) (Out, error)) ([]Out, error) {
	var wg sync.WaitGroup
	results, errs := make([]Out, len(items)), make([]error, len(items))
	for i, item := range items {
		wg.Go(func() { results[i], errs[i] = do(item) })
	}
	wg.Wait()
	return results, cmp.Or(errs...)
}
