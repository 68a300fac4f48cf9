package link

import "github.com/ibchip/ibchip/internal/units"

// Arbitrate returns those of the ready VLs that flow control lets send. The others are stalled until the next call.
func (p *Port) Arbitrate(now units.Cycle, ready units.VLMask, length *[16]units.Bytes) units.VLMask {
	sendable := p.Flow.Sendable(now, ready, length)
	if stalled := ready &^ sendable; stalled|p.Stalled != 0 {
		p.stall(now, stalled, sendable)
	}
	return sendable
}

func (p *Port) stall(now units.Cycle, stalled, sendable units.VLMask) {
	for vl := range (stalled &^ p.Stalled).All {
		p.stalls[vl].Add(now, 1)
	}
	for vl := range (p.Stalled &^ stalled).All {
		p.stalls[vl].Add(now, -1)
		p.stallEnded[vl] = now
	}
	p.Stalled = stalled
	if stalled == 0 {
		p.unblock(now)
	} else if sendable == 0 && !p.blocked {
		p.blocked, p.idleFrom = true, max(now, p.wire.Free().Edge())
	}
}

func (p *Port) unblock(now units.Cycle) {
	if p.blocked {
		p.blocked = false
		p.Counters.PortXmitWait += uint64(max(now-p.idleFrom, 0))
	}
}

// StallEnded returns the cycle in which a VL's last stall ended. That is long ago if it has had none.
func (p *Port) StallEnded(vl units.VL) units.Cycle { return p.stallEnded[vl&15] }

// BlocksSent returns the blocks that a data VL has sent, wrapping round. Each packet is rounded up to whole blocks.
func (p *Port) BlocksSent(vl units.VL) units.Blocks {
	return p.counts[vl&15].limit - p.counts[vl&15].allowed
}

// Allow lets a data VL send without asking, until it has sent more than n further blocks. If n is negative, it must ask at once.
func (p *Port) Allow(vl units.VL, n units.Blocks) {
	l := &p.counts[vl&15]
	l.limit, l.allowed = p.BlocksSent(vl)+n, n
	p.MustAsk |= vl.Mask()
	if n >= 0 {
		p.MustAsk &^= vl.Mask() & p.trustable
	}
}

// AlwaysAsk keeps every VL in MustAsk from now on.
func (p *Port) AlwaysAsk() { p.MustAsk, p.trustable = ^units.VLMask(0), 0 }

// Start returns when the first bit of a packet that is sent in this cycle leaves.
func (p *Port) Start(now units.Cycle) units.Tick { return p.wire.Start(now.Tick()) }

// Occupy holds the wire for the time of a packet. The wire must be free in this cycle.
func (p *Port) Occupy(now units.Cycle, length units.Bytes) {
	p.wire.Send(now.Tick(), length+p.Timing.Framing)
	p.FreeAt = p.wire.Free().Cycle()
	if length < p.Timing.unspaced {
		p.spaceAfter(length)
		p.holdForIdles()
	}
}

// Send puts a packet on the wire, which must be free in this cycle, and passes its descriptor
// to the far end. Until the window ends the caller may read it: its Head and Tail are then the far end's.
func (p *Port) Send(now units.Cycle, d *Descriptor) {
	t, timing := &d.Value, p.Timing
	p.unblock(now)
	head, tail := p.wire.Send(now.Tick(), t.Length+timing.Framing)
	p.FreeAt = p.wire.Free().Cycle()
	delay := timing.Delay
	t.Head = head + delay
	t.Tail = tail + delay
	t.In = p.farIndex

	p.sentWords += uint64(t.PktLen())
	if t.DLID.Multicast() {
		p.Counters.PortMulticastXmitPkts++
	}
	if p.DataVLs.Has(t.VL) {
		l := &p.counts[t.VL&15]
		l.count(t)
		l.allowed -= units.Blocks((t.Length-1)>>(p.blockShift&63)) + 1
		if l.allowed < 0 {
			p.MustAsk |= t.VL.Mask()
		}
	} else if t.VL == units.VL15 {
		p.vl15.count(t)
	} else {
		p.Counters.PortXmitPkts++
	}
	if t.Length < p.ordinaryFrom {
		p.finishPacket(now, t)
	}

	g := p.Group
	if p.toHost {
		host := p.peer
		t.Due = t.Tail.Edge()      // a host sees a packet when its tail is in, and a switch when its header is
		if host.Arrivals.Empty() { // otherwise it wakes for an earlier one
			host.ReceiveAt, g.HostsAt = min(host.ReceiveAt, t.Due), min(g.HostsAt, t.Due)
		}
		host.Arrivals.Push(d)
		return
	}
	t.Due = (t.Head + p.Timing.Header).Edge()
	if !p.isHost {
		g.sentPackets = append(g.sentPackets, d)
	} else if list := g.Calendar.List(t.Due, ReceiveStage); list != nil {
		list.Push(d)
	} else {
		g.Calendar.Schedule(t.Due, ReceiveStage, d)
	}
}

// SendControl puts a flow-control packet on the wire, which must be free or idling in this cycle.
func (p *Port) SendControl(now units.Cycle, m Message) {
	p.unblock(now)
	if now <= p.idlesEnd && p.inIdles() {
		p.sendInIdles(now, m)
		return
	}
	head, tail := p.wire.Send(now.Tick(), controlBytes+p.Timing.Framing)
	p.FreeAt = p.wire.Free().Cycle()
	due := (tail + p.Timing.Delay).Edge()
	if p.observed {
		due, m = p.observeControl(now, m, head, tail)
		if due == units.Never {
			return
		}
	}
	if p.peer != nil {
		p.peer.Flow.Expect(due, m)
	} else {
		p.Group.sentControls = append(p.Group.sentControls, Control{due, m, p.Index, p.farIndex})
	}
}

// NextTransmit returns when the transmit stage must run again. waiting is the VLs
// that hold a packet or are stalled, and next is when another packet may appear.
func (p *Port) NextTransmit(now units.Cycle, waiting units.VLMask, next units.Cycle) units.Cycle {
	if p.blocked {
		next = min(next, p.NewsAt)
	} else if waiting != 0 {
		next = now
	}
	return max(min(next, p.ControlAt), p.FreeAt, now+1)
}
