package scenario

import (
	"math"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	auto      = "auto"
	untilDone = "until-done"

	// MaxTime is the longest warm-up, and the longest window.
	MaxTime = maxTime

	// The default of run.max_packets is the larger of these.
	defaultMaxPackets = 8_000_000
	maxPacketsPerHost = 1000
)

// Run says which part of a simulation is measured.
type Run struct {
	Warmup    units.Duration
	Duration  units.Duration // follows the warm-up; 0 with UntilDone
	Interval  units.Duration // of the timeline; 0 leaves it to the run
	UntilDone bool           // it ends with the collectives and the finite entries, and Warmup is 0
	Seed      uint64

	AutoWarmup, AutoDuration bool  // the run finds that time itself, and its field is 0
	MaxPackets               int64 // bounds the work of finding them
}

// Auto reports whether the run has to find a part of its window.
func (r *Run) Auto() bool { return r.AutoWarmup || r.AutoDuration }

// end returns when the run ends, if that is known beforehand.
func (r *Run) end() (at units.Duration, known bool) {
	return r.Warmup + r.Duration, !r.UntilDone && !r.Auto()
}

// endsBy reports whether the run is known to be over at a time.
func (r *Run) endsBy(at units.Duration) bool {
	end, known := r.end()
	return known && at >= end
}

// Fixed returns the run with a window in place of auto. The timeline's slices double until it holds few enough.
func (r *Run) Fixed(warmup, duration units.Duration) Run {
	fixed := Run{Warmup: warmup, Duration: duration, Interval: r.Interval, Seed: r.Seed}
	for fixed.Interval != 0 && fixed.Interval*MaxSlices < duration {
		fixed.Interval *= 2
	}
	return fixed
}

func (r *resolver) readRun() {
	v := r.root.get("run")
	warmup, duration := v.get("warmup"), v.get("duration")
	open := !duration.given() || duration.is(auto)
	r.Run = Run{
		UntilDone:  duration.is(untilDone) || open && r.hasWork(func(t Traffic) bool { return t.Messages != 0 }),
		Seed:       uint64(v.get("seed").count64(1, 0, math.MaxInt64)),
		MaxPackets: v.get("max_packets").count64(max(defaultMaxPackets, maxPacketsPerHost*int64(r.Fabric.Hosts)), 1000, 1e12),
	}
	if !r.Run.UntilDone {
		r.Run.Warmup, r.Run.AutoWarmup = r.migrated(warmup, "run.warmup").timeOrAuto(0, auto)
		r.Run.Duration, r.Run.AutoDuration = r.migrated(duration, "run.duration").timeOrAuto(units.Nanosecond, auto, untilDone)
		return
	}
	switch {
	case r.hasWork(func(t Traffic) bool { return t.Finite() }):
	case len(r.Traffic) == 0:
		duration.fail("there is no traffic to wait for", "give a time, such as 200us")
	default:
		duration.fail(r.entries[0].key+" never ends, and there is no finite work to wait for", "give an entry messages or stop, or give the run a time")
	}
	switch given, _ := warmup.timeOrAuto(0, auto); {
	case given == 0:
	case !open:
		warmup.fail("a run until done has no warm-up", "set it to 0, or give run.duration a time")
	default:
		warmup.warn("it has no effect: there is finite work, so the run lasts until that is done, with no warm-up",
			"remove it, or give run.duration a time")
	}
}

// timeOrAuto reads a time, or auto, which is the default. A misspelling of one of the words is pointed out.
func (v value) timeOrAuto(least units.Duration, words ...string) (time units.Duration, isAuto bool) {
	text, given := v.text()
	if !given || v.is(auto) {
		return 0, true
	}
	if _, err := quantity.ParseDuration(text); err != nil {
		if word := nearest(text, words); word != "" {
			v.fail(quantity.Quote(text)+" is not a time", "did you mean "+word+"?")
		}
	}
	return v.time(least, least, maxTime), false
}

// hasWork reports whether there is a collective, or a traffic entry that ends in the given way.
func (r *resolver) hasWork(ends func(Traffic) bool) bool {
	return len(r.Collectives) > 0 || slices.ContainsFunc(r.Traffic, ends)
}

func (r *Run) object() object {
	warmup, duration, seed := quantity.FormatDuration(r.Warmup), quantity.FormatDuration(r.Duration), member{"seed", r.Seed}
	if r.AutoWarmup {
		warmup = auto
	}
	if r.AutoDuration {
		duration = auto
	} else if r.UntilDone {
		duration = untilDone
	}
	if r.Seed > 1<<53 { // many readers of JSON would round it
		seed.value = strconv.FormatUint(r.Seed, 10)
	}
	o := object{{"warmup", warmup}, {"duration", duration}, seed}
	if r.Interval != 0 {
		o = append(o, member{"interval", quantity.FormatDuration(r.Interval)})
	}
	if r.Auto() {
		o = append(o, member{"max_packets", r.MaxPackets})
	}
	return o
}
