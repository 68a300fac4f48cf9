package tables

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// sweepLines is the most lines of a sweep's table. The files have them all.
const sweepLines = 40

// WriteSweep prints the main figures of a sweep, with a line for each point and entry.
func WriteSweep(w io.Writer, r *sweep.Results) error {
	keys, p99 := elideAll(r.Axes.Keys(), 32), figure.Latency.P99
	r = withArea(r)
	moreHeader, more := RequestedColumns(r, figure.Traffic)
	header := append([]string{"Entry", figure.Throughput.Title, p99.Title, "SRAM"}, moreHeader...)
	collectiveHeader, collectiveCells := CollectiveColumns(r)
	workloadHeader, workloadCells := WorkloadColumns(r)
	var traffic, collectives, workloads [][]string
	var footnote layout.Section
	unsettled := 0
	for i := range r.Rows {
		row := &r.Rows[i]
		values, status := elideAll(row.Values.Texts(), 32), string(row.Status)
		if len(row.Traffic)+len(row.Collectives)+len(row.Workloads) == 0 {
			traffic = append(traffic, slices.Concat(values, []string{status}, slices.Repeat([]string{none}, len(header))))
		} else if !row.Settled {
			status += ", not settled"
			unsettled++
		}
		for _, t := range row.Traffic {
			figures := append([]string{estimate(t, figure.Throughput), estimate(t, p99), text.Size(row.SRAMBytes)}, more(row, t)...)
			if strings.Contains(strings.Join(figures, ""), "*") {
				footnote.Notes = []string{"* Too few samples; lengthen run.duration."}
			}
			traffic = append(traffic, slices.Concat(values, []string{status + losses(row), name(t.Name)}, figures))
		}
		for _, c := range row.Collectives {
			collectives = append(collectives, slices.Concat(values, []string{name(c.Name)}, collectiveCells(row, c)))
		}
		for _, w := range row.Workloads {
			workloads = append(workloads, slices.Concat(values, []string{name(w.Name)}, workloadCells(row, w)))
		}
	}
	_, err := io.WriteString(w, layout.Section{Title: layout.Elide(r.Title, 60)}.String()+layout.Join("",
		firstLines(len(keys)+2, slices.Concat(keys, []string{"Status"}, header), traffic),
		firstLines(len(keys)+1, slices.Concat(keys, []string{"Collective"}, collectiveHeader), collectives),
		firstLines(len(keys)+1, slices.Concat(keys, []string{"Workload"}, workloadHeader), workloads),
		footnote, sweepTotals(r, unsettled)))
	return err
}

// withArea asks for a column of area if points with the same SRAM differ in it, so that a wider datapath does not look free.
func withArea(r *sweep.Results) *sweep.Results {
	areas, shown := map[units.Bytes]float64{}, *r
	for _, row := range r.Rows {
		if row.Run == nil || row.Run.Figures[figure.TotalArea] == nil {
			continue
		}
		f, area := figure.Area, row.Run.Figures[figure.TotalArea].Mean
		if area > row.Run.Figures[f].Mean {
			f = figure.TotalArea
		}
		if earlier, found := areas[row.SRAMBytes]; found && earlier != area && !slices.Contains(r.Requested, f) {
			shown.Requested = append([]*figure.Figure{f}, r.Requested...)
		}
		areas[row.SRAMBytes] = area
	}
	return &shown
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

// RequestedColumns returns the columns that --figure adds to the table of a scope. Figures of the whole run go in every table.
func RequestedColumns(r *sweep.Results, scope figure.Scope) (header []string, cells func(*sweep.Row, sweep.Entry) []string) {
	figures := slices.DeleteFunc(slices.Clone(r.Requested), func(f *figure.Figure) bool { return f.Scope != scope && f.Scope != figure.Run })
	for _, f := range figures {
		header = append(header, f.Title)
	}
	return header, func(row *sweep.Row, e sweep.Entry) (cells []string) {
		for _, f := range figures {
			if f.Scope != figure.Run {
				cells = append(cells, estimate(e, f))
			} else {
				cells = append(cells, estimate(*row.Run, f))
			}
		}
		return cells
	}
}

// CollectiveColumns returns the columns of a collective's figures, and of how it ended.
func CollectiveColumns(r *sweep.Results) (header []string, cells func(*sweep.Row, sweep.Entry) []string) {
	moreHeader, more := RequestedColumns(r, figure.Collective)
	return append([]string{"Time", "Algbw", "Busbw", "Result"}, moreHeader...), func(row *sweep.Row, c sweep.Entry) []string {
		usual := []string{estimate(c, figure.CollectiveTime), estimate(c, figure.AlgorithmBandwidth), estimate(c, figure.BusBandwidth), c.Ending.String()}
		return append(usual, more(row, c)...)
	}
}

// WorkloadColumns is CollectiveColumns for a workload.
func WorkloadColumns(r *sweep.Results) (header []string, cells func(*sweep.Row, sweep.Entry) []string) {
	moreHeader, more := RequestedColumns(r, figure.Run)
	return append([]string{"Time", figure.ExposedCommunication.Title, "Result"}, moreHeader...), func(row *sweep.Row, w sweep.Entry) []string {
		return append([]string{estimate(w, figure.WorkloadTime), estimate(w, figure.ExposedCommunication), w.Ending.String()}, more(row, w)...)
	}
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
	if e.CI95 != nil && f.Unit != figure.SquareMM { // area is the same with every seed
		cell += " ± " + f.Unit.Format(*e.CI95)
	}
	return cell
}
