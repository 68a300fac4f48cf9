package bench

import (
	"context"

	"github.com/ibchip/ibchip/bench/internal/calibrate"
	"github.com/ibchip/ibchip/bench/result"
)

type (
	// BenchmarkLog is the output of the OSU micro-benchmarks or of perftest. Its fields are Name, for messages, and Text, a reader.
	BenchmarkLog = calibrate.Log
	// CalibrateOptions has the fields Pair, Ranks, Algorithm and Keep, which are the flags of ibchip calibrate, and Progress.
	CalibrateOptions = calibrate.Options
	// Calibration is a fitted adapter, and how near it comes to the logs.
	Calibration = result.Calibration
	// FittedSeries is one run of a benchmark in a Calibration.
	FittedSeries = result.FittedSeries
)

// Calibrate fits host.adapter to logs that were taken on the scenario's fabric; see docs/reference/adapters.md.
// Each benchmark is simulated in place of the scenario's own work.
func Calibrate(ctx context.Context, s *Scenario, logs []BenchmarkLog, o CalibrateOptions) (*Calibration, error) {
	return calibrate.Fit(ctx, s.resolved, func(ctx context.Context, sets ...string) (*Result, error) {
		benchmark, err := s.With(sets...)
		if err != nil {
			return nil, err
		}
		return Run(ctx, benchmark, Options{Workers: 1})
	}, logs, o)
}
