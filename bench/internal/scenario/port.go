package scenario

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/schema"
	"github.com/ibchip/ibchip/internal/units"
)

// Port is one link with the settings of both its ends.
type Port struct {
	Link  Link
	Lanes Lanes
	Host  Host
}

// keys is all that an entry of links can set, in the order that stored scenarios have.
func (p *Port) keys() schema.Keys {
	return slices.Concat(p.Link.keys(), p.Lanes.keys(), schema.Keys{p.Host.section()}).Move("retransmission", "lifetimes.switch")
}

// Overlay changes the port by the keys that an entry of links gives.
func (p *Port) Overlay(entry schema.Value) { p.keys().Overlay(entry) }

// Sending returns the VLs and the tables by which the host sends.
func (p *Port) Sending() *Lanes {
	if p.Host.Tables != nil {
		return p.Host.Tables
	}
	return &p.Lanes
}

// SendingVL returns the lane on which a host sends an SL. One that maps to
// VL15 goes on VL0, for the switch to drop and count.
func (p *Port) SendingVL(sl units.SL) units.VL { return p.Sending().SL2VL[sl] % units.VL15 }

// Credited reports whether a host can ever get the credit and the turn to send a
// packet. If not, the packet must go without, so that the switch sees and judges it.
func (p *Port) Credited(vl units.VL, length units.Bytes) bool {
	return vl == units.VL15 || p.Sending().Serves(vl) && p.Holds(p.Lanes.Input[vl], length)
}

// Holds reports whether a buffer on this link can give the credit for a packet.
func (p *Port) Holds(buffer, length units.Bytes) bool {
	block := p.Link.Sim.CreditBlock
	return units.BlocksOf(length, block) <= min(units.Blocks(buffer/block), sim.CreditLimit)
}

// FullPacket returns the wire bytes of a uc-send packet with a payload of the link's MTU.
func (p *Port) FullPacket() units.Bytes { return UCSend.PacketLength(p.Lanes.MTU) + p.Link.Sim.Framing }
