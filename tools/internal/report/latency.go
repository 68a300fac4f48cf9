package report

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/chart"
)

// distribution plots message latency against percentile.
func distribution(r *Recorder, result *bench.Result) []picture {
	entries, remark := worstEntries(result, "with the highest p99", func(i int) (float64, bool) {
		return -result.Traffic[i].Latency.P99, r.messages[i].Arrived != nil
	})
	if len(entries) == 0 {
		return nil
	}
	caption := "Each step to the right is ten times rarer. Pending messages count at their age. A curve ends at its slowest message, and is dashed where fewer than ten messages lie beyond."
	plot := chart.Plot{
		X: chart.Axis{Label: "Percentile of messages", Unit: chart.Nines},
		Y: chart.Axis{Label: "Latency", Unit: chart.Nanoseconds, Log: true},
	}
	for colour, i := range entries {
		solid, dashed := percentiles(r, r.messages[i])
		plot.Series = append(plot.Series,
			chart.Series{Name: result.Traffic[i].Name, Colour: chart.Colour(colour), Style: chart.Curve, Points: solid},
			chart.Series{Colour: chart.Colour(colour), Style: chart.Dashed, Points: dashed})
	}
	return []picture{draw("Latency distribution", caption+remark, &plot)}
}

// percentiles returns a curve whose X is 1 at p90, 2 at p99 and so on. Its two parts meet where ten samples are left.
func percentiles(r *Recorder, h sim.Latencies) (solid, dashed []chart.Point) {
	const perNine = 25
	last := math.Log10(float64(h.Arrived.Count()))
	solid = []chart.Point{{Y: r.nanoseconds(h.Arrived.Min())}}
	for i := 1.0; i/perNine < last; i++ {
		p := chart.Point{X: i / perNine, Y: r.nanoseconds(h.Percentile(100 - 100/math.Pow(10, i/perNine)))}
		if p.X <= last-1 {
			solid = append(solid, p)
		} else {
			dashed = append(dashed, p)
		}
	}
	return solid, slices.Concat(solid[len(solid)-1:], dashed, []chart.Point{{X: last, Y: r.nanoseconds(h.WithPending.Max())}})
}
