package tables

import (
	"fmt"
	"io"
	"slices"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// sweepLines is the most lines of a sweep's table. The files have them all.
const sweepLines = 40

// WriteSweep prints the main figures of a sweep, with a line for each point and entry.
func WriteSweep(w io.Writer, r *sweep.Results) error {
	keys, p99 := elideAll(r.Axes.Keys(), 32), figure.Latency.P99
	var traffic, collectives [][]string
	unsettled, starred := 0, false
	for i := range r.Rows {
		row := &r.Rows[i]
		values, status := elideAll(row.Values.Texts(), 32), string(row.Status)
		if len(row.Traffic)+len(row.Collectives) == 0 {
			traffic = append(traffic, slices.Concat(values, []string{status, none, none, none, none}))
		} else if !row.Settled {
			status += ", not settled"
			unsettled++
		}
		for _, t := range row.Traffic {
			tail := estimate(t, p99)
			starred = starred || tail[0] == '*'
			traffic = append(traffic, slices.Concat(values,
				[]string{status + losses(row), name(t.Name), estimate(t, figure.Throughput), tail, text.Size(row.SRAMBytes)}))
		}
		for _, c := range row.Collectives {
			collectives = append(collectives, slices.Concat(values, []string{name(c.Name)}, CollectiveCells(c)))
		}
	}
	sections := []layout.Section{
		firstLines(len(keys)+2, slices.Concat(keys, []string{"Status", "Entry", figure.Throughput.Title, p99.Title, "SRAM"}), traffic),
		firstLines(len(keys)+1, slices.Concat(keys, CollectiveHeader), collectives),
	}
	for _, t := range RequestedTables(r) {
		sections = append(sections, firstLines(t.Labels, t.Header, t.Rows))
		starred = starred || slices.ContainsFunc(t.Rows, func(cells []string) bool {
			return slices.ContainsFunc(cells[t.Labels:], func(cell string) bool { return cell[0] == '*' })
		})
	}
	if starred {
		sections = append(sections, layout.Section{Notes: []string{"* Too few samples; lengthen run.duration."}})
	}
	title := layout.Section{Title: layout.Elide(r.Title, 60)}
	_, err := io.WriteString(w, title.String()+layout.Join("", append(sections, sweepTotals(r, unsettled))...))
	return err
}

// losses continues the status of a row that lost something.
func losses(row *sweep.Row) string {
	some := func(f *figure.Figure) bool {
		return slices.ContainsFunc(row.Traffic, func(t sweep.Entry) bool { return t.Figures[f].Mean > 0 })
	}
	switch {
	case some(figure.LostMessages):
		return ", messages lost"
	case some(figure.DroppedPackets):
		return ", drops"
	}
	return ""
}

func firstLines(labels int, header []string, lines [][]string) (out layout.Section) {
	out.Table(labels, header, lines[:min(len(lines), sweepLines)])
	if len(lines) > sweepLines {
		out.Note(text.Count(len(lines)-sweepLines) + " more lines are in " + sweep.CSVName + ".")
	}
	return out
}

func sweepTotals(r *sweep.Results, unsettled int) (out layout.Section) {
	var failed string
	if n := r.Count(bench.StatusFailed); n != 0 {
		failed = fmt.Sprintf(" %d failed,", n)
	}
	out.Field("Points", fmt.Sprintf("%d ok, %d saturated,%s %d deadlocked, %d invalid; %d had not settled",
		r.Count(bench.StatusOK), r.Count(bench.StatusSaturated), failed, r.Count(bench.StatusDeadlock), r.Count(sweep.StatusInvalid), unsettled))
	if r.Seeds == 1 {
		out.Field("Seeds", "1; ± is a run's own 95% confidence interval. More seeds keep the runs so far")
	} else {
		out.Field("Seeds", fmt.Sprintf("%d; ± gives the 95%% confidence interval of the mean", r.Seeds))
	}
	return out
}

// RequestedTables shows the figures that --figure named, in a table for each scope.
func RequestedTables(r *sweep.Results) (all []layout.Table) {
	for _, scope := range figure.Scopes {
		figures := slices.DeleteFunc(slices.Clone(r.Requested), func(f *figure.Figure) bool { return f.Scope != scope })
		t := layout.Table{Labels: len(r.Axes) + 1, Header: append(elideAll(r.Axes.Keys(), 32), "Entry")}
		for _, f := range figures {
			t.Header = append(t.Header, f.Title)
		}
		for i := range r.Rows {
			for _, e := range r.Rows[i].Entries(scope) {
				cells := append(elideAll(r.Rows[i].Values.Texts(), 32), name(e.Name))
				for _, f := range figures {
					cells = append(cells, estimate(e, f))
				}
				t.Rows = append(t.Rows, cells)
			}
		}
		if len(figures) > 0 && len(t.Rows) > 0 {
			all = append(all, t)
		}
	}
	return all
}

// CollectiveHeader heads a collective's name and its CollectiveCells.
var CollectiveHeader = []string{"Collective", "Time", "Algbw", "Busbw", "Result"}

// CollectiveCells returns a collective's main figures, and how it ended.
func CollectiveCells(c sweep.Entry) []string {
	return []string{estimate(c, figure.CollectiveTime), estimate(c, figure.AlgorithmBandwidth), estimate(c, figure.BusBandwidth), c.Ending.String()}
}

// estimate writes an entry's figure with its interval. A star before it means too few samples.
func estimate(entry sweep.Entry, f *figure.Figure) string {
	e := entry.Figures[f]
	if e == nil {
		return none
	}
	cell := f.Unit.Format(e.Mean)
	if e.TooFewSamples {
		cell = "*" + cell
	}
	if e.CI95 != nil {
		cell += " ± " + f.Unit.Format(*e.CI95)
	}
	return cell
}
