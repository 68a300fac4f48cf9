// Package batch is the statistics of batch means: a window is cut into equal batches,
// and their figures show how precise the window's figure is, and whether it is still changing.
package batch

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Fewest is the shortest series whose noise can be told from its trend.
	Fewest = 8
	// usual is the number of batches that a longer series is joined into.
	usual = 20
)

// Batch is a sum over some number of things, such as latency over messages, or bytes over cycles.
type Batch struct{ Sum, Count float64 }

// Series is the batches of one figure, in order of time.
type Series []Batch

// Mean returns the figure of the whole series, or 0 if nothing was counted.
func (s Series) Mean() float64 {
	all := s.total()
	if all.Count == 0 {
		return 0
	}
	return all.Sum / all.Count
}

func (s Series) total() (all Batch) {
	for _, b := range s {
		all.Sum, all.Count = all.Sum+b.Sum, all.Count+b.Count
	}
	return all
}

// joined returns the series with neighbours joined, as far as that leaves n batches or more. A rest is left out.
func (s Series) joined(n int) (longer Series) {
	size := max(len(s)/n, 1)
	for part := range slices.Chunk(s[:len(s)-len(s)%size], size) {
		longer = append(longer, part.total())
	}
	return longer
}

// CI95 returns half the width of the 95% confidence interval of the mean, or 0 with one batch. Neighbouring
// batches may be alike, which makes the interval too narrow, so it is the wider of those from two lengths of batch.
func (s Series) CI95() float64 { return max(s.joined(usual).ci95(), s.joined(Fewest).ci95()) }

func (s Series) ci95() float64 {
	n, mean, count := float64(len(s)), s.Mean(), s.total().Count
	if n < 2 || count == 0 {
		return 0
	}
	var squares float64
	for _, b := range s {
		squares += square(b.Sum - float64(mean*b.Count))
	}
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * math.Sqrt(squares*n/(n-1)) / count
}

// Drifts reports whether the figure changes by more than a tolerance, in a way that noise does not
// explain: it follows a trend, wanders slowly, or starts far from where it stays. Among many
// series some look like that by chance, so it must be told how many are being asked about.
func (s Series) Drifts(tolerance float64, among int) bool {
	var means []float64
	for _, b := range s.joined(usual) {
		if b.Count != 0 {
			means = append(means, b.Sum/b.Count)
		}
	}
	return len(means) >= Fewest && (trends(means, tolerance) || wanders(means, tolerance, among) || startsApart(means, tolerance))
}

// trends reports whether a straight line through the means rises or falls beyond doubt.
// Such a trend may go on for many windows, so even a small one counts.
func trends(means []float64, tolerance float64) bool {
	const deviations, small = 5, 0.1
	times := floats.Span(make([]float64, len(means)), 0, 1)
	_, rise := stat.LinearRegression(times, means, nil, false)
	if math.Abs(rise) <= small*tolerance {
		return false
	}
	explained := square(stat.Correlation(times, means, nil))
	return explained*float64(len(means)-2) > deviations*deviations*(1-explained)
}

// wanders is von Neumann's test: steps between neighbours that are small beside the whole spread.
func wanders(means []float64, tolerance float64, among int) bool {
	n, variance := float64(len(means)), stat.Variance(means, nil)
	if math.Sqrt(12*variance) <= tolerance { // the height of a straight line with this variance
		return false
	}
	byChance := math.Sqrt((n-2)/(n*n-1)) * distuv.UnitNormal.Quantile(1-0.03/float64(among))
	return 1-stepVariance(means)/variance > byChance
}

// startsApart reports whether the first batches lie far from the rest, and move the mean.
func startsApart(means []float64, tolerance float64) bool {
	const deviations = 6
	whole := stat.Mean(means, nil)
	for cut := 1; cut <= len(means)/4; cut++ {
		head, rest := stat.Mean(means[:cut], nil), stat.Mean(means[cut:], nil)
		standardError := math.Sqrt(stepVariance(means[cut:]) * (1/float64(cut) + 1/float64(len(means)-cut)))
		if math.Abs(whole-rest) > tolerance/2 && math.Abs(head-rest) > deviations*standardError {
			return true
		}
	}
	return false
}

// stepVariance estimates the variance of the noise from the steps between neighbours, which a trend hardly inflates.
func stepVariance(means []float64) float64 {
	var squares float64
	for i := 1; i < len(means); i++ {
		squares += square(means[i] - means[i-1])
	}
	return squares / 2 / float64(len(means)-1)
}

// square has a conversion that forbids a fused multiply-add, which only some processors have.
func square(x float64) float64 { return float64(x * x) }
