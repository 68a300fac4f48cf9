package scenario

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// MaxSlices is the most slices of a result's timeline. It is even, so that they can be joined in pairs.
const MaxSlices = 2000

const untilDone = "until-done"

// Run says which part of a simulation is measured.
type Run struct {
	Warmup    units.Duration
	Duration  units.Duration // follows the warm-up; 0 with UntilDone
	Interval  units.Duration // of the timeline; 0 leaves it to the run
	UntilDone bool           // it ends with the collectives and the finite entries, and Warmup is 0
	Seed      uint64

	AutoWarmup, AutoDuration bool  // the run finds that time itself, and its field is 0
	MaxPackets               int64 // bounds the work of finding them; 0 until a plan gives it its default
}

func (r *Run) keys() schema.Keys {
	seed := schema.Count[uint64](0, math.MaxInt64).Printed(func(seed uint64) any {
		if seed > 1<<53 { // many readers of JSON would round it
			return strconv.FormatUint(seed, 10)
		}
		return seed
	})
	return schema.Keys{
		schema.Of("warmup", &r.Warmup, timeOrWord(0, []string{auto}, &r.AutoWarmup), "Not measured. With `auto` it lasts [until the network is steady](settling.md)").
			Default(auto).Version1("20us"),
		schema.Of("duration", &r.Duration, timeOrWord(units.Nanosecond, []string{auto, untilDone}, &r.AutoDuration, &r.UntilDone), "The measured window, after the warm-up").
			Default(auto).Version1("200us"),
		schema.Of("seed", &r.Seed, seed, "The seed of every random draw").Default("1"),
		schema.Of("interval", &r.Interval, schema.Or(schema.Time(units.Nanosecond, MaxTime), auto),
			"A slice of the result's timeline, which has at most 2000. With an `auto` duration it doubles as needed").Optional(),
		schema.Of("max_packets", &r.MaxPackets, schema.Count[int64](1000, 1e12), "The most work that finding a window may take").
			Otherwise("8 million, or 1000 a host if that is more").Shown(r.Auto),
	}
}

// timeOrWord returns the kind of a time, or of a word that sets its flag. A misspelt word is pointed out.
func timeOrWord(least units.Duration, words []string, flags ...*bool) schema.Kind[units.Duration] {
	time := schema.Time(least, MaxTime)
	k := time
	for _, word := range words {
		k = k.Also(word, 0)
	}
	return k.ReadBy(func(v schema.Value) units.Duration {
		if i := slices.IndexFunc(words, v.Is); i >= 0 {
			*flags[i] = true
			return 0
		}
		if _, err := quantity.ParseDuration(v.Text()); err != nil {
			if word := schema.Nearest(v.Text(), words); word != "" {
				v.Fail(quantity.Quote(v.Text())+" is not a time", "did you mean "+word+"?")
			}
		}
		return time.Read(v)
	}).Printed(func(t units.Duration) any {
		if i := slices.IndexFunc(flags, func(flag *bool) bool { return *flag }); i >= 0 {
			return words[i]
		}
		return time.Print(t)
	})
}

// read makes a run without a duration last until done if there is a fixed amount of work. otherWork is packets, collectives or workloads.
func (r *Run) read(v schema.Value, traffic []Traffic, otherWork bool) {
	r.keys().Read(v)
	warmup, duration := v.Get("warmup"), v.Get("duration")
	open := !duration.Given() || duration.Is(auto)
	counted := otherWork || slices.ContainsFunc(traffic, func(t Traffic) bool { return t.Messages != 0 || t.File != "" })
	if r.UntilDone || open && counted {
		switch {
		case counted || slices.ContainsFunc(traffic, func(t Traffic) bool { return t.Finite() }):
		case len(traffic) == 0:
			duration.Fail("there is no traffic to wait for", "give a time, such as 200us")
		default:
			duration.Fail(traffic[0].Where.Key+" never ends, and there is no finite work to wait for", "give an entry messages or stop, or give the run a time")
		}
		switch {
		case !warmup.Given() || r.Warmup == 0:
		case !open:
			warmup.Fail("a run until done has no warm-up", "set it to 0, or give run.duration a time")
		default:
			warmup.Warn("it has no effect: there is finite work, so the run lasts until that is done, with no warm-up", "remove it, or give run.duration a time")
		}
		r.UntilDone, r.Warmup, r.Duration, r.AutoWarmup, r.AutoDuration = true, 0, 0, false, false
	}
	switch interval, least := v.Get("interval"), (r.Duration+MaxSlices-1)/MaxSlices; {
	case r.Interval == 0:
	case r.Interval < least:
		interval.Fail(fmt.Sprintf("it cuts run.duration into more than %d slices", MaxSlices), "give at least "+quantity.FormatDuration(least))
	case r.Duration != 0 && r.Interval > r.Duration:
		interval.Warn("it is longer than run.duration, so the timeline has one slice", "shorten it, or leave it out")
	}
}

// Auto reports whether the run has to find a part of its window.
func (r *Run) Auto() bool { return r.AutoWarmup || r.AutoDuration }

// Timed reports whether the run's end is known beforehand.
func (r *Run) Timed() bool { return !r.UntilDone && !r.Auto() }

// End returns when a timed run ends.
func (r *Run) End() units.Duration { return r.Warmup + r.Duration }

// EndsBy reports whether the run is known to be over at a time.
func (r *Run) EndsBy(at units.Duration) bool { return r.Timed() && at >= r.End() }

// Fixed returns the run with a window in place of auto. The timeline's slices double until it holds few enough.
func (r *Run) Fixed(warmup, duration units.Duration) Run {
	fixed := Run{Warmup: warmup, Duration: duration, Interval: r.Interval, Seed: r.Seed}
	for fixed.Interval != 0 && fixed.Interval*MaxSlices < duration {
		fixed.Interval *= 2
	}
	return fixed
}
