package scenario

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	switchLifetimeKey = "lifetimes.switch"
	headLifetimeKey   = "lifetimes.head_of_queue"
	stallCountKey     = "lifetimes.stall_count"
)

var defaultLifetimes = sim.Lifetimes{StallCount: sim.MaxStallCount}

var lifetimeKeys = []portKey{
	keyOf(switchLifetimeKey, timeOr(never, sim.MaxLifetime), func(d *draft) *units.Duration { return &d.Lanes.Lifetimes.Switch }),
	keyOf(headLifetimeKey, timeOr(never, sim.MaxLifetime), func(d *draft) *units.Duration { return &d.Lanes.Lifetimes.HeadOfQueue }),
	keyOf(stallCountKey, func(v value) int { return v.count(0, 0, sim.MaxStallCount) }, func(d *draft) *int { return &d.Lanes.Lifetimes.StallCount }),
}

// ModelLifetimes returns the port's lifetimes as an engine takes them: the zero value if it has none.
func (l *Lanes) ModelLifetimes() sim.Lifetimes {
	if l.Lifetimes.HeadOfQueue == 0 {
		return sim.Lifetimes{Switch: l.Lifetimes.Switch}
	}
	return l.Lifetimes
}

func (r *resolver) adviseLifetimes() {
	cabled, run := r.cabled(), r.Run.Warmup+r.Run.Duration
	stalls := slices.ContainsFunc(cabled, func(d *draft) bool { return d.Lanes.Lifetimes.HeadOfQueue != 0 })
	for _, d := range cabled {
		l := d.Lanes.Lifetimes
		if l.StallCount != defaultLifetimes.StallCount && !stalls {
			d.origins[stallCountKey].warn("it has no effect without a head-of-queue lifetime", "set "+headLifetimeKey+", or remove the key")
		}
		if pipeline := r.Chip.Clock.Duration(d.chip.Pipeline.Tick()); l.Switch != 0 && l.Switch <= pipeline {
			d.origins[switchLifetimeKey].warn("the pipeline alone takes "+quantity.FormatDuration(pipeline)+", so every packet is discarded",
				"raise it; the least that OpenSM can set is 4.096us")
		}
		key, shortest := switchLifetimeKey, l.Switch
		if shortest == 0 || l.HeadOfQueue != 0 && l.HeadOfQueue < shortest {
			key, shortest = headLifetimeKey, l.HeadOfQueue
		}
		if r.Run.endsBy(shortest) {
			d.origins[key].warn("it outlasts the run of "+quantity.FormatDuration(run)+", so it discards nothing, yet keeps a deadlock from being reported as one",
				"shorten it, raise run.duration, or write "+never)
		}
	}
}

// withLifetimes fills in a port's keys under a prefix. They stay out while no port uses them.
func (s *Scenario) withLifetimes(o object, prefix string, l sim.Lifetimes) object {
	if !s.anyPort(func(p *Port) bool { return p.Lanes.Lifetimes != defaultLifetimes }) {
		return o
	}
	return o.with(member{prefix + "lifetimes", object{
		{"switch", formatTimeOr(never, l.Switch)}, {"head_of_queue", formatTimeOr(never, l.HeadOfQueue)}, {"stall_count", l.StallCount},
	}})
}
