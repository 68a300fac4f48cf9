package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sizing"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// markBuffers marks each curve's knee and closed form, and returns the sentences that explain them. Marks that coincide become one, in grey.
func markBuffers(plot *chart.Plot, curves []curve) (caption string) {
	plot.RingName, plot.RuleName = "knee", "closed form"
	var caveat string // what the closed form leaves out
	for i, c := range curves {
		series := plot.Series[i]
		if p, found := knee(series.Points); found {
			ring := chart.Ring{X: p.X, Y: p.Y, Colour: series.Colour, Label: text.Size(p.X)}
			if j := slices.IndexFunc(plot.Rings, func(r chart.Ring) bool { return r.X == p.X && math.Abs(r.Y-p.Y) < 0.01*p.Y }); j >= 0 {
				plot.Rings[j].Colour = chart.Neutral
			} else {
				plot.Rings = append(plot.Rings, ring)
			}
		}
		valid := slices.DeleteFunc(slices.Clone(c.rows), func(r *sweep.Row) bool { return r.Scenario == nil })
		if len(valid) == 0 {
			continue
		}
		caveat = cmp.Or(caveat, closedform.Caveat(valid[0].Scenario.Network()))
		hop, found := sizing.BindingHop(valid[0].Scenario, valid[len(valid)-1].Scenario, c.entry)
		if !found {
			continue
		}
		need, enough := hop.Need()
		label := text.Size(float64(need))
		if !enough {
			need = hop.Limit()
			label = fmt.Sprintf("credit limit: at most %s", text.Percent(hop.Ceiling()))
		}
		if j := slices.IndexFunc(plot.Rules, func(r chart.Rule) bool { return r.Label == label }); j >= 0 {
			plot.Rules[j].Colour = chart.Neutral
			continue
		}
		plot.Rules = append(plot.Rules, chart.Rule{X: float64(need), Colour: series.Colour, Label: label})
	}
	caption = " The knee is the least buffer tried that gives 99% of its curve's best; a curve that is flat throughout, or still rising, has none."
	if len(plot.Rules) > 0 {
		caption += " The closed form is what the credit loop alone needs for the offered load, on the link that needs most; contention adds to it."
		caption += strings.TrimRight(" "+caveat, " ")
	}
	return caption
}

// knee returns the first point within 1% of the best, if points on both sides show it to be a bend.
func knee(points []chart.Point) (chart.Point, bool) {
	points = slices.DeleteFunc(slices.Clone(points), func(p chart.Point) bool { return p.Mark == chart.Failed })
	var best float64
	for _, p := range points {
		best = max(best, p.Y)
	}
	i := slices.IndexFunc(points, func(p chart.Point) bool { return p.Y >= 0.99*best })
	if i <= 0 || i == len(points)-1 {
		return chart.Point{}, false
	}
	// On a fine grid the last steps of a straight rise are also within 1% of the best.
	first, bend, last := points[0], points[i], points[len(points)-1]
	return bend, (last.Y-bend.Y)/(last.X-bend.X) < (bend.Y-first.Y)/(bend.X-first.X)/2
}
