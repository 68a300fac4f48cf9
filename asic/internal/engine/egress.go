package engine

import (
	"math/bits"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// longestVL15 is the longest packet on VL15, whose MTU is 256.
const longestVL15 = 256 + sim.MaxOverhead

// vacancy is the room that the last packet sent still holds in its egress queue. Giving it back
// takes no step of its own, unless the lane is closed or a probe looks on.
type vacancy struct {
	at      units.Cycle
	bytes   int32
	awaited bool
}

// leavingBytes returns what the packet on the wire holds in a lane's egress queue at the end of a cycle.
func (p *switchPort) leavingBytes(now units.Cycle, vl units.VL) units.Bytes {
	return units.Bytes(p.leaving.bytes & -oneIf[int32](p.leaving.at > now) & -oneIf[int32](p.lastVL == vl))
}

// take gives a packet its place in an egress queue, and returns what the queued packets hold.
func (l *outputLane) take(now units.Cycle, length units.Bytes) units.Bytes {
	l.room.Take(length)
	l.area.add(now, int64(length))
	return l.room.Used()
}

func (c *chip) closeLane(now units.Cycle, out *switchPort, vl units.VL) {
	out.open &^= vl.Mask()
	out.reviewCauses(now, vl)
	if out.leavingBytes(now, vl) != 0 {
		out.leaving.awaited = true
		c.calendar.wake(out.leaving.at, releaseStage, out.index)
	}
}

func (c *chip) vacateWhenDue(now units.Cycle, out *switchPort) {
	out.leaving.awaited = out.leaving.at > now
	if out.leaving.awaited {
		c.calendar.wake(out.leaving.at, releaseStage, out.index)
		return
	}
	vl := out.lastVL
	c.reopen(now, out, vl, 0)
	if c.probing {
		out.event(now, sim.Vacate, vl).Level = out.output(vl).room.Used()
	}
}

// reopen opens a lane that has room beside the bytes that are leaving.
func (c *chip) reopen(now units.Cycle, out *switchPort, vl units.VL, leaving units.Bytes) {
	if l := out.output(vl); !out.open.Has(vl) && l.room.OpenBeside(leaving) {
		out.open |= vl.Mask()
		out.reviewCauses(now, vl)
		c.wanted.Set(int(out.index))
		if l.tapWaits {
			c.wakeTap(now, l)
		}
	}
}

// transmit runs the transmitters of some ports.
func (c *chip) transmit(now units.Cycle, first int, woken uint64) {
	for ; woken != 0; woken &= woken - 1 {
		out := &c.ports[first|bits.TrailingZeros64(woken)]
		cell := out.entering
		if cell == nil || cell.Value.due != now || out.updateAt <= now || out.freeAt > now ||
			out.queued|out.scarce&cell.Value.outVL.Mask() != 0 || !out.quick {
			c.drive(now, out)
			continue
		}
		// Nothing competes with the packet that enters, so drive would come to the same.
		out.entering = nil
		out.arbiter.ChargeUnopposed(cell.Value.outVL, int(cell.Value.PktLen()))
		c.send(now, out, cell)
	}
}

// drive lets a granted packet into its egress queue, and starts packets for
// as long as the wire comes free within this cycle.
func (c *chip) drive(now units.Cycle, out *switchPort) {
	if cell := out.entering; cell != nil && cell.Value.due > now {
		c.calendar.wake(cell.Value.due, transmitStage, out.index)
	} else if cell != nil {
		out.entering = nil
		if cell.Value.drop == packet.NotDropped {
			out.joinEgress(now, cell)
		} else {
			c.discard(now, out, cell, cell.Value.drop)
		}
	}
	if out.link.troubled && !c.mindTrouble(now, out) {
		return
	}
	for out.freeAt <= now {
		if out.queued&vl15 != 0 {
			c.send(now, out, out.dequeue(now, units.VL15))
		} else if out.updateAt <= now {
			c.advertise(now, out)
		} else if out.queued|out.stalled == 0 || !c.sendData(now, out) {
			break
		}
	}
	if next := out.nextTransmit(now, out.queued|out.stalled, units.Never); next != units.Never {
		c.calendar.wake(next, transmitStage, out.index)
	}
	if out.link.troubled {
		c.awaitLifetimes(now, out)
	}
}

func (p *switchPort) joinEgress(now units.Cycle, cell *cell) {
	vl := cell.Value.outVL
	l := p.output(vl)
	if l.atEgress == 0 {
		l.egressCause = p.cause(vl)
	}
	l.addAtEgress(now, 1)
	l.egress.Push(cell)
	p.queued |= vl.Mask()
}

func (c *chip) sendData(now units.Cycle, out *switchPort) bool {
	sendable := out.queued
	if sendable&out.scarce|out.stalled != 0 {
		out.readUpdates(now)
		sendable = out.covered()
		changed := out.queued&^sendable ^ out.stalled
		out.arbitrated(now, out.queued&^sendable, sendable)
		for vl := range changed.All {
			out.reviewCauses(now, vl)
		}
		if sendable == 0 {
			return false
		}
	}
	cell := out.dequeue(now, out.arbiter.Pick(sendable))
	out.arbiter.Charge(sendable, int(cell.Value.PktLen()))
	c.send(now, out, cell)
	return true
}

// covered returns the lanes whose next packet has credit, by the updates read so far.
func (p *switchPort) covered() (lanes units.VLMask) {
	for vl := range p.queued.All {
		if l := p.lane(vl); l.credit.Covers(l.blocks(p.firstQueued(vl).Length)) {
			lanes |= vl.Mask()
		}
	}
	return lanes
}

func (p *switchPort) firstQueued(vl units.VL) *transit { return &p.output(vl).egress.Front().Value }

func (p *switchPort) dequeue(now units.Cycle, vl units.VL) *cell {
	l := p.output(vl)
	l.addAtEgress(now, -1)
	p.queued &^= units.VLMask(oneIf[uint64](l.atEgress == 0) << (vl & 15))
	return l.egress.Pop()
}

func (c *chip) send(now units.Cycle, out *switchPort, cell *cell) {
	t := &cell.Value
	if out.queued|out.vls&^out.open != 0 {
		out.changeLane(now, t.outVL)
	}
	var head, tail units.Tick
	if out.plainWire() {
		head, tail = out.occupyPlainly(now, t.Length)
	} else {
		head, tail = out.depart(now, t)
	}
	vl, link := t.outVL, out.link
	l := out.lane(vl)
	out.lastVL, t.VL, t.blocks = vl, vl, l.blocks(t.Length)
	out.spend(l, t)
	out.spent(l, t)

	// The room is promised again once the crossbar can no longer catch up with the wire.
	egress, vacates := out.output(vl), max(now, tail.Edge()-units.Cycle(t.crossing))
	egress.room.Vacate(t.Length)
	egress.area.add(vacates, -int64(t.Length))
	out.leaving.at, out.leaving.bytes = vacates, int32(t.Length)

	hop := head + link.transmitLatency - t.head
	t.head, t.tail = head+link.delay, tail+link.delay
	if h := out.host; h != nil {
		t.due = t.tail.Edge() // a host sees a packet when its tail is in
		h.receiveAt, c.hostsAt = min(h.receiveAt, t.due), min(c.hostsAt, t.due)
		h.arrivals.Push(cell)
	} else {
		t.due = (t.head + link.header).Edge()
		c.worker.sentPackets = append(c.worker.sentPackets, cell)
	}
	if t.in != tap {
		c.worker.hops = append(c.worker.hops, hop)
	}
	if c.watched {
		out.launched(now, t)
	}
	if c.probing || !out.open.Has(vl) {
		c.vacateWhenDue(now, out)
	}
}

// depart is occupy for any switch port.
func (p *switchPort) depart(now units.Cycle, t *transit) (head, tail units.Tick) {
	head, tail = p.occupyWith(now, t.outVL, t.Length)
	if p.link.troubled {
		p.mark(now, t)
		p.trouble.advance(now, t.outVL, p.queued)
		p.unroute(t)
		p.trouble.timeOuts[t.outVL&15], p.trouble.lastLength, p.trouble.lastTail = 0, t.Length, tail
	}
	return head, tail
}

// changeLane notes the lane of the next packet. Only that and the last change between a busy wire and VL arbitration.
func (p *switchPort) changeLane(now units.Cycle, vl units.VL) {
	changed := (p.lastVL.Mask() ^ vl.Mask()) & (p.queued | ^p.open)
	p.lastVL = vl
	for vl := range changed.All {
		p.reviewCauses(now, vl)
	}
}
