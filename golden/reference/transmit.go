package reference

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// source is what a port sends from: a switch's egress queues, or a host.
type source interface {
	// next returns the length of the VL's next packet, if it has one.
	next(vl units.VL) (units.Bytes, bool)
	// forced returns the lowest VL whose next packet ignores credit.
	forced() (units.VL, bool)
	// send puts the VL's next packet on the wire.
	send(vl units.VL)
}

func (p *port) transmit(s source) {
	now := p.e.now
	for first := true; p.wire.freeIn(now); first = false {
		if !p.wire.takesDataIn(now) {
			if p.sendUpdate() {
				continue
			}
			return
		}
		if _, ok := s.next(units.VL15); ok {
			s.send(units.VL15)
			continue
		}
		if p.sendUpdate() {
			continue
		}
		if vl, ok := s.forced(); ok {
			s.send(vl)
			continue
		}
		if now < p.nextArbitration {
			return
		}
		ready, stalled := p.checkCredit(s)
		if ready == (vlSet{}) {
			if first && stalled && p.wire.nextDataStart(0).whole <= startOf(now) {
				p.counters.PortXmitWait++
			}
			return
		}
		choice := p.arbiter.pick(ready)
		length, _ := s.next(choice.vl)
		p.arbiter.charge(choice, length)
		s.send(choice.vl)
	}
}

// checkCredit sorts the VLs that have a packet into ready and stalled.
func (p *port) checkCredit(s source) (ready vlSet, anyStalled bool) {
	for _, l := range p.dataLanes() {
		length, ok := s.next(l.vl)
		waits := ok && p.arbiter.listed[l.vl]
		ready[l.vl] = waits && (p.down || l.hasCredit(l.blocksOf(length)))
		l.setStalled(waits && !ready[l.vl], p.e.now)
		anyStalled = anyStalled || l.stalled
	}
	return ready, anyStalled
}

// launch sends a data packet on its VL.
func (p *port) launch(pk packet.Packet) passage {
	p.wire.space(startOf(p.e.now), p.link.PacketSpacing)
	size, s := pk.Length+p.link.Framing, p.pass(pk.Length)
	f := &flight{
		packet: pk, head: s.head + p.delay, tail: s.tail + p.delay,
		in: stream{start: instant{s.start.whole + p.delay, s.start.part}, size: size},
	}
	if s.replayed {
		f.in.notBefore = f.tail
	}
	f.packet.Flags |= p.damageFlags(s)
	p.peer.arriving, p.peer.unseen = append(p.peer.arriving, f), append(p.peer.unseen, f)

	p.lastVL = pk.VL
	p.counters.PortXmitPkts++
	p.counters.PortXmitData += uint64(pk.Length / 4)
	if pk.DLID.Multicast() {
		p.counters.PortMulticastXmitPkts++
	} else {
		p.counters.PortUnicastXmitPkts++
	}
	event := sim.Event{Packet: pk, Head: s.head, Tail: s.tail}
	if l := p.byVL[pk.VL]; l != nil {
		l.sentBytes += p.wireBytes(pk.Length)
		l.idleBytes += p.wireBytes(pk.Length) - size
		l.sentPackets++
		if pk.VL != units.VL15 {
			l.overdrawn = l.overdrawn || !l.hasCredit(l.blocksOf(pk.Length))
			l.lastSeen = edge(f.head + p.wire.ticks(lrhLength))
			l.sent += l.blocksOf(pk.Length)
			event.FCTBS, event.FCCL = l.sent.field(), l.limit.field()
			if lost(&f.packet) {
				l.lost += l.blocksOf(pk.Length)
			}
			if s.headerSpoiled || l.overdrawn {
				p.keepAlive(l)
			}
		}
	}
	p.emit(sim.Transmit, pk.VL, event)
	return s
}
