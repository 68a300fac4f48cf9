package report

import (
	"fmt"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

var (
	jobTime = &measure{
		name: "Time", caption: "From a collective's start to its last host's result, per repeat. One that is unfinished or wrong is marked as failed.",
		axis: chart.Axis{Label: "Time", Unit: chart.Nanoseconds, Log: true}, format: text.Duration,
		ofJob: func(c *sweep.Collective) *sweep.Estimate { return c.TimeNS },
	}
	jobRate = &measure{
		name: "Algorithm bandwidth", caption: "The vector's size over the time.",
		axis: chart.Axis{Label: "Algorithm bandwidth (Gb/s)"}, format: gbps,
		ofJob: func(c *sweep.Collective) *sweep.Estimate { return c.AlgbwGbps },
	}
)

func gbps(v float64) string { return fmt.Sprintf("%.1f Gb/s", v) }

// jobPoint is point for a collective. Saturated traffic beside it does not spoil its figures.
func (m *measure) jobPoint(x float64, row *sweep.Row, name string) (chart.Point, bool) {
	c := row.Collective(name)
	if c == nil {
		return chart.Point{}, false
	}
	if !c.Correct {
		return chart.Point{X: x, Mark: chart.Failed, Tip: fmt.Sprintf("%v: %s", cells(row), tables.JobCells(c)[3])}, true
	}
	e := m.ofJob(c)
	low, _ := e.Interval()
	return chart.Point{X: x, Y: e.Mean, Error: e.Mean - low, Mark: chart.Dot, Tip: fmt.Sprintf("%v: %s", cells(row), m.format(e.Mean))}, true
}

func (s *study) jobPoints() section {
	t := tables.Table{Labels: len(s.Axes) + 3, Header: s.header("Status", "Limit", "Collective", "Time", "Algbw", "Busbw", "Result")}
	out := section{Section: tables.Section{Title: "Collectives"}}
	for i := range s.Rows {
		if len(t.Rows) >= maxTableRows {
			out.Lead = fmt.Sprintf("The first %s of %s; results.csv has them all.", text.Count(i), counted(len(s.Rows), "point"))
			break
		}
		row := &s.Rows[i]
		for _, c := range row.Collectives {
			t.Rows = append(t.Rows, append(cells(row, statusOf(row), string(row.Cause), c.Name), tables.JobCells(&c)...))
		}
	}
	out.Tables = []tables.Table{t}
	return out
}
