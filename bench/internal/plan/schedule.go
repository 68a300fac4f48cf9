package plan

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// Schedule is when things start, change and stop in a scenario. It tells a run which window to measure.
type Schedule struct {
	FirstStart, LastStart units.Duration // of the traffic entries, collectives and workloads
	// An episode is what a warm-up must not hide: events, withheld credit, and work that ends while other work goes on.
	HasEpisode               bool
	EpisodeStart, EpisodeEnd units.Duration
	Stop                     units.Duration // when the last entry stops; 0 unless all do
	Period                   units.Duration // after which all periodic entries repeat; 0 if there are none
}

// Schedule works out the scenario's schedule.
func (p *Plan) Schedule() Schedule {
	c := Schedule{FirstStart: math.MaxInt64, EpisodeStart: math.MaxInt64, Period: p.period()}
	change := func(from, to units.Duration) {
		c.HasEpisode, c.EpisodeStart, c.EpisodeEnd = true, min(c.EpisodeStart, from), max(c.EpisodeEnd, from, to)
	}
	start := func(at units.Duration) { c.FirstStart, c.LastStart = min(c.FirstStart, at), max(c.LastStart, at) }
	if len(p.Collectives)+len(p.Workloads) == 0 && !slices.ContainsFunc(p.Traffic, func(t Traffic) bool { return t.Stop == 0 }) {
		for i := range p.Traffic {
			c.Stop = max(c.Stop, p.Traffic[i].Stop)
		}
	}
	for i := range p.Traffic {
		t := &p.Traffic[i]
		first := t.FirstWork()
		start(first)
		if t.Messages != 0 || t.Stop != c.Stop {
			change(first, t.Stop)
		}
	}
	for _, job := range p.Jobs {
		at := p.Chip.Clock.Duration(job.Start)
		start(at)
		change(at, at)
	}
	for _, w := range p.Workloads {
		start(w.Entry.Start)
		change(w.Entry.Start, w.Entry.Start)
	}
	for _, e := range p.Failures.Timeline {
		change(p.Chip.Clock.Duration(e.At.Tick()), 0)
	}
	for _, port := range p.Ports {
		for _, w := range port.Host.Withhold {
			change(w.From, w.Until)
		}
	}
	c.FirstStart, c.EpisodeEnd = min(c.FirstStart, c.LastStart), max(c.EpisodeEnd, c.LastStart)
	return c
}

// HasEndless reports whether some traffic entry never ends by itself.
func (p *Plan) HasEndless() bool {
	return slices.ContainsFunc(p.Traffic, func(t Traffic) bool { return !t.Finite() })
}

// TimerHorizon returns the last cycle in which a connection's timer may fire. Idle time costs
// nothing, so only the range of ticks bounds it, unless a run would wait for it beside endless traffic.
func (p *Plan) TimerHorizon() units.Cycle {
	const fortyDays = 40 * 24 * 3600 * units.Second
	clock := p.Chip.Clock
	if p.Run.UntilDone && p.HasEndless() {
		return clock.Cycles(2 * scenario.MaxTime)
	}
	return clock.Cycles(fortyDays / units.Duration((clock+units.GHz-1)/units.GHz))
}

// period returns the least common multiple of the entries' periods, or the longest if that is far shorter.
func (p *Plan) period() units.Duration {
	const farShorter = 16
	var periods []units.Duration
	for i := range p.Traffic {
		if t := &p.Traffic[i]; t.Burst < t.Period {
			periods = append(periods, t.Period)
		}
	}
	if periods == nil {
		return 0
	}
	longest := slices.Max(periods)
	for common := longest; common <= farShorter*longest; common += longest {
		if !slices.ContainsFunc(periods, func(period units.Duration) bool { return common%period != 0 }) {
			return common
		}
	}
	return longest
}

// FirstWork returns the time before which the entry is idle.
func (t *Traffic) FirstWork() units.Duration {
	first := units.Duration(math.MaxInt64)
	switch {
	case t.FlowFile != nil:
		first = t.FlowFile.firstStart()
	case t.List != nil && !t.List.BackToBack:
		for _, s := range t.List.Scripts {
			first = min(first, s.Packets[0].At)
		}
	default:
		first = 0
	}
	return t.Start + first
}
