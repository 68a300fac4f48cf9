package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// trouble is the state of a port whose link can fail, or that answers congestion.
// Such a port takes none of the short paths, and other ports pay nothing for it.
type trouble struct {
	bitErrors
	outages []sim.Interval // that have not ended
	down    bool
	harm    packet.Flags // that the data packet being sent will arrive with

	// Blocks by VL, wrapping round: lost on the way to the peer, and repaired here for the other direction.
	lost, repaired [16]uint16

	lifetimes
	marker
	depth
}

// addTrouble takes a port off the short paths.
func (p *port) addTrouble(seed uint64, errors sim.Errors, outages []sim.Interval) {
	own := *p.link
	own.plain, own.troubled = false, true
	p.link, p.trouble, p.scarce = &own, &trouble{outages: outages}, ^units.VLMask(0)
	p.trouble.bitErrors = bitErrors{Errors: errors, gaps: p.stream(seed, draw.BitError), next: -1}
}

func (p *port) stream(seed uint64, purpose draw.Purpose) draw.Stream {
	return draw.New(seed, int(p.at.Node), purpose).Sub(uint64(p.at.Port))
}

// occupyWith is occupy for a data packet, which may come to harm.
func (p *port) occupyWith(now units.Cycle, vl units.VL, length units.Bytes) (head, tail units.Tick) {
	head, tail = p.occupy(now, length)
	if !p.link.troubled {
		return head, tail
	}
	t := p.trouble
	tail, t.harm = p.meetErrors(head, tail)
	spoiledHeader := t.harm&packet.BadHeader != 0
	if end := t.failsAt(); (head + p.link.delay + p.link.header).Edge() >= end {
		t.harm |= packet.Cut
	} else if (tail + p.link.delay).Edge() >= end {
		t.harm |= packet.BadCRC
	}
	if t.harm&lost != 0 && vl != units.VL15 && p.vls.Has(vl) {
		t.lost[vl] += uint16(p.lane(vl).blocks(length))
		if spoiledHeader {
			p.keepAlive(now, vl)
		}
	}
	return head, tail
}

// launched shows the probe a data packet as it left, and then does it the harm that it meets on the wire.
func (p *port) launched(now units.Cycle, t *transit) {
	if p.chip.probing {
		p.transmitEvent(now, t)
	}
	if p.link.troubled {
		t.Flags |= p.trouble.harm
	}
}

// exposeUpdate lets an update that is on the wire come to harm, and returns its tail.
// One that never arrives is due Never.
func (p *port) exposeUpdate(now units.Cycle, u *update, head, tail units.Tick) units.Tick {
	t := p.trouble
	tail, harm := p.meetErrors(head, tail)
	u.due, u.lost, u.damaged = (tail + p.link.delay).Edge(), t.lost[u.vl], harm != 0
	if u.damaged {
		t.lostUpdates++
		p.keepAlive(now, u.vl)
	} else {
		t.lostUpdates = 0
	}
	if u.due >= t.failsAt() {
		u.due = units.Never
	}
	return tail
}

// keepAlive makes a lane's update due at the next point of the grid.
func (p *port) keepAlive(now units.Cycle, vl units.VL) {
	if t := p.trouble; t.lostUpdates < sim.MaxLostUpdates {
		p.forceUpdate((now/t.KeepAlive+1)*t.KeepAlive, vl)
	}
}

// forceUpdate makes a lane's update due by a cycle, with or without news. The caller wakes the transmitter.
func (p *port) forceUpdate(at units.Cycle, vl units.VL) {
	l := p.lane(vl)
	l.updateAt, p.updateAt, p.pending = min(l.updateAt, at), min(p.updateAt, at), p.pending|vl.Mask()
}

// eventful reports whether an update does more than bring credit, so that it must be read in its own cycle.
func (p *port) eventful(u credit) bool {
	return p.link.troubled && (u.damaged || u.lost != p.trouble.repaired[u.vl])
}

// readEventful counts a damaged update, or repairs the credit that an intact one shows to be lost.
// It returns the blocks repaired. The caller wakes the transmitter.
func (p *port) readEventful(now units.Cycle, u credit) units.Blocks {
	if u.damaged {
		countDrop(packet.DropBadCRC, &p.counters, &p.counters)
		p.counters.PortRcvBadLinkPkts++
		return 0
	}
	l, blocks := p.lane(u.vl), units.Blocks(u.lost-p.trouble.repaired[u.vl])
	p.trouble.repaired[u.vl] = u.lost
	p.counters.PortRcvRepairedBlocks += uint64(blocks)
	l.input.Repair(blocks)
	if l.hasNews() {
		p.scheduleUpdate(now, u.vl, l)
	}
	return blocks
}

// mindTrouble starts a troubled switch port's transmit stage, and reports whether the port can send.
func (c *chip) mindTrouble(now units.Cycle, out *switchPort) bool {
	if !out.trouble.down {
		c.enforceLifetimes(now, out)
		return true
	}
	for vl := range out.queued.All {
		for out.queued.Has(vl) {
			c.discardFirst(now, out, vl, packet.DropInactive)
		}
	}
	return false
}

// discardFirst throws away the first packet of an egress queue.
func (c *chip) discardFirst(now units.Cycle, out *switchPort, vl units.VL, reason packet.Drop) {
	cell := out.dequeue(now, vl)
	out.trouble.advance(now, vl, out.queued)
	c.discard(now, out, cell, reason)
}

// discard throws away a packet that has room in an egress queue.
func (c *chip) discard(now units.Cycle, out *switchPort, cell *cell, reason packet.Drop) {
	t := &cell.Value
	vl, l := t.outVL, out.output(t.outVL)
	t.VL = vl
	out.unroute(t)
	l.room.Vacate(t.Length)
	l.area.add(now, -int64(t.Length))
	leaving := out.leavingBytes(now, vl)
	c.reopen(now, out, vl, leaving)
	out.discarded(now, t, reason, l.room.Used()+leaving)
	c.cells.put(cell)
}
