package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/internal/units"
)

// Outside is what a probe must know of the adapters, since no event tells of it. It serves one run. A nil one is for ideal adapters.
type Outside struct {
	plan   *plan.Plan
	posted []bool // by traffic entry
	buses  []*pcie
}

// NewOutside returns that of a plan's adapters at cycle 0.
func NewOutside(p *plan.Plan) *Outside {
	o := &Outside{plan: p}
	for i := range p.Traffic {
		o.posted = append(o.posted, p.Posts(&p.Traffic[i]))
	}
	for _, port := range p.Ports {
		o.buses = append(o.buses, newPCIe(port.Host.Adapter, p.Chip.Clock))
	}
	return o
}

// Posted reports whether software takes time between the creation of a packet's message and its adapter.
func (o *Outside) Posted(p *packet.Packet) bool {
	switch {
	case o == nil || !usesBus(p):
		return false
	case int(p.Flow) < len(o.posted):
		return o.posted[p.Flow]
	}
	return p.Flags&packet.Collective == 0 && !o.plan.Ports[p.Source].Adapter(true).Ideal() // a segment is created when it is ready
}

// IsHandshake reports whether a packet is MPI's request to send, its answer, or the ACK of one.
func (o *Outside) IsHandshake(p *packet.Packet) bool {
	return o != nil && (int(p.Flow) >= len(o.posted) || o.posted[p.Flow]) && isHandshake(p.QP)
}

// Sent is told of each packet that a host sends. It returns the cycle from which the host's bus lets the next one start.
func (o *Outside) Sent(p *packet.Packet) units.Cycle {
	if o == nil || o.buses[p.Source] == nil {
		return 0
	}
	bus := o.buses[p.Source]
	bus.sent(p.Sent, p)
	return bus.free.Cycle()
}
