package bench

import (
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

var classTops = []units.Bytes{4 * units.KiB, 64 * units.KiB, units.MiB, 16 * units.MiB, 2 * units.GiB}

func (m *measurement) flows(index int, plan *traffic.Plan) *FlowsResult {
	w := plan.Workload
	r := &FlowsResult{Each: make([]Flow, len(w.Flows))}
	for i, end := range m.hosts.FlowEnds(index) {
		row, start := &w.Flows[i], plan.FlowStart(i)
		r.Each[i] = Flow{
			Line: row.Line, ID: row.ID, Source: row.From, Destination: row.To, Size: row.Size, SL: plan.SLOf(row), Finished: end != 0,
			StartNS: m.ticksNS(float64(start)), CompletionNS: m.ticksNS(float64(max(0, end-start))), IdealNS: w.Ideal[i].Nanoseconds(),
		}
	}
	r.FlowSummary = summarize(r.Each, 0, math.MaxInt64, m.cyclesNS(m.end))
	var least units.Bytes
	for _, most := range classTops {
		if s := summarize(r.Each, least, most, m.cyclesNS(m.end)); s.Finished+s.Unfinished != 0 {
			r.BySize = append(r.BySize, FlowClass{MinBytes: least, MaxBytes: most, FlowSummary: s})
		}
		least = most + 1
	}
	return r
}

func summarize(flows []Flow, least, most units.Bytes, endNS float64) (s FlowSummary) {
	var times, slowdowns, ages []float64
	for i := range flows {
		switch f := &flows[i]; {
		case f.Size < least || f.Size > most:
		case f.Finished:
			times, slowdowns = append(times, f.CompletionNS), append(slowdowns, f.Slowdown())
		default:
			s.Unfinished++
			if f.StartNS < endNS {
				ages = append(ages, endNS-f.StartNS)
			}
		}
	}
	slow := exactly(slowdowns)
	s.Finished, s.Completion, s.Slowdown = int64(len(times)), exactly(times), Slowdown{Mean: slow.Mean, P50: slow.P50, P99: slow.P99, Max: slow.Max}
	raiseTo(&s.Completion, exactly(append(times, ages...)))
	return s
}

// exactly sums up samples, which it sorts, with percentiles by nearest rank.
func exactly(samples []float64) Latency {
	n := len(samples)
	l := Latency{Samples: int64(n), TooFewSamples: []string{}}
	for _, p := range percentiles(&l) {
		if !l.Supports(p.percent) {
			l.TooFewSamples = append(l.TooFewSamples, p.key)
		}
	}
	if n == 0 {
		return l
	}
	slices.Sort(samples)
	var sum float64
	for _, x := range samples {
		sum += x
	}
	at := func(permille int64) float64 { return samples[(l.Samples*permille+999)/1000-1] }
	l.Min, l.Mean, l.P50, l.P99, l.P999, l.Max = samples[0], sum/float64(n), at(500), at(990), at(999), samples[n-1]
	return l
}

func (m *measurement) flowWarnings() (warnings []string) {
	for _, e := range m.entries {
		if f := e.Flows; f != nil && f.Unfinished != 0 {
			warnings = append(warnings, fmt.Sprintf("traffic.%s: %d of %d flows did not finish, so the completion times are lower bounds",
				e.Name, f.Unfinished, len(f.Each)))
		}
	}
	return warnings
}
