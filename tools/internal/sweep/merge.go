package sweep

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// Results merges the stored runs, of which none may be missing. It reads them in
// the plan's order, so that no sum depends on who ran what, or when.
func (f *Folder) Results(title string) (*Results, error) {
	p := f.plan
	results := &Results{
		Version: Version, TimingRevision: sim.TimingRevision,
		Title: title, Scenario: p.base, Seeds: p.seeds, Axes: p.axes,
	}
	for i := range p.points {
		pt := &p.points[i]
		row := newRow(pt.values)
		if pt.scenario == nil {
			row.Status, row.Note = StatusInvalid, pt.problem.Error()
		} else if err := f.fill(&row, pt); err != nil {
			return nil, fmt.Errorf("%w; give the same command again to repeat that run", err)
		}
		results.Rows = append(results.Rows, row)
	}
	return results, nil
}

func newRow(values []vary.Value) Row {
	return Row{Values: values, Warnings: []string{}, Traffic: []Traffic{}, Collectives: []Collective{}}
}

func (f *Folder) fill(row *Row, pt *point) error {
	outcomes := make([]*outcome, f.plan.seeds)
	for s := range outcomes {
		var err error
		if outcomes[s], err = f.load(Run{point: pt, seed: pt.seed + uint64(s)}); err != nil {
			return err
		}
	}
	row.merge(pt.scenario, pt.seed, outcomes)
	return nil
}

// merge fills a row in from the runs of a scenario, with the seeds from the first on.
func (row *Row) merge(scenario *bench.Scenario, first uint64, outcomes []*outcome) {
	order, worst := []Status{StatusOK, StatusSaturated, StatusFailed, StatusDeadlock, StatusInvalid}, 0
	row.Warnings = append(row.Warnings, scenario.Warnings()...)
	for s, o := range outcomes {
		if slices.Index(order, o.Status) > slices.Index(order, outcomes[worst].Status) {
			worst = s
		}
		for _, warning := range o.Warnings {
			if !slices.Contains(row.Warnings, warning) {
				row.Warnings = append(row.Warnings, warning)
			}
		}
	}
	o := outcomes[worst]
	row.Status, row.Note, row.SRAMBytes, row.Cause, row.Bottleneck = o.Status, o.Note, o.SRAMBytes, o.Cause, o.Bottleneck
	if row.Status == StatusInvalid {
		return
	}
	row.Scenario = scenario
	if row.Status == StatusDeadlock || row.Status == StatusFailed {
		row.Note = fmt.Sprintf("seed %d: %s", first+uint64(worst), o.Bottleneck)
		return
	}
	for entry := range o.Traffic {
		seeds := make([]*bench.TrafficResult, len(outcomes))
		for s := range seeds {
			seeds[s] = &outcomes[s].Traffic[entry]
		}
		row.Traffic = append(row.Traffic, mergeTraffic(seeds))
	}
	for job := range o.Collectives {
		c := mergeCollective(outcomes, job)
		row.Collectives = append(row.Collectives, c)
		if !c.Finished && row.Note == "" {
			row.Note = c.Name + ": it had not finished; lengthen run.duration, or leave it out"
		}
	}
	if s := slices.IndexFunc(outcomes, func(o *outcome) bool { return o.Unsettled != "" }); s >= 0 && row.Note == "" {
		row.Note = fmt.Sprintf("seed %d: %s", first+uint64(s), outcomes[s].Unsettled)
	}
	row.Settled = row.Note == ""
}

func mergeTraffic(seeds []*bench.TrafficResult) Traffic {
	type result = *bench.TrafficResult
	merged := Traffic{
		Name:           seeds[0].Name,
		Offered:        estimate(seeds, func(t result) float64 { return t.Offered }),
		Throughput:     estimate(seeds, func(t result) float64 { return t.Throughput }),
		MinThroughput:  estimate(seeds, func(t result) float64 { return t.MinThroughput }),
		DeliveredShare: estimate(seeds, func(t result) float64 { return t.DeliveredShare }),
		GoodputGbps:    estimate(seeds, func(t result) float64 { return t.GoodputGbps }),
		DroppedPackets: estimate(seeds, func(t result) float64 { return float64(t.DroppedPackets) }),
		Latency:        mergeLatency(seeds, func(t result) bench.Latency { return t.Latency.Latency }),
		NetworkLatency: mergeLatency(seeds, func(t result) bench.Latency { return t.NetworkLatency }),

		RetransmittedPackets: estimate(seeds, func(t result) float64 { return float64(t.RetransmittedPackets) }),
		LostMessages:         estimate(seeds, func(t result) float64 { return float64(t.LostMessages) }),
	}
	if c := seeds[0].CI95; len(seeds) == 1 && c != nil {
		merged.takeIntervals(c)
	}
	return merged
}

// takeIntervals gives the figures of a single run the intervals that it found itself.
func (t *Traffic) takeIntervals(c *bench.Intervals) {
	t.Throughput.CI95, t.GoodputGbps.CI95 = &c.Throughput, &c.GoodputGbps
	if c.Latency != nil {
		t.Latency.Mean.CI95, t.Latency.P99.CI95 = &c.Latency.Mean, &c.Latency.P99
	}
	if c.NetworkLatency != nil {
		t.NetworkLatency.Mean.CI95 = &c.NetworkLatency.Mean
	}
}

func mergeLatency(seeds []*bench.TrafficResult, pick func(*bench.TrafficResult) bench.Latency) *Latency {
	all, few := make([]bench.Latency, len(seeds)), []string{}
	for s := range seeds {
		all[s] = pick(seeds[s])
		if all[s].Samples == 0 {
			return nil // its zeros would pull the mean down
		}
		few = append(few, all[s].TooFewSamples...)
	}
	slices.Sort(few)
	return &Latency{
		Mean:          estimate(all, func(l bench.Latency) float64 { return l.Mean }),
		P50:           estimate(all, func(l bench.Latency) float64 { return l.P50 }),
		P99:           estimate(all, func(l bench.Latency) float64 { return l.P99 }),
		P999:          estimate(all, func(l bench.Latency) float64 { return l.P999 }),
		Max:           estimate(all, func(l bench.Latency) float64 { return l.Max }),
		TooFewSamples: slices.Compact(few),
	}
}

// estimate returns the mean of a figure over the seeds, with Student's interval.
func estimate[T any](seeds []T, figure func(T) float64) Estimate {
	xs, n := make([]float64, len(seeds)), float64(len(seeds))
	for i, seed := range seeds {
		xs[i] = figure(seed)
	}
	switch {
	case len(xs) == 1:
		return Estimate{Mean: xs[0]}
	case slices.Min(xs) == slices.Max(xs): // rounding must not invent a spread
		return Estimate{Mean: xs[0], CI95: new(0.0)}
	}
	mean, deviation := stat.MeanStdDev(xs, nil)
	t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
	return Estimate{Mean: mean, CI95: new(t * deviation / math.Sqrt(n))}
}
