package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

// Write writes the page of the run that the recorder watched.
func (r *Recorder) Write(w io.Writer, title string, result *bench.Result) error {
	r.finish(result)
	summary, err := tables.Summary(result)
	if err != nil {
		return err
	}
	p := page{Kind: "run", Title: title, Fields: summary[0].Fields, Verdict: []string{result.Bottleneck}}
	p.Status, p.Trouble = tables.Verdict(result)
	if why := tables.Unsettled(result); why != "" {
		p.Verdict = append(p.Verdict, why)
	}
	for _, warning := range result.Warnings {
		p.Verdict = append(p.Verdict, "Warning: "+warning)
	}
	// Each section of the terminal's summary appears here, with the figures that its first word calls for.
	figures := map[string][]figure{
		"Throughput": append(timeline(result), utilisation(result)...),
		"Latency":    r.distribution(result),
		"Occupancy":  append(r.overTime(result), occupancyByPort(result)...),
		"Waiting":    waiting(result),
		"Trees":      trees(result),
	}
	sections := summary[1 : len(summary)-1]
	if f := result.Fabric; f != nil {
		figures["Tiers"], figures["Hottest"] = byTier(f), byLink(f)
		// The tiers' table stands for that of the buffers, whose figures remain.
		at := slices.IndexFunc(sections, func(s tables.Section) bool { return strings.HasPrefix(s.Title, "Waiting") })
		sections = slices.Insert(slices.Clone(sections), at, tables.Section{Title: "Occupancy"})
	}
	if len(result.Deadlock) > 0 { // the last section, and the one to read first
		sections = slices.Concat(sections[len(sections)-1:], sections[:len(sections)-1])
	}
	for _, s := range sections {
		out := section{Section: s}
		if i := strings.IndexAny(s.Title, ":;"); i >= 0 && i+2 < len(s.Title) {
			out.Title, out.Lead = s.Title[:i], strings.ToUpper(s.Title[i+2:i+3])+s.Title[i+3:]+"."
		}
		word, _, _ := strings.Cut(out.Title, " ")
		out.Figures = figures[word]
		p.Sections = append(p.Sections, out)
	}
	return p.write(w, result.Scenario)
}

func (r *Recorder) distribution(result *bench.Result) []figure {
	var entries []int
	for i := range result.Traffic {
		if r.messages[uint16(i)].Arrived != nil {
			entries = append(entries, i)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	caption := "Each step to the right is ten times rarer. Pending messages count at their age. A curve ends at its slowest message, and is dashed where fewer than ten messages lie beyond."
	if len(entries) > chart.Colours {
		caption += fmt.Sprintf(" Of %s entries, the %d with the highest p99 are drawn.", text.Count(len(entries)), chart.Colours)
		slices.SortStableFunc(entries, func(a, b int) int { return cmp.Compare(result.Traffic[b].Latency.P99, result.Traffic[a].Latency.P99) })
		entries = entries[:chart.Colours]
	}
	plot := chart.Plot{
		X: chart.Axis{Label: "Percentile of messages", Unit: chart.Nines},
		Y: chart.Axis{Label: "Latency", Unit: chart.Nanoseconds, Log: true},
	}
	for colour, i := range entries {
		sound, rare := r.percentiles(r.messages[uint16(i)])
		plot.Series = append(plot.Series,
			chart.Series{Name: result.Traffic[i].Name, Colour: chart.Colour(colour), Style: chart.Curve, Points: sound},
			chart.Series{Colour: chart.Colour(colour), Style: chart.Dashed, Points: rare})
	}
	return []figure{draw("Latency distribution", caption, &plot)}
}

// percentiles returns latency against nines, in two parts that meet where ten samples are left.
func (r *Recorder) percentiles(h sim.Latencies) (sound, rare []chart.Point) {
	const perNine = 25
	last := math.Log10(float64(h.Arrived.Count()))
	sound = []chart.Point{{Y: r.nanoseconds(h.Arrived.Min())}}
	for i := 1.0; i/perNine < last; i++ {
		p := chart.Point{X: i / perNine, Y: r.nanoseconds(h.Percentile(100 - 100/math.Pow(10, i/perNine)))}
		if p.X <= last-1 {
			sound = append(sound, p)
		} else {
			rare = append(rare, p)
		}
	}
	return sound, slices.Concat(sound[len(sound)-1:], rare, []chart.Point{{X: last, Y: r.nanoseconds(h.WithPending.Max())}})
}

func (r *Recorder) overTime(result *bench.Result) []figure {
	time := chart.Axis{Label: "Time", Unit: chart.Nanoseconds, Tight: true}
	fullest := chart.Plot{X: time, Y: chart.Axis{Label: "Held in one VL of one port", Unit: chart.Bytes}}
	if result.Window.StartNS > 0 {
		fullest.Rules = []chart.Rule{{X: result.Window.StartNS, Label: "end of warm-up", Colour: chart.Neutral}}
	}
	total := chart.Plot{X: time, Y: chart.Axis{Label: "Held in all ports", Unit: chart.Bytes}, Rules: fullest.Rules}
	for colour, h := range []*history{r.input, r.egress} {
		peaks := chart.Series{Name: [...]string{"input buffers", "egress queues"}[colour], Colour: chart.Colour(colour), Style: chart.Curve}
		means := peaks
		means.Style = chart.Area
		for i, s := range h.slots {
			start, length := h.span(i)
			for _, cycle := range []units.Cycle{start, start + length} {
				x := r.nanoseconds(cycle.Tick())
				peaks.Points = append(peaks.Points, chart.Point{X: x, Y: float64(s.peak)})
				means.Points = append(means.Points, chart.Point{X: x, Y: s.area / float64(length)})
			}
		}
		fullest.Series, total.Series = append(fullest.Series, peaks), append(total.Series, means)
	}
	step := text.Duration(r.nanoseconds(r.input.width.Tick()))
	return []figure{
		draw("Total occupancy over time", "The mean in each "+step+". If it still climbs at the end, the run had not settled.", &total),
		draw("The fullest buffer over time", "The most that any one buffer held in each "+step+".", &fullest),
	}
}
