package analysis

import (
	"iter"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/measure"
	"github.com/ibchip/ibchip/internal/units"
)

// Stranded credit is named if it is this share of what the other VLs have borrowed,
// and the VL that is short would have this much more buffer without it.
const (
	strandedShare = 1.0 / 3
	strandedGain  = 0.25
)

// loan is, for the mean cycle, what the shared pools have for one input buffer, and what the other VLs do with them.
type loan struct {
	available units.Bytes  // what the others leave it to borrow
	others    units.Bytes  // what they have borrowed
	stranded  units.Bytes  // the part of that which is credit that their senders do not use
	recovered units.Bytes  // what it could borrow if they gave that part back
	idlest    measure.Lane // the one that strands the most
}

// loanOf takes the lane of a switch that has the input buffer.
func loanOf(input measure.Lane) (l loan) {
	if input.VL == units.VL15 {
		return l
	}
	var most float64
	add := func(pool sim.Pool, ports iter.Seq[*measure.Port], share func(*measure.Port) float64) {
		var others, stranded float64
		for p := range ports {
			part := share(p)
			for other := range p.Lanes {
				borrowed := part * other.Stats().Borrowed
				if borrowed == 0 || other == input {
					continue
				}
				idle := borrowed * unusedCredit(other)
				others, stranded = others+borrowed, stranded+idle
				if idle > most {
					most, l.idlest = idle, other
				}
			}
		}
		l.others, l.stranded = l.others+units.Bytes(others), l.stranded+units.Bytes(stranded)
		pool.Size -= units.Bytes(others)
		l.available += pool.Most(input.Link.CreditBlock)
		pool.Size += units.Bytes(stranded)
		l.recovered += pool.Most(input.Link.CreditBlock)
	}
	if pool := input.Settings().Shared; pool.Size > 0 {
		add(pool, slices.Values([]*measure.Port{input.Port}), portPoolShare)
	}
	if pool := input.Node.Switch.Shared; pool.Size > 0 {
		add(pool, input.Node.Ports, func(p *measure.Port) float64 { return 1 - portPoolShare(p) })
	}
	return l
}

// portPoolShare returns the share of a port's loans that comes from its own pool, and not from the chip's.
func portPoolShare(p *measure.Port) float64 {
	var borrowed float64
	for l := range p.Lanes {
		borrowed += l.Stats().Borrowed
	}
	return min(1, ratio(p.Pool().Mean, borrowed))
}

// unusedCredit returns the share of an input buffer that is credit which its sender has no use for.
// What is in use holds packets or is on its way round the link, and a stalled sender wants it all.
func unusedCredit(input measure.Lane) float64 {
	link, s, sender := input.Link, input.Stats(), input.Far()
	trip := (2*link.Delay() + link.UpdateTimeout).Nanoseconds() + input.WireTime(link.MTU)
	used := s.Input.Mean + ratio(float64(sender.Stats().Sent)*trip, input.Net.Window.NS())
	return max(0, 1-used/(float64(input.Settings().Input[input.VL])+s.Borrowed)-sender.Stall())
}

// strands reports whether stranded credit is what keeps a buffer small.
func (l loan) strands(buffer units.Bytes) bool {
	return float64(l.stranded) >= strandedShare*float64(l.others) && float64(l.recovered-l.available) >= strandedGain*float64(buffer)
}
