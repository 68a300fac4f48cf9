package engine

import (
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/units"
)

// longestVL15 is the longest packet on VL15, whose MTU is 256.
const longestVL15 = 256 + model.MaxOverhead

// vacancy is the room that the packet on the wire gives back to its egress queue.
// It is applied when convenient, with its own time, unless the allocator or a probe is waiting for it.
type vacancy struct {
	at    units.Cycle // Never if there is none
	bytes units.Bytes
	vl    units.VL
}

// takeRoom gives a granted packet its place in an egress queue.
func (c *chip) takeRoom(now units.Cycle, out *switchPort, vl units.VL, l *outputLane, length units.Bytes) {
	if out.vacating.at <= now {
		c.vacate(out)
	}
	out.settle(now, vl, l)
	l.room.Take(length)
	l.level.set(now, int64(l.room.Used()))
	if !l.room.Open() {
		out.open &^= vl.Mask()
		if out.vacating.vl == vl && out.vacating.at != units.Never {
			out.wake(out.vacating.at, releaseStage)
		}
	}
}

func (c *chip) vacate(out *switchPort) {
	v := out.vacating
	out.vacating.at = units.Never
	l := &out.vl(v.vl).output
	l.room.Vacate(v.bytes)
	l.level.set(v.at, int64(l.room.Used()))
	if !out.open.Has(v.vl) && l.room.Open() {
		out.settle(v.at, v.vl, l)
		out.open |= v.vl.Mask()
		c.reconsider(out)
		if l.tapWaits {
			c.wakeTap(v.at, l)
		}
	}
	if c.shared.probing {
		out.event(v.at, model.Vacate, v.vl).Level = l.room.Used()
	}
}

// transmit lets a granted packet into its egress queue, and starts packets for
// as long as the wire comes free within this cycle.
func (c *chip) transmit(now units.Cycle, out *switchPort) {
	if cell := out.entering; cell != nil && cell.Value.due == now {
		vl := cell.Value.outVL
		l := out.vl(vl)
		out.entering = nil
		if out.queued == 0 && out.updateAt > now && out.wireFree(now) && l.credit.Covers(l.blocks(cell.Value.Length)) {
			// Nothing competes, so the loop below would come to the same. VL15 has no credit, and takes that way.
			out.readUpdates(now)
			out.arbiter.Charge(vl.Mask(), int(cell.Value.PktLen()))
			c.send(now, out, cell)
		} else {
			out.settle(now, vl, &l.output)
			l.output.atEgress++
			l.output.egress.Push(cell)
			out.queued |= vl.Mask()
		}
	}
	for out.wireFree(now) {
		if out.queued&vl15 != 0 {
			c.send(now, out, out.dequeue(now, units.VL15))
		} else if out.updateAt <= now && out.sendUpdate(now) {
			continue
		} else if out.queued == 0 || !c.sendData(now, out) {
			break
		}
	}
	// Asking again for a distant wake-up would store it again.
	if next := out.nextTransmit(now, out.queued, units.Never); next != out.transmitAt {
		if out.transmitAt = next; next != units.Never {
			out.wake(next, transmitStage)
		}
	}
}

func (c *chip) sendData(now units.Cycle, out *switchPort) bool {
	out.readUpdates(now)
	var sendable units.VLMask
	for vl := range out.queued.All {
		if l := out.lane(vl); l.credit.Covers(l.blocks(out.vl(vl).output.egress.Front().Value.Length)) {
			sendable |= vl.Mask()
		}
	}
	if stalled := out.queued &^ sendable; stalled|out.stalled != 0 {
		out.settleAll(now, stalled^out.stalled)
		out.arbitrated(now, stalled, sendable)
	}
	if sendable == 0 {
		return false
	}
	vl := out.arbiter.Pick(sendable)
	out.arbiter.Charge(sendable, int(out.vl(vl).output.egress.Front().Value.PktLen()))
	c.send(now, out, out.dequeue(now, vl))
	return true
}

func (p *switchPort) dequeue(now units.Cycle, vl units.VL) *cell {
	l := &p.vl(vl).output
	p.settle(now, vl, l)
	l.atEgress--
	cell := l.egress.Pop()
	if l.egress.Empty() {
		p.queued &^= vl.Mask()
	}
	return cell
}

func (c *chip) send(now units.Cycle, out *switchPort, cell *cell) {
	if out.vacating.at <= now {
		c.vacate(out)
	}
	t := &cell.Value
	vl := t.outVL
	if out.lastVL != vl {
		// Only these two lanes change between a busy wire and VL arbitration.
		out.settle(now, vl, &out.vl(vl).output)
		out.settle(now, out.lastVL, &out.vl(out.lastVL).output)
		out.lastVL = vl
	}
	length, crossing := t.Length, units.Cycle(t.crossing)
	head, tail := out.occupy(now, length)
	if t.in != tap {
		c.shared.hop.Record(head - t.head + c.ports[t.in].link.receiveLatency + out.link.transmitLatency)
	}
	t.VL = vl
	out.launch(now, cell, head, tail)

	// The room is promised again once the crossbar can no longer catch up with the wire.
	out.vacating = vacancy{at: max(now, tail.Edge()-crossing), bytes: length, vl: vl}
	if out.vacating.at == now {
		c.vacate(out)
	} else if c.shared.probing || !out.open.Has(vl) {
		out.wake(out.vacating.at, releaseStage)
	} else if out.state == busy && out.vacating.at <= min(out.crossing.done, c.end-1) && c.aggregator == nil {
		c.vacate(out) // early, while the lane is in the cache: nothing can look at its room before then
	}
}
