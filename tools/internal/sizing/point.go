package sizing

import (
	"context"
	"math"
	"slices"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// A window is lengthened by a factor from leastLonger to mostLonger at a time, and no further than longestWindow.
	leastLonger, mostLonger = 2, 6
	longestWindow           = 10 * units.Second
	// An answer is confirmed on as many fresh seeds as are cheap together, within these limits.
	leastFresh, mostFresh = 5, 20
)

// A stage is how thoroughly a size has been tried.
type stage int

const (
	untried   stage = iota
	scanned         // with one seed
	seeded          // with all the search's seeds
	decided         // and for as long as it took to decide, or as the work allows
	confirmed       // and with fresh seeds
)

// A point is the trials of one size, which share a window. Those of the search's seeds come first.
type point struct {
	steps  int
	stage  stage
	trials []trial
}

// advance returns a point that has come to a stage. Several may run at once, up to the stage decided.
func (s *search) advance(ctx context.Context, p point, to stage) (point, error) {
	var err error
	var more []trial
	if p.stage == untried {
		p.trials, err = s.scan(ctx, p.steps)
	}
	if err == nil && to >= seeded && len(p.trials) < len(s.seeds) && !s.ruledOut(p) {
		more, err = s.run(ctx, p.steps, p.trials[0].window, s.seeds[1:]...)
		p.trials = slices.Concat(p.trials, more)
	}
	for err == nil && to >= decided {
		d := s.decision(p)
		if to == confirmed && d == meets && len(p.trials) == len(s.seeds) {
			more, err = s.run(ctx, p.steps, p.trials[0].window, s.freshSeeds(p.trials[0])...)
			p.trials = slices.Concat(p.trials, more)
			continue
		}
		w, possible := s.longer(p)
		if d != undecided || !possible {
			break
		}
		p.trials, err = s.run(ctx, p.steps, w, s.seeds...)
	}
	p.stage = max(p.stage, to)
	return p, err
}

// scan makes the first run of a size. If the scenario's own window is too short to be steady, the run finds one.
func (s *search) scan(ctx context.Context, steps int) ([]trial, error) {
	trials, err := s.run(ctx, steps, s.window, s.seeds[0])
	if found := (window{auto, auto}); err == nil && s.mayLengthen && s.window != found && !steady(trials) {
		return s.run(ctx, steps, found, s.seeds[0])
	}
	return trials, err
}

// ruledOut reports whether one costly run has shown that more seeds are not worth their time.
func (s *search) ruledOut(p point) bool {
	first := p.trials[0]
	return first.packets() > s.cheapPackets() && slices.ContainsFunc(s.checks, func(t Target) bool { return t.farMiss(t.read(first.result)[0]) })
}

// freshSeeds returns seeds that the search has not used.
func (s *search) freshSeeds(like trial) (seeds []uint64) {
	for range min(max(int(s.cheapPackets()/like.packets()), leastFresh), mostFresh) {
		s.lastSeed++
		seeds = append(seeds, s.lastSeed)
	}
	return seeds
}

// longer returns the next window for a point, if the work allows one. A window that
// was not steady becomes part of the warm-up, and may take all of run.max_packets.
func (s *search) longer(p point) (w window, possible bool) {
	if !s.mayLengthen {
		return w, false
	}
	first, limit := p.trials[0], float64(s.usualPackets())
	warmup, duration := first.window.times()
	rate := first.packets() / float64(warmup+duration)
	if !s.dependable(p) {
		warmup, limit = warmup+duration, float64(s.maxPackets)
	}
	most := min(limit/rate-float64(warmup), float64(longestWindow), s.stopNS*float64(units.Nanosecond)-float64(warmup))
	factor := min(math.Floor(most/float64(duration)), mostLonger)
	return window{quantity.FormatDuration(warmup), quantity.FormatDuration(units.Duration(max(factor, 1)) * duration)}, factor >= leastLonger
}

// worst returns a check's worst reading in each trial, worst first.
func (s *search) worst(p point, check int) (all []reading) {
	for _, t := range p.trials {
		all = append(all, s.checks[check].read(t.result)[0])
	}
	slices.SortStableFunc(all, s.checks[check].worse)
	return all
}

// decisions has one for each check. Runs that were still changing, or have too few samples, show nothing to be met.
func (s *search) decisions(p point) (all []decision) {
	_, canGrow := s.longer(p)
	for i, t := range s.checks {
		readings := s.worst(p, i)
		d := t.decide(readings)
		if len(p.trials) >= len(s.seeds) && (s.mayLengthen && !s.dependable(p) || canGrow && readings[0].doubt != "") {
			d = min(d, undecided)
		}
		all = append(all, d)
	}
	return all
}

func (s *search) decision(p point) decision { return slices.Min(s.decisions(p)) }

// missed lists the checks that a size is not known to meet.
func (s *search) missed(steps int) (checks []int) {
	for i, d := range s.decisions(s.points[steps]) {
		if d != meets {
			checks = append(checks, i)
		}
	}
	return checks
}

func (s *search) summary(steps int) Run {
	p := s.points[steps]
	first, d := p.trials[0], s.decision(p)
	r := Run{
		Bytes: s.size(steps), SRAMBytes: first.result.SRAMBytes, Met: d == meets, Undecided: d == undecided, Seeds: len(p.trials),
		Steady: steady(p.trials), WindowNS: first.result.Window.LengthNS,
	}
	for _, one := range p.trials {
		if !slices.ContainsFunc(s.Targets, func(t Target) bool { return !t.met(t.read(one.result)[0]) }) {
			r.SeedsMet++
		}
	}
	for i, d := range s.decisions(p) {
		all := s.worst(p, i)
		if i < len(s.Targets) {
			r.Values = append(r.Values, Value{Entry: all[0].entry, Worst: all[0].value, Best: all[len(all)-1].value, Met: d == meets, Void: all[0].void})
		} else if d == misses {
			r.Throttled, r.SeedsMet = all[0].entry, 0
		}
	}
	return r
}
