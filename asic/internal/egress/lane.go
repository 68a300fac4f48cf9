package egress

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/units"
)

// Lane is one VL of an output: its egress queue, and the count of the packets that wait for it, by cause.
type Lane struct {
	queue link.Queue
	room  buffers.Egress // less the packet that is leaving
	area  meter.Tally    // of the bytes that packets hold
	peak  int32

	upstream, inQueue         int32 // packets that wait in the core, and here
	upstreamCause, queueCause cause // queueCause may be stale while inQueue is 0
	requested                 units.Bytes
	wait                      [len(causes)]meter.Tally
}

// cause is a sim.Cause that an output can have.
type cause uint8

const (
	forCore cause = iota
	forWire
	forArbitration
	forCredit
)

var causes = [...]sim.Cause{forCore: sim.Crossbar, forWire: sim.BusyWire, forArbitration: sim.VLArbitration, forCredit: sim.NoCredit}

// AddWaiting counts more or fewer packets in the core as waiting for this lane.
// requested is the bytes of those of them that are in request queues.
func (l *Lane) AddWaiting(now units.Cycle, packets int32, requested units.Bytes) {
	l.upstream += packets
	l.requested += requested
	l.wait[l.upstreamCause&3].Add(now, int64(packets))
}

// Moved says that one of those packets has moved on in this cycle, and so has not waited in it. The lane must not open or close later in the cycle.
func (l *Lane) Moved() { l.wait[l.upstreamCause&3]-- }

// AddDistant counts more or fewer bytes as bound for a VL, in a core where they cannot yet ask for its egress queue. Marking counts them too.
func (p *Port) AddDistant(vl units.VL, bytes units.Bytes) { p.distant[vl&15] += bytes }

// Requested returns the bytes in the core's request queues for this lane.
func (l *Lane) Requested() units.Bytes { return l.requested }

func (l *Lane) addInQueue(now units.Cycle, packets int32) {
	l.inQueue += packets
	l.wait[l.queueCause&3].Add(now, int64(packets))
}

func (l *Lane) take(now units.Cycle, length units.Bytes) {
	l.room.Take(length)
	l.area.Add(now, int64(length))
}

// giveBack takes a packet off the room at once, and off the area from a cycle on.
func (l *Lane) giveBack(from units.Cycle, length units.Bytes) {
	l.room.Vacate(length)
	l.area.Add(from, -int64(length))
}

// waiting returns the packets that wait for a cause now.
func (l *Lane) waiting(c cause) int64 {
	return int64(l.upstream)*meter.OneIf[int64](l.upstreamCause == c) + int64(l.inQueue)*meter.OneIf[int64](l.queueCause == c)
}

// cause returns why a VL's egress queue waits.
func (p *Port) cause(vl units.VL) cause {
	if p.Stalled.Has(vl) {
		return forCredit
	}
	return forWire + cause(meter.OneIf[int32](p.lastVL != vl))
}

// reviewCauses books a VL's waiting packets to the right cause from now on. It must follow a change to Stalled, Open or lastVL.
func (p *Port) reviewCauses(now units.Cycle, vl units.VL) {
	l := p.Lane(vl)
	upstream, inQueue := l.upstream, l.inQueue
	l.AddWaiting(now, -upstream, 0)
	l.addInQueue(now, -inQueue)
	l.upstreamCause, l.queueCause = forCore, p.cause(vl)
	if !p.Open.Has(vl) {
		l.upstreamCause = l.queueCause
	}
	l.AddWaiting(now, upstream, 0)
	l.addInQueue(now, inQueue)
}

func (p *Port) reviewAll(now units.Cycle, vls units.VLMask) {
	for vl := range vls.All {
		p.reviewCauses(now, vl)
	}
}
