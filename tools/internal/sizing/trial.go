package sizing

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// A window is the values of run.warmup and run.duration, as a scenario has them.
type window struct{ Warmup, Duration string }

const auto = "auto"

func (w window) sets() []string {
	return []string{"run.warmup=" + w.Warmup, "run.duration=" + w.Duration}
}

// times returns 0 for what is no time.
func (w window) times() (warmup, duration units.Duration) {
	warmup, _ = quantity.ParseDuration(w.Warmup)
	duration, _ = quantity.ParseDuration(w.Duration)
	return warmup, duration
}

// A trial is one run: one size, one window and one seed.
type trial struct {
	seed   uint64
	window window // that it used
	result *bench.Result
}

// packets returns the work that it takes to repeat the trial.
func (t trial) packets() float64 {
	return float64(max(t.result.Packets.Injected, t.result.Packets.Delivered, 1))
}

// runner does the runs of one search.
type runner struct {
	plan  *Plan
	slots chan struct{} // one for each run under way, shared with other searches
	ran   func()
}

// run runs a size with each of some seeds at once.
func (r *runner) run(ctx context.Context, steps int, w window, seeds ...uint64) ([]trial, error) {
	return inParallel(seeds, func(seed uint64) (trial, error) { return r.try(ctx, steps, w, seed, "") })
}

// try does one run, whose verdict is about the named entry if there is one.
func (r *runner) try(ctx context.Context, steps int, w window, seed uint64, about string) (trial, error) {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	if ctx.Err() != nil {
		return trial{}, ctx.Err()
	}
	sets := []string{r.plan.setting(steps), fmt.Sprint("run.seed=", seed), fmt.Sprint("run.max_packets=", max(r.plan.usualPackets(), leastMaxPackets))}
	if w != r.plan.given {
		sets = append(sets, w.sets()...)
	}
	scenario, err := r.plan.scenario.With(sets...)
	if err != nil {
		return trial{}, err
	}
	options := bench.Options{Workers: 1, VerdictOn: about}
	if cap(r.slots) == 1 {
		options.Workers = 0 // a run that is alone may take every core
	}
	result, err := bench.Run(ctx, scenario, options)
	switch {
	case err != nil:
		return trial{}, err
	case result.Status == bench.StatusInterrupted:
		return trial{}, ctx.Err()
	}
	var used struct{ Run window }
	err = json.Unmarshal(result.Scenario, &used)
	result.Ports, result.Scenario = nil, nil // most of its memory
	r.ran()
	return trial{seed, used.Run, result}, err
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

// steady reports whether most of some trials were. One may look unsteady by chance.
// A deadlock or a failed connection counts as steady, since no longer run would undo it.
func steady(trials []trial) bool {
	changing := slices.DeleteFunc(slices.Clone(trials), func(t trial) bool {
		return t.result.Window.Steady || t.result.Status == bench.StatusDeadlock || t.result.Status == bench.StatusFailed
	})
	return 2*len(changing) < len(trials)
}
