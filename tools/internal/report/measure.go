package report

import (
	"fmt"
	"slices"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sweep"
)

// A measure is a figure of a traffic entry or collective that a sweep can plot.
type measure struct {
	name, caption string
	axis          chart.Axis
	format        func(float64) string
	of            func(*sweep.Traffic) *sweep.Estimate    // nil if there were no samples
	ofJob         func(*sweep.Collective) *sweep.Estimate // in its place, for a figure of a collective
	percentile    string                                  // as TooFewSamples names it
}

var (
	throughput = &measure{
		name: "Throughput", caption: "Wire bytes delivered, as a mean over the senders.",
		axis: chart.Axis{Label: "Share of link rate", Unit: chart.Share}, format: text.Percent,
		of: func(t *sweep.Traffic) *sweep.Estimate { return &t.Throughput },
	}
	goodput = &measure{
		name: "Goodput", caption: "Payload of all senders together: throughput less headers and CRCs.",
		axis: chart.Axis{Label: "Goodput (Gb/s)"}, format: gbps,
		of: func(t *sweep.Traffic) *sweep.Estimate { return &t.GoodputGbps },
	}
	median = latencyAt("p50", func(l *sweep.Latency) *sweep.Estimate { return &l.P50 })
	tail   = latencyAt("p99", func(l *sweep.Latency) *sweep.Estimate { return &l.P99 })
)

func latencyAt(percentile string, of func(*sweep.Latency) *sweep.Estimate) *measure {
	name := percentile + " latency"
	return &measure{
		name: name, percentile: percentile, format: text.Duration,
		caption: "From a message's creation to the delivery of its last byte. At a saturated point it may grow with the length of the run.",
		axis:    chart.Axis{Label: name, Unit: chart.Nanoseconds, Log: true},
		of: func(t *sweep.Traffic) *sweep.Estimate {
			if t.Latency == nil {
				return nil
			}
			return of(t.Latency)
		},
	}
}

func (m *measure) tooFewSamples(t *sweep.Traffic) bool {
	return t.Latency != nil && slices.Contains(t.Latency.TooFewSamples, m.percentile)
}

func (m *measure) text(t *sweep.Traffic) string {
	e := m.of(t)
	if e == nil {
		return "-"
	}
	text := m.format(e.Mean)
	if m.tooFewSamples(t) {
		text += "*"
	}
	if e.CI95 != nil {
		text += " ± " + m.format(*e.CI95)
	}
	return text
}

// bystander reports whether an entry got through while another fell behind, as a probe does beside bulk traffic.
func bystander(row *sweep.Row, t *sweep.Traffic) bool {
	const through = 0.99
	return t.DeliveredShare.Mean >= through &&
		slices.ContainsFunc(row.Traffic, func(other sweep.Traffic) bool { return other.DeliveredShare.Mean < through })
}

// point returns an entry's figure in a row, and false if the row ran but lacks it.
func (m *measure) point(x float64, row *sweep.Row, entry string) (chart.Point, bool) {
	p := chart.Point{X: x, Mark: markOf(row)}
	if p.Mark == chart.Failed {
		p.Tip = fmt.Sprintf("%v: %s", cells(row), row.Status)
		return p, true
	}
	if m.ofJob != nil {
		return m.jobPoint(x, row, entry)
	}
	i := slices.IndexFunc(row.Traffic, func(t sweep.Traffic) bool { return t.Name == entry })
	if i < 0 || m.of(&row.Traffic[i]) == nil {
		return p, false
	}
	t := &row.Traffic[i]
	low, _ := m.of(t).Interval()
	p.Y, p.Tip = m.of(t).Mean, fmt.Sprintf("%v: %s", cells(row), m.text(t))
	p.Error = p.Y - low
	if p.Mark == chart.Saturated && bystander(row, t) {
		p.Mark = chart.Dot
		if !row.Settled {
			p.Mark = chart.Unsettled
		}
	}
	if p.Mark == chart.Dot && m.tooFewSamples(t) {
		p.Mark = chart.Unsettled
	}
	return p, true
}
