package sweep

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

// Simulate does the runs, jobs at a time, and stores each as it ends. If ctx ends
// first it returns ctx's error. Calls of progress, with the share done, never overlap.
func (f *Folder) Simulate(ctx context.Context, todo []Run, jobs int, progress func(float64)) error {
	group, live := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	pool := runs.NewPool(min(jobs, len(todo)))
	var mutex sync.Mutex
	var done float64
	for _, r := range todo {
		if live.Err() != nil {
			break
		}
		group.Go(func() error {
			var counted float64 // this run's part of done
			advance := func(fraction float64) {
				mutex.Lock()
				defer mutex.Unlock()
				done, counted = done+fraction-counted, fraction
				progress(done / float64(len(todo)))
			}
			defer advance(1)
			if f.store.has(r) {
				return nil // another process got there first
			}
			result, err := pool.Run(live, r.point.scenario, r.seed, bench.Options{Progress: advance})
			switch {
			case err == nil:
				return f.store.save(r, outcomeOf(result, r.point.scenario.Warnings()))
			case errors.Is(err, bench.ErrCheck) || live.Err() != nil:
				return fmt.Errorf("at %s, seed %d: %w", f.plan.label(r.point), r.seed, err)
			}
			return f.store.save(r, &outcome{Status: StatusInvalid, Note: withoutPlace(err).Error()})
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
