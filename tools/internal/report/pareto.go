package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// tradeOff draws p99 against SRAM, if the points differ in SRAM.
func tradeOff(s *sweep.Results) []picture {
	p99 := figure.Latency.P99
	// Only designs compete: a lighter load or a shorter cable would win for free.
	groups := group(s, func(axis int) bool {
		a := &s.Axes[axis]
		return !strings.HasPrefix(a.Key, "chip.") && roleOf(a) != bufferRole
	})
	if !slices.ContainsFunc(groups, differInSRAM) {
		return nil
	}
	var pictures []picture
	for _, panel := range panels(groups, s.Names(p99.Scope)) {
		plot := chart.Plot{X: chart.Axis{Label: "SRAM of the chip", Unit: chart.Bytes, Log: true}, Y: axisOf(p99), RingName: "Pareto front"}
		for i, c := range panel.curves {
			all := c.series(chart.Colour(i), p99, func(row *sweep.Row) float64 { return float64(row.SRAMBytes) })
			all.Style, all.Points = chart.Scatter, slices.DeleteFunc(all.Points, func(p chart.Point) bool { return p.Mark == chart.Failed })
			steps, best := chart.Series{Colour: all.Colour, Style: chart.Dashed}, front(all.Points)
			for j, p := range best {
				until := slices.MaxFunc(all.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) }).X
				if j+1 < len(best) {
					until = best[j+1].X
				}
				steps.Step(p.X, until, p.Y)
				plot.Rings = append(plot.Rings, chart.Ring{X: p.X, Y: p.Y, Colour: all.Colour})
			}
			plot.Series = append(plot.Series, steps, all)
		}
		pictures = append(pictures, draw(p99.Title+" against SRAM"+panel.title,
			"A design is on the front if no other of its colour is as good in both and better in one. "+
				"Saturated and unsettled points do not compete. Point at a mark for its values."+panel.remark, &plot))
	}
	return pictures
}

func differInSRAM(c curve) bool {
	rows := slices.DeleteFunc(slices.Clone(c.rows), func(r *sweep.Row) bool { return markOf(r) == chart.Failed })
	return slices.ContainsFunc(rows, func(r *sweep.Row) bool { return r.SRAMBytes != rows[0].SRAMBytes })
}

// front returns, by rising X, the settled, unsaturated points that no other beats in both X and Y.
func front(points []chart.Point) []chart.Point {
	var best []chart.Point
	for _, p := range slices.SortedStableFunc(slices.Values(points), func(a, b chart.Point) int {
		return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y))
	}) {
		if p.Mark == chart.Dot && (len(best) == 0 || p.Y < best[len(best)-1].Y) {
			best = append(best, p)
		}
	}
	return best
}
