package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/tables"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

const (
	maxFrontRows = 24 // that are labelled, and that are in the table under a front
	// A costlier design must be better by this share, or noise would put it on the front.
	leastGain = 0.005
)

// isDesign reports whether a key is the chip's own. Only those compete: a lighter load, a shorter cable or fewer ports would win for free.
func isDesign(a *vary.Axis) bool {
	section, _, _ := strings.Cut(a.Key, ".")
	ofChip := slices.Contains([]string{"chip", "tiers", "chips"}, section) && !strings.HasSuffix(a.Key, ".ports")
	return ofChip || roleOf(a) == bufferRole && section != "host" && !strings.Contains(a.Key, ".host.")
}

// costOf returns a row's figure of the whole run, or 0 if it has none.
func costOf(row *sweep.Row, f *figure.Figure) float64 {
	if run, found := row.Entry(figure.Run, string(figure.Run)); found && run.Figures[f] != nil {
		return run.Figures[f].Mean
	}
	if f == figure.SRAM {
		return float64(row.SRAMBytes)
	}
	return 0
}

// areaAndPower returns those of a chip, or in a fabric of all chips. It returns none if they are not known.
func areaAndPower(s *sweep.Results) (figures []*figure.Figure) {
	for i := range s.Rows {
		switch area := costOf(&s.Rows[i], figure.Area); {
		case costOf(&s.Rows[i], figure.TotalArea) > area:
			return []*figure.Figure{figure.TotalArea, figure.TotalPower}
		case area > 0:
			figures = []*figure.Figure{figure.Area, figure.Power}
		}
	}
	return figures
}

// frontCosts returns the costs that get fronts. SRAM alone will do where the designs differ in nothing but one chip's buffers.
func frontCosts(s *sweep.Results) []*figure.Figure {
	costs := areaAndPower(s)
	onlyBuffers := !slices.ContainsFunc(s.Axes, func(a vary.Axis) bool { return isDesign(&a) && len(a.Values) > 1 && roleOf(&a) != bufferRole })
	if len(costs) == 0 || onlyBuffers && costs[0] == figure.Area {
		costs = []*figure.Figure{figure.SRAM}
	}
	for _, f := range s.Requested {
		if f.Scope == figure.Run && f.Better == figure.Lower && !slices.Contains(costs, f) {
			costs = append(costs, f)
		}
	}
	return costs
}

// fronts draws performance against each cost in which the designs differ.
func fronts(s *sweep.Results) (pictures []picture) {
	groups := group(s, func(axis int) bool { return !isDesign(&s.Axes[axis]) })
	performance := []*figure.Figure{figure.WorkloadTime, figure.CollectiveTime, figure.Throughput, figure.Latency.P99}
	for _, f := range s.Requested {
		if f.Scope != figure.Run && f.Better != "" && !slices.Contains(performance, f) {
			performance = append(performance, f)
		}
	}
	for _, cost := range frontCosts(s) {
		if !slices.ContainsFunc(groups, func(c curve) bool { return differIn(cost, c.rows) }) {
			continue
		}
		for _, f := range performance {
			for _, panel := range panels(groups, s.Names(f.Scope), 1) {
				if picture, drawn := (tradeOff{s, cost, f}).draw(panel); drawn {
					pictures = append(pictures, picture)
				}
			}
		}
	}
	return pictures
}

func differIn(cost *figure.Figure, rows []*sweep.Row) bool {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *sweep.Row) bool { return markOf(r) == chart.Failed })
	return slices.ContainsFunc(rows, func(r *sweep.Row) bool { return costOf(r, cost) != costOf(rows[0], cost) })
}

// tradeOff is a plot of a figure of performance against a cost.
type tradeOff struct {
	*sweep.Results
	cost, performance *figure.Figure
}

// A contender is a row's point in such a plot.
type contender struct {
	chart.Point
	row     *sweep.Row
	carries bool // the whole load
}

// draw returns false if there is nothing to trade: no design competes, or all carry the same load.
func (t tradeOff) draw(p panel) (picture, bool) {
	plot := chart.Plot{X: axisOf(t.cost), Y: axisOf(t.performance), RingName: "Pareto front"}
	plot.X.Log, plot.X.Zoomed, plot.Y.Zoomed = t.cost == figure.SRAM, true, true
	var rows [][]string
	worthDrawing, provisional := false, ""
	for i, c := range p.curves {
		all := t.contenders(c)
		best := front(all, t.performance.Better, chart.Dot)
		if best == nil {
			best = front(all, t.performance.Better, chart.Unsettled)
		}
		if len(best) > 0 && best[0].Mark == chart.Unsettled {
			provisional = " Where no point has settled, or has enough samples, the front is of those that have not, and may change with a longer run."
		}
		worthDrawing = worthDrawing || len(best) > 0 && (t.performance != figure.Throughput || spreadOut(all))
		marks := chart.Series{Name: c.name, Colour: chart.Colour(i), Style: chart.Scatter}
		steps, dearest := chart.Series{Colour: marks.Colour, Style: chart.Dashed}, 0.0
		for _, one := range all {
			one.Error = 0 // whiskers would hide the front; the table has its intervals
			marks.Points, dearest = append(marks.Points, one.Point), max(dearest, one.X)
		}
		for j, one := range best {
			until := dearest
			if j+1 < len(best) {
				until = best[j+1].X
			}
			steps.Step(one.X, until, one.Y)
			ring := chart.Ring{X: one.X, Y: one.Y, Colour: marks.Colour}
			if slices.Contains(spread(best, maxFrontRows/len(p.curves)), one) {
				ring.Label = strings.Join(t.design(one.row.Values.Texts()), ", ")
			}
			plot.Rings = append(plot.Rings, ring)
			entry, _ := one.row.Entry(t.performance.Scope, c.entry)
			rows = append(rows, append(sweepPage{t.Results}.values(one.row), estimate(entry, t.performance), costCell(t.cost, one.X)))
		}
		plot.Series = append(plot.Series, steps, marks)
	}
	if !worthDrawing {
		return picture{}, false
	}
	title := t.cost.Title
	if t.cost != figure.SRAM {
		title = strings.ToLower(title)
	}
	picture := draw(t.performance.Title+" against "+title+p.title, t.caption(len(rows))+provisional+p.remark, &plot)
	header := sweepPage{t.Results}.header(t.performance.Title, t.cost.Title)
	picture.Table = &layout.Table{Labels: len(header) - 2, Header: header, Rows: spread(rows, maxFrontRows)}
	return picture, true
}

// costCell has enough digits to tell designs apart, though SerDes are most of each one's area and power.
func costCell(cost *figure.Figure, v float64) string {
	if (cost.Unit == figure.SquareMM || cost.Unit == figure.Watts) && v < 1000 {
		return cost.Unit.Precise(v)
	}
	return cost.Unit.Format(v)
}

func (t tradeOff) caption(onFront int) string {
	leftOut := "Saturated and unsettled"
	if t.performance.Better == figure.Higher {
		leftOut = "Once a design carries the whole load, the next must also beat it by more than its interval. Unsettled"
	}
	caption := "A design is on the front if it is over 0.5% better than each cheaper one on the front of its colour. Labels give " +
		strings.Join(t.design(t.Axes.Keys()), ", ") + ". " + leftOut + " points do not compete."
	if t.cost != figure.SRAM {
		caption += " " + tables.CostNote
	}
	if onFront > maxFrontRows {
		caption += fmt.Sprintf(" The table has %d of the front's %d designs.", maxFrontRows, onFront)
	}
	return caption
}

// design picks, from a word for each axis, those of the keys that compete.
func (t tradeOff) design(words []string) (own []string) {
	for i, word := range words {
		if a := &t.Axes[i]; isDesign(a) && len(a.Values) > 1 {
			own = append(own, word)
		}
	}
	return own
}

// contenders returns a curve's points that have both figures. A saturated run's rate is steady, so it counts
// as any other. The latency of an entry that gets through beside it counts only if no design carries the whole load.
func (t tradeOff) contenders(c curve) (all []contender) {
	someCarry := slices.ContainsFunc(c.rows, func(r *sweep.Row) bool { return r.Status == bench.StatusOK })
	for _, row := range c.rows {
		p, found := point(costOf(row, t.cost), row, c.entry, t.performance)
		if !found || p.Mark == chart.Failed || p.X == 0 {
			continue
		}
		switch isRate := t.performance.Better == figure.Higher; {
		case row.Status != bench.StatusSaturated || t.performance.Scope != figure.Traffic:
		case isRate && row.Settled:
			p.Mark = chart.Dot
		case isRate:
			p.Mark = chart.Unsettled
		case someCarry:
			p.Mark = chart.Saturated
		}
		all = append(all, contender{p, row, row.Status == bench.StatusOK})
	}
	return all
}

// spreadOut reports whether the best and the worst differ by more than a hundredth, and by more than their intervals.
func spreadOut(all []contender) bool {
	byY := func(a, b contender) int { return cmp.Compare(a.Y, b.Y) }
	least, most := slices.MinFunc(all, byY), slices.MaxFunc(all, byY)
	return most.Y-least.Y > max(most.Y/100, least.Error+most.Error)
}

// front returns, by rising X, the points with a mark that no other beats in both X and Y.
func front(all []contender, better figure.Direction, mark chart.Mark) (best []contender) {
	sign := 1.0
	if better == figure.Higher {
		sign = -1
	}
	for _, c := range slices.SortedStableFunc(slices.Values(all), func(a, b contender) int {
		return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(sign*a.Y, sign*b.Y))
	}) {
		least := leastGain * c.Y
		if better == figure.Higher && len(best) > 0 && best[len(best)-1].carries { // a rate above that may be only the traffic's chance
			least = max(least, c.Error)
		}
		if c.Mark == mark && (len(best) == 0 || sign*(best[len(best)-1].Y-c.Y) > least) {
			best = append(best, c)
		}
	}
	return best
}
