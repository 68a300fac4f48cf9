package stage

import (
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// Merge is a bus that takes packets for one output from several buffers, one at a time.
type Merge struct {
	arbiter crossbar.VLArbiter
	Done    units.Cycle // when its latest transfer ends
	Requests
}

// NewMerge returns an idle merge for an output.
func NewMerge(out *egress.Port) Merge { return Merge{arbiter: out.Arbiter} }

// Served returns the VLs that have a request, and that the tables can pick.
func (m *Merge) Served() units.VLMask { return m.VLs & (m.arbiter.Served() | link.VL15Mask) }

// Pick returns the VL that goes next, of some that are offered. The merge obeys
// the output's tables, or it would undo them whenever it is the bottleneck.
func (m *Merge) Pick(offered units.VLMask) units.VL {
	if offered.Has(units.VL15) {
		return units.VL15
	}
	return m.arbiter.Pick(offered)
}

// Charge charges the tables for the packet that was picked.
func (m *Merge) Charge(offered units.VLMask, t *link.Transit) {
	switch {
	case t.OutVL == units.VL15:
	case m.arbiter.Unopposed(offered):
		m.arbiter.ChargeUnopposed(t.OutVL, int(t.PktLen()))
	default:
		m.arbiter.Charge(offered, int(t.PktLen()))
	}
}
