package sim

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const fullMemberBit = 0x8000

// Directions is a choice among the two ways through a switch port.
type Directions struct{ In, Out bool }

// PassesIn reports whether a switch input's P_Key table lets a packet in.
func (s *PortSettings) PassesIn(p *packet.Packet) bool {
	return s.Unenforced.In || s.passes(p, slices.Contains(s.PKeys, p.Partition.PKey()))
}

// PassesOut reports whether a switch output's P_Key table lets a packet out.
func (s *PortSettings) PassesOut(p *packet.Packet) bool { return s.Unenforced.Out || s.Accepts(p) }

// Accepts reports whether a host with this P_Key table takes a packet.
func (s *PortSettings) Accepts(p *packet.Packet) bool {
	key := p.Partition.PKey()
	return s.passes(p, key&fullMemberBit != 0 && slices.Contains(s.PKeys, key&^fullMemberBit))
}

// passes adds what holds in both directions: the exempt packets, and a full member's entry.
func (s *PortSettings) passes(p *packet.Packet, byLimitedEntry bool) bool {
	return byLimitedEntry || s.PKeys == nil || p.VL == units.VL15 || p.Flags&packet.NoBTH != 0 ||
		slices.Contains(s.PKeys, p.Partition.PKey()|fullMemberBit)
}
