package scenario

import (
	"math"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	defaultWarmup   = 20 * units.Microsecond
	defaultDuration = 200 * units.Microsecond
	untilDone       = "until-done"
)

// Run is the timeline.
type Run struct {
	Warmup    units.Duration
	Duration  units.Duration // follows the warm-up; 0 with UntilDone
	Interval  units.Duration // of the timeline; 0 leaves it to the run
	UntilDone bool           // it ends with the collectives and the finite entries, and Warmup is 0
	Seed      uint64
}

func (r *resolver) readRun() {
	v := r.root.get("run")
	warmup, duration := v.get("warmup"), v.get("duration")
	r.Run = Run{
		Warmup:    r.migrated(warmup, "run.warmup").time(defaultWarmup, 0, maxTime),
		UntilDone: duration.is(untilDone) || !duration.given() && r.hasWork(func(t Traffic) bool { return t.Messages != 0 }),
		Seed:      uint64(v.get("seed").count64(1, 0, math.MaxInt64)),
	}
	if !r.Run.UntilDone {
		if text, ok := duration.text(); ok && nearest(text, []string{untilDone}) != "" {
			duration.fail(quantity.Quote(text)+" is not a time", "did you mean "+untilDone+"?")
		}
		r.Run.Duration = r.migrated(duration, "run.duration").time(defaultDuration, units.Nanosecond, maxTime)
		return
	}
	switch {
	case r.hasWork(func(t Traffic) bool { return t.Finite() }):
	case len(r.Traffic) == 0:
		duration.fail("there is no traffic to wait for", "give a time, such as 200us")
	default:
		duration.fail(r.entries[0].key+" never ends, and there is no finite work to wait for", "give an entry messages or stop, or give the run a time")
	}
	switch {
	case !warmup.given() || r.Run.Warmup == 0:
	case duration.given():
		warmup.fail("a run until done has no warm-up", "set it to 0, or give run.duration a time")
	default:
		warmup.warn("it has no effect: there is finite work, so the run lasts until that is done, with no warm-up",
			"remove it, or give run.duration a time")
	}
	r.Run.Warmup = 0
}

// hasWork reports whether there is a collective, or a traffic entry that ends in the given way.
func (r *resolver) hasWork(ends func(Traffic) bool) bool {
	return len(r.Collectives) > 0 || slices.ContainsFunc(r.Traffic, ends)
}

func (r *Run) object() object {
	duration, seed := untilDone, member{"seed", r.Seed}
	if !r.UntilDone {
		duration = quantity.FormatDuration(r.Duration)
	}
	if r.Seed > 1<<53 { // many readers of JSON would round it
		seed.value = strconv.FormatUint(r.Seed, 10)
	}
	o := object{{"warmup", quantity.FormatDuration(r.Warmup)}, {"duration", duration}, seed}
	if r.Interval != 0 {
		o = append(o, member{"interval", quantity.FormatDuration(r.Interval)})
	}
	return o
}
