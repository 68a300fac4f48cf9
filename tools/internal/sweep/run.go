package sweep

import (
	"context"
	"errors"
	"fmt"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

// Simulate does the runs as [runs.Each] does, and stores each as it ends.
func (f *Folder) Simulate(ctx context.Context, pending []Run, jobs int, progress func(float64)) error {
	tasks := make([]runs.Task, len(pending))
	for i, r := range pending {
		tasks[i] = func(ctx context.Context, pool *runs.Pool, advance func(float64)) error {
			if f.store.has(r) {
				return nil // another process got there first
			}
			result, err := pool.Run(ctx, r.point.scenario, r.seed, bench.Options{Progress: advance})
			switch {
			case err == nil:
				return f.store.save(r, outcomeOf(result, r.point.scenario.Warnings()))
			case errors.Is(err, bench.ErrCheck) || ctx.Err() != nil:
				return fmt.Errorf("at %s, seed %d: %w", f.plan.label(r.point), r.seed, err)
			}
			return f.store.save(r, &outcome{Status: StatusInvalid, Note: withoutPlace(err).Error()})
		}
	}
	return runs.Each(ctx, tasks, jobs, progress)
}
