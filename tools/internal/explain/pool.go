package explain

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

const creditModulus = 2 * buffers.Counter(sim.CreditLimit)

func (p *port) borrows(vl units.VL) bool {
	return p.chip != nil && vl != units.VL15 && p.chip.Shared.Size+p.settings.Shared.Size > 0
}

// room returns the free bytes of an input buffer. No event says what a VL has
// borrowed, but it has room for all the credit that it has advertised.
func (p *port) room(vl units.VL) units.Bytes {
	b := p.buffer(vl)
	room := p.settings.Input[vl] - b.level
	if offered := (b.credit.FCCL - b.credit.FCTBS) % creditModulus; p.borrows(vl) && offered <= creditModulus/2 {
		room = max(room, units.Bytes(offered)*p.link.CreditBlock)
	}
	return room
}

// advertise notes an update that the port sends.
func (p *port) advertise(e *sim.Event) {
	if p.borrows(e.VL) {
		p.buffer(e.VL).credit.FCCL = buffers.Counter(e.FCCL)
		p.blame(e)
	}
}
