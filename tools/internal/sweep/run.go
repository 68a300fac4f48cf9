package sweep

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/units"
)

// outcome is what is kept of a run. It holds nothing that differs between machines.
type outcome struct {
	Status      Status                   `json:"status"`
	Note        string                   `json:"note"`
	SRAMBytes   units.Bytes              `json:"sram_bytes"`
	Cause       bench.Cause              `json:"bottleneck_cause"`
	Bottleneck  string                   `json:"bottleneck"`
	Warnings    []string                 `json:"warnings"` // besides the scenario's
	Traffic     []bench.TrafficResult    `json:"traffic"`
	Collectives []bench.CollectiveResult `json:"collectives,omitempty"`
	Unsettled   string                   `json:"unsettled,omitempty"` // why it is not settled
}

// Simulate does the runs, jobs at a time, and stores each as it ends. If ctx ends
// first it returns ctx's error. Calls of progress, with the share done, never overlap.
func (f *Folder) Simulate(ctx context.Context, runs []Run, jobs int, progress func(float64)) error {
	group, live := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	workers := 1
	if min(jobs, len(runs)) == 1 {
		workers = 0 // a run that is alone may take every core
	}
	var mutex sync.Mutex
	var done float64
	for _, r := range runs {
		if live.Err() != nil {
			break
		}
		group.Go(func() error {
			var counted float64
			advance := func(fraction float64) {
				mutex.Lock()
				defer mutex.Unlock()
				done, counted = done+fraction-counted, fraction
				progress(done / float64(len(runs)))
			}
			defer advance(1)
			if _, err := f.load(r); err == nil {
				return nil // another process got there first
			}
			o, err := simulate(live, r, workers, advance)
			if err != nil {
				return fmt.Errorf("at %s, seed %d: %w", f.plan.label(r.point), r.seed, err)
			}
			return f.store(r, o)
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func simulate(ctx context.Context, r Run, workers int, progress func(float64)) (o *outcome, err error) {
	defer func() {
		if fault := recover(); fault != nil { // out of reach of the command's own recovery
			err = fmt.Errorf("%w: this is a bug in ibchip, please report it: %v\n%s", bench.ErrCheck, fault, debug.Stack())
		}
	}()
	scenario, err := r.point.scenario.With(fmt.Sprint("run.seed=", r.seed))
	if err != nil {
		return &outcome{Status: StatusInvalid, Note: withoutPlace(err).Error()}, nil
	}
	o = new(outcome)
	result, err := bench.Run(ctx, scenario, bench.Options{Progress: progress, Workers: workers})
	switch {
	case errors.Is(err, bench.ErrCheck):
		return nil, err
	case err != nil:
		return &outcome{Status: StatusInvalid, Note: withoutPlace(err).Error()}, nil
	case result.Status == bench.StatusInterrupted:
		return nil, context.Canceled
	}
	o.Status, o.SRAMBytes, o.Cause, o.Bottleneck = Status(result.Status), result.SRAMBytes, result.BottleneckCause, result.Bottleneck
	early := scenario.Warnings()
	o.Warnings = slices.DeleteFunc(result.Warnings, func(w string) bool { return slices.Contains(early, w) })
	o.Unsettled = result.Unsettled
	o.Traffic = result.Traffic
	for i := range o.Traffic {
		o.Traffic[i].Sources = nil
	}
	o.Collectives = result.Collectives
	for i := range o.Collectives {
		o.Collectives[i].Tree, o.Collectives[i].Output = nil, nil
	}
	return o, nil
}
