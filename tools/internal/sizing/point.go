package sizing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ibchip/ibchip/bench"
)

// A trial is one run: one size and one seed.
type trial struct {
	readings [][]reading // by target, worst first
	result   *bench.Result
}

// A point is the trials of one size, for the first so many seeds.
type point struct {
	trials []trial
}

// measure brings each size up to a number of seeds, running all that are missing at once.
func (s *search) measure(ctx context.Context, seeds int, sizes ...int) error {
	var wg sync.WaitGroup
	trials, errs := make([][]trial, len(sizes)), make([]error, len(sizes)*seeds)
	for i, steps := range sizes {
		trials[i] = make([]trial, seeds)
		for seed := copy(trials[i], s.points[steps].trials); seed < seeds; seed++ {
			wg.Go(func() { trials[i][seed], errs[i*seeds+seed] = s.try(ctx, steps, seed) })
		}
	}
	wg.Wait()
	for i, steps := range sizes {
		if errors.Join(errs[i*seeds:][:seeds]...) == nil && seeds > len(s.points[steps].trials) {
			s.points[steps] = point{trials[i]}
		}
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) try(ctx context.Context, steps, seed int) (trial, error) {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	if ctx.Err() != nil {
		return trial{}, ctx.Err()
	}
	scenario, err := s.at(steps)
	if err != nil {
		return trial{}, err
	}
	if scenario, err = scenario.With(fmt.Sprint("run.seed=", s.seeds[seed])); err != nil {
		return trial{}, err
	}
	options := bench.Options{Workers: 1}
	if cap(s.slots) == 1 {
		options.Workers = 0 // a run that is alone may take every core
	}
	result, err := bench.Run(ctx, scenario, options)
	switch {
	case err != nil:
		return trial{}, err
	case result.Status == bench.StatusInterrupted:
		return trial{}, ctx.Err()
	}
	t := trial{result: result}
	for _, target := range s.Targets {
		t.readings = append(t.readings, target.read(result))
	}
	result.Ports, result.Scenario = nil, nil // most of its memory
	s.ran()
	return t, nil
}

// worst returns a target's worst reading in each trial, worst first.
func (s *search) worst(p point, target int) (all []reading) {
	for _, t := range p.trials {
		all = append(all, t.readings[target][0])
	}
	slices.SortStableFunc(all, s.Targets[target].worse)
	return all
}

// missed lists the targets that some trial of a size misses.
func (s *search) missed(steps int) (targets []int) {
	for i, t := range s.Targets {
		if !t.met(s.worst(s.points[steps], i)[0]) {
			targets = append(targets, i)
		}
	}
	return targets
}

func (s *search) run(steps int) Run {
	p := s.points[steps]
	r := Run{Bytes: s.size(steps), SRAMBytes: p.trials[0].result.SRAMBytes, Seeds: len(p.trials)}
	for _, one := range p.trials {
		met := true
		for i, t := range s.Targets {
			met = met && t.met(one.readings[i][0])
		}
		if met {
			r.SeedsMet++
		}
	}
	r.Met = r.SeedsMet == r.Seeds
	for i, t := range s.Targets {
		all := s.worst(p, i)
		r.Values = append(r.Values, Value{Entry: all[0].entry, Worst: all[0].value, Best: all[len(all)-1].value, Met: t.met(all[0]), Void: all[0].void})
	}
	return r
}
