package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/sweep"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// role is what a varied key stands for. The earlier makes the better X axis.
type role int

const (
	bufferRole role = iota
	loadRole
	sizeRole
	numberRole
	wordRole
)

func roleOf(a *vary.Axis) role {
	switch traffic := strings.HasPrefix(a.Key, "traffic."); {
	case a.Kind == vary.Text:
		return wordRole
	case traffic && strings.HasSuffix(a.Key, ".load"):
		return loadRole
	case (traffic || strings.HasPrefix(a.Key, "collectives.")) && strings.HasSuffix(a.Key, ".size"), strings.HasSuffix(a.Key, ".mtu"):
		return sizeRole
	case !traffic && strings.Contains(a.Key, ".buffer") && !strings.HasSuffix(a.Key, "_alpha"):
		return bufferRole
	}
	return numberRole
}

// plotted returns the axes that get plots: the best, and each buffer, load or size with a curve's worth of values.
func (s *study) plotted() []int {
	var axes []int
	for i := range s.Axes {
		axes = append(axes, i)
	}
	slices.SortStableFunc(axes, func(i, j int) int {
		a, b := &s.Axes[i], &s.Axes[j]
		return cmp.Or(min(len(b.Values), 3)-min(len(a.Values), 3), cmp.Compare(roleOf(a), roleOf(b)), len(b.Values)-len(a.Values))
	})
	return slices.DeleteFunc(slices.Clone(axes), func(i int) bool {
		return i != axes[0] && (roleOf(&s.Axes[i]) > sizeRole || len(s.Axes[i].Values) < 3)
	})
}

// A curve is one entry in the rows that agree on some keys.
type curve struct {
	name, entry string
	rows        []*sweep.Row
}

// group returns a curve, with no entry, for each combination of the keys that are fixed.
func (s *study) group(fixed func(axis int) bool) []curve {
	var curves []curve
	index := map[string]int{}
	for i := range s.Rows {
		var parts []string
		for axis, v := range s.Rows[i].Values {
			if fixed(axis) && len(s.Axes[axis].Values) > 1 {
				parts = append(parts, s.shortKey(axis)+" = "+v.Text)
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

// A panel is the curves of one plot, with the ends of its title and caption.
type panel struct {
	curves        []curve
	title, remark string
}

// panels puts all entries in one plot if no other key needs the colours, and else each in its own.
func (s *study) panels(groups []curve, all []string) []panel {
	entries, remark := all, ""
	together := len(groups) == 1 && len(entries) <= chart.Colours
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

// xAxis returns the axis of a key, the words for it in a title, and where a value lies on it.
func xAxis(a *vary.Axis) (x chart.Axis, subject string, place func(vary.Value) float64) {
	x, subject, place = chart.Axis{Label: a.Key}, a.Key, func(v vary.Value) float64 { return v.Number }
	switch role := roleOf(a); {
	case role == wordRole:
		index := map[string]float64{}
		for i, v := range a.Values {
			x.Names, index[v.Text] = append(x.Names, v.Text), float64(i)
		}
		return x, subject, func(v vary.Value) float64 { return index[v.Text] }
	case role == bufferRole:
		x.Unit, subject = chart.Bytes, "buffer"
	case role == loadRole:
		x.Unit, x.Label, subject = chart.Share, a.Key+", share of link rate", "load"
	case role == sizeRole:
		x.Unit, subject = chart.Bytes, "packet size"
		if strings.HasSuffix(a.Key, ".size") {
			subject = "message size"
		}
	case a.Kind == vary.Size:
		x.Unit = chart.Bytes
	case a.Kind == vary.Time:
		x.Unit = chart.Nanoseconds
	case a.Kind == vary.Frequency, a.Kind == vary.Rate:
		x.Label += " (G" + a.Kind.Unit() + ")"
		place = func(v vary.Value) float64 { return v.Number / 1e9 }
	case a.Kind == vary.Length:
		x.Label += " (m)"
	case !slices.ContainsFunc(a.Values, func(v vary.Value) bool { return v.Number != float64(int64(v.Number)) }):
		x.Unit = chart.Whole
	}
	// Values that grow by a factor have their median far below the middle of their range.
	sorted := slices.SortedFunc(slices.Values(a.Values), func(a, b vary.Value) int { return cmp.Compare(a.Number, b.Number) })
	x.Log = len(sorted) > 3 && sorted[len(sorted)/2].Number <= 0.26*sorted[len(sorted)-1].Number
	return x, subject, place
}

func (s *study) reachesFullLoad() bool {
	return slices.ContainsFunc(s.Axes, func(a vary.Axis) bool {
		return roleOf(&a) == loadRole && slices.ContainsFunc(a.Values, func(v vary.Value) bool { return v.Number == 1 })
	})
}

// against draws the figures that suit a key.
func (s *study) against(axis int) []figure {
	role := roleOf(&s.Axes[axis])
	x, subject, place := xAxis(&s.Axes[axis])
	groups := s.group(func(other int) bool { return other != axis })
	for _, g := range groups {
		slices.SortStableFunc(g.rows, func(a, b *sweep.Row) int { return cmp.Compare(place(a.Values[axis]), place(b.Values[axis])) })
	}
	measures := []*measure{throughput, tail}
	switch role {
	case loadRole:
		measures = []*measure{tail, median, throughput}
	case sizeRole:
		measures = []*measure{throughput, goodput, tail}
	default:
	}
	var figures []figure
	for _, m := range append([]*measure{jobTime, jobRate}, measures...) {
		entries := s.entries
		if m.ofJob != nil {
			entries = s.jobs
		}
		for _, panel := range s.panels(groups, entries) {
			plot, caption := chart.Plot{X: x, Y: m.axis}, m.caption
			for i, c := range panel.curves {
				series := chart.Series{Name: c.name, Colour: chart.Colour(i)}
				if role == wordRole {
					series.Style = chart.Scatter
				}
				for _, row := range c.rows {
					if p, ok := m.point(place(row.Values[axis]), row, c.entry); ok {
						series.Points = append(series.Points, p)
					}
				}
				plot.Series = append(plot.Series, series)
			}
			if m.percentile != "" && s.reachesFullLoad() {
				caption += " At load 1 messages are created on demand and do not queue at the sender, so latency can fall there."
			}
			if role == bufferRole && m == throughput {
				caption += markBuffers(&plot, panel.curves)
			}
			figures = append(figures, draw(m.name+" against "+subject+panel.title, caption+panel.remark, &plot))
		}
	}
	return figures
}
