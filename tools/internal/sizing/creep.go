package sizing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
)

// creepWindows is for how many more windows a figure is taken to go on creeping.
const creepWindows = 10

// outlastsCreep reports whether a run that was not steady would still meet a target, if
// its figure went on changing. Deep buffers creep for very long, often to no effect on the target.
func (t Target) outlastsCreep(r *bench.Result) bool {
	// Only traffic has a timeline to go by. Behind a growing backlog, throughput falls only once the buffers are full.
	if !r.Window.Creeping || t.figure.Scope != figure.Traffic || slices.ContainsFunc(r.Traffic, backlogGrows) {
		return r.Window.Steady
	}
	return !slices.ContainsFunc(t.evidence(r), func(e evidence) bool {
		line := r.Timeline.Traffic[slices.IndexFunc(r.Timeline.Traffic, func(l bench.TimelineEntry) bool { return l.Name == e.entry })]
		series := line.Throughput
		if t.Unit == figure.Nanoseconds {
			series = line.LatencyNS
		}
		return !t.holds(e.value * (1 + creepWindows*change(series)))
	})
}

// change returns by what share of its mean a series moves from end to end, or NaN if that cannot be told.
func change(series []float64) float64 {
	half := len(series) / 2
	if half == 0 {
		return math.NaN()
	}
	return 2 * (stat.Mean(series[half:], nil) - stat.Mean(series[:half], nil)) / stat.Mean(series, nil)
}
