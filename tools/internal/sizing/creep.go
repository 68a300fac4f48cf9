package sizing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ibchip/ibchip/bench"
)

// creepWindows is for how many more windows a figure is taken to go on creeping.
const creepWindows = 10

// outlastsCreep reports whether a run that was not steady would still meet a target, if
// its figure went on changing. Deep buffers creep for very long, often to no effect on the target.
func (t Target) outlastsCreep(r *bench.Result) bool {
	// Behind a growing backlog, throughput falls only once the buffers are full.
	if !r.Window.Creeping || slices.ContainsFunc(r.Traffic, backlogGrows) {
		return r.Window.Steady
	}
	return !slices.ContainsFunc(t.read(r), func(one reading) bool {
		line := r.Timeline.Traffic[slices.IndexFunc(r.Timeline.Traffic, func(e bench.TimelineEntry) bool { return e.Name == one.entry })]
		series := line.Throughput
		if t.Unit == Nanoseconds {
			series = line.LatencyNS
		}
		return !t.holds(one.value * (1 + creepWindows*change(series)))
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

// backlogGrows goes by the interval, since such a latency is the only one to have none. A sender at load 1 has no backlog.
func backlogGrows(t bench.TrafficResult) bool {
	return t.Saturated && t.CI95 != nil && t.CI95.Latency == nil
}

// dependable reports whether a point's runs were steady, or most of them changed too slowly to matter.
func (s *search) dependable(p point) bool {
	if steady(p.trials) {
		return true
	}
	doubtful := slices.DeleteFunc(slices.Clone(p.trials), func(one trial) bool {
		return !slices.ContainsFunc(s.checks, func(t Target) bool { return !t.outlastsCreep(one.result) })
	})
	return 2*len(doubtful) < len(p.trials)
}
