package tables

import (
	"maps"
	"slices"
	"strconv"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/tools/internal/layout"
)

// probes lists the figures of the probes that the scenario names.
func probes(r *bench.Result) layout.Section {
	var rows [][]string
	for _, p := range r.Probes {
		for _, name := range slices.Sorted(maps.Keys(p.Figures)) {
			rows = append(rows, []string{p.Name, name, strconv.FormatFloat(p.Figures[name], 'g', 10, 64)})
		}
	}
	return layout.Titled("Probes", 2, []string{"Probe", "Figure", "Value"}, rows)
}
