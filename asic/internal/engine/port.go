package engine

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/crossbar"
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
	lanes *[16]lane // by data VL; beyond the operational ones lie those of other ports
	link  *link
	chip  *chip // a host's is that of its switch

	vls     units.VLMask // that are operational
	pending units.VLMask // lanes with credit to advertise
	stalled units.VLMask // lanes whose packet lacked credit at the last arbitration
	scarce  units.VLMask // holds all but the served data lanes that are known to have credit for any packet
	index   uint8        // among the ports of the switch; a host has that of the port at the far end
	blocked bool         // that arbitration found packets, and none could go
	first   credit       // of the updates on the wire towards this port, or arrived and not yet needed

	got       traffic
	sentWords uint64

	free       units.Tick            // the wire is busy until then
	freeAt     units.Cycle           // the first cycle in which the wire is free
	updateAt   units.Cycle           // the least updateAt of the lanes
	nextUpdate units.Cycle           // when the first update arrives; Never if there is none
	updates    buffers.Queue[update] // those after first
	arbiter    crossbar.VLArbiter

	*portRarities
}

// portRarities is what a packet that meets no trouble leaves alone, kept out of its cache lines.
type portRarities struct {
	trouble   *trouble    // nil unless link.troubled
	overdrawn bool        // it has sent without credit, so an unread update may take credit away
	wire      serdes.Wire // keeps the time only if a byte takes no whole number of ticks
	idleFrom  units.Cycle // while blocked: the first cycle that PortXmitWait has not counted
	withhold  []sim.Withhold
	lane15    lane
	output15  outputLane // of a switch
	gate      *gate      // of a switch
	original  *cell      // of a switch: the multicast packet whose copy is crossing to it
	at        sim.End
	counters  sim.Counters // those that the port and its lanes do not hold
}

// link is the timing of a link in the clock's units.
type link struct {
	delay         units.Tick
	header        units.Tick // for the LRH to arrive
	byteTime      units.Tick // 0 if it is no whole number
	framing       units.Bytes
	longest       units.Bytes // packet that the MTU allows
	updateTimeout units.Cycle
	updateBlocks  units.Blocks
	mostBlocks    units.Blocks // that any packet takes
	plain         bool         // byteTime is exact, and the port is not troubled
	troubled      bool
	dataVLs       uint8
	blockShift    uint8

	receiveLatency, transmitLatency units.Tick
}

// lane is one VL of a port. It fills one cache line.
type lane struct {
	input    buffers.Input
	urgent   units.Blocks // the pending credit that would bring updateAt forward
	updateAt units.Cycle  // when a credit update is due
	credit   buffers.Credit
	number   uint16 // among the lanes of its chip
	shift    uint8  // a block is 1<<shift bytes
	borrows  bool   // from a shared pool

	sent        laneTotals // in the window
	creditStall tally
}

type laneTotals struct {
	length  units.Bytes
	packets int64
}

// traffic is the counters that every arriving packet changes.
type traffic struct{ packets, words uint64 }

// lane returns the lane of an operational VL.
func (p *port) lane(vl units.VL) *lane {
	if vl == units.VL15 {
		return &p.lane15
	}
	return p.dataLane(vl)
}

func (p *port) dataLane(vl units.VL) *lane { return &p.lanes[vl&15] }

func (l *lane) blocks(n units.Bytes) units.Blocks { return units.Blocks((n-1)>>(l.shift&63)) + 1 }

func (l *lane) level() units.Bytes { return units.Bytes(l.input.Used()) << (l.shift & 63) }

// wireCycles returns the cycles for which a packet holds the wire, rounded up.
func (p *port) wireCycles(length units.Bytes) units.Cycle {
	return p.wire.Time(length + p.link.framing).Edge()
}

// roundTrip returns the cycles in which credit for a packet comes back, if the far end lets it go at once.
func (p *port) roundTrip() units.Cycle {
	return 2*p.link.delay.Edge() + p.wireCycles(p.link.longest) + p.link.updateTimeout
}

func (g *traffic) count(t *transit) {
	g.packets++
	g.words += uint64(t.PktLen())
}

func (p *port) countMulticast(t *transit) {
	if t.DLID.Multicast() {
		p.counters.PortMulticastRcvPkts++
	}
}

// arbitrated records which lanes an arbitration found without credit, and whether any could send.
func (p *port) arbitrated(now units.Cycle, stalled, sendable units.VLMask) {
	for vl := range (stalled ^ p.stalled).All {
		if l := p.lane(vl); stalled.Has(vl) {
			l.creditStall.add(now, 1)
		} else {
			l.creditStall.add(now, -1)
			if p.link.troubled {
				p.trouble.victimUntil[vl] = now + p.trouble.roundTrip
			}
		}
	}
	p.stalled = stalled
	if stalled != 0 && sendable == 0 && !p.blocked {
		p.blocked, p.idleFrom = true, max(now, p.free.Edge())
	} else if stalled == 0 {
		p.unblock(now)
	}
}

func (p *port) unblock(now units.Cycle) {
	if p.blocked {
		p.blocked = false
		p.counters.PortXmitWait += uint64(max(now-p.idleFrom, 0))
	}
}

// occupy puts a packet of this length on the wire.
func (p *port) occupy(now units.Cycle, length units.Bytes) (head, tail units.Tick) {
	p.unblock(now)
	if p.link.byteTime != 0 {
		return p.occupyPlainly(now, length)
	}
	head, tail = p.wire.Send(now.Tick(), length+p.link.framing)
	p.free = p.wire.Free()
	p.freeAt = p.free.Cycle()
	return head, tail
}

// plainWire reports whether occupyPlainly, which is small enough to be inlined, does all that occupy would.
func (p *port) plainWire() bool { return !p.blocked && p.link.plain }

func (p *port) occupyPlainly(now units.Cycle, length units.Bytes) (head, tail units.Tick) {
	head = max(p.free, now.Tick())
	tail = head + units.Tick(length+p.link.framing)*p.link.byteTime
	p.free, p.freeAt = tail, tail.Cycle()
	return head, tail
}

// spend counts a data packet that leaves on a lane, and takes its credit. VL15's is never looked at.
func (p *port) spend(l *lane, t *transit) {
	p.sentWords += uint64(t.Length >> 2)
	l.sent.length += t.Length
	l.sent.packets++
	l.credit.Spend(t.blocks)
}

// spent must follow spend.
func (p *port) spent(l *lane, t *transit) {
	if !l.credit.Covers(p.link.mostBlocks) {
		p.scarce |= t.VL.Mask()
	}
	if t.DLID.Multicast() {
		p.counters.PortMulticastXmitPkts++
	}
}

// reviewCredit takes a lane off the scarce ones if it has credit for any packet, and a turn.
func (p *port) reviewCredit(vl units.VL) {
	if p.lane(vl).credit.Covers(p.link.mostBlocks) && !p.link.troubled && !p.overdrawn {
		p.scarce &^= vl.Mask() & p.arbiter.Served()
	}
}

// oneIf turns a condition into a number, which spares a branch that is hard to predict.
func oneIf[T ~uint64 | ~int64 | ~int32](condition bool) T {
	var n T
	if condition {
		n = 1
	}
	return n
}
