package sizing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A decision is what some runs of one size say of a target.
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

// decide judges a target by its worst reading in each of some trials. With one trial, it goes by that reading and its own interval.
func (t Target) decide(readings []reading) decision {
	if slices.ContainsFunc(readings, func(r reading) bool { return r.void != "" }) {
		return misses
	}
	var margins, hopes []float64
	var noise float64
	held := true
	for _, r := range readings {
		margins, hopes = append(margins, t.margin(r.value)), append(hopes, max(t.margin(r.value), t.margin(r.value+r.hope)))
		noise, held = max(noise, r.grain), held && t.met(r)
	}
	mean, n := stat.Mean(margins, nil), float64(len(readings))
	if len(readings) == 1 || t.figure.longRun {
		if held || mean > 0 {
			return meets
		}
		if mean > -safeDeviations*noise {
			return undecided
		}
		return misses
	}
	if slices.Min(margins) != slices.Max(margins) { // rounding must not invent a spread
		noise = stat.StdDev(margins, nil)
	}
	highest := stat.Mean(hopes, nil) + distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.95)*noise/math.Sqrt(n)
	switch {
	case held && mean >= safeDeviations*noise:
		return meets
	case !held && highest <= 0:
		return misses
	}
	return undecided
}

// farMiss reports whether a reading misses by more than any other seed could make up for.
func (t Target) farMiss(r reading) bool {
	const far = 0.3
	return r.void != "" || t.margin(r.value+r.hope) < -far*math.Abs(t.Bound)-2*safeDeviations*r.grain
}
