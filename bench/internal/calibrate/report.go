package calibrate

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ibchip/ibchip/bench/internal/benchlog"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/text"
)

// tolerance is the mean error of a good fit.
func tolerance(k benchlog.Kind) float64 {
	switch k {
	case benchlog.Latency:
		return 0.06
	case benchlog.Bandwidth:
		return 0.08
	}
	return 0.2
}

// report takes the simulated time of each row.
func (s *setup) report(a scenario.Adapter, determined []parameter, times []float64) (*result.Calibration, error) {
	written, err := json.Marshal(a.Written())
	c := &result.Calibration{Adapter: written, Series: make([]result.FittedSeries, len(s.series))}
	for _, p := range listed {
		c.Parameters = append(c.Parameters, result.FittedParameter{Key: definitions[p].key, Value: p.text(a), Fitted: slices.Contains(determined, p)})
	}
	errors := map[bool][]float64{} // by whether the row is only compared
	for i, r := range s.rows {
		series := &c.Series[r.series]
		if series.Points == nil {
			*series = s.describe(r)
		}
		point := result.FittedPoint{Size: r.Size, Measured: r.shown(r.NS), Simulated: r.shown(times[i])}
		point.Error = point.Simulated/point.Measured - 1
		series.Points = append(series.Points, point)
		series.MeanError += math.Abs(point.Error)
		errors[r.onlyCompared()] = append(errors[r.onlyCompared()], math.Abs(point.Error))
	}
	c.MeanError = stat.Mean(errors[len(errors[false]) == 0], nil)
	for i := range c.Series {
		series := &c.Series[i]
		series.MeanError /= float64(len(series.Points))
		if good := tolerance(s.series[i].Kind); series.MeanError > good && !series.OnlyCompared {
			s.warn(s.series[i], "%s is missed by %s on average, where a good fit is within %s; check the links, the hosts and the algorithm, "+
				"and that all logs are from one machine", series.Benchmark, text.Percent(series.MeanError), text.RoughPercent(good))
		}
	}
	if link := s.plan.Ports[s.pair[0]].Link.DataRate().Gbps(); slices.Contains(determined, pcie) && a.PCIe.Gbps() < 0.8*link {
		s.warnings = append(s.warnings, fmt.Sprintf("the logs reach only %s of the link's %s, and pcie takes the blame; "+
			"if the link was slower, set chip.preset or link.speed", text.Rate(a.PCIe.Gbps()), text.Rate(link)))
	}
	c.Warnings = append([]string{}, s.warnings...)
	return c, err
}

func (s *setup) describe(r row) result.FittedSeries {
	from := s.series[r.series]
	series := result.FittedSeries{Benchmark: r.Name, File: from.File, Line: from.Line, Hosts: s.pair[:], Unit: "ns", OnlyCompared: r.onlyCompared()}
	if isCollective(r.Benchmark) {
		series.Hosts, series.Algorithm = r.ranks, string(r.algorithm)
	} else if r.Kind == benchlog.Bandwidth {
		series.Unit = "Gb/s"
	}
	return series
}

// shown returns a row's time in the unit of its series.
func (r *row) shown(ns float64) float64 {
	switch {
	case r.Kind != benchlog.Bandwidth:
		return ns
	case r.BothWays:
		return 16 * float64(r.Size) / ns
	}
	return 8 * float64(r.Size) / ns
}
