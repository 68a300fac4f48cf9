package tables

import (
	"strconv"

	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/text"
)

func (p *page) congestionControl(r *bench.Result) {
	var rows [][]string
	for _, t := range r.Traffic {
		if c := t.CongestionControl; c != nil {
			rows = append(rows, []string{
				name(t.Name), text.Count(c.Marks), text.Count(c.Notifications),
				strconv.FormatFloat(c.MeanIndex, 'f', 1, 64), strconv.Itoa(c.PeakIndex), text.Percent(c.Paused),
			})
		}
	}
	if rows != nil {
		p.section("Congestion control: packets with FECN, CNPs, and the senders' index into the table")
		p.table(1, []string{"Traffic", "Marks", "Notifications", "Mean index", "Peak index", "Paused"}, rows)
	}
}
