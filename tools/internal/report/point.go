package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// axisOf returns the axis on which a figure is plotted.
func axisOf(f *figure.Figure) chart.Axis {
	a := chart.Axis{Label: cmp.Or(f.Axis, f.Title)}
	switch f.Unit {
	case figure.Share:
		a.Unit = chart.Share
	case figure.Nanoseconds:
		a.Unit, a.Log = chart.Nanoseconds, f != figure.ExposedCommunication // which may be 0
	case figure.Bytes:
		a.Unit = chart.Bytes
	case figure.Gbps, figure.SquareMM, figure.Watts:
		a.Label += " (" + string(f.Unit) + ")"
	case figure.Count:
	}
	return a
}

// format writes a figure's value. Rates stay in the unit of their axis.
func format(f *figure.Figure, v float64) string {
	if f.Unit == figure.Gbps {
		return f.Unit.Precise(v)
	}
	return f.Unit.Format(v)
}

// estimate writes an entry's figure with its interval. A star means too few samples.
func estimate(entry sweep.Entry, f *figure.Figure) string {
	e := entry.Figures[f]
	if e == nil {
		return layout.None
	}
	cell := format(f, e.Mean)
	if e.TooFewSamples {
		cell += "*"
	}
	if e.CI95 != nil {
		cell += " ± " + format(f, *e.CI95)
	}
	return cell
}

// markOf returns the symbol for a row's status.
func markOf(row *sweep.Row) chart.Mark {
	switch {
	case row.Status == bench.StatusSaturated:
		return chart.Saturated
	case row.Status != bench.StatusOK:
		return chart.Failed
	case !row.Settled:
		return chart.Unsettled
	}
	return chart.Dot
}

// bystander reports whether an entry got through while another fell behind, as a probe does beside bulk traffic.
func bystander(row *sweep.Row, entry sweep.Entry) bool {
	fellBehind := func(e sweep.Entry) bool { return e.Figures[figure.DeliveredShare].Mean < 0.99 }
	return !fellBehind(entry) && slices.ContainsFunc(row.Traffic, fellBehind)
}

// point returns the point for an entry's figure in a row. It returns false if the row ran but lacks the figure.
func point(x float64, row *sweep.Row, name string, f *figure.Figure) (chart.Point, bool) {
	tip := func(what string) string { return fmt.Sprintf("%v: %s", row.Values.Texts(), what) }
	entry, _ := row.Entry(f.Scope, name)
	e := entry.Figures[f]
	switch {
	case markOf(row) == chart.Failed:
		return chart.Point{X: x, Mark: chart.Failed, Tip: tip(string(row.Status))}, true
	case entry.Ending != nil && !entry.Ending.Correct:
		return chart.Point{X: x, Mark: chart.Failed, Tip: tip(entry.Ending.String())}, true
	case e == nil:
		return chart.Point{}, false
	}
	p := chart.Point{X: x, Y: e.Mean, Mark: markOf(row), Tip: tip(estimate(entry, f))}
	if e.CI95 != nil {
		p.Error = *e.CI95
	}
	switch {
	case f.Scope.IsJob(): // saturated traffic beside it does not spoil its figures
		p.Mark, p.Tip = chart.Dot, tip(format(f, e.Mean))
	case p.Mark == chart.Saturated && (f.Scope != figure.Traffic || !bystander(row, entry)):
	case !row.Settled || e.TooFewSamples:
		p.Mark = chart.Unsettled
	default:
		p.Mark = chart.Dot
	}
	return p, true
}
