package tables

import (
	"fmt"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// designs shows what the pins of each RTL design showed.
func designs(r *bench.Result) layout.Section {
	out := layout.Section{Title: "RTL in lock-step (latency in cycles, from first beat in to first beat out)"}
	var rows [][]string
	for _, d := range r.RTL {
		name := layout.Elide(d.Switch, 24)
		row := []string{name, "legal", text.Count(d.In), text.Count(d.Out), text.Count(d.Dropped), layout.None, layout.None, layout.None}
		if l := d.Latency; l != nil {
			row = append(row[:5], text.Count(l.Min), fmt.Sprintf("%.1f", l.Mean), text.Count(l.Max))
		}
		rows = append(rows, row)
		for _, gap := range d.NotJudged {
			out.Note(fmt.Sprintf("Not judged at %s: %s.", name, gap))
		}
	}
	out.Table(2, []string{"Switch", "Pins", "In", "Out", "Dropped", "Least", "Mean", "Most"}, rows)
	return out
}
