package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is a figure's mean over runs with different seeds.
type Estimate struct {
	Mean float64 `json:"mean"`
	// CI95 is half the width of the 95% confidence interval, or nil if there is none.
	CI95 *float64 `json:"ci95"`
	// TooFewSamples is set if it was for some seed.
	TooFewSamples bool `json:"-"`
}

// Combine sums up one entry's readings, one for each seed. The interval is Student's, or with
// one seed the run's own. It returns nil if a reading is missing, since the others would mislead.
func Combine(seeds []Reading) *Estimate {
	var e Estimate
	var values []float64
	for _, r := range seeds {
		if r.Missing != "" {
			return nil
		}
		values = append(values, r.Value)
		e.TooFewSamples = e.TooFewSamples || r.TooFewSamples
	}
	switch n := float64(len(values)); {
	case n == 0:
		return nil
	case n == 1:
		e.Mean, e.CI95 = values[0], seeds[0].CI95
	case slices.Min(values) == slices.Max(values): // rounding must not invent a spread
		e.Mean, e.CI95 = values[0], new(0.0)
	default:
		mean, deviation := stat.MeanStdDev(values, nil)
		t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
		e.Mean, e.CI95 = mean, new(t*deviation/math.Sqrt(n))
	}
	return &e
}
