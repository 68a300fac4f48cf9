package figure

import (
	"slices"

	"github.com/ibchip/ibchip/bench/result"
)

// Distribution is the six figures that sum up a traffic entry's times of one kind.
type Distribution struct {
	Name                           string
	Min, Mean, P50, P99, P999, Max *Figure
	// Of finds the times in an entry.
	Of func(*result.TrafficResult) Times
}

// Times is where a traffic entry has a distribution.
type Times struct {
	*result.Latency
	// MeanCI95 and P99CI95 are as [Reading.CI95].
	MeanCI95, P99CI95 *float64
	// Missing says why the entry has no such distribution, in which case the rest is nil.
	Missing string
}

// AddDistribution appends six rows to the table, as [Add] does. They take their
// name, title, help and OnRequest from common. The minimum is always on request.
func AddDistribution(common Figure, of func(*result.TrafficResult) Times) *Distribution {
	d := &Distribution{Name: common.Name, Of: of}
	add := func(statistic string, read func(Times) Reading) *Figure {
		f := common
		f.Distribution, f.Statistic = d, statistic
		f.Name, f.Title = common.Name+"."+statistic, statistic+" "+common.Title
		f.Unit, f.Better, f.OnRequest = Nanoseconds, Lower, common.OnRequest || statistic == "min"
		f.Source = OfTraffic(func(t traffic) Reading {
			times := of(t)
			switch {
			case times.Missing != "":
				return Reading{Missing: times.Missing}
			case times.Samples == 0:
				return Reading{Missing: "nothing of it was delivered in the window"}
			}
			r := read(times)
			r.TooFewSamples = slices.Contains(times.TooFewSamples, statistic)
			return r
		})
		return Add(f)
	}
	d.Min = add("min", func(t Times) Reading { return Reading{Value: t.Min} })
	d.Mean = add("mean", func(t Times) Reading { return Reading{Value: t.Mean, CI95: t.MeanCI95} })
	d.P50 = add("p50", func(t Times) Reading { return Reading{Value: t.P50} })
	d.P99 = add("p99", func(t Times) Reading { return Reading{Value: t.P99, CI95: t.P99CI95} })
	d.P999 = add("p999", func(t Times) Reading { return Reading{Value: t.P999} })
	d.Max = add("max", func(t Times) Reading { return Reading{Value: t.Max} })
	return d
}
