// Package tail turns a histogram of latencies into a curve against percentile, which is small enough to keep for many runs.
package tail

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Point is the latency at a percentile. Nines is 1 at p90, 2 at p99 and so on.
type Point struct{ Nines, NS float64 }

// Curve runs from the fastest message to the slowest. All its points but the last are evenly spaced.
type Curve []Point

// Of returns the curve of an entry's messages, or nil if none arrived.
func Of(l sim.Latencies, clock units.Frequency) Curve {
	const perNine = 25
	if l.Arrived.Count() == 0 {
		return nil
	}
	ns := func(t units.Tick) float64 { return clock.Duration(t).Nanoseconds() }
	last, curve := math.Log10(float64(l.Arrived.Count())), Curve{{0, ns(l.Arrived.Min())}}
	for i := 1.0; i/perNine < last; i++ {
		curve = append(curve, Point{i / perNine, ns(l.Percentile(100 - 100/math.Pow(10, i/perNine)))})
	}
	return append(curve, Point{last, ns(l.WithPending.Max())})
}

// Mean returns the mean of some curves at each percentile that all of them reach, or nil if one is nil.
func Mean(curves []Curve) Curve {
	mean := slices.Clone(slices.MinFunc(curves, func(a, b Curve) int { return len(a) - len(b) }))
	for i := range mean {
		mean[i].NS = 0
		for _, c := range curves {
			mean[i].NS += c[i].NS / float64(len(curves))
		}
	}
	return mean
}
