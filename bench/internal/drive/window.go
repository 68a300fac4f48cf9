package drive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/batch"
	"github.com/ibchip/ibchip/bench/internal/deadlock"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// The first window is usualWindow, unless that holds fewer or more packets than these.
	usualWindow    = 200 * units.Microsecond
	shortestWindow = 10 * units.Microsecond
	fewestPackets  = 20_000
	mostPackets    = 250_000
	warmupsInFirst = 10 // the first warm-up is that much shorter
	// A window is this many times as long as an episode in it, so that the intervals cover what the episode does to a figure.
	episodesInWindow = 4

	// Each window is longer than the last by what it seems to need, within these factors.
	leastGrowth, mostGrowth = 2, 16
	margin                  = 1.5
	// A run spends this share of run.max_packets on what is only good to have.
	spareShare = 1.0 / 8
	p99Samples = 1000
	// Time costs a run something even while no packet moves: this many cycles count as a packet from each host.
	idleCycles = 8192
)

// window is a warm-up and the duration that follows it.
type window struct{ warmup, duration units.Duration }

// windowSearch measures ever longer windows until one is settled. What came before a window is its warm-up,
// unless the warm-up is given or must end before an episode; the simulation then starts again.
type windowSearch struct {
	plan     *plan.Plan
	options  Options
	run      *scenario.Run
	schedule plan.Schedule

	attempt  *simulation
	rate     float64 // of work: packets per picosecond
	spent    float64 // packets
	progress float64 // at the start of the window under way
}

// FindWindow returns the plan with the first window that is settled, or else with the last that run.max_packets
// allows. If it has simulated that very window, it returns its figures too. No probe sees the search.
func FindWindow(ctx context.Context, p *plan.Plan, o Options) (*plan.Plan, *measure.Figures, error) {
	w := &windowSearch{plan: p, options: o, run: &p.Run, schedule: p.Schedule()}
	w.options.Probe = nil
	if o.Progress != nil { // nobody knows how many windows it takes, so each gets half of what is left
		w.options.Progress = func(fraction float64) { o.Progress(w.progress + (1-w.progress)*fraction/2) }
	}
	if err := w.restart(); err != nil {
		return nil, nil, err
	}
	w.rate = w.idleRate() + offeredPackets(w.attempt, p)
	next := w.first()
	// Before an episode the warm-up is as long as it can be.
	for more := w.run.AutoDuration || !w.schedule.HasEpisode; more; {
		f, err := w.measure(ctx, next)
		if err != nil {
			return nil, nil, err
		}
		var longer window
		longer, more = w.after(next, f)
		if more {
			next = longer
		} else if w.run.AutoDuration || next.duration == w.run.Duration || f.Interrupted {
			return f.Plan, f, nil
		}
	}
	return w.planWith(w.beforeStop(window{next.warmup, w.run.Duration})), nil, nil
}

// planWith returns the plan with a fixed window. Nothing else is worked out again.
func (w *windowSearch) planWith(fixed window) *plan.Plan {
	p := *w.plan
	p.Run = w.run.Fixed(fixed.warmup, fixed.duration)
	return &p
}

// restart begins a new simulation at time zero.
func (w *windowSearch) restart() (err error) {
	w.attempt, err = newSimulation(w.plan, w.options)
	return err
}

// idleRate returns the work that time alone costs, in packets per picosecond.
func (w *windowSearch) idleRate() float64 {
	return float64(len(w.attempt.net.Hosts)) / float64(w.attempt.net.Clock.Duration(units.Cycle(idleCycles).Tick()))
}

// offeredPackets returns about how many packets the traffic would deliver in a picosecond, if nothing held it up.
func offeredPackets(attempt *simulation, s *plan.Plan) (rate float64) {
	for i := range s.Traffic {
		plan := attempt.hosts.Plan(i)
		load := plan.Load
		if plan.Period != 0 {
			load *= float64(plan.Burst) / float64(plan.Period)
		}
		for _, sender := range attempt.hosts.Senders(i, 0) {
			packetTicks := min(sender.Pace.Mean, float64(sender.Pace.LongPacket)) * sender.Pace.TicksPerByte
			rate += load * float64(plan.Copies(sender.Host)) / packetTicks
		}
	}
	return rate * float64(s.Chip.Clock) / float64(units.GHz)
}

// lasting returns the time in which the run does so much work.
func (w *windowSearch) lasting(packets float64) units.Duration {
	return units.Duration(max(0, min(packets/w.rate, float64(scenario.MaxTime))))
}

// first returns the window to try first.
func (w *windowSearch) first() window {
	c, half := &w.schedule, w.lasting(float64(w.run.MaxPackets)/2)
	duration := max(min(max(usualWindow, w.lasting(fewestPackets)), w.lasting(mostPackets)), shortestWindow)
	warmup := c.LastStart + roundUp(max(duration/warmupsInFirst, shortestWindow/2), c.Period)
	periods := units.Duration(batch.Fewest)
	if c.HasEpisode {
		// The window shows some of the time before the episode.
		before := duration / episodesInWindow
		if !w.run.AutoDuration {
			before = w.run.Duration / episodesInWindow
		}
		warmup, periods = max(c.EpisodeStart-min(c.EpisodeStart/2, before), min(c.FirstStart, c.EpisodeStart)), 2*periods
	} else if c.Stop != 0 {
		warmup = min(warmup, c.LastStart+(c.Stop-c.LastStart)/4)
	}
	warmup = min(warmup, c.FirstStart+half, scenario.MaxTime)
	if !w.run.AutoWarmup {
		warmup = w.run.Warmup
	}
	if c.HasEpisode {
		duration = max(duration, episodesInWindow*(c.EpisodeEnd-warmup))
	}
	duration = roundUp(max(duration, periods*c.Period), c.Period)
	if duration > half {
		duration = roundDown(half, c.Period)
	}
	return w.beforeStop(window{warmup, duration})
}

// beforeStop moves a window, or cuts it short, so that it ends when the traffic stops at the latest.
func (w *windowSearch) beforeStop(next window) window {
	c := &w.schedule
	if c.Stop == 0 || next.warmup+next.duration <= c.Stop {
		return next
	}
	if w.run.AutoWarmup {
		next.warmup = min(next.warmup, max(c.Stop-next.duration, c.LastStart+(c.Stop-c.LastStart)/4))
	}
	if w.run.AutoDuration && next.warmup < c.Stop {
		next.duration = max(c.Stop-next.warmup, units.Nanosecond)
	}
	return next
}

// after returns the window to try next, if the last needs one and there is work left for it.
func (w *windowSearch) after(last window, f *measure.Figures) (next window, found bool) {
	c, left := &w.schedule, float64(w.run.MaxPackets)-w.spent
	growth := min(max(margin*f.Settling.Longer, leastGrowth), mostGrowth)
	switch good := f.Settling.Settled || !w.run.AutoDuration && f.Settling.Steady; {
	case f.Status != result.StatusOK && f.Status != result.StatusSaturated, c.Stop != 0 && last.warmup+last.duration >= c.Stop:
		return next, false
	case good && !w.wantsMore(f):
		return next, false
	case good:
		left, growth = spareShare*float64(w.run.MaxPackets)-w.spent, episodesInWindow
	}
	next = window{w.warmupAfter(last), roundUp(units.Duration(growth*float64(last.duration)), c.Period)}
	if next.warmup == last.warmup && w.run.AutoWarmup {
		left -= w.rate * float64(max(0, last.warmup-c.FirstStart)) // to simulate it again
	}
	if most := w.lasting(left); next.duration > most {
		next.duration = roundDown(most, c.Period)
	}
	return w.beforeStop(next), next.duration > last.duration && next.warmup <= scenario.MaxTime
}

// wantsMore reports whether a longer window would add to a settled one: samples for a p99, or time for a credit loop to lock.
func (w *windowSearch) wantsMore(f *measure.Figures) bool {
	scarce := func(e *measure.Entry) bool {
		return e.Latency.Samples > 0 && e.Latency.Samples < p99Samples && !e.Plan.Finite()
	}
	return w.run.AutoDuration && (!w.schedule.HasEpisode && slices.ContainsFunc(f.Entries, scarce) || deadlock.Risk(w.plan) != nil)
}

// warmupAfter returns the next warm-up: all that has been simulated, unless it is given or must end before an episode.
func (w *windowSearch) warmupAfter(last window) units.Duration {
	if !w.run.AutoWarmup || w.schedule.HasEpisode {
		return last.warmup
	}
	since := min(w.schedule.LastStart, last.warmup)
	return since + roundUp(w.attempt.now()-since, 0)
}

// measure simulates a window, and adds it to the work spent.
func (w *windowSearch) measure(ctx context.Context, next window) (*measure.Figures, error) {
	if w.attempt.net.Clock.Cycles(next.warmup) < w.attempt.clock.now {
		if err := w.restart(); err != nil {
			return nil, err
		}
	}
	from := max(w.attempt.now(), min(w.schedule.FirstStart, next.warmup))
	before := w.attempt.packets()
	f, err := w.attempt.measure(ctx, w.planWith(next))
	if err != nil {
		return nil, err
	}
	simulated := float64(next.warmup + next.duration - from)
	w.rate = w.idleRate() + float64(w.attempt.packets()-before)/simulated
	if !w.run.AutoWarmup { // what the scenario asks for is not the search's work
		simulated = float64(next.duration)
	}
	w.spent, w.progress = w.spent+w.rate*simulated, (1+w.progress)/2
	return f, nil
}

func (s *simulation) now() units.Duration { return s.net.Clock.Duration(s.clock.now.Tick()) }

// packets returns the work done so far. A multicast packet counts for each copy.
func (s *simulation) packets() int64 { return max(s.hosts.Injected(), s.hosts.Meter().Delivered) }

// roundUp returns a time with two significant digits, or else a whole number of periods.
func roundUp(t, period units.Duration) units.Duration {
	step := cmp.Or(period, roundingStep(t, 0))
	return (t + step - 1) / step * step
}

func roundDown(t, period units.Duration) units.Duration {
	step := roundingStep(t, period)
	return max(t/step*step, units.Nanosecond)
}

func roundingStep(t, period units.Duration) units.Duration {
	if period != 0 && period <= t {
		return period
	}
	return units.Duration(math.Pow10(max(0, int(math.Log10(float64(max(t, 1))))-1)))
}
