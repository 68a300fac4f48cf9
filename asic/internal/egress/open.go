package egress

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/internal/units"
)

// This file keeps which VLs of a port can take another packet.

// Served returns the VLs that the tables serve, and VL15. No other is ever Open.
func (p *Port) Served() units.VLMask { return p.Arbiter.Served() | link.VL15Mask }

// SetOpen lets a Memory open or close a VL. A queue with memory of its own does that for itself.
func (p *Port) SetOpen(now units.Cycle, vl units.VL, open bool) {
	if p.Open.Has(vl) == open || !p.Served().Has(vl) {
		return
	}
	p.Open ^= vl.Mask()
	p.reviewCauses(now, vl)
	if open {
		p.opened(now, vl)
	}
}

func (p *Port) opened(now units.Cycle, vl units.VL) {
	for _, f := range p.ports.onOpen {
		f(now, p, vl)
	}
}

// OpenToCore returns the VLs that may take a packet from the core.
func (p *Port) OpenToCore() units.VLMask { return p.Open &^ p.claimed }

// Claim keeps the core out of a VL until the next Push. The room may come back after the
// aggregate stage of a cycle, and the core would then take it every time.
func (p *Port) Claim(vl units.VL) { p.claimed |= vl.Mask() }

// EndClaim lets the core into a VL again, if it was claimed.
func (p *Port) EndClaim(now units.Cycle, vl units.VL) {
	if p.claimed.Has(vl) {
		p.claimed &^= vl.Mask()
		if p.Open.Has(vl) {
			p.opened(now, vl)
		}
	}
}

func (p *Port) closeIfFull(now units.Cycle, vl units.VL) {
	leaving := p.leavingBytes(now, vl)
	if p.Lane(vl).room.OpenBeside(leaving) {
		return
	}
	p.Open &^= vl.Mask()
	p.reviewCauses(now, vl)
	if leaving != 0 {
		p.vacateWhenDue(now)
	}
}

func (p *Port) reopenIfRoom(now units.Cycle, vl units.VL) {
	if !p.Open.Has(vl) && p.memory == nil && p.Lane(vl).room.OpenBeside(p.leavingBytes(now, vl)) {
		p.Open |= vl.Mask()
		p.reviewCauses(now, vl)
		p.opened(now, vl)
	}
}
