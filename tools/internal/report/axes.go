package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/vary"
)

// role is what a varied key stands for. They are in order of how good an X axis they make.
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
	case a.Kind == vary.Size && !traffic && (strings.Contains(a.Key, ".buffer") || strings.HasSuffix(a.Key, "_buffer")):
		return bufferRole
	}
	return numberRole
}

// plottedAxes returns the axes that get plots: the best one, and each buffer, load or size with three values or more.
func plottedAxes(grid vary.Grid) []int {
	var axes []int
	for i := range grid {
		axes = append(axes, i)
	}
	slices.SortStableFunc(axes, func(i, j int) int {
		a, b := &grid[i], &grid[j]
		return cmp.Or(min(len(b.Values), 3)-min(len(a.Values), 3), cmp.Compare(roleOf(a), roleOf(b)), len(b.Values)-len(a.Values))
	})
	return slices.DeleteFunc(slices.Clone(axes), func(i int) bool {
		return i != axes[0] && (roleOf(&grid[i]) > sizeRole || len(grid[i].Values) < 3)
	})
}

// xAxis returns the axis of a key, the words for it in a title, and where a value lies on it.
func xAxis(a *vary.Axis) (x chart.Axis, subject string, place func(vary.Value) float64) {
	x, subject, place = chart.Axis{Label: a.Key}, a.Key, func(v vary.Value) float64 { return v.Number }
	role := roleOf(a)
	switch {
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

func reachesFullLoad(grid vary.Grid) bool {
	return slices.ContainsFunc(grid, func(a vary.Axis) bool {
		return roleOf(&a) == loadRole && slices.ContainsFunc(a.Values, func(v vary.Value) bool { return v.Number == 1 })
	})
}
