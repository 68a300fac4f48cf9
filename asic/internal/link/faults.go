package link

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// Outages are known beforehand, so each end of a link follows them on its own.

// NextOutage returns when the first outage that has not ended starts, or Never.
func (p *Port) NextOutage() units.Cycle {
	if len(p.outages) == 0 {
		return units.Never
	}
	return p.outages[0].From
}

// NextChange returns when the link next goes down or comes up, or Never.
func (p *Port) NextChange() units.Cycle {
	if p.Down {
		return p.outages[0].Until
	}
	return p.NextOutage()
}

// CanFail reports whether the port's link has bit errors or outages.
func (p *Port) CanFail() bool { return p.noise != nil || len(p.outages) != 0 }

// FirstOutage returns the first cycle, from now on, in which AddOutage can start one. It comes after the
// outages so far, and after the arrival of all that the port has sent, whose fate was decided as it left.
func (p *Port) FirstOutage(now units.Cycle) units.Cycle {
	if times := p.outages; len(times) != 0 {
		now = max(now, times[len(times)-1].Until+1)
	}
	if end := p.Start(0); end != 0 {
		now = max(now, (end+p.Timing.Delay).Edge()+1)
	}
	return now
}

// AddOutage adds an outage to one end of a link.
func (p *Port) AddOutage(i sim.Interval) {
	p.outages = append(slices.Clip(p.outages), i)
	p.observe()
}

// ChangeState takes the link down or brings it up, in the cycle of NextChange.
func (p *Port) ChangeState(now units.Cycle) {
	p.Down = !p.Down
	if p.Down {
		p.Counters.LinkDownedCounter++
		p.stall(now, 0, 0)
		p.AlwaysAsk() // the owner looks at Down only where it arbitrates
	} else {
		p.outages = p.outages[1:]
		p.Flow.LinkUp(now)
	}
	p.WakeTransmitter(now)
}

// IgnoreCredit comes before a host sends a packet with or without credit. length is by VL.
func (p *Port) IgnoreCredit(now units.Cycle, vl units.VL, length *[16]units.Bytes) {
	p.AlwaysAsk() // once it has sent without credit, an update that it has not read may take credit away
	if p.DataVLs.Has(vl) && p.Flow.Sendable(now, vl.Mask(), length) == 0 {
		p.overdrawn |= vl.Mask()
		p.observe()
	}
}

// meetErrors lets what has just gone on the wire meet bit errors. Replays hold up the wire.
func (p *Port) meetErrors(head, tail units.Tick) (d serdes.Damage) {
	if p.noise == nil {
		return d
	}
	d = p.noise.Meet(head, tail)
	p.wire.Hold(d.Delay)
	p.FreeAt = p.wire.Free().Cycle()
	p.Counters.PortXmitReplays += uint64(d.Replays)
	return d
}

// observePacket shows the probe a packet as it left, and then does it the harm that it meets on the wire.
func (p *Port) observePacket(now units.Cycle, t *Transit) {
	timing := p.Timing
	head := t.Head - timing.Delay
	damage := p.meetErrors(head, t.Tail-timing.Delay)
	t.Tail += damage.Delay
	if p.Group.Probing {
		e := p.PacketEvent(now, sim.Transmit, t)
		e.Head, e.Tail = head, t.Tail-timing.Delay
		p.Flow.Describe(e)
	}

	var harm packet.Flags
	if damage.Spoiled {
		harm = packet.BadCRC
		if timing.config.Errors.Replay == 0 && damage.SpoiledAt < head+timing.Header {
			harm |= packet.BadHeader
		}
	}
	if outage := p.NextOutage(); (t.Head + timing.Header).Edge() >= outage {
		harm |= packet.Cut
	} else if t.Tail.Edge() >= outage {
		harm |= packet.BadCRC
	}
	t.Flags |= harm
	if p.overdrawn.Has(t.VL) { // it may overrun the buffer
		p.lastSeen[t.VL] = (t.Head + timing.Header).Edge()
		p.Flow.KeepAlive(now, t.VL)
	}
	if harm&Lost != 0 && p.DataVLs.Has(t.VL) {
		p.Flow.Lost(now, t.VL, t.Length, harm&packet.BadHeader != 0)
	}
}

// observeControl is observePacket for a flow-control packet. One that an outage cuts off is due Never.
func (p *Port) observeControl(now units.Cycle, m Message, head, tail units.Tick) (units.Cycle, Message) {
	damage := p.meetErrors(head, tail)
	tail, m.Damaged = tail+damage.Delay, damage.Spoiled
	m = p.Flow.ControlSent(now, m)
	if p.Group.Probing {
		e := p.Event(now, sim.CreditOut, m.VL)
		p.Flow.Describe(e)
		e.Head, e.Tail, e.FCCL = head, tail, uint16(m.FCCL)
	}
	due := (tail + p.Timing.Delay).Edge()
	if p.overdrawn.Has(m.VL) && due <= p.lastSeen[m.VL] { // the far end reads it before it sees that packet
		p.Flow.KeepAlive(now, m.VL)
	}
	if due >= p.NextOutage() {
		due = units.Never
	}
	return due, m
}
