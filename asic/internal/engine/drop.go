package engine

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// lost is the flags of a packet that its receiver cannot put in a buffer.
const lost = packet.Cut | packet.BadHeader

// damage returns what a receiver finds wrong with a packet's bits.
func damage(p *packet.Packet) packet.Drop {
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

// malformed applies the checks on the LRH, in the order in which they are reported.
func (p *port) malformed(t *packet.Packet) packet.Drop {
	switch {
	case t.Flags&packet.BadLVer != 0:
		return packet.DropBadLVer
	case t.Flags&packet.BadLength != 0 || t.Length > p.link.longest:
		return packet.DropBadLength
	case t.DLID == 0:
		return packet.DropBadDLID
	case !p.vls.Has(t.VL):
		return packet.DropBadVL
	case t.VL == units.VL15 && t.Flags&(packet.GRH|packet.NoBTH) != 0:
		return packet.DropBadVL15
	}
	return packet.NotDropped
}

func overrun(vl units.VL) packet.Drop {
	if vl == units.VL15 {
		return packet.DropVL15Full
	}
	return packet.DropOverrun
}

func firstReason(reasons ...packet.Drop) packet.Drop { return cmp.Or(reasons...) }

// drop drops a packet that holds no buffer at p. out is the port that it was bound for, if any.
func (p *port) drop(now units.Cycle, c *cell, reason packet.Drop, out *port) {
	p.dropped(now, &c.Value, reason, out)
	p.chip.cells.put(c)
}

func (p *port) dropped(now units.Cycle, t *transit, reason packet.Drop, out *port) {
	p.countLoss(now, t, reason, out)
	if p.chip.probing {
		e := p.packetEvent(now, sim.Drop, t)
		e.Reason, e.Level = reason, p.level(t.VL)
	}
}

// discarded records a packet that an output did not send. level is what its egress queue still holds.
func (p *port) discarded(now units.Cycle, t *transit, reason packet.Drop, level units.Bytes) {
	p.countLoss(now, t, reason, p)
	if p.chip.probing {
		e := p.packetEvent(now, sim.Discard, t)
		e.Reason, e.Level = reason, level
	}
}

func (p *port) countLoss(now units.Cycle, t *transit, reason packet.Drop, out *port) {
	countDrop(reason, &p.counters, &out.counters)
	w, key := p.chip.worker, sim.DropKey{Flow: t.Flow, Reason: reason}
	count := w.drops[key]
	w.drops[key] = sim.DropCount{Packets: count.Packets + 1, Bytes: count.Bytes + t.Length}
	w.lastDrop = max(w.lastDrop, now)
}

func countDrop(reason packet.Drop, in, out *sim.Counters) {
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
