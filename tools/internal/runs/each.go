package runs

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A Task does its runs in the pool, and reports the fraction of its work that is done.
type Task func(ctx context.Context, pool *Pool, advance func(fraction float64)) error

// Each does the tasks, jobs at a time, until one fails. If ctx ends first it
// returns ctx's error. Calls of progress, with the share done, never overlap.
func Each(ctx context.Context, tasks []Task, jobs int, progress func(float64)) error {
	group, live := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	pool := NewPool(min(jobs, len(tasks)))
	var mutex sync.Mutex
	var done float64
	for _, task := range tasks {
		if live.Err() != nil {
			break
		}
		group.Go(func() error {
			var counted float64 // this task's part of done
			advance := func(fraction float64) {
				mutex.Lock()
				defer mutex.Unlock()
				done, counted = done+fraction-counted, fraction
				progress(done / float64(len(tasks)))
			}
			defer advance(1)
			return task(live, pool, advance)
		})
	}
	err := group.Wait()
	return cmp.Or(ctx.Err(), err)
}
