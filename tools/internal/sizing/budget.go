package sizing

import (
	"cmp"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/runs"
)

const (
	// countWindow is the duration for targets on counts, which grow with it, if the scenario gives none.
	countWindow = "200us"
	// A window is lengthened by a factor from leastLonger to mostLonger at a time, and no further than longestWindow.
	leastLonger, mostLonger = 2, 6
	longestWindow           = 10 * units.Second
)

// A budget says how long the runs of a search are, and may become. Work is counted in packets.
type budget struct {
	given       runs.Window // the scenario's own
	first       runs.Window // of a size's first run
	mayLengthen bool        // a longer window would ask the same question
	stopNS      float64     // by which a longer window must end, because the traffic changes then
	maxPackets  int64       // run.max_packets
}

func newBudget(s *bench.Scenario, targets []Target) (budget, error) {
	open, err := s.With("run.warmup=" + runs.Auto) // a scenario shows its limit only while its window is auto
	if err != nil {
		return budget{}, err
	}
	given, givenErr := runs.SettingsOf(s)
	limits, err := runs.SettingsOf(open)
	b := budget{given: given.Window, first: given.Window, stopNS: s.StationaryNS(), maxPackets: limits.MaxPackets}
	counts := slices.ContainsFunc(targets, func(t Target) bool { return t.Unit == figure.Count && t.Bound != 0 })
	b.mayLengthen = b.stopNS != 0 && !counts
	if counts && b.first.Duration == runs.Auto {
		b.first.Duration = countWindow
	}
	return b, cmp.Or(givenErr, err)
}

// usual returns the work that one run may take only to sharpen its figures.
func (b budget) usual() int64 { return b.maxPackets / 4 }

// cheap returns the work that is not worth saving.
func (b budget) cheap() float64 { return float64(b.maxPackets) / 16 }

// longer returns the window to try after a trial's, if the budget allows one. If the trial's
// figures were still changing, its window becomes warm-up, and the run may take all of run.max_packets.
func (b budget) longer(t trial, changing bool) (w runs.Window, possible bool) {
	if !b.mayLengthen {
		return w, false
	}
	warmup, duration := t.window.Times()
	rate, limit := t.packets()/float64(warmup+duration), float64(b.usual())
	if changing {
		warmup, limit = warmup+duration, float64(b.maxPackets)
	}
	most := min(limit/rate-float64(warmup), float64(longestWindow), b.stopNS*float64(units.Nanosecond)-float64(warmup))
	factor := min(math.Floor(most/float64(duration)), mostLonger)
	w = runs.Window{Warmup: quantity.FormatDuration(warmup), Duration: quantity.FormatDuration(units.Duration(max(factor, 1)) * duration)}
	return w, factor >= leastLonger
}
