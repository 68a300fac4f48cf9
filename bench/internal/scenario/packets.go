package scenario

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// Lengths on the wire.
const (
	lrh  units.Bytes = 8
	grh  units.Bytes = 40
	bth  units.Bytes = 12
	deth units.Bytes = 8
	crcs units.Bytes = 6
)

// PacketLength returns the length, from LRH to VCRC, of the entry's packet with this payload.
// It leaves out Extensions, which only some packets of a message have.
func (t *Traffic) PacketLength(payload units.Bytes) units.Bytes {
	length := lrh + bth + (payload+3)&^3 + crcs
	if t.Op == UDSend || t.Op == SMP {
		length += deth
	}
	if t.Pattern == Multicast {
		length += grh
	}
	return length
}

// Partner returns the destination of a sender under shift or ping-pong.
func (t *Traffic) Partner(sender int) int {
	index, member := slices.BinarySearch(t.To, sender)
	if !member {
		index, _ = slices.BinarySearch(t.From, sender)
	}
	n := len(t.To)
	return t.To[((index+t.Offset)%n+n)%n]
}

// VL returns the lane that the entry's packets take as they leave a switch by a port.
// For anything but an SMP, VL15 means that they are dropped.
func (t *Traffic) VL(p *Port) units.VL {
	if t.Op == SMP {
		return units.VL15
	}
	return p.Lanes.SL2VL[t.SL]
}

// SendingVL returns the lane on which a host sends the entry's packets.
func (t *Traffic) SendingVL(p *Port) units.VL {
	if t.Op == SMP {
		return units.VL15
	}
	return p.SendingVL(t.SL)
}

// Finite reports whether the entry comes to an end by itself.
func (t *Traffic) Finite() bool { return t.Messages != 0 || t.Stop != 0 }
