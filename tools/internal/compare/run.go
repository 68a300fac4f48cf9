package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

// Options says how to compare.
type Options struct {
	Seeds, Jobs int
	Figures     []*figure.Figure // to show beside the usual ones
	Progress    func(float64)    // as for [runs.Each]; may be nil
}

// Run runs the designs on the seeds of the first, and compares them. If ctx ends first it returns ctx's error.
//
// A seed gives the same messages to every design, but windows that are auto would measure different
// stretches of them. So each design first finds its own window, and then all take the one that ends last.
func Run(ctx context.Context, designs []*Design, o Options) (*Comparison, error) {
	r := runner{Options: o}
	var all []trial
	for i := range o.Seeds {
		r.seeds = append(r.seeds, designs[0].asked.Seed+uint64(i))
		for _, d := range designs {
			d.samples = append(d.samples, nil)
			all = append(all, trial{d, i, d.asked.Window})
		}
	}
	share := 1.0
	if slices.ContainsFunc(designs, func(d *Design) bool { return d.asked.Auto() }) {
		share = 0.6
	}
	if err := r.run(ctx, all, 0, share); err != nil {
		return nil, err
	}
	var again []trial
	for i := range o.Seeds {
		again = append(again, outOfStep(designs, i)...)
	}
	if err := r.run(ctx, again, share, 1); err != nil {
		return nil, err
	}
	return newComparison(designs, r.seeds, o.Figures)
}

// A trial is one run: a design with one of the seeds, in a window.
type trial struct {
	design *Design
	seed   int // counted from the first
	window runs.Window
}

type runner struct {
	Options
	seeds []uint64
}

// run takes a sample of each trial, while the progress goes from one share to another.
func (r *runner) run(ctx context.Context, trials []trial, from, to float64) error {
	var tasks []runs.Task
	for _, t := range trials {
		tasks = append(tasks, func(ctx context.Context, pool *runs.Pool, advance func(float64)) error {
			d, s := t.design, newSample(t.design.Scenario)
			var sets []string
			if t.window != d.asked.Window {
				sets = append(t.window.Sets(), "run.interval="+runs.Auto) // a given one may be too fine for this window
			}
			result, err := pool.Run(ctx, d.Scenario, r.seeds[t.seed], bench.Options{Progress: advance, Messages: s}, sets...)
			if err != nil {
				return fmt.Errorf("design %s, seed %d: %w", quantity.Quote(d.Name), r.seeds[t.seed], err)
			}
			d.samples[t.seed] = s
			return s.take(result)
		})
	}
	return runs.Each(ctx, tasks, r.Jobs, func(done float64) {
		if r.Progress != nil {
			r.Progress(from + done*(to-from))
		}
	})
}

// outOfStep returns the trials that bring a seed's samples to the window that ends last. What a scenario sets, it keeps.
func outOfStep(designs []*Design, seed int) (trials []trial) {
	alive := slices.DeleteFunc(slices.Clone(designs), func(d *Design) bool { return d.samples[seed].broken() })
	var last runs.Window
	for _, d := range alive {
		if w := d.samples[seed].window; w.End() > last.End() {
			last = w
		}
	}
	for _, d := range alive {
		w := d.asked.Window
		if w.Warmup == runs.Auto {
			w.Warmup = last.Warmup
		}
		if w.Duration == runs.Auto {
			w.Duration = last.Duration
		}
		if own := d.samples[seed].window; w != own && w.End() >= own.End() {
			trials = append(trials, trial{d, seed, w})
		}
	}
	return trials
}
