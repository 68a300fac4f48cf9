package sizing

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

// A decision is what the trials of one size say of a target.
type decision int

// The decisions, from worst to best.
const (
	misses decision = iota
	undecided
	meets
)

// safeDeviations is how far inside its bound a figure must lie, in standard deviations between seeds.
// With the eight seeds that an answer usually has at least, 39 of 40 further seeds then meet the target too.
const safeDeviations = 2.5

// decide judges a target by its worst entry in each of some trials. With one trial, it goes by that run's own interval.
func (t Target) decide(trials []evidence) decision {
	if slices.ContainsFunc(trials, func(e evidence) bool { return e.unusable != "" }) {
		return misses
	}
	var margins, bestCases []float64
	var stdDev float64
	held := true // in every trial
	for _, e := range trials {
		margins, bestCases = append(margins, t.margin(e.value)), append(bestCases, max(t.margin(e.value), t.margin(e.value+e.upside)))
		stdDev, held = max(stdDev, e.stdDev), held && t.met(e)
	}
	mean, n := stat.Mean(margins, nil), float64(len(trials))
	if len(trials) == 1 || t.againstThrottling { // throttling is a matter of the long run, so the mean is enough
		switch {
		case held || mean > 0:
			return meets
		case mean > -safeDeviations*stdDev:
			return undecided
		}
		return misses
	}
	if slices.Min(margins) != slices.Max(margins) { // rounding must not invent a spread
		stdDev = stat.StdDev(margins, nil)
	}
	highest := stat.Mean(bestCases, nil) + distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.95)*stdDev/math.Sqrt(n)
	switch {
	case held && mean >= safeDeviations*stdDev:
		return meets
	case !held && highest <= 0:
		return misses
	}
	return undecided
}

// A judge says what a point's trials show. It runs nothing.
type judge struct {
	checks []Target // the user's targets, and then the one against throttling if there is one
	seeds  int      // of the search
	budget budget
}

// worst returns the evidence of a check's worst entry in each trial, worst first.
func (j *judge) worst(p point, check int) (all []evidence) {
	for _, t := range p.trials {
		all = append(all, j.checks[check].evidence(t.result)[0])
	}
	slices.SortStableFunc(all, j.checks[check].worstFirst)
	return all
}

// decisions has one for each check. Runs that were still changing, or have too few samples, show nothing to be met.
func (j *judge) decisions(p point) (all []decision) {
	_, canGrow := j.longer(p)
	changing := j.budget.mayLengthen && !j.dependable(p)
	for i, t := range j.checks {
		trials := j.worst(p, i)
		d := t.decide(trials)
		if len(p.trials) >= j.seeds && (changing || canGrow && trials[0].caveat != "") {
			d = min(d, undecided)
		}
		all = append(all, d)
	}
	return all
}

func (j *judge) decision(p point) decision { return slices.Min(j.decisions(p)) }

// missed lists the checks that a point is not known to meet.
func (j *judge) missed(p point) (checks []int) {
	for i, d := range j.decisions(p) {
		if d != meets {
			checks = append(checks, i)
		}
	}
	return checks
}

// dependable reports whether a point's runs were steady, or most of them changed too slowly to matter.
func (j *judge) dependable(p point) bool {
	return p.steady() || p.most(func(r *bench.Result) bool {
		return !slices.ContainsFunc(j.checks, func(t Target) bool { return !t.outlastsCreep(r) })
	})
}

// longer returns the next window for a point, if the budget allows one.
func (j *judge) longer(p point) (runs.Window, bool) {
	return j.budget.longer(p.trials[0], !j.dependable(p))
}

// hopeless reports whether one costly run misses a target by more than another seed could make up for.
func (j *judge) hopeless(first trial) bool {
	const far = 0.3 // of the bound
	return first.packets() > j.budget.cheap() && slices.ContainsFunc(j.checks, func(t Target) bool {
		e := t.evidence(first.result)[0]
		return e.unusable != "" || t.margin(e.value+e.upside) < -far*math.Abs(t.Bound)-2*safeDeviations*e.stdDev
	})
}

// unmeasured is the shortfall of a figure that proves nothing, which is more than that of any other.
const unmeasured = 1000

// shortfall adds up how far a point is from each target, as a share of its bound.
func (j *judge) shortfall(p point) (sum float64) {
	for i := range j.checks {
		sum += max(0, -j.margins(p, i)[0])
	}
	if sum > 0 && j.budget.mayLengthen && !p.steady() { // it may miss by far more
		sum += unmeasured
	}
	return sum
}

// nearest returns the first of some points that comes as near to the targets as any, give or take a stray packet.
func (j *judge) nearest(points []point) int {
	const stray = 5e-4
	least := math.Inf(1)
	for _, p := range points {
		least = min(least, j.shortfall(p))
	}
	return slices.IndexFunc(points, func(p point) bool { return j.shortfall(p) <= least+stray })
}

// noWorse reports whether a point misses the targets by much the same as another, or less.
func (j *judge) noWorse(p, other point) bool {
	const alike = 1.05
	return j.shortfall(p) <= alike*j.shortfall(other) || j.shortfall(other) >= unmeasured
}

// margins returns how far each trial is on the right side of a check's bound, as a share of the bound.
func (j *judge) margins(p point, check int) (all []float64) {
	t := j.checks[check]
	for _, e := range j.worst(p, check) {
		margin := -float64(unmeasured)
		if e.unusable == "" {
			margin = max(t.margin(e.value)/cmp.Or(math.Abs(t.Bound), 1), -unmeasured/2)
		}
		all = append(all, margin)
	}
	return all
}

// room returns the mean of a check's margins.
func (j *judge) room(p point, check int) float64 { return stat.Mean(j.margins(p, check), nil) }

// spread returns the room that a check needs, for the differences between a point's seeds.
func (j *judge) spread(p point, check int) float64 {
	margins := slices.DeleteFunc(j.margins(p, check), func(m float64) bool { return m == -unmeasured })
	if len(margins) < 2 || j.checks[check].againstThrottling {
		return 0
	}
	return safeDeviations * stat.StdDev(margins, nil)
}
