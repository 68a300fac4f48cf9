package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/bench/figure"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/layout"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/tables"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// Limits that keep a page quick to open. The page says what it leaves out.
const (
	maxTableRows = 2000
	maxFlagged   = 50
	maxEntries   = 4 // that get plots of their own
)

// Sweep writes the page of a sweep. The same results give the same bytes.
func Sweep(w io.Writer, results *sweep.Results) error {
	s := sweepPage{results}
	p := s.heading()
	for _, axis := range plottedAxes(s.Axes) {
		p.add("Against "+s.Axes[axis].Key, against(results, axis))
	}
	p.add("SRAM and latency", tradeOff(results))
	p.Sections = append(p.Sections, s.flagged(), s.collectives(), s.traffic())
	p.Sections = slices.DeleteFunc(p.Sections, func(s section) bool { return s.Empty() && s.Pictures == nil })
	return p.write(w, results.Scenario)
}

// sweepPage makes the parts of a sweep's page that are words and tables.
type sweepPage struct{ *sweep.Results }

func statusOf(row *sweep.Row) string {
	if markOf(row) == chart.Unsettled {
		return "not settled"
	}
	return string(row.Status)
}

// heading returns a page with the counts of the statuses, and the values of each key.
func (s sweepPage) heading() *page {
	p := &page{Kind: "sweep", Title: s.Title}
	counts := map[string]int{}
	for i := range s.Rows {
		counts[statusOf(&s.Rows[i])]++
	}
	var parts []string
	for _, status := range []string{"ok", "not settled", "saturated", "failed", "deadlock", "invalid"} {
		if counts[status] > 0 {
			parts = append(parts, text.Count(counts[status])+" "+status)
		}
	}
	p.Status, p.Alarming = layout.Counted(len(s.Rows), "point")+": "+strings.Join(parts, ", "), counts["ok"] < len(s.Rows)
	if s.Seeds > 1 {
		p.Verdict = []string{fmt.Sprintf("Each figure is a mean over %d seeds. Whiskers and ± give its 95%% confidence interval.", s.Seeds)}
	} else {
		p.Verdict = []string{"Each point ran with one seed, so there are no confidence intervals; --seeds adds them."}
	}
	if s.Wrong() {
		p.Alarming, p.Verdict = true, append(p.Verdict, "At some points a collective left a host with a wrong vector.")
	}
	for _, axis := range s.Axes {
		values := vary.Point(axis.Values).Texts()
		if n := len(values); n > 12 {
			values = []string{values[0], values[1], values[2], "…", values[n-1] + " (" + layout.Counted(n, "value") + ")"}
		}
		p.Fields = append(p.Fields, layout.Field{Label: axis.Key, Text: strings.Join(values, ", ")})
	}
	p.Fields = append(p.Fields, layout.Field{Label: "Model", Text: "timing revision " + strconv.Itoa(s.TimingRevision)})
	return p
}

// header returns the varied keys, followed by more columns.
func (s sweepPage) header(more ...string) []string {
	var keys []string
	for i := range s.Axes {
		keys = append(keys, shortKey(s.Axes, i))
	}
	return append(keys, more...)
}

// cells returns a row's values and status, followed by more cells.
func cells(row *sweep.Row, more ...string) []string {
	return slices.Concat(row.Values.Texts(), []string{statusOf(row)}, more)
}

// flagged lists the points that failed, and then those that had not settled.
func (s sweepPage) flagged() section {
	var failed, unsettled [][]string
	for i := range s.Rows {
		row := &s.Rows[i]
		line := cells(row, cmp.Or(row.Note, row.Bottleneck))
		switch markOf(row) {
		case chart.Failed:
			failed = append(failed, line)
		case chart.Unsettled:
			unsettled = append(unsettled, line)
		default:
		}
	}
	out, rows := section{Section: layout.Section{Title: "Failed and unsettled points"}}, slices.Concat(failed, unsettled)
	if len(rows) > maxFlagged {
		out.Lead = fmt.Sprintf("The first %d of %s; results.csv has them all.", maxFlagged, text.Count(len(rows)))
		rows = rows[:maxFlagged]
	}
	header := s.header("Status", "Why")
	out.Table(len(header), header, rows)
	return out
}

// table returns a section with some lines for each point, up to maxTableRows.
func (s sweepPage) table(title string, header []string, linesOf func(*sweep.Row) [][]string) section {
	out := section{Section: layout.Section{Title: title}}
	var lines [][]string
	for i := range s.Rows {
		if len(lines) >= maxTableRows {
			out.Lead = fmt.Sprintf("The first %s of %s; results.csv has them all.", text.Count(i), layout.Counted(len(s.Rows), "point"))
			break
		}
		for _, line := range linesOf(&s.Rows[i]) {
			lines = append(lines, append(cells(&s.Rows[i], string(s.Rows[i].Cause)), line...))
		}
	}
	out.Table(len(s.Axes)+3, append(s.header("Status", "Limit"), header...), lines)
	return out
}

func (s sweepPage) collectives() section {
	header, cells := tables.CollectiveColumns(s.Results)
	return s.table("Collectives", append([]string{"Collective"}, header...), func(row *sweep.Row) (lines [][]string) {
		for _, c := range row.Collectives {
			lines = append(lines, append([]string{c.Name}, cells(row, c)...))
		}
		return lines
	})
}

// traffic lists every point, unless the sweep has nothing but collectives.
func (s sweepPage) traffic() section {
	if s.Names(figure.Traffic) == nil && s.Names(figure.Collective) != nil {
		return section{}
	}
	moreHeader, more := tables.RequestedColumns(s.Results, figure.Traffic)
	header := append([]string{"Traffic", "SRAM", "Delivered", "Slowest", "p50", "p99"}, moreHeader...)
	out := s.table("Points", header, func(row *sweep.Row) (lines [][]string) {
		for _, e := range row.Traffic {
			lines = append(lines, append([]string{
				e.Name, text.Size(row.SRAMBytes), estimate(e, figure.Throughput), text.Percent(e.Figures[figure.MinThroughput].Mean),
				estimate(e, figure.Latency.P50), estimate(e, figure.Latency.P99),
			}, more(row, e)...))
		}
		if lines == nil {
			return [][]string{slices.Repeat([]string{layout.None}, len(header))}
		}
		return lines
	})
	out.Note("Delivered and Slowest are shares of a sender's link rate; p50 and p99 are of message latency. *Too few samples to trust.")
	return out
}
