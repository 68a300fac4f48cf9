package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

// What a page holds at most, so that it opens at once. It says what it leaves out.
const (
	maxTableRows = 2000
	maxFlagged   = 50
	maxEntries   = 4 // that get plots of their own
)

// Sweep writes the page of a sweep. The same results give the same bytes.
func Sweep(w io.Writer, results *sweep.Results) error {
	s := newStudy(results)
	p := page{Kind: "sweep", Title: results.Title}
	s.summarise(&p)
	for _, axis := range s.plotted() {
		p.add("Against "+s.Axes[axis].Key, s.against(axis))
	}
	p.add("SRAM and latency", s.tradeOff())
	if flagged := s.flagged(); len(flagged.Tables) > 0 {
		p.Sections = append(p.Sections, flagged)
	}
	if len(s.jobs) > 0 {
		p.Sections = append(p.Sections, s.jobPoints())
	}
	if len(s.jobs) == 0 || len(s.entries) > 0 {
		p.Sections = append(p.Sections, s.points())
	}
	return p.write(w, results.Scenario)
}

type study struct {
	*sweep.Results
	entries []string // the names of the traffic entries of any point
	jobs    []string // and of the collectives
}

func newStudy(results *sweep.Results) *study {
	s, seen := &study{Results: results, jobs: results.CollectiveNames()}, map[string]bool{}
	for _, row := range results.Rows {
		for _, t := range row.Traffic {
			if !seen[t.Name] {
				seen[t.Name], s.entries = true, append(s.entries, t.Name)
			}
		}
	}
	return s
}

func markOf(row *sweep.Row) chart.Mark {
	switch {
	case row.Status == sweep.StatusSaturated:
		return chart.Saturated
	case row.Status != sweep.StatusOK:
		return chart.Failed
	case !row.Settled:
		return chart.Unsettled
	}
	return chart.Dot
}

func statusOf(row *sweep.Row) string {
	if markOf(row) == chart.Unsettled {
		return "not settled"
	}
	return string(row.Status)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return text.Count(n) + " " + noun
}

func (s *study) summarise(p *page) {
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
	p.Status, p.Trouble = counted(len(s.Rows), "point")+": "+strings.Join(parts, ", "), counts["ok"] < len(s.Rows)
	if s.Seeds > 1 {
		p.Verdict = []string{fmt.Sprintf("Each figure is a mean over %d seeds. Whiskers and ± give its 95%% confidence interval.", s.Seeds)}
	} else {
		p.Verdict = []string{"Each point ran with one seed, so there are no confidence intervals; --seeds adds them."}
	}
	if slices.ContainsFunc(s.Rows, func(r sweep.Row) bool { return slices.ContainsFunc(r.Collectives, sweep.Collective.Wrong) }) {
		p.Trouble, p.Verdict = true, append(p.Verdict, "At some points a collective left a host with a wrong vector.")
	}
	for _, axis := range s.Axes {
		var values []string
		for _, v := range axis.Values {
			values = append(values, v.Text)
		}
		if n := len(values); n > 12 {
			values = []string{values[0], values[1], values[2], "…", values[n-1] + " (" + counted(n, "value") + ")"}
		}
		p.Fields = append(p.Fields, tables.Field{Label: axis.Key, Text: strings.Join(values, ", ")})
	}
	p.Fields = append(p.Fields, tables.Field{Label: "Model", Text: "timing revision " + strconv.Itoa(s.TimingRevision)})
}

// header returns the varied keys, followed by more columns.
func (s *study) header(more ...string) []string {
	var keys []string
	for i := range s.Axes {
		keys = append(keys, s.shortKey(i))
	}
	return append(keys, more...)
}

// shortKey returns the last word of a key, unless another key ends alike.
func (s *study) shortKey(axis int) string {
	key := s.Axes[axis].Key
	last := key[strings.LastIndexByte(key, '.')+1:]
	for i, other := range s.Axes {
		if i != axis && strings.HasSuffix(other.Key, "."+last) {
			return key
		}
	}
	return last
}

func cells(row *sweep.Row, more ...string) []string {
	var texts []string
	for _, v := range row.Values {
		texts = append(texts, v.Text)
	}
	return append(texts, more...)
}

// flagged lists the points that failed, and then those that had not settled.
func (s *study) flagged() section {
	var failed, unsettled [][]string
	for i := range s.Rows {
		row := &s.Rows[i]
		switch line := cells(row, statusOf(row), cmp.Or(row.Note, row.Bottleneck)); markOf(row) {
		case chart.Failed:
			failed = append(failed, line)
		case chart.Unsettled:
			unsettled = append(unsettled, line)
		default:
		}
	}
	out, rows := section{Section: tables.Section{Title: "Failed and unsettled points"}}, slices.Concat(failed, unsettled)
	if len(rows) > maxFlagged {
		out.Lead = fmt.Sprintf("The first %d of %s; results.csv has them all.", maxFlagged, text.Count(len(rows)))
		rows = rows[:maxFlagged]
	}
	if header := s.header("Status", "Why"); len(rows) > 0 {
		out.Tables = []tables.Table{{Labels: len(header), Header: header, Rows: rows}}
	}
	return out
}

func (s *study) points() section {
	t := tables.Table{
		Labels: len(s.Axes) + 3,
		Header: s.header("Status", "Limit", "Traffic", "SRAM", "Delivered", "Slowest", "p50", "p99"),
	}
	out := section{Section: tables.Section{Title: "Points"}}
	for i := range s.Rows {
		if len(t.Rows) >= maxTableRows {
			out.Lead = fmt.Sprintf("The first %s of %s; results.csv has them all.", text.Count(i), counted(len(s.Rows), "point"))
			break
		}
		row := &s.Rows[i]
		if len(row.Traffic) == 0 {
			t.Rows = append(t.Rows, cells(row, statusOf(row), string(row.Cause), "-", "-", "-", "-", "-", "-"))
		}
		for j := range row.Traffic {
			e := &row.Traffic[j]
			t.Rows = append(t.Rows, cells(row, statusOf(row), string(row.Cause), e.Name, text.Size(float64(row.SRAMBytes)),
				throughput.text(e), text.Percent(e.MinThroughput.Mean), median.text(e), tail.text(e)))
		}
	}
	out.Tables = []tables.Table{t}
	out.Notes = []string{"Delivered and Slowest are shares of a sender's link rate; p50 and p99 are of message latency. *Too few samples to trust."}
	return out
}
