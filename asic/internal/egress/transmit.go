package egress

import (
	"math/bits"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// Transmit runs the transmit stage for some ports: those whose bits are set, counting from index first.
func (ps *Ports) Transmit(now units.Cycle, first int, woken uint64) {
	for ; woken != 0; woken &= woken - 1 {
		p := ps.byIndex[uint8(first|bits.TrailingZeros64(woken))]
		d := p.entering
		if d == nil || d.Value.Due != now || p.ControlAt <= now || p.FreeAt > now || !p.direct ||
			p.queued|p.Stalled|p.MustAsk&d.Value.OutVL.Mask() != 0 || p.Lifetimes != nil && p.Lifetimes.mustSee(now, &d.Value) {
			p.transmit(now)
			continue
		}
		// Nothing competes with the packet that enters, so transmit would queue it and send it at
		// once. To pass the queue by saves about a twentieth of the instructions of a whole run.
		p.entering = nil
		p.Arbiter.ChargeUnopposed(d.Value.OutVL, int(d.Value.PktLen()))
		p.send(now, d)
	}
}

// transmit lets the entering packet into its queue, and starts packets for as long as the wire comes free within this cycle.
func (p *Port) transmit(now units.Cycle) {
	if d := p.entering; d != nil {
		if d.Value.Due > now {
			p.Group.Calendar.WakePort(d.Value.Due, link.TransmitStage, p.Index)
		} else if d.Value.Drop == packet.NotDropped {
			p.entering = nil
			p.join(now, d)
		} else {
			p.entering = nil
			p.discard(now, d, d.Value.Drop)
		}
	}
	if p.Down {
		p.discardAll(now)
		return
	}
	if l := p.Lifetimes; l != nil && l.checkAt <= now {
		l.enforce(now)
	}
	for p.FreeAt <= now {
		if p.queued&link.VL15Mask != 0 {
			p.send(now, p.dequeue(now, units.VL15))
		} else if p.ControlAt <= now {
			if m, due := p.Flow.NextControl(now); due {
				p.SendControl(now, m)
			}
		} else if p.queued|p.Stalled == 0 || !p.sendData(now) {
			break
		}
	}
	if p.queued|p.Stalled == 0 && p.ControlAt == units.Never {
		return
	}
	if p.Idling(now) {
		p.UseIdles(now)
	}
	next := p.NextTransmit(now, p.queued|p.Stalled, units.Never)
	if next != units.Never {
		p.Group.Calendar.WakePort(next, link.TransmitStage, p.Index)
	}
	if l := p.Lifetimes; l != nil && p.queued != 0 && l.checkAt < next {
		l.await(now)
	}
}

// sendData arbitrates among the data VLs, and reports whether one could send.
func (p *Port) sendData(now units.Cycle) bool {
	if p.watchesLeaving && now < p.readUntil {
		return false
	}
	sendable := p.queued
	if sendable&p.MustAsk|p.Stalled != 0 {
		lengths, stalled := &p.Group.Lengths, p.Stalled
		for vl := range p.queued.All {
			lengths[vl] = p.lanes[vl].queue.Front().Value.Length
		}
		sendable = p.Arbitrate(now, p.queued, lengths)
		if stalled != p.Stalled {
			p.reviewAll(now, stalled^p.Stalled)
		}
		if sendable == 0 {
			return false
		}
	}
	d := p.dequeue(now, p.Arbiter.Pick(sendable))
	p.Arbiter.Charge(sendable, int(d.Value.PktLen()))
	if p.Lifetimes != nil {
		p.Lifetimes.left(now, d.Value.OutVL, true)
	}
	p.send(now, d)
	return true
}

func (p *Port) send(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	if p.queued|p.VLs&^p.Open != 0 {
		p.changeVL(now, t.OutVL)
	}
	p.lastVL, t.VL = t.OutVL, t.OutVL
	if p.watchesLeaving {
		p.left(now, t, true)
	}
	arrived, local := t.Head, t.In == link.Local
	p.Send(now, d)
	if !local {
		p.Group.Recorder.Hop(t.Head - p.Timing.Delay + p.Timing.TransmitLatency - arrived)
	}

	// The room can be promised again once the core can no longer catch up with the wire.
	tail := t.Tail - p.Timing.Delay
	vacates := max(now, tail.Edge()-units.Cycle(t.Crossing))
	p.Lane(t.VL).giveBack(vacates, t.Length)
	p.leaving.until, p.leaving.tail, p.leaving.bytes = vacates, tail, int32(t.Length)
	if !p.Open.Has(t.VL) || p.watchesVacating {
		p.vacateWhenDue(now)
	}
}

// changeVL notes the VL of the next packet. Only that VL and the last change between waiting for the wire and for arbitration.
func (p *Port) changeVL(now units.Cycle, vl units.VL) {
	changed := (p.lastVL.Mask() ^ vl.Mask()) & (p.queued | ^p.Open)
	p.lastVL = vl
	p.reviewAll(now, changed)
}

func (p *Port) left(now units.Cycle, t *link.Transit, sent bool) {
	for _, f := range p.onLeave {
		f(now, t, sent)
	}
}

// discardAll empties the queues of a link that is down.
func (p *Port) discardAll(now units.Cycle) {
	for p.queued != 0 {
		p.discard(now, p.dequeue(now, p.queued.First()), packet.DropInactive)
	}
}

// discard throws away a packet that has room in a queue, and is not in it.
func (p *Port) discard(now units.Cycle, d *link.Descriptor, reason packet.Drop) {
	t := &d.Value
	t.VL = t.OutVL
	if p.watchesLeaving {
		p.left(now, t, false)
	}
	p.Lane(t.VL).giveBack(now, t.Length)
	p.reopenIfRoom(now, t.VL)
	p.Discard(now, t, reason, p.Level(now, t.VL))
	p.Group.Descriptors.Put(d)
}
