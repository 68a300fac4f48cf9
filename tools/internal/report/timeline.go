package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/escape"
)

const (
	mostRules   = 64
	labelLength = 32
)

var timeAxis = chart.Axis{Label: "Time", Unit: chart.Nanoseconds, Tight: true}

// timeline draws each entry's throughput over time, and its drops if there are any.
func timeline(r *bench.Result) []picture {
	t := &r.Timeline
	if len(t.Traffic) == 0 || r.Window.LengthNS == 0 {
		return nil
	}
	step := text.Duration(t.IntervalNS)
	entries, remark := worstEntries(r, "that get least of what they offer", func(i int) (float64, bool) { return r.Traffic[i].DeliveredShare, true })
	rules, leftOut := eventRules(r)
	if leftOut > 0 {
		remark += fmt.Sprintf(" The last %s events are not marked.", text.Count(leftOut))
	}
	rates := chart.Plot{X: timeAxis, Y: chart.Axis{Label: "Delivered, of a sender's link rate", Unit: chart.Share}, Rules: rules}
	drops := chart.Plot{X: timeAxis, Y: chart.Axis{Label: "Packets dropped", Unit: chart.Whole}, Rules: rules}
	for colour, i := range entries {
		e := &t.Traffic[i]
		rate := chart.Series{Name: e.Name, Colour: chart.Colour(colour), Style: chart.Curve}
		lost, from := rate, r.Window.StartNS
		for slice, end := range t.EndsNS {
			rate.Step(from, end, e.Throughput[slice])
			lost.Step(from, end, float64(e.DroppedPackets[slice]))
			from = end
		}
		rates.Series = append(rates.Series, rate)
		if r.Traffic[i].DroppedPackets > 0 {
			drops.Series = append(drops.Series, lost)
		}
	}
	pictures := []picture{draw("Throughput over time", "The mean per sender in each "+step+"."+remark, &rates)}
	if len(drops.Series) > 0 {
		pictures = append(pictures, draw("Drops over time", "The packets lost in each "+step+"."+remark, &drops))
	}
	return pictures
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

// occupancyOverTime plots the recorded histories of the buffers.
func occupancyOverTime(r *Recorder, result *bench.Result) []picture {
	fullest := chart.Plot{X: timeAxis, Y: chart.Axis{Label: "Held in one VL of one port", Unit: chart.Bytes}}
	if result.Window.StartNS > 0 {
		fullest.Rules = []chart.Rule{{X: result.Window.StartNS, Label: "end of warm-up", Colour: chart.Neutral}}
	}
	total := chart.Plot{X: timeAxis, Y: chart.Axis{Label: "Held in all ports", Unit: chart.Bytes}, Rules: fullest.Rules}
	histories := []*history{r.input, r.egress}
	if slices.ContainsFunc(r.network.Switches, func(s sim.Switch) bool { return s.Model != "" }) {
		histories = histories[:1] // a user's own switch reports no egress queues
	}
	for colour, h := range histories {
		peaks := chart.Series{Name: [...]string{"input buffers", "egress queues"}[colour], Colour: chart.Colour(colour), Style: chart.Curve}
		means := peaks
		means.Style = chart.Area
		for i, s := range h.slots {
			start, length := h.span(i)
			from, to := r.nanoseconds(start.Tick()), r.nanoseconds((start + length).Tick())
			peaks.Step(from, to, float64(s.peak))
			means.Step(from, to, s.area/float64(length))
		}
		fullest.Series, total.Series = append(fullest.Series, peaks), append(total.Series, means)
	}
	step := text.Duration(r.nanoseconds(r.input.width.Tick()))
	return []picture{
		draw("Total occupancy over time", "The mean in each "+step+". If it still climbs at the end, the run had not settled.", &total),
		draw("The fullest buffer over time", "The most that any one buffer held in each "+step+".", &fullest),
	}
}
