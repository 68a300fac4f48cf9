package engine

import (
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/model"
	"github.com/ibchip/ibchip/internal/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

const (
	lrhBytes    = units.Bytes(8)
	updateBytes = units.Bytes(6)
	vl15Shift   = 6 // VL15 has no credits, and its buffer counts 64-byte blocks on any link
	vl15        = units.VLMask(1 << units.VL15)
)

// port is the link layer at one end of a link. Switches and hosts share it.
type port struct {
	alarm             // of a switch port
	host   *hostAlarm // of a host
	wire   serdes.Wire
	peer   *port
	shared *shared
	link   *link

	arrivals   queue                 // on the wire towards this port
	arrivalAt  units.Cycle           // of a switch port: when the first of those is seen
	updates    buffers.Queue[update] // on that wire too
	nextUpdate units.Cycle           // when the first of those arrives
	updateAt   units.Cycle           // the least updateAt of the lanes
	lag        int32                 // the cycles by which its receive stage may run late
	pending    units.VLMask          // lanes with credit to advertise
	stalled    units.VLMask          // lanes whose packet lacked credit at the last arbitration
	withholds  bool
	blocked    bool  // that arbitration found packets, and none could go
	index      uint8 // among the ports of its switch

	arbiter   crossbar.VLArbiter
	sent, got traffic
	*portRarities
	lanes [16]*lane // nil for a VL that is not operational
}

// portRarities is what a packet that meets no trouble leaves alone, kept out of its cache lines.
type portRarities struct {
	vls      units.VLMask // that are operational
	idleFrom units.Cycle  // while blocked: the first cycle that PortXmitWait has not counted
	withhold []model.Withhold
	at       model.End
	counters model.Counters // those that traffic does not hold
}

// link is the timing of a link in the clock's units.
type link struct {
	delay         units.Tick
	header        units.Tick // for the LRH to arrive
	framing       units.Bytes
	longest       units.Bytes // packet that the MTU allows
	updateTimeout units.Cycle
	updateBlocks  units.Blocks
	blockShift    uint8

	receiveLatency, transmitLatency units.Tick
}

// lane is one VL of a port.
type lane struct {
	input    buffers.Input
	updateAt units.Cycle  // when a credit update is due
	urgent   units.Blocks // the pending credit that would bring updateAt forward
	loan     *loan        // nil unless there is a shared pool
	credit   buffers.Credit
	shift    uint8 // a block is 1<<shift bytes

	sentBytes    units.Bytes
	sentPackets  int64
	stalledSince units.Cycle
	creditStall  units.Cycle
}

// traffic is the counters that every packet changes.
type traffic struct{ packets, words, multicast uint64 }

func (t *traffic) count(p *packet.Packet) {
	t.packets++
	t.words += uint64(p.PktLen())
	if p.DLID.Multicast() {
		t.multicast++
	}
}

func (p *port) lane(vl units.VL) *lane { return p.lanes[vl&15] }

func (p *port) operational(vl units.VL) bool { return p.lane(vl) != nil }

func (l *lane) blocks(n units.Bytes) units.Blocks { return units.Blocks((n-1)>>(l.shift&63)) + 1 }

func (l *lane) level() units.Bytes { return units.Bytes(l.input.Used()) << (l.shift & 63) }

// wireFree reports whether a packet can start within cycle now.
func (p *port) wireFree(now units.Cycle) bool { return p.wire.Free() < (now + 1).Tick() }

// wireCycles returns the cycles for which a packet holds the wire, rounded up.
func (p *port) wireCycles(length units.Bytes) units.Cycle {
	return p.wire.Time(length + p.link.framing).Edge()
}

// wakeTransmit runs the transmitter at the first cycle from at on in which the wire is free.
func (p *port) wakeTransmit(at units.Cycle) {
	if at = max(at, p.wire.Free().Cycle()); p.host != nil {
		p.host.transmitAt = min(p.host.transmitAt, at)
	} else {
		p.wake(at, transmitStage)
	}
}

// wakeFromPeer schedules the receive or transmit stage for something that the link brings.
func (p *port) wakeFromPeer(at units.Cycle, s stage) {
	if p.host != nil {
		p.host.wake(at, s)
	} else {
		p.wake(at, s)
	}
}

// arbitrated records which lanes an arbitration found without credit, and whether any could send.
func (p *port) arbitrated(now units.Cycle, stalled, sendable units.VLMask) {
	for vl := range (stalled ^ p.stalled).All {
		if l := p.lane(vl); stalled.Has(vl) {
			l.stalledSince = now
		} else {
			l.creditStall += now - l.stalledSince
		}
	}
	p.stalled = stalled
	if stalled != 0 && sendable == 0 && !p.blocked {
		p.blocked, p.idleFrom = true, max(now, p.wire.Free().Edge())
	}
}

// occupy puts a packet of this length on the wire.
func (p *port) occupy(now units.Cycle, length units.Bytes) (head, tail units.Tick) {
	if p.blocked {
		p.blocked = false
		p.counters.PortXmitWait += uint64(max(now-p.idleFrom, 0))
	}
	return p.wire.Send(now.Tick(), length+p.link.framing)
}

// launch hands the peer a data packet that occupy has put on the wire.
func (p *port) launch(now units.Cycle, c *cell, head, tail units.Tick) {
	t := &c.Value
	p.sent.count(&t.Packet)
	var credit buffers.Credit
	if l := p.lane(t.VL); l != nil {
		l.sentBytes += t.Length + p.link.framing
		l.sentPackets++
		if t.VL != units.VL15 {
			l.credit.Spend(l.blocks(t.Length))
			credit = l.credit
		}
	}
	if p.shared.probing {
		e := p.packetEvent(now, model.Transmit, t)
		e.Head, e.Tail, e.FCTBS, e.FCCL = head, tail, uint16(credit.FCTBS), uint16(credit.FCCL)
	}

	peer := p.peer
	t.head, t.tail = head+p.link.delay, tail+p.link.delay
	if peer.host != nil {
		t.due = t.tail.Edge()
	} else {
		t.due = (t.head + p.link.header).Edge()
	}
	if peer.arrivals.Empty() {
		peer.arrivalAt = t.due
		peer.expect(t.due)
	}
	if t.Flags&packet.IgnoreCredit != 0 {
		peer.wakeFromPeer(t.due, receiveStage) // an overrun changes the credit at once
	}
	peer.arrivals.Push(c)
}

// accept stores an arriving packet in its lane's buffer, or reports an overrun.
func (p *port) accept(now units.Cycle, t *transit) bool {
	l := p.lane(t.VL)
	t.blocks = l.blocks(t.Length)
	var fits bool
	if l.loan == nil {
		fits = l.input.Accept(t.blocks)
	} else {
		fits = l.loan.accept(now, t.blocks)
	}
	if l.input.Pending() >= l.urgent {
		p.scheduleUpdate(now, t.VL, l)
	}
	return fits
}

// free gives back the blocks of a packet that has left the buffer.
func (p *port) free(now units.Cycle, vl units.VL, blocks units.Blocks) {
	l := p.lane(vl)
	if l.loan == nil {
		l.input.Release(blocks)
	} else {
		l.loan.release(now, blocks)
	}
	if l.input.Pending() >= l.urgent {
		p.scheduleUpdate(now, vl, l)
	}
}
