package sim

import "github.com/ibchip/ibchip/internal/units"

// MostInput returns the most that the input buffer of a VL on a link can hold: its
// own memory, and what it may borrow while no other VL does.
func (n *Network) MostInput(l *Link, e End, vl units.VL) units.Bytes {
	s := n.Settings(e)
	if vl == units.VL15 || !n.IsSwitch(e.Node) {
		return s.Input[vl]
	}
	return s.Input[vl] + s.Shared.MostFor(vl, l.CreditBlock) + n.Switches[e.Node].Shared.MostFor(vl, l.CreditBlock)
}

// EgressReserve returns the memory that an egress queue of one of the switch's ports has to itself.
// It is 0 in a user's own model, which has no egress queues that can be seen.
func (s *Switch) EgressReserve(p *PortSettings, vl units.VL) units.Bytes {
	switch {
	case s.Model != "":
		return 0
	case s.Organisation == SharedMemory:
		return s.InCells(p.Egress[vl])
	}
	return p.Egress[vl]
}

// MostEgress returns the most that such a queue can hold: its reserve, and what it may borrow from a shared memory while no other does.
func (s *Switch) MostEgress(p *PortSettings, vl units.VL) units.Bytes {
	reserve := s.EgressReserve(p, vl)
	if reserve == 0 || vl == units.VL15 || s.Organisation != SharedMemory {
		return reserve
	}
	pool := s.Memory
	pool.Size = pool.Size / s.Cell * s.Cell
	return reserve + pool.MostFor(vl, s.Cell)
}
