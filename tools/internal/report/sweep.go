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
	p.add("Cost against performance", fronts(results))
	p.Sections = append(p.Sections, s.flagged(), s.jobs(figure.Workload, "Workload", tables.WorkloadColumns), s.jobs(figure.Collective, "Collective", tables.CollectiveColumns),
		s.traffic(), s.costs())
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
		p.Verdict = []string{"Each point ran with one seed. Whiskers and ± give the run's own 95% confidence interval, where it has one."}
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

// crowded reports whether the varied keys are too many, or their values too long, for a column each.
func (s sweepPage) crowded() bool {
	const mostKeys = 3
	return len(s.Axes) > mostKeys || len(s.Axes) > 1 && slices.ContainsFunc(s.Axes, func(a vary.Axis) bool {
		return slices.ContainsFunc(a.Values, func(v vary.Value) bool { return len(v.Text) > longestWord })
	})
}

// values returns the cells that say which point a row is.
func (s sweepPage) values(row *sweep.Row) []string {
	texts := row.Values.Texts()
	if !s.crowded() {
		return texts
	}
	for i := range texts {
		texts[i] = s.Axes.ShortKey(i) + "=" + texts[i]
	}
	return []string{strings.Join(texts, ", ")}
}

// header returns the heads of those cells, followed by more.
func (s sweepPage) header(more ...string) []string {
	if s.crowded() {
		return append([]string{"Point"}, more...)
	}
	var keys []string
	for i := range s.Axes {
		keys = append(keys, s.Axes.ShortKey(i))
	}
	return append(keys, more...)
}

// cells returns a row's values and status, followed by more cells.
func (s sweepPage) cells(row *sweep.Row, more ...string) []string {
	return slices.Concat(s.values(row), []string{statusOf(row)}, more)
}

// flagged lists the points that failed, and then those that had not settled.
func (s sweepPage) flagged() section {
	var failed, unsettled [][]string
	for i := range s.Rows {
		row := &s.Rows[i]
		line := s.cells(row, cmp.Or(row.Note, row.Bottleneck))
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

// table returns a section with some lines for each point, up to maxTableRows. A line begins with so many labels.
func (s sweepPage) table(title string, labels int, header []string, linesOf func(*sweep.Row) [][]string) section {
	out := section{Section: layout.Section{Title: title}}
	var lines [][]string
	for i := range s.Rows {
		if len(lines) >= maxTableRows {
			out.Lead = fmt.Sprintf("The first %s of %s; results.csv has them all.", text.Count(i), layout.Counted(len(s.Rows), "point"))
			break
		}
		for _, line := range linesOf(&s.Rows[i]) {
			lines = append(lines, append(s.cells(&s.Rows[i], string(s.Rows[i].Cause)), line...))
		}
	}
	out.Table(len(s.header())+2+labels, append(s.header("Status", "Limit"), header...), lines)
	return out
}

// costs lists each point's SRAM, area and power.
func (s sweepPage) costs() section {
	figures := append([]*figure.Figure{figure.SRAM}, areaAndPower(s.Results)...)
	var header []string
	for _, f := range figures {
		header = append(header, f.Title)
	}
	out := s.table("Cost", 0, header, func(row *sweep.Row) [][]string {
		cells := slices.Repeat([]string{layout.None}, len(figures))
		for i, f := range figures {
			if cost := costOf(row, f); cost > 0 {
				cells[i] = f.Unit.Format(cost)
			}
		}
		return [][]string{cells}
	})
	if len(figures) > 1 {
		out.Note(tables.CostNote)
	}
	return out
}

// jobs lists the collectives or the workloads.
func (s sweepPage) jobs(scope figure.Scope, noun string, columns func(*sweep.Results) ([]string, func(*sweep.Row, sweep.Entry) []string)) section {
	header, cells := columns(s.Results)
	return s.table(noun+"s", 1, append([]string{noun}, header...), func(row *sweep.Row) (lines [][]string) {
		for _, c := range row.Entries(scope) {
			lines = append(lines, append([]string{c.Name}, cells(row, c)...))
		}
		return lines
	})
}

// traffic lists every point, unless the sweep has nothing but collectives and workloads.
func (s sweepPage) traffic() section {
	if s.Names(figure.Traffic) == nil && len(s.Names(figure.Collective))+len(s.Names(figure.Workload)) > 0 {
		return section{}
	}
	moreHeader, more := tables.RequestedColumns(s.Results, figure.Traffic)
	header := append([]string{"Traffic", "Delivered", "Slowest", "p50", "p99"}, moreHeader...)
	out := s.table("Points", 1, header, func(row *sweep.Row) (lines [][]string) {
		for _, e := range row.Traffic {
			lines = append(lines, append([]string{
				e.Name, estimate(e, figure.Throughput), text.Percent(e.Figures[figure.MinThroughput].Mean),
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
