// Package calibrate fits a host's adapter to the logs of benchmarks. docs/reference/adapters.md describes the method.
package calibrate

import (
	"context"
	"io"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/benchlog"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// Log is the output of some runs of the OSU micro-benchmarks or of perftest.
type Log struct {
	Name string // for messages
	Text io.Reader
}

// All in Options.Keep changes nothing, and so compares the scenario's adapter with the logs.
const All = "all"

// Options says what the logs do not. Any field may be empty.
type Options struct {
	// Pair is the two hosts of the latency and bandwidth tests, as in "0,1", which is the default.
	Pair string
	// Ranks is the hosts of the collectives, as in "0-31", and Algorithm that of an allreduce. By default they are
	// those of the scenario's first collective with the same op, or else all hosts and recursive-doubling.
	Ranks, Algorithm string
	// Keep lists keys of host.adapter that must keep their values.
	Keep []string
	// Progress is called now and then with a fraction that rises to 1.
	Progress func(fraction float64)
}

// Fit fits the adapter of a plan's hosts. run must simulate that plan's scenario.
func Fit(ctx context.Context, p *plan.Plan, run Run, logs []Log, o Options) (*result.Calibration, error) {
	s, err := newSetup(p, logs, o)
	if err != nil {
		return nil, err
	}
	start, stated := s.start(), []parameter(nil)
	if size := s.statedInline(); size != 0 && !s.keeps(inline) {
		start.Inline, stated = size, []parameter{inline}
	}
	search := &search{ctx: ctx, start: valuesOf(start)}
	for i := range s.rows {
		if !s.rows[i].onlyCompared() {
			search.rows = append(search.rows, &s.rows[i])
		}
	}
	for p := range parameters {
		if p.shownByAny(search.rows) && !s.keeps(p) && !slices.Contains(stated, p) {
			search.free = append(search.free, p)
		}
	}
	// Each stage ends with a simulation, which corrects the estimates for the next.
	stages := []func(values) values{search.best, func(v values) values { return search.prune(search.best(v)) }, search.best}
	if len(search.free) == 0 {
		stages = []func(values) values{func(v values) values { return v }}
	} else if err := s.measurePath(ctx, run); err != nil {
		return nil, err
	}
	v, fitted := search.start, simulation{run: run, pair: s.pair}
	var times []float64
	for i, stage := range stages {
		fitted.adapter = stage(v).adapter(start)
		v = valuesOf(fitted.adapter)
		times, err = fitted.all(ctx, s.rows, func(done float64) {
			if o.Progress != nil {
				o.Progress((float64(i) + done) / float64(len(stages)))
			}
		})
		if err != nil {
			return nil, err
		}
		for i := range s.rows {
			s.rows[i].correction = times[i] - estimate{&v, &s.rows[i]}.time()
		}
	}
	return s.report(fitted.adapter, append(stated, search.free...), times)
}

// measurePath gives the rows the fabric's own share, from ping-pongs between ideal hosts.
func (s *setup) measurePath(ctx context.Context, run Run) error {
	const long = 256 * units.KiB
	ping := benchlog.Benchmark{Name: "a ping-pong", Kind: benchlog.Latency, Op: "send"}
	ideal := simulation{run: run, pair: s.pair, adapter: scenario.Adapter{Software: scenario.Verbs}}
	times, err := ideal.all(ctx, []row{{Benchmark: ping}, {Benchmark: ping, Point: benchlog.Point{Size: long}}}, func(float64) {})
	for i := range s.rows {
		s.rows[i].path = path{delay: times[0], perByte: (times[1] - times[0]) / float64(long)}
	}
	return err
}
