package sizing

import (
	"context"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
)

// enoughOfMost is the share of the most that any size gives an entry which counts as not throttled.
const enoughOfMost = 0.99

// guarded lists the entries that a small buffer could throttle to meet a latency
// target: all but those whose rate a target bounds, and finite work whose wait at its source counts.
func (p *Plan) guarded(traffic []entry) (guarded []entry) {
	var anyLatency, inNetwork bool
	for _, t := range p.Targets {
		if t.figure.list == "traffic" && t.Unit == Nanoseconds && !t.atLeast() && !strings.HasPrefix(t.Figure, flowCompletion) {
			anyLatency, inNetwork = true, inNetwork || strings.HasPrefix(t.Figure, networkLatency)
		}
	}
	for _, e := range traffic {
		bounded := slices.ContainsFunc(p.Targets, func(t Target) bool { return t.figure.isRate && t.atLeast() && t.covers(e.Name) })
		if anyLatency && !bounded && (e.endless() || e.closedLoop() || inNetwork) {
			guarded = append(guarded, e)
		}
	}
	return guarded
}

// forbidThrottling adds the check that each guarded entry carries what it offers or, if no size
// of the scan lets it, nearly the most that any does.
func (s *search) forbidThrottling(ctx context.Context) error {
	if len(s.guards) == 0 {
		return nil
	}
	most := map[string]float64{} // 0 if it must keep up with its offer
	for _, e := range s.guards {
		var best point
		var highest *bench.TrafficResult
		keepsUp := false
		for _, steps := range s.tried() {
			p := s.points[steps]
			t := trafficOf(p.trials[0].result, e.Name)
			keepsUp = keepsUp || !t.Saturated && p.trials[0].result.Window.Steady
			if highest == nil || surely(t) > surely(highest) && (steady(p.trials) || !steady(best.trials)) {
				best, highest = p, t
			}
		}
		if keepsUp && e.endless() && !e.closedLoop() {
			most[e.Name] = 0
			continue
		}
		// Noise in the yardstick would add to the margin, so it is measured for longer.
		const sharp = 1 - (1-enoughOfMost)/4
		for w, possible := s.longer(best); possible && surely(highest) < sharp*highest.Throughput; w, possible = s.longer(best) {
			var err error
			if best.trials, err = s.run(ctx, best.steps, w, s.seeds[0]); err != nil {
				return err
			}
			highest, s.points[best.steps] = trafficOf(best.trials[0].result, e.Name), best
		}
		if surely(highest) > 0 {
			most[e.Name] = surely(highest)
		}
	}
	s.checks = append(s.checks, Target{Op: ">=", Bound: enoughOfMost, Unit: Share, Figure: "the share of its best throughput", figure: carried(most)})
	return nil
}

func trafficOf(r *bench.Result, name string) *bench.TrafficResult {
	return &r.Traffic[slices.IndexFunc(r.Traffic, func(t bench.TrafficResult) bool { return t.Name == name })]
}

// surely returns the lower end of the interval of an entry's throughput.
func surely(t *bench.TrafficResult) float64 {
	if t.CI95 == nil {
		return t.Throughput
	}
	return t.Throughput - t.CI95.Throughput
}

// carried is the figure of that check.
func carried(most map[string]float64) *figure {
	f := ofTraffic("", Share, func(t *bench.TrafficResult) reading {
		switch best, guarded := most[t.Name]; {
		case best > 0:
			return reading{value: t.Throughput / best}
		case guarded && t.Saturated:
			return reading{void: "it cannot carry what it offers"}
		}
		return reading{value: 1}
	})
	f.longRun = true
	return &f
}
