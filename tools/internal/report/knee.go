package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sizing"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// markBuffers marks each curve's knee and closed form, and returns the sentences that explain them. Marks that coincide become one, in grey.
func markBuffers(plot *chart.Plot, curves []curve) (caption string) {
	plot.RingName, plot.RuleName = "knee", "closed form"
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
		hop, found := bindingHop(c)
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
		caption += caveat(curves)
	}
	return caption
}

// caveat says what the closed form leaves out of the first curve for which it is incomplete.
func caveat(curves []curve) string {
	for _, c := range curves {
		if i := slices.IndexFunc(c.rows, func(r *sweep.Row) bool { return r.Scenario != nil }); i >= 0 {
			if text := closedform.Caveat(c.rows[i].Scenario.Network()); text != "" {
				return " " + text
			}
		}
	}
	return ""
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

// bindingHop returns the hop that needs the most buffer, among those that the curve's entry uses and whose buffer the key changes.
func bindingHop(c curve) (closedform.Hop, bool) {
	rows := slices.DeleteFunc(slices.Clone(c.rows), func(r *sweep.Row) bool { return r.Scenario == nil })
	if len(rows) < 2 {
		return closedform.Hop{}, false
	}
	small, large := rows[0].Scenario, rows[len(rows)-1].Scenario
	before := map[string]units.Bytes{}
	for _, h := range entryHops(small, c.entry) {
		before[h.Name] = h.Capacity
	}
	network := large.Network()
	return closedform.Binding(closedform.Hops(network, large.Demands()), func(h closedform.Hop) bool {
		capacity, used := before[h.Name]
		return used && capacity != h.Capacity && !sizing.Pooled(network, h)
	})
}

func entryHops(s *bench.Scenario, entry string) []closedform.Hop {
	return closedform.Hops(s.Network(), func(yield func(sim.Demand) bool) {
		for d := range s.Demands() {
			if d.Entry == entry && !yield(d) {
				return
			}
		}
	})
}
