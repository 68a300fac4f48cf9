package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// A curve is the rows that have the same values of some keys, and the entry to plot from them.
type curve struct {
	name, entry string
	rows        []*sweep.Row
}

func (c curve) series(colour chart.Colour, f *figure.Figure, xOf func(*sweep.Row) float64) chart.Series {
	s := chart.Series{Name: c.name, Colour: colour}
	for _, row := range c.rows {
		if p, ok := point(xOf(row), row, c.entry, f); ok {
			s.Points = append(s.Points, p)
		}
	}
	return s
}

// group returns a curve, as yet without an entry, for each combination of the keys that are fixed along a curve.
func group(s *sweep.Results, fixed func(axis int) bool) []curve {
	var curves []curve
	index := map[string]int{}
	for i := range s.Rows {
		var parts []string
		for axis, v := range s.Rows[i].Values {
			if fixed(axis) && len(s.Axes[axis].Values) > 1 {
				parts = append(parts, s.Axes.ShortKey(axis)+" = "+v.Text)
			}
		}
		name := strings.Join(parts, ", ")
		if _, known := index[name]; !known {
			index[name], curves = len(curves), append(curves, curve{name: name})
		}
		c := &curves[index[name]]
		c.rows = append(c.rows, &s.Rows[i])
	}
	return curves
}

// A panel is the curves of one plot, with what to add to its title and to its caption.
type panel struct {
	curves        []curve
	title, remark string
}

// panels puts all entries in one plot if they are few enough and no other key needs the colours, and else each in its own.
func panels(groups []curve, all []string, mostTogether int) []panel {
	entries, remark := all, ""
	together := len(groups) == 1 && len(entries) <= mostTogether
	if len(groups) > chart.Colours {
		remark = fmt.Sprintf(" Only %d of the %s combinations of the other keys are drawn.", chart.Colours, text.Count(len(groups)))
	}
	if !together && len(entries) > maxEntries {
		remark += fmt.Sprintf(" Only the first %d of %d entries have plots.", maxEntries, len(entries))
		entries = entries[:maxEntries]
	}
	var panels []panel
	for _, entry := range entries {
		if !together || len(panels) == 0 {
			panels = append(panels, panel{remark: remark})
		}
		p := &panels[len(panels)-1]
		if !together && len(all) > 1 {
			p.title = ": " + entry
		}
		for _, c := range spread(groups, chart.Colours) {
			c.entry = entry
			if c.name == "" {
				c.name = entry
			}
			p.curves = append(p.curves, c)
		}
	}
	return panels
}

// plottedFigures returns the figures to plot against a kind of key.
func plottedFigures(r role, requested []*figure.Figure) []*figure.Figure {
	all := []*figure.Figure{figure.WorkloadTime, figure.ExposedCommunication, figure.CollectiveTime, figure.AlgorithmBandwidth}
	switch r {
	case loadRole:
		all = append(all, figure.Latency.P99, figure.Latency.P50, figure.Throughput)
	case sizeRole:
		all = append(all, figure.Throughput, figure.Goodput, figure.Latency.P99)
	default:
		all = append(all, figure.Throughput, figure.Latency.P99)
	}
	for _, f := range requested {
		if !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	return all
}

// captionOf says what a figure is, and how its plot may mislead.
func captionOf(f *figure.Figure, grid vary.Grid) string {
	caption := f.Help
	if f == figure.CollectiveTime {
		caption += " One that is unfinished or wrong is marked as failed."
	}
	if f.Distribution != nil {
		caption += " At a saturated point it may grow with the length of the run."
	}
	if f.Distribution == figure.Latency && reachesFullLoad(grid) {
		caption += " At load 1 messages are created on demand and do not queue at the sender, so latency can fall there."
	}
	return caption
}

// against plots figures against one key.
func against(s *sweep.Results, axis int) (pictures []picture) {
	role := roleOf(&s.Axes[axis])
	x, subject, place := xAxis(&s.Axes[axis])
	xOf := func(row *sweep.Row) float64 { return place(row.Values[axis]) }
	groups := group(s, func(other int) bool { return other != axis })
	for _, g := range groups {
		slices.SortStableFunc(g.rows, func(a, b *sweep.Row) int { return cmp.Compare(xOf(a), xOf(b)) })
	}
	for _, f := range plottedFigures(role, s.Requested) {
		for _, panel := range panels(groups, s.Names(f.Scope), chart.Colours) {
			plot, caption := chart.Plot{X: x, Y: axisOf(f)}, captionOf(f, s.Axes)
			for i, c := range panel.curves {
				series := c.series(chart.Colour(i), f, xOf)
				if role == wordRole {
					series.Style = chart.Scatter
				}
				plot.Series = append(plot.Series, series)
			}
			if role == bufferRole && f == figure.Throughput {
				caption += markBuffers(&plot, panel.curves)
			}
			pictures = append(pictures, draw(f.Title+" against "+subject+panel.title, caption+panel.remark, &plot))
		}
	}
	return pictures
}
