package report

import (
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/tail"
)

var (
	percentileAxis = chart.Axis{Label: "Percentile of messages", Unit: chart.Nines}
	latencyAxis    = chart.Axis{Label: "Latency", Unit: chart.Nanoseconds, Log: true}
)

// slowestEntries returns the entries whose latency is drawn.
func slowestEntries(r *Recorder, result *bench.Result) (entries []int, remark string) {
	return worstEntries(result, "with the highest p99", func(i int) (float64, bool) {
		return -result.Traffic[i].Latency.P99, r.messages[i].Arrived != nil
	})
}

// distribution plots message latency against percentile.
func distribution(r *Recorder, result *bench.Result) []picture {
	entries, remark := slowestEntries(r, result)
	if len(entries) == 0 {
		return nil
	}
	caption := "Each step to the right is ten times rarer. Pending messages count at their age. A curve ends at its slowest message, and is dashed where fewer than ten messages lie beyond."
	plot := chart.Plot{X: percentileAxis, Y: latencyAxis}
	for colour, i := range entries {
		plot.Series = append(plot.Series, tailSeries(result.Traffic[i].Name, chart.Colour(colour), tail.Of(r.messages[i], r.network.Clock))...)
	}
	return []picture{draw("Latency distribution", caption+remark, &plot)}
}

// tailSeries returns a curve as a solid and a dashed series, which meet where ten samples are left.
func tailSeries(name string, colour chart.Colour, curve tail.Curve) []chart.Series {
	var points []chart.Point
	solid := 1
	for i, p := range curve {
		points = append(points, chart.Point{X: p.Nines, Y: p.NS})
		if p.Nines <= curve[len(curve)-1].Nines-1 {
			solid = i + 1
		}
	}
	return []chart.Series{
		{Name: name, Colour: colour, Style: chart.Curve, Points: points[:solid]},
		{Colour: colour, Style: chart.Dashed, Points: points[solid-1:]},
	}
}

// latencyOverTime plots the slowest and the mean latency of the messages that arrived in each slot of time.
func latencyOverTime(r *Recorder, result *bench.Result) []picture {
	const longestJoined = 4 // empty slots that a line passes over
	entries, remark := slowestEntries(r, result)
	if len(entries) == 0 {
		return nil
	}
	window := result.Window
	slowest := chart.Plot{X: timeAxis, Y: latencyAxis}
	slowest.X.Covers = []float64{window.StartNS, window.StartNS + window.LengthNS}
	slowest.Rules, _ = eventRules(result)
	mean := slowest
	var widths []float64
	for colour, i := range entries {
		series := r.messages[i].OverTime
		peaks := chart.Series{Name: result.Traffic[i].Name, Colour: chart.Colour(colour), Style: chart.Curve}
		means, slots := peaks, series.Slots()
		for j, slot := range slots {
			from, to := max(r.nanoseconds(slot.Start), window.StartNS), min(r.nanoseconds(slot.Start+series.Width()), slowest.X.Covers[1])
			peak := r.nanoseconds(slot.Max)
			peaks.Step(from, to, peak)
			means.Step(from, to, peak*slot.Mean()/float64(max(slot.Max, 1)))
			afterGap := j > 0 && slot.Start-slots[j-1].Start > (1+longestJoined)*series.Width()
			peaks.Points[2*j].AfterGap, means.Points[2*j].AfterGap = afterGap, afterGap
		}
		slowest.Series, mean.Series = append(slowest.Series, peaks), append(mean.Series, means)
		widths = append(widths, r.nanoseconds(series.Width()))
	}
	each := "of the messages that arrived in each " + text.Duration(slices.Max(widths))
	if slices.Min(widths) < slices.Max(widths) {
		each += " or less"
	}
	each += ". A line breaks where none arrived." + remark
	return []picture{
		draw("Slowest message over time", "The longest latency "+each, &slowest),
		draw("Mean latency over time", "The mean latency "+each, &mean),
	}
}
