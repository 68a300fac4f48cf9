package bench

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/text"
	"github.com/ibchip/ibchip/internal/units"
)

// Stranded credit is named if it is this share of what the other VLs have borrowed,
// and the VL that is short would have this much more buffer without it.
const (
	strandedShare = 1.0 / 3
	strandedGain  = 0.25
)

// loan is, for the mean cycle, what a VL has from the pools and what the other VLs do with them.
type loan struct {
	held      units.Bytes
	available units.Bytes // what the others leave it to borrow
	others    units.Bytes // what they have borrowed
	stranded  units.Bytes // the part of that which is credit that their senders do not use
	recovered units.Bytes // what it could borrow if they gave that part back
	idlest    sim.Lane    // the one that strands the most
}

func (m *measurement) loanOf(e sim.End, vl units.VL) (l loan) {
	if vl == units.VL15 || !m.net.IsSwitch(e.Node) {
		return l
	}
	l.held = units.Bytes(m.lane(e, vl).Borrowed)
	var most float64
	add := func(pool sim.Pool, ports iter.Seq[sim.End], share func(sim.End) float64) {
		var others, stranded float64
		for p := range ports {
			part := share(p)
			for _, lane := range m.lanes(p) {
				if lane.Borrowed == 0 || p == e && lane.VL == vl {
					continue
				}
				idle := part * lane.Borrowed * m.unusedCredit(p, lane.VL)
				others, stranded = others+part*lane.Borrowed, stranded+idle
				if idle > most {
					most, l.idlest = idle, sim.Lane{End: p, VL: lane.VL}
				}
			}
		}
		l.others, l.stranded = l.others+units.Bytes(others), l.stranded+units.Bytes(stranded)
		pool.Size -= units.Bytes(others)
		l.available += pool.Most(m.cable(e).link.CreditBlock)
		pool.Size += units.Bytes(stranded)
		l.recovered += pool.Most(m.cable(e).link.CreditBlock)
	}
	if pool := m.net.Settings(e).Shared; pool.Size > 0 {
		add(pool, slices.Values([]sim.End{e}), m.portPoolShare)
	}
	if pool := m.net.Switches[e.Node].Shared; pool.Size > 0 {
		add(pool, m.portsOf(e.Node), func(p sim.End) float64 { return 1 - m.portPoolShare(p) })
	}
	return l
}

// portPoolShare returns the share of a port's loans that comes from its own pool, and not from the chip's.
func (m *measurement) portPoolShare(e sim.End) float64 {
	var borrowed float64
	for _, lane := range m.lanes(e) {
		borrowed += lane.Borrowed
	}
	return min(1, ratio(m.stats.Switches[e.Node][e.Port-1].Pool.Mean, borrowed))
}

// unusedCredit returns the share of a VL's buffer that is credit which its sender has no use for.
// What is in use holds packets or is on its way round the link, and a stalled sender wants it all.
func (m *measurement) unusedCredit(e sim.End, vl units.VL) float64 {
	c := m.cable(e)
	in, out := m.lane(e, vl), m.lane(c.peer, vl)
	trip := (2*c.link.Delay() + c.link.UpdateTimeout).Nanoseconds() + wireTime(c.link.MTU, c.link.Rate)
	used := in.Input.Mean + ratio(float64(out.Sent)*trip, m.windowNS())
	return max(0, 1-used/(float64(m.net.Settings(e).Input[vl])+in.Borrowed)-m.ofWindow(out.CreditStall))
}

// strands reports whether stranded credit is what keeps a VL's buffer small.
func (l loan) strands(buffer units.Bytes) bool {
	return float64(l.stranded) >= strandedShare*float64(l.others) && float64(l.recovered-l.available) >= strandedGain*float64(buffer)
}

// bindingPool says how the pools bound a VL's credit, or nothing if they do not.
func (m *measurement) bindingPool(e sim.End, vl units.VL) string {
	reserve, most := m.net.Settings(e).Input[vl], m.net.MostInput(m.cable(e).link, e, vl)
	buffer, limit := m.credit(e, vl)
	switch l := m.loanOf(e, vl); {
	case most == reserve || reserve >= limit:
		return ""
	case 2*(reserve+l.held) < min(buffer, limit):
		return fmt.Sprintf("the %s reserve binds, since a VL borrows only for credit that it has lately used", text.ExactSize(reserve))
	case buffer >= limit:
		return ""
	case l.strands(buffer):
		return fmt.Sprintf("stranded credit binds: other VLs, most of all VL %d of %s, keep %s of the pool as credit that they do not use "+
			"and cannot give back, which leaves it %s to borrow", l.idlest.VL, m.portName(l.idlest.End), text.RoughSize(l.stranded), text.RoughSize(l.available))
	case buffer == most:
		return fmt.Sprintf("the %s reserve and the %s that one VL may borrow bind", text.ExactSize(reserve), text.RoughSize(most-reserve))
	}
	return fmt.Sprintf("the %s reserve binds, with about %s that other VLs leave it to borrow", text.ExactSize(reserve), text.RoughSize(buffer-reserve))
}
