package compare

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/figure"
)

// chooseMeasures sets Main and Costs, and begins Named.
func (c *Comparison) chooseMeasures(requested []*figure.Figure) {
	add := func(to *[]Measure, m Measure) {
		if c.some(m, func(Value) bool { return true }) && !slices.Contains(c.Main, m) && !slices.Contains(c.Costs, m) {
			*to = append(*to, m)
		}
	}
	area, power := figure.Area, figure.Power
	if slices.ContainsFunc(c.Designs, func(d *Design) bool { return d.Figures[ofRun(figure.TotalArea)].Mean > d.Figures[ofRun(area)].Mean }) {
		area, power = figure.TotalArea, figure.TotalPower
	}
	for _, f := range []*figure.Figure{figure.SRAM, area, power} {
		add(&c.Costs, ofRun(f))
	}
	for _, scope := range []figure.Scope{figure.Workload, figure.Collective, figure.Traffic, figure.Run} {
		for _, entry := range c.entries(scope) {
			for _, f := range slices.Concat(c.usualFigures(scope, entry), requested) {
				if f.Scope == scope {
					add(&c.Main, Measure{entry, f})
				}
			}
		}
	}
	c.Named = slices.DeleteFunc(slices.Clone(c.Main), func(m Measure) bool { return !slices.Contains(requested, m.Figure) })
}

// entries lists the entries of a scope that any design has.
func (c *Comparison) entries(scope figure.Scope) (names []string) {
	seen := map[string]bool{}
	for _, d := range c.Designs {
		for _, m := range d.samples[0].measures {
			if m.Figure.Scope == scope && !seen[m.Entry] {
				names, seen[m.Entry] = append(names, m.Entry), true
			}
		}
	}
	return names
}

// some reports whether some design has a value of a measure that passes a test.
func (c *Comparison) some(m Measure, test func(Value) bool) bool {
	return slices.ContainsFunc(c.Designs, func(d *Design) bool {
		v, has := d.Figures[m]
		return has && test(v)
	})
}

// usualFigures returns those by which an entry is judged.
func (c *Comparison) usualFigures(scope figure.Scope, entry string) (figures []*figure.Figure) {
	if scope == figure.Workload {
		return []*figure.Figure{figure.WorkloadTime, figure.ExposedCommunication}
	} else if scope != figure.Traffic {
		return []*figure.Figure{figure.CollectiveTime}
	}
	positive := func(f *figure.Figure) bool {
		return c.some(Measure{entry, f}, func(v Value) bool { return v.Mean > 0 })
	}
	flows := figure.FlowCompletion
	switch {
	case positive(flows.Mean) && c.some(Measure{entry, flows.P99}, func(v Value) bool { return v.Caveat == FewSamples }):
		figures = []*figure.Figure{flows.Mean, flows.Max}
	case positive(flows.Mean):
		figures = []*figure.Figure{flows.Mean, flows.P99}
	case positive(figure.RoundTrip.Mean):
		figures = []*figure.Figure{figure.RoundTrip.P50, figure.RoundTrip.P99}
	case c.sharesDiffer(entry):
		figures = []*figure.Figure{figure.Goodput, figure.Latency.P50, figure.Latency.P99}
	case c.some(Measure{entry, figure.NetworkLatency.Mean}, func(v Value) bool { return v.Caveat == Saturated }):
		figures = []*figure.Figure{figure.Throughput, figure.MinThroughput, figure.Latency.P50, figure.Latency.P99}
	default:
		figures = []*figure.Figure{figure.Throughput, figure.Latency.P50, figure.Latency.P99}
	}
	losses := []*figure.Figure{figure.DroppedPackets, figure.LostMessages}
	return append(figures, slices.DeleteFunc(losses, func(f *figure.Figure) bool { return !positive(f) })...)
}

// sharesDiffer reports whether the same throughput is more payload in one design than in another,
// as with other links, headers or senders. Throughput would then mislead.
func (c *Comparison) sharesDiffer(entry string) bool {
	least, most := math.Inf(1), 0.0
	for _, d := range c.Designs {
		if throughput := d.Figures[Measure{entry, figure.Throughput}].Mean; throughput > 0 {
			payload := d.Figures[Measure{entry, figure.Goodput}].Mean / throughput
			least, most = min(least, payload), max(most, payload)
		}
	}
	return most > 1.005*least
}
