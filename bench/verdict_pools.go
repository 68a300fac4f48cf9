package bench

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// loan estimates, for the mean cycle, what a VL has from the pools and what the other VLs leave it.
type loan struct{ held, available units.Bytes }

// loanOf shares out what each pool lent in proportion to the VLs' demand, since no loan is measured by itself.
func (m *measurement) loanOf(e model.End, vl units.VL) (l loan) {
	if vl == units.VL15 || !m.net.IsSwitch(e.Node) {
		return l
	}
	add := func(pool model.Pool, lent float64, ports iter.Seq[model.End]) {
		var all float64
		for p := range ports {
			for _, lane := range m.lanes(p) {
				if lane.VL != units.VL15 {
					all += m.demand(p, lane.VL)
				}
			}
		}
		own := lent * ratio(m.demand(e, vl), all)
		pool.Size -= units.Bytes(lent - own)
		l.held += units.Bytes(own)
		l.available += pool.Most(m.cable(e).link.CreditBlock)
	}
	if pool := m.net.Settings(e).Shared; pool.Size > 0 {
		add(pool, m.stats.Switches[e.Node][e.Port-1].Pool.Mean, slices.Values([]model.End{e}))
	}
	if pool := m.net.Switches[e.Node].Shared; pool.Size > 0 {
		add(pool, m.stats.Pools[e.Node].Mean, m.portsOf(e.Node))
	}
	return l
}

// demand is the mean bytes that a VL has in its input buffer, and in credit on its way round the link.
func (m *measurement) demand(e model.End, vl units.VL) float64 {
	c := m.cable(e)
	trip := 2 * float64(c.link.Cable+c.link.PHY+c.link.FEC) / float64(units.Nanosecond)
	return m.lane(e, vl).Input.Mean + ratio(float64(m.lane(c.peer, vl).Sent)*trip, m.windowNS())
}

// bindingPool says how the pools bound a VL's credit, or nothing if they do not.
func (m *measurement) bindingPool(e model.End, vl units.VL) string {
	reserve, most := m.net.Settings(e).Input[vl], m.net.MostInput(m.cable(e).link, e, vl)
	buffer, limit := m.credit(e, vl)
	switch {
	case most == reserve || reserve >= limit:
		return ""
	case 2*(reserve+m.loanOf(e, vl).held) < min(buffer, limit):
		return fmt.Sprintf("the %s reserve binds, since a VL borrows only for credit that it has lately used", formatSize(reserve))
	case buffer >= limit:
		return ""
	case buffer == most:
		return fmt.Sprintf("the %s reserve and the %s that one VL may borrow bind", formatSize(reserve), roughSize(most-reserve))
	}
	return fmt.Sprintf("the %s reserve binds, with about %s that other VLs leave it to borrow", formatSize(reserve), roughSize(buffer-reserve))
}

func roughSize(size units.Bytes) string { return scaled(float64(size), 1024, "B", "KiB", "MiB", "GiB") }
