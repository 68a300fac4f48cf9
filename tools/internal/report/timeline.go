package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

const (
	mostRules   = 64
	labelLength = 32
)

// timeline draws each entry's throughput over time, and its drops if there are any.
func timeline(r *bench.Result) []figure {
	t := &r.Timeline
	if len(t.Traffic) == 0 || r.Window.LengthNS == 0 {
		return nil
	}
	step, entries := text.Duration(t.IntervalNS), make([]int, len(t.Traffic))
	for i := range entries {
		entries[i] = i
	}
	remark := ""
	if len(entries) > chart.Colours {
		remark = fmt.Sprintf(" Of %s entries, the %d that get least of what they offer are drawn.", text.Count(len(entries)), chart.Colours)
		slices.SortStableFunc(entries, func(a, b int) int { return cmp.Compare(r.Traffic[a].DeliveredShare, r.Traffic[b].DeliveredShare) })
		entries = entries[:chart.Colours]
	}
	time := chart.Axis{Label: "Time", Unit: chart.Nanoseconds, Tight: true}
	rules, leftOut := eventRules(r)
	if leftOut > 0 {
		remark += fmt.Sprintf(" The last %s events are not marked.", text.Count(leftOut))
	}
	rates := chart.Plot{X: time, Y: chart.Axis{Label: "Delivered, of a sender's link rate", Unit: chart.Share}, Rules: rules}
	drops := chart.Plot{X: time, Y: chart.Axis{Label: "Packets dropped", Unit: chart.Whole}, Rules: rules}
	for colour, i := range entries {
		e := &t.Traffic[i]
		rate := chart.Series{Name: e.Name, Colour: chart.Colour(colour), Style: chart.Curve}
		lost, from := rate, r.Window.StartNS
		for slice, end := range t.EndsNS {
			for _, x := range []float64{from, end} {
				rate.Points = append(rate.Points, chart.Point{X: x, Y: e.Throughput[slice]})
				lost.Points = append(lost.Points, chart.Point{X: x, Y: float64(e.DroppedPackets[slice])})
			}
			from = end
		}
		rates.Series = append(rates.Series, rate)
		if r.Traffic[i].DroppedPackets > 0 {
			drops.Series = append(drops.Series, lost)
		}
	}
	figures := []figure{draw("Throughput over time", "The mean per sender in each "+step+"."+remark, &rates)}
	if len(drops.Series) > 0 {
		figures = append(figures, draw("Drops over time", "The packets lost in each "+step+"."+remark, &drops))
	}
	return figures
}

// eventRules marks the first events of the window.
func eventRules(r *bench.Result) (rules []chart.Rule, leftOut int) {
	for _, e := range r.Events {
		if e.AtNS < r.Window.StartNS {
			continue
		}
		label := []rune(strings.NewReplacer("_", " ", "-", " ").Replace(string(e.Kind)))
		if e.Kind != bench.EventReroute && e.Target != "" {
			label = append(label, []rune(": "+escape.Text(e.Target))...)
		}
		if len(label) > labelLength {
			label = append(label[:labelLength-1], '…')
		}
		rules = append(rules, chart.Rule{X: e.AtNS, Label: string(label), Colour: chart.Neutral})
	}
	return rules[:min(len(rules), mostRules)], max(0, len(rules)-mostRules)
}
