package link

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Lost is the flags of a packet that its receiver cannot put in a buffer.
const Lost = packet.Cut | packet.BadHeader

// Damage returns what a receiver finds wrong with a packet's bits.
func Damage(p *packet.Packet) packet.Drop {
	switch {
	case p.Flags&packet.Cut != 0:
		return packet.DropLinkDown
	case p.Flags&packet.BadHeader != 0:
		return packet.DropBadHeader
	case p.Flags&packet.BadEnd != 0:
		return packet.DropBadEnd
	case p.Flags&packet.BadCRC != 0:
		return packet.DropBadCRC
	}
	return packet.NotDropped
}

// Overrun returns the reason to drop a packet that does not fit in its buffer.
func Overrun(vl units.VL) packet.Drop {
	if vl == units.VL15 {
		return packet.DropVL15Full
	}
	return packet.DropOverrun
}

// Drop records the drop of a packet that came in by this port. out is the port that it was bound for, or this one.
func (p *Port) Drop(now units.Cycle, t *Transit, reason packet.Drop, out *Port) {
	CountDrop(reason, &p.Counters, &out.Counters)
	p.Group.Recorder.Drop(now, &t.Packet, reason)
	if p.Group.Probing {
		p.BufferEvent(now, sim.Drop, t).Reason = reason
	}
}

// Discard records a packet that this port throws away and does not send. level is what its egress queue still holds.
func (p *Port) Discard(now units.Cycle, t *Transit, reason packet.Drop, level units.Bytes) {
	CountDrop(reason, &p.Counters, &p.Counters)
	p.Group.Recorder.Drop(now, &t.Packet, reason)
	if p.Group.Probing {
		e := p.PacketEvent(now, sim.Discard, t)
		e.Reason, e.Level = reason, level
	}
}

// CountDrop raises the counters for a drop, at the input or at the output that the packet was bound for.
func CountDrop(reason packet.Drop, in, out *sim.Counters) {
	switch reason {
	case packet.DropBadCRC, packet.DropBadHeader, packet.DropLinkDown:
		in.PortRcvErrors++
		in.PortLocalPhysicalErrors++
	case packet.DropBadEnd:
		in.PortRcvRemotePhysicalErrors++
	case packet.DropBadLVer, packet.DropBadLength, packet.DropBadDLID, packet.DropBadVL, packet.DropBadVL15:
		in.PortRcvErrors++
		in.PortMalformedPktErrors++
	case packet.DropOverrun:
		in.PortRcvErrors++
		in.PortBufferOverrunErrors++
	case packet.DropVL15Full:
		in.VL15Dropped++
	case packet.DropNoRoute:
		in.PortRcvSwitchRelayErrors++
		in.PortDLIDMappingErrors++
	case packet.DropLoop:
		in.PortRcvSwitchRelayErrors++
		in.PortLoopingErrors++
	case packet.DropVLMapping:
		in.PortRcvSwitchRelayErrors++
		in.PortVLMappingErrors++
	case packet.DropInactive:
		out.PortXmitDiscards++
		out.PortInactiveDiscards++
	case packet.DropNeighborMTU:
		out.PortXmitDiscards++
		out.PortNeighborMTUDiscards++
	case packet.DropSwitchLifetime:
		out.PortXmitDiscards++
		out.PortSwLifetimeLimitDiscards++
	case packet.DropHOQLifetime, packet.DropVLStalled:
		out.PortXmitDiscards++
		out.PortSwHOQLifetimeLimitDiscards++
	case packet.DropPartitionIn:
		in.PortRcvConstraintErrors++
	case packet.DropPartitionOut:
		out.PortXmitConstraintErrors++
	case packet.NotDropped, packet.DropManagement:
	}
}
