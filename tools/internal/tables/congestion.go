package tables

import (
	"strconv"

	"github.com/ibchip/ibchip/bench"
)

func (p *page) congestionControl(r *bench.Result) {
	var rows [][]string
	for _, t := range r.Traffic {
		if c := t.CongestionControl; c != nil {
			rows = append(rows, []string{
				name(t.Name), count(c.Marks), count(c.Notifications),
				strconv.FormatFloat(c.MeanIndex, 'f', 1, 64), strconv.Itoa(c.PeakIndex), percent(c.Paused),
			})
		}
	}
	if rows != nil {
		p.section("Congestion control: packets with FECN, CNPs, and the senders' index into the table")
		p.table(1, []string{"Traffic", "Marks", "Notifications", "Mean index", "Peak index", "Paused"}, rows)
	}
}
