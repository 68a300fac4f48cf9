package asic

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// partner is the endpoint at the far end of one of a Chip's cables.
type partner struct {
	host    int
	longest units.Bytes
	served  units.VLMask // VLs that have credits and a turn, and VL15
	queues  [16][]packet.Packet
	offer   sim.Offer
	sent    int64
}

func newPartner(host int, link *sim.Link, settings *sim.PortSettings) *partner {
	arbiter := crossbar.NewVLArbiter(settings.VLArb.Within(link.VLs))
	return &partner{
		host: host, longest: link.MTU + sim.MaxOverhead,
		served: arbiter.Served() | units.VL15.Mask(), offer: sim.Offer{Next: units.Never},
	}
}

func (p *partner) push(next packet.Packet) {
	// No credit will ever come for these, and the chip must see them to drop them.
	if !p.served.Has(next.VL) || next.Length > p.longest {
		next.Flags |= packet.IgnoreCredit
	}
	p.queues[next.VL] = append(p.queues[next.VL], next)
	p.refresh(next.VL)
}

func (p *partner) refresh(vl units.VL) {
	p.offer.Ready &^= vl.Mask()
	p.offer.Forced &^= vl.Mask()
	if q := p.queues[vl]; len(q) > 0 {
		p.offer.Ready |= vl.Mask()
		p.offer.Length[vl] = q[0].Length
		if q[0].Flags&packet.IgnoreCredit != 0 {
			p.offer.Forced |= vl.Mask()
		}
	}
}

func (p *partner) Offer() *sim.Offer { return &p.offer }

func (p *partner) Advance(units.Cycle) {}

func (p *partner) Take(_ units.Cycle, vl units.VL, _ units.Tick, out *packet.Packet) {
	*out, p.queues[vl] = p.queues[vl][0], p.queues[vl][1:]
	out.Source, out.Seq = int32(p.host), p.sent
	p.sent++
	p.refresh(vl)
}

func (p *partner) Deliver(units.Cycle, units.Tick, *packet.Packet) {}
