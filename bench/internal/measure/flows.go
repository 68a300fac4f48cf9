package measure

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// classTops is the largest flow of each class of sizes.
var classTops = []units.Bytes{4 * units.KiB, 64 * units.KiB, units.MiB, 16 * units.MiB, 2 * units.GiB}

func flowsResult(c *EntryCounts, w Window) *result.FlowsResult {
	file, endNS := c.Plan.FlowFile, w.CyclesNS(w.End)
	r := &result.FlowsResult{Each: make([]result.Flow, len(file.Flows))}
	for i, end := range c.Flows.Ends {
		row, start := &file.Flows[i], c.Flows.Starts[i]
		held := start == traffic.Never
		if held {
			start = c.Plan.FlowStart(i)
		}
		r.Each[i] = result.Flow{
			Line: row.Line, ID: row.ID, Source: row.From, Destination: row.To, Size: row.Size, SL: c.Plan.SLOf(row), Finished: end != 0, Held: held,
			StartNS: w.TicksNS(start), CompletionNS: w.TicksNS(max(0, end-start)), IdealNS: file.Ideal[i].Nanoseconds(),
		}
	}
	r.FlowSummary = summarize(r.Each, 0, math.MaxInt64, endNS)
	var least units.Bytes
	for _, most := range classTops {
		if s := summarize(r.Each, least, most, endNS); s.Finished+s.Unfinished != 0 {
			r.BySize = append(r.BySize, result.FlowClass{MinBytes: least, MaxBytes: most, FlowSummary: s})
		}
		least = most + 1
	}
	return r
}

// HeldForEver returns how many of the entry's flows wait for others although none is left to send or on its way.
func (e *Entry) HeldForEver() (flows int) {
	if e.counts.Oldest != traffic.Never {
		return 0
	}
	for _, start := range e.counts.Flows.Starts {
		if start == traffic.Never {
			flows++
		}
	}
	return flows
}

// FirstLostFlow returns the first undelivered flow that others wait for, of an entry with flows that are held for ever.
// There is one, since flows form no cycle.
func (e *Entry) FirstLostFlow() *result.Flow {
	flows := e.Flows.Each
	first := len(flows) - 1
	for _, g := range e.Plan.FlowFile.Gates {
		for _, end := range g.After {
			if f := &flows[end.Row]; !f.Finished && !f.Held {
				first = min(first, int(end.Row))
			}
		}
	}
	return &flows[first]
}

// StuckFlows returns the first entry with flows that will never be created, or nil.
func (f *Figures) StuckFlows() *Entry {
	return first(f.Entries, func(e *Entry) bool { return e.HeldForEver() > 0 })
}

// summarize sums up the flows with sizes from least to most, in a run that ended at endNS.
func summarize(flows []result.Flow, least, most units.Bytes, endNS float64) (s result.FlowSummary) {
	var times, slowdowns, ages []float64
	for i := range flows {
		switch f := &flows[i]; {
		case f.Size < least || f.Size > most:
		case f.Finished:
			times, slowdowns = append(times, f.CompletionNS), append(slowdowns, f.Slowdown())
		default:
			s.Unfinished++
			if !f.Held && f.StartNS < endNS {
				ages = append(ages, endNS-f.StartNS)
			}
		}
	}
	slow := exactly(slowdowns)
	s.Finished, s.Completion = int64(len(times)), exactly(times)
	s.Slowdown = result.Slowdown{Mean: slow.Mean, P50: slow.P50, P99: slow.P99, Max: slow.Max}
	raiseTo(&s.Completion, exactly(append(times, ages...)))
	return s
}

// exactly sums up samples, which it sorts, with percentiles by nearest rank.
func exactly(samples []float64) result.Latency {
	n := int64(len(samples))
	if n == 0 {
		return newLatency(0, func(float64) float64 { return 0 })
	}
	slices.Sort(samples)
	l := newLatency(n, func(percent float64) float64 { return samples[(n*int64(math.Round(10*percent))+999)/1000-1] })
	var sum float64
	for _, x := range samples {
		sum += x
	}
	l.Min, l.Mean, l.Max = samples[0], sum/float64(n), samples[n-1]
	return l
}
