package measure

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/latency"
	"github.com/ibchip/ibchip/internal/units"
)

// Window is the cycles that were measured, from Start up to End. It converts counts into times and shares.
type Window struct {
	Clock      units.Frequency
	Start, End units.Cycle
}

// TicksNS converts a time in ticks.
func (w Window) TicksNS(t units.Tick) float64 { return w.meanNS(float64(t)) }

// meanNS converts ticks that need not be whole.
func (w Window) meanNS(ticks float64) float64 {
	return ticks * float64(units.GHz) / float64(w.Clock) / float64(units.TicksPerCycle)
}

// CyclesNS converts a time in cycles.
func (w Window) CyclesNS(c units.Cycle) float64 {
	return float64(c) * float64(units.GHz) / float64(w.Clock)
}

// NS returns the length of the window.
func (w Window) NS() float64 { return w.CyclesNS(w.End - w.Start) }

func (w Window) ticks() float64 { return float64((w.End - w.Start).Tick()) }

// Share returns cycles as a share of the window.
func (w Window) Share(c units.Cycle) float64 { return Ratio(float64(c), float64(w.End-w.Start)) }

// Halfway returns the middle of the window.
func (w Window) Halfway() units.Tick { return ((w.Start + w.End) / 2).Tick() }

// Age returns the nanoseconds from a time to the end of the window.
func (w Window) Age(t units.Tick) float64 { return w.TicksNS(w.End.Tick() - t) }

// Overlap returns how much of an interval lies in the window.
func (w Window) Overlap(t sim.Interval) units.Cycle {
	return max(0, min(t.Until, w.End)-max(t.From, w.Start))
}

// holdsWholePeriods reports whether the window's length is within a hundredth of some number of periods.
func (w Window) holdsWholePeriods(period units.Tick) bool {
	length := (w.End - w.Start).Tick()
	return min(length%period, period-length%period) <= length/100
}

// Waited is the cycles for which packets waited, by cause.
type Waited [sim.Causes]units.Cycle

// Add adds other waiting.
func (w *Waited) Add(other Waited) {
	for cause, cycles := range other {
		w[cause] += cycles
	}
}

// MeanWait shares waiting out over packets. If there are none, it is the total.
func (w Window) MeanWait(cycles Waited, packets int64) result.Wait {
	each := func(c sim.Cause) float64 { return w.CyclesNS(cycles[c]) / float64(max(packets, 1)) }
	return result.Wait{
		NoCredit: each(sim.NoCredit), HeadOfLine: each(sim.HeadOfLine), Crossbar: each(sim.Crossbar),
		VLArbitration: each(sim.VLArbitration), BusyWire: each(sim.BusyWire), InModel: each(sim.InModel), RowBlocking: each(sim.RowBlocking),
	}
}

func (w Window) latency(h *latency.Histogram) result.Latency {
	l := newLatency(h.Count(), func(percent float64) float64 { return w.TicksNS(h.Percentile(percent)) })
	l.Min, l.Mean, l.Max = w.TicksNS(h.Min()), w.meanNS(h.Mean()), w.TicksNS(h.Max())
	return l
}

// percentile is one of the percentiles of a Latency.
type percentile struct {
	key     string
	percent float64
	figure  *float64
}

func percentiles(l *result.Latency) [3]percentile {
	return [3]percentile{{"p50", 50, &l.P50}, {"p99", 99, &l.P99}, {"p999", 99.9, &l.P999}}
}

// newLatency fills in the percentiles of some samples.
func newLatency(samples int64, at func(percent float64) float64) result.Latency {
	l := result.Latency{Samples: samples, TooFewSamples: []string{}}
	for _, p := range percentiles(&l) {
		*p.figure = at(p.percent)
		if !l.Supports(p.percent) {
			l.TooFewSamples = append(l.TooFewSamples, p.key)
		}
	}
	return l
}

// raiseTo raises the percentiles and the maximum to those that count pending messages too. An age
// is only the least that a latency can come to, so young messages do not lower them.
func raiseTo(l *result.Latency, all result.Latency) {
	l.P50, l.P99, l.P999, l.Max = max(l.P50, all.P50), max(l.P99, all.P99), max(l.P999, all.P999), max(l.Max, all.Max)
}
