package share

import (
	"fmt"
	"math"
	"strings"

	"github.com/ibchip/ibchip/golden/internal/fate"
	"github.com/ibchip/ibchip/golden/internal/judge"
	"github.com/ibchip/ibchip/internal/units"
)

// accuse words the violation of a VL that missed a deadline while a copy left.
func (o *output) accuse(vl units.VL, d deadline, c *judge.Copy) *judge.Violation {
	l := &o.lanes[vl]
	var got []string
	for each, bytes := range o.sent.byVL {
		if bytes -= l.opened.byVL[each]; bytes > 0 || units.VL(each) == vl {
			got = append(got, fmt.Sprintf("%d bytes on VL %d", bytes, each))
		}
	}
	demand := "VL 15 goes before all data"
	if vl != units.VL15 {
		demand = fmt.Sprintf("The tables (%s) give it at least %.3g%% of the bytes", o.describeTables(), 100*l.tablesShare)
	}
	return judge.ViolatedAt(c.Out.Cycle, fate.Lane{Port: c.To.Port, VL: vl}, Rule,
		"VL %d had packets and credit from cycle %d to %d, in which the port sent %s. %s, and no legal design would have sent it fewer than %.0f",
		vl, l.opened.cycle, c.Start, strings.Join(got, ", "), demand, math.Ceil(d.bytes)-float64(l.opened.byVL[vl]),
	)
}

// describeTables lists the entries of the VLs that competed.
func (o *output) describeTables() string {
	list := func(t table) string {
		var entries []string
		for _, e := range t {
			if o.mix[e.VL].present() {
				entries = append(entries, fmt.Sprintf("%d:%d", e.VL, e.Weight))
			}
		}
		return strings.Join(entries, ",")
	}
	var parts []string
	if high := list(o.tables.High); high != "" {
		parts = append(parts, fmt.Sprintf("high %s, high limit %d", high, o.tables.HighLimit))
	}
	if low := list(o.tables.Low); low != "" {
		parts = append(parts, "low "+low)
	}
	return strings.Join(parts, ", ")
}
