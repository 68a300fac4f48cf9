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
