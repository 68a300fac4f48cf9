package sizing

import (
	"context"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
)

// A small buffer keeps packets out of the network, and so makes those that get in look fast.
// This file adds a target of the search's own, so that no latency target is met in that way.

// enoughOfBest is the share of its best throughput, at any size, that an entry must get to count as not throttled.
const enoughOfBest = 0.99

// protected lists the entries that must not be throttled. It leaves out those whose rate
// a target bounds, and finite work whose wait at its source counts in the latency.
func protected(traffic []entry, targets []Target) (all []entry) {
	var anyLatency, inNetwork bool
	for _, t := range targets {
		if d := t.figure.Distribution; t.figure.Scope == figure.Traffic && t.boundsTime() && d != figure.FlowCompletion {
			anyLatency, inNetwork = true, inNetwork || d == figure.NetworkLatency
		}
	}
	for _, e := range traffic {
		bounded := slices.ContainsFunc(targets, func(t Target) bool { return t.boundsRate() && t.covers(e.Name) })
		if anyLatency && !bounded && (e.endless() || e.closedLoop() || inNetwork) {
			all = append(all, e)
		}
	}
	return all
}

// forbidThrottling adds the check that each protected entry carries what it offers or, if no size
// of the scan lets it, nearly the most that any does. It may replace a point's trials by longer ones.
func forbidThrottling(ctx context.Context, t *tester, scan []point) error {
	if len(t.protected) == 0 {
		return nil
	}
	best := map[string]float64{} // throughput by entry, or 0 if it must keep up with its offer
	for _, e := range t.protected {
		top := &scan[0] // the one with the highest throughput, preferring a steady one
		assured := func(p *point) float64 { return assuredThroughput(p.trials[0].traffic(e.Name)) }
		keepsUp := false
		for i := range scan {
			p := &scan[i]
			keepsUp = keepsUp || !p.trials[0].traffic(e.Name).Saturated && p.trials[0].result.Window.Steady
			if assured(p) > assured(top) && (p.steady() || !top.steady()) {
				top = p
			}
		}
		if keepsUp && e.endless() && !e.closedLoop() {
			best[e.Name] = 0
			continue
		}
		// Noise in the best throughput would widen the margin, so it is measured for longer.
		const precise = 1 - (1-enoughOfBest)/4
		for assured(top) < precise*top.trials[0].traffic(e.Name).Throughput {
			w, possible := t.judge.longer(*top)
			if !possible {
				break
			}
			longer, err := t.run(ctx, top.sets, w, t.seeds[0])
			if err != nil {
				return err
			}
			top.trials = longer
		}
		if assured(top) > 0 {
			best[e.Name] = assured(top)
		}
	}
	t.judge.checks = append(t.judge.checks, againstThrottling(best))
	return nil
}

func againstThrottling(best map[string]float64) Target {
	share := &figure.Figure{Source: figure.OfTraffic(func(t *bench.TrafficResult) figure.Reading {
		throughput, protected := best[t.Name]
		switch {
		case throughput > 0:
			return figure.Reading{Value: t.Throughput / throughput}
		case protected && t.Saturated:
			return figure.Reading{Missing: "it cannot carry what it offers"}
		}
		return figure.Reading{Value: 1}
	})}
	return Target{Figure: "the share of its best throughput", Op: ">=", Bound: enoughOfBest, Unit: figure.Share, figure: share, againstThrottling: true}
}
