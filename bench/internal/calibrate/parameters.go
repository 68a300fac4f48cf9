package calibrate

import (
	"math"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench/internal/benchlog"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/quantity"
	"github.com/ibchip/ibchip/internal/units"
)

// parameter is a key of host.adapter that a fit may change. Where several can explain the same thing, the earlier ones keep their values.
type parameter int

const (
	fragment parameter = iota
	complete
	mpiPost
	post
	copying
	fragmentRate
	fetch
	inline
	eager
	collectiveStart
	reducing
	latency
	pcie
	parameters // how many there are
)

// values has times in nanoseconds, sizes in bytes, and rates as nanoseconds a byte. So 0 costs nothing, as it does in an adapter.
type values [parameters]float64

// definition has one of time, size and rate.
type definition struct {
	key  string
	time func(*scenario.Adapter) *units.Duration
	size func(*scenario.Adapter) *units.Bytes
	rate func(*scenario.Adapter) *units.Rate

	// shownBy says which benchmarks may change it. A collective's time has too many other causes to say what the verbs cost.
	shownBy func(benchlog.Benchmark) bool
	// typical is where a search starts if the adapter has no such cost.
	typical float64
	// price is the mean error that a change must save, for a figure that is well known beforehand.
	price float64
}

func isLatency(b benchlog.Benchmark) bool    { return b.Kind == benchlog.Latency }
func isPair(b benchlog.Benchmark) bool       { return isLatency(b) || b.Kind == benchlog.Bandwidth }
func isCollective(b benchlog.Benchmark) bool { return !isPair(b) }
func isMPI(b benchlog.Benchmark) bool        { return b.MPI }
func timesMPI(b benchlog.Benchmark) bool     { return b.MPI && b.Kind != benchlog.Bandwidth }
func isVerbs(b benchlog.Benchmark) bool      { return !b.MPI }
func isWindowed(b benchlog.Benchmark) bool   { return b.MPI && b.Kind == benchlog.Bandwidth }
func isAllreduce(b benchlog.Benchmark) bool  { return b.Kind == benchlog.Allreduce }

var definitions = [parameters]definition{
	post:            {key: "post", time: func(a *scenario.Adapter) *units.Duration { return &a.Post }, shownBy: isVerbs, typical: 150},
	latency:         {key: "latency", time: func(a *scenario.Adapter) *units.Duration { return &a.Latency }, shownBy: isLatency, typical: 500},
	inline:          {key: "inline", size: func(a *scenario.Adapter) *units.Bytes { return &a.Inline }, shownBy: isLatency, price: 0.01},
	fetch:           {key: "fetch", time: func(a *scenario.Adapter) *units.Duration { return &a.Fetch }, shownBy: isLatency, typical: 600},
	fragment:        {key: "fragment", size: func(a *scenario.Adapter) *units.Bytes { return &a.Fragment }, shownBy: isLatency, price: 0.01},
	fragmentRate:    {key: "fragment_rate", rate: func(a *scenario.Adapter) *units.Rate { return &a.FragmentRate }, shownBy: isLatency, typical: 0.2},
	pcie:            {key: "pcie", rate: func(a *scenario.Adapter) *units.Rate { return &a.PCIe }, shownBy: isPair, price: 0.01},
	mpiPost:         {key: "mpi_post", time: func(a *scenario.Adapter) *units.Duration { return &a.MPIPost }, shownBy: isMPI, typical: 150},
	complete:        {key: "complete", time: func(a *scenario.Adapter) *units.Duration { return &a.Complete }, shownBy: isWindowed, typical: 50},
	eager:           {key: "eager", size: func(a *scenario.Adapter) *units.Bytes { return &a.Eager }, shownBy: timesMPI},
	copying:         {key: "copy", rate: func(a *scenario.Adapter) *units.Rate { return &a.Copy }, shownBy: isMPI, typical: 0.06},
	reducing:        {key: "reduce.mpi", rate: func(a *scenario.Adapter) *units.Rate { return &a.MPIReduce }, shownBy: isAllreduce, typical: 0.08},
	collectiveStart: {key: "collective_start", time: func(a *scenario.Adapter) *units.Duration { return &a.CollectiveStart }, shownBy: isCollective, typical: 2000},
}

// listed is the order in which results name the parameters.
var listed = []parameter{post, latency, inline, fetch, fragment, fragmentRate, pcie, mpiPost, complete, eager, copying, reducing, collectiveStart}

// Keys lists the keys of host.adapter that a fit may change.
func Keys() (keys []string) {
	for _, p := range listed {
		keys = append(keys, definitions[p].key)
	}
	return keys
}

func (p parameter) isSize() bool { return definitions[p].size != nil }

// within keeps a time or a rate to what its key takes.
func (p parameter) within(v float64) float64 {
	if definitions[p].time != nil {
		return min(max(v, 1), 1e6)
	}
	return min(max(v, 8/100e3), 8/1e-3)
}

func (p parameter) shownByAny(rows []*row) bool {
	return slices.ContainsFunc(rows, func(r *row) bool { return definitions[p].shownBy(r.Benchmark) })
}

func (p parameter) text(a scenario.Adapter) string {
	switch d := definitions[p]; {
	case d.time != nil:
		return quantity.FormatDuration(*d.time(&a))
	case d.size != nil:
		return quantity.FormatSize(*d.size(&a))
	case d.rate(&a).Bits == 0:
		return "unlimited"
	default:
		return quantity.FormatRate(*d.rate(&a))
	}
}

func valuesOf(a scenario.Adapter) (v values) {
	for p, d := range definitions {
		switch {
		case d.time != nil:
			v[p] = d.time(&a).Nanoseconds()
		case d.size != nil:
			v[p] = float64(*d.size(&a))
		case d.rate(&a).Bits != 0:
			v[p] = 8 / d.rate(&a).Gbps()
		}
	}
	return v
}

// adapter returns a with those of the values that differ from its own, to three digits.
func (v values) adapter(a scenario.Adapter) scenario.Adapter {
	own := valuesOf(a)
	for p, d := range definitions {
		switch {
		case v[p] == own[p]:
		case d.time != nil:
			*d.time(&a) = units.Duration(rounded(v[p])) * units.Nanosecond
		case d.size != nil:
			*d.size(&a) = units.Bytes(v[p])
		default:
			*d.rate(&a) = units.Rate{Bits: rounded(8e9 / v[p]), Seconds: 1}
		}
	}
	return a
}

func rounded(v float64) int64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64) // what was just printed parses
	return int64(math.Round(v))
}
