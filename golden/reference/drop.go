package reference

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

func damage(pk *packet.Packet) packet.Drop {
	switch {
	case pk.Flags&packet.Cut != 0:
		return packet.DropLinkDown
	case pk.Flags&packet.BadHeader != 0:
		return packet.DropBadHeader
	case pk.Flags&packet.BadEnd != 0:
		return packet.DropBadEnd
	case pk.Flags&packet.BadCRC != 0:
		return packet.DropBadCRC
	}
	return packet.NotDropped
}

func (p *port) malformation(pk *packet.Packet) packet.Drop {
	switch {
	case pk.Flags&packet.BadLVer != 0:
		return packet.DropBadLVer
	case pk.Flags&packet.BadLength != 0 || pk.Length > p.link.MTU+overhead:
		return packet.DropBadLength
	case pk.DLID == 0:
		return packet.DropBadDLID
	case p.byVL[pk.VL] == nil:
		return packet.DropBadVL
	case pk.VL == units.VL15 && pk.Flags&(packet.GRH|packet.NoBTH) != 0:
		return packet.DropBadVL15
	}
	return packet.NotDropped
}

func noRoom(pk *packet.Packet, stored bool) packet.Drop {
	switch {
	case stored:
		return packet.NotDropped
	case pk.VL == units.VL15:
		return packet.DropVL15Full
	}
	return packet.DropOverrun
}

// target is an output to which a packet is routed.
type target struct {
	out     int
	vl      units.VL
	refusal packet.Drop
}

// route returns the outputs of a packet, and the reason if none of them takes it.
func (c *chip) route(in int, pk *packet.Packet) ([]target, packet.Drop) {
	var targets []target
	switch chosen := c.adapt(in, pk); {
	case pk.DLID == units.PermissiveLID:
		return nil, packet.DropManagement
	case pk.DLID.Multicast():
		for _, member := range c.MFT[pk.DLID] {
			if out := int(member) - 1; out != in {
				targets = append(targets, c.target(in, out, pk))
			}
		}
	case chosen != none:
		targets = append(targets, c.target(in, chosen, pk))
	case int(pk.DLID) < len(c.LFT):
		switch out := int(c.LFT[pk.DLID]) - 1; {
		case out < 0:
			return nil, packet.DropManagement
		case out == in:
			return nil, packet.DropLoop
		case out < len(c.Ports):
			targets = append(targets, c.target(in, out, pk))
		}
	}
	if len(targets) == 0 {
		return nil, packet.DropNoRoute
	}
	for _, t := range targets {
		if t.refusal == packet.NotDropped {
			return targets, packet.NotDropped
		}
	}
	return targets, targets[0].refusal
}

func (c *chip) target(in, out int, pk *packet.Packet) target {
	o := c.outputs[out]
	if o == nil {
		return target{out: out, refusal: packet.DropInactive}
	}
	vl := units.VL15
	if pk.VL != units.VL15 {
		vl = o.mapSL(units.Port(in+1), pk.SL)
		if int(vl) >= o.link.VLs {
			return target{out: out, refusal: packet.DropVLMapping}
		}
	}
	if pk.Length > o.longest(vl) || pk.Length > o.settings.Egress[vl] || !c.core.passes(vl, pk.Length) {
		return target{out: out, refusal: packet.DropNeighborMTU}
	}
	if !o.letsOut(pk) {
		return target{out: out, refusal: packet.DropPartitionOut}
	}
	return target{out: out, vl: vl}
}

// mapSL looks up an SL in the table of an input and this output.
func (o *output) mapSL(in units.Port, sl units.SL) units.VL {
	if table, own := o.settings.SL2VLFrom[in]; own {
		return table[sl]
	}
	return o.settings.SL2VL[sl]
}

// drop discards a packet that came in by p. Discards are counted in output.
func (p *port) drop(pk *packet.Packet, reason packet.Drop, output *sim.Counters) {
	count(reason, &p.counters, output)
	p.e.countDrop(pk, reason)
	p.emit(sim.Drop, pk.VL, sim.Event{Packet: *pk, Reason: reason, Level: p.level(pk.VL)})
}

func (e *engine) countDrop(pk *packet.Packet, reason packet.Drop) {
	key := sim.DropKey{Flow: pk.Flow, Reason: reason}
	sum := e.drops[key]
	e.drops[key] = sim.DropCount{Packets: sum.Packets + 1, Bytes: sum.Bytes + pk.Length}
	e.lastDrop = e.now
	if s := pk.Segment(); s != nil && (s.Way == packet.Up || s.Way == packet.Down) {
		e.lost = append(e.lost, sim.LostSegment{Cycle: e.now, Tree: s.Tree, Number: s.Number})
	}
}

func count(reason packet.Drop, in, out *sim.Counters) {
	switch reason {
	case packet.DropBadEnd:
		in.PortRcvRemotePhysicalErrors++
	case packet.DropBadCRC, packet.DropBadHeader, packet.DropLinkDown:
		in.PortRcvErrors++
		in.PortLocalPhysicalErrors++
	case packet.DropBadLVer, packet.DropBadLength, packet.DropBadDLID, packet.DropBadVL, packet.DropBadVL15:
		in.PortRcvErrors++
		in.PortMalformedPktErrors++
	case packet.DropOverrun:
		in.PortRcvErrors++
		in.PortBufferOverrunErrors++
	case packet.DropVL15Full:
		in.VL15Dropped++
	case packet.DropPartitionIn:
		in.PortRcvConstraintErrors++
	case packet.DropPartitionOut:
		out.PortXmitConstraintErrors++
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
	}
}
