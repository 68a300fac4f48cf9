package reference

import (
	"fmt"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	lrhLength    = 8
	updateLength = 6
	vl15Block    = 64
	vl15MTU      = 256
	overhead     = 126 // the most that headers and CRCs add to a payload
)

// port is the link layer at one end of a link, the same in a switch and a host.
type port struct {
	sim.End
	e        *engine
	name     string
	link     *sim.Link
	settings *sim.PortSettings
	peer     *port
	withhold []sim.Withhold

	delay, transmitLatency, receiveLatency units.Tick
	updateTimeout                          units.Cycle

	lanes []*lane   // the operational data VLs in order, then VL15
	byVL  [16]*lane // nil if not operational
	pool  pool

	arriving []*flight // bytes are still to come in
	unseen   []*flight // the receive stage has yet to see them
	updates  []update

	outages        []sim.Interval // that are not over
	down           bool
	noise          noise
	damagedUpdates int // in a row

	wire            wire
	arbiter         arbiter
	nextArbitration units.Cycle // the earliest, by the banks of a shared memory
	lastVL          units.VL    // of the last data packet sent
	counters        sim.Counters
}

// lane is one VL of a port, in both directions.
type lane struct {
	vl units.VL
	receiver
	sender
	laneMeter
}

// flight is a data packet on its way into a port. Times are those at the receiver.
type flight struct {
	packet     packet.Packet
	head, tail units.Tick
	in         stream
}

// usable is the bytes that have come in. The last waits for the end delimiter,
// which says whether the packet is good.
func (f *flight) usable() units.Bytes {
	if f.in.complete() {
		return f.packet.Length
	}
	return min(f.in.passed, f.packet.Length-1)
}

func newPort(e *engine, net *sim.Network, link *sim.Link, end sim.End) *port {
	p := &port{
		End: end, e: e, name: net.Name(end.Node), link: link, settings: net.Settings(end),
		delay:           ticksIn(link.PHY+link.FEC+link.Cable, net.Clock),
		transmitLatency: ticksIn(link.PHY/2, net.Clock),
		receiveLatency:  ticksIn(link.PHY-link.PHY/2+link.FEC, net.Clock),
		updateTimeout:   edge(ticksIn(link.UpdateTimeout, net.Clock)),
		wire:            wire{pace: newPace(link.Rate, net.Clock)},
		noise:           newNoise(link.Errors, net.Seed, end),
	}
	p.arbiter = newArbiter(p.settings.VLArb, link.VLs)
	for vl := range units.VL(16) {
		block := link.CreditBlock
		if vl == units.VL15 {
			block = vl15Block
		} else if int(vl) >= link.VLs {
			continue
		}
		l := &lane{vl: vl, receiver: newReceiver(p.settings.Input[vl], block), sender: sender{stallEnded: -units.Never}}
		p.lanes, p.byVL[vl] = append(p.lanes, l), l
	}
	return p
}

func (p *port) dataLanes() []*lane { return p.lanes[:len(p.lanes)-1] }

func (p *port) emit(kind sim.Kind, vl units.VL, e sim.Event) {
	if p.e.probe != nil {
		e.Cycle, e.Node, e.Port, e.Kind, e.VL = p.e.now, p.Node, p.Port, kind, vl
		p.e.event = e
		p.e.probe.Observe(&p.e.event)
	}
}

// fail stops a run in which the timing rules ask for the impossible.
func (p *port) fail(vl units.VL, format string, args ...any) {
	panic(fmt.Sprintf("reference model: cycle %d, %s port %d, VL%d: %s", p.e.now, p.name, p.Port, vl, fmt.Sprintf(format, args...)))
}

// wireCycles is the whole cycles that a packet and its framing take on this link.
func (p *port) wireCycles(length units.Bytes) units.Cycle {
	return edge(p.wire.ticks(length + p.link.Framing))
}

// wireBytes is what a packet takes of the link's capacity.
func (p *port) wireBytes(length units.Bytes) units.Bytes {
	return max(length+p.link.Framing, p.link.PacketSpacing)
}

// moveBytes takes in the bytes that the wire has brought by the start of this cycle.
func (p *port) moveBytes() {
	for len(p.arriving) > 0 {
		f := p.arriving[0]
		f.in.advance(p.wire.pace, startOf(p.e.now))
		if !f.in.complete() {
			return
		}
		p.arriving = p.arriving[1:]
	}
}

// offer counts a packet that is seen, offers it to its buffer unless it is lost, and reports whether it was stored.
func (p *port) offer(f *flight) bool {
	pk := &f.packet
	p.counters.PortRcvPkts++
	p.counters.PortRcvData += uint64(pk.Length / 4)
	if pk.DLID.Multicast() {
		p.counters.PortMulticastRcvPkts++
	} else {
		p.counters.PortUnicastRcvPkts++
	}
	l := p.byVL[pk.VL]
	stored := l != nil && !lost(pk) && l.store(pk.Length, p.e.now)
	p.emit(sim.Receive, pk.VL, sim.Event{Packet: *pk, Head: f.head, Tail: f.tail, Level: p.level(pk.VL)})
	return stored
}

func (p *port) level(vl units.VL) units.Bytes {
	if l := p.byVL[vl]; l != nil {
		return l.level()
	}
	return 0
}

// free takes a packet out of its input buffer.
func (p *port) free(f *flight) {
	if !f.in.complete() {
		p.fail(f.packet.VL, "a packet leaves the buffer with %d of its %d bytes in", f.usable(), f.packet.Length)
	}
	p.byVL[f.packet.VL].release(f.packet.Length, p.e.now)
}

func (p *port) quiet() bool {
	if len(p.arriving)+len(p.unseen)+len(p.updates) > 0 {
		return false
	}
	if p.downForEver() {
		return true
	}
	if len(p.outages) > 0 {
		return false
	}
	for _, l := range p.dataLanes() {
		if (l.granted > l.advertised || l.updateDue < units.Never) && p.withheldUntil(l.vl) < units.Never {
			return false
		}
	}
	return true
}
