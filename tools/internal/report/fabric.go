package report

import (
	"fmt"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/tools/internal/chart"
	"github.com/ibchip/ibchip/tools/internal/tables"
)

// drawnLinks is how many of the hottest links get a bar.
const drawnLinks = 12

func byTier(f *bench.FabricResult) []picture {
	ranked := chart.Plot{
		X: chart.Axis{Label: "Links of the tier, from the busiest to the idlest", Unit: chart.Share, Tight: true},
		Y: chart.Axis{Label: "Utilisation", Unit: chart.Share},
	}
	use := useBars()
	for i := range f.TierLinks {
		t := &f.TierLinks[i]
		addUse(use, tables.TierName(t), &t.LinkFigures)
		if i >= chart.Colours {
			continue
		}
		s := chart.Series{Name: tables.TierName(t), Colour: chart.Colour(i), Style: chart.Curve}
		if t.Direction == bench.Down {
			s.Style = chart.Dashed
		}
		for j, share := range t.UtilizationRanked {
			steps := float64(len(t.UtilizationRanked))
			s.Step(float64(j)/steps, float64(j+1)/steps, share)
		}
		ranked.Series = append(ranked.Series, s)
	}
	caption := "A flat curve is a tier whose links share the load evenly. Links that lead down are dashed."
	if len(f.TierLinks) > chart.Colours {
		caption += fmt.Sprintf(" The table's first %d rows are drawn.", chart.Colours)
	}
	return []picture{
		draw("Use by tier", "Means over the links. Back-pressure starts where time without credit gives way to time sending.", use),
		draw("Balance within each tier", caption, &ranked),
	}
}

func byLink(f *bench.FabricResult) []picture {
	use := useBars()
	for i := range f.Links[:min(len(f.Links), drawnLinks)] {
		if l := &f.Links[i]; l.Utilization+l.CreditStall > 0 {
			addUse(use, tables.LinkName(l), &l.LinkFigures)
		}
	}
	return []picture{draw("Use of the hottest links", "A link that sends all the time may be a root; one that lacks credit is held up from further on, or by its own length.", use)}
}

func useBars() *chart.Bars {
	return &chart.Bars{X: chart.Axis{Label: "Share of the window", Unit: chart.Share}, Parts: []string{"sending", "without credit on its worst VL"}}
}

func addUse(bars *chart.Bars, label string, l *bench.LinkFigures) {
	// One VL can lack credit while another sends, but a bar is one window long.
	bars.Rows = append(bars.Rows, chart.Bar{
		Label: label, Values: []float64{l.Utilization, min(l.CreditStall, 1-l.Utilization)},
		Tips: []string{"sending: " + text.Percent(l.Utilization), "without credit: " + text.Percent(l.CreditStall)},
	})
}

// amongShown is the sentence for a caption that says that a large fabric's result holds only some ports, or "".
func amongShown(r *bench.Result) string {
	if r.Fabric == nil || r.Fabric.PortsLeftOut == 0 {
		return ""
	}
	return fmt.Sprintf(" Only the %s ports on the hottest links are looked at; --ports adds the other %s.",
		text.Count(len(r.Ports)), text.Count(r.Fabric.PortsLeftOut))
}
