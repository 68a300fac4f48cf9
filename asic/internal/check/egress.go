package check

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// egressQueue is one VL of a built-in chip's output: its order, room, lifetimes and FECN marking.
type egressQueue struct {
	*port     // nil where there is no link
	packets   queue[queued]
	taken     units.Bytes
	leaving   units.Bytes // of those: sent, and not yet vacated
	requested units.Bytes // of the packets that have asked for it, and have no room in it yet

	lastLeft     units.Cycle // when a packet was last sent or discarded
	lastSent     units.Cycle
	stalledUntil units.Cycle
	timeouts     int // head-of-queue discards in a row
}

type queued struct {
	id            identity
	granted, done units.Cycle
	joins         units.Cycle // the first cycle in which it can start without the wire overtaking its transfer
	arrived       units.Cycle // from which its switch lifetime counts
	fecn          bool        // on arrival
}

// first returns the event's packet, which must be at the front, or fails.
func (q *egressQueue) first() *queued {
	if q.packets.empty() || q.packets.front().id != identify(&q.event.Packet) {
		q.fail("it is not at the front of the egress queue")
		return nil
	}
	return q.packets.front()
}

func (q *egressQueue) free(n units.Bytes) {
	q.taken -= n
	if q.taken != q.event.Level {
		q.fail("the egress queue holds %d bytes, and is said to hold %d", q.taken, q.event.Level)
	}
}

func (q *egressQueue) vacate() {
	q.free(q.leaving)
	q.leaving = 0
}

// takeRoom gives the event's packet room in a queue of a fixed size.
func (q *egressQueue) takeRoom(vl units.VL) {
	e := q.event
	q.taken += e.Packet.Length
	if size := q.Settings.Egress[vl]; q.taken != e.Level || e.Level > size {
		q.fail("the egress queue of port %d holds %d of %d bytes, and is said to hold %d", q.At.Port, q.taken, size, e.Level)
	}
}

// granted returns the queue's entry for the packet of a grant.
func (q *egressQueue) granted(s *stay) queued {
	e := q.event
	joins := max(e.Cycle+1, e.Done+1-q.wholeTicks(e.Packet.Length+q.Link.Framing).Edge())
	return queued{s.id, e.Cycle, e.Done, joins, s.head.Edge(), s.flags&packet.FECN != 0}
}

// emitted returns the queue's entry for a packet of the aggregation engine.
func (q *egressQueue) emitted() queued {
	e := q.event
	return queued{identify(&e.Packet), e.Cycle - 1, e.Cycle - 1, e.Cycle, units.Never, false}
}

func (q *egressQueue) transmit() {
	e, first := q.event, q.first()
	if first == nil {
		return
	}
	if e.Cycle <= first.granted || e.Tail <= first.done.Tick() {
		q.fail("the wire is ahead of its transfer, which lasts from cycle %d to %d", first.granted, first.done)
	}
	// Lifetimes are enforced before the cycle's first packet is sent.
	if reason := q.discardReason(first); reason != packet.NotDropped && q.lastSent != e.Cycle {
		q.fail("it is sent, and is due to be discarded for %s", reason)
	}
	q.checkMark(first.fecn)
	q.packets.pop()
	q.leaving += e.Packet.Length
	q.lastLeft, q.lastSent, q.timeouts = e.Cycle, e.Cycle, 0
}

func (q *egressQueue) discard() {
	e, first := q.event, q.first()
	if first == nil {
		return
	}
	if e.Cycle < first.joins {
		q.fail("it joins the egress queue only in cycle %d", first.joins)
	} else if reason := q.discardReason(first); reason != e.Reason || reason == packet.NotDropped {
		q.fail("it is discarded for %s, where outages and lifetimes give %s", e.Reason, reason)
	}
	q.free(e.Packet.Length)
	q.packets.pop()
	q.lastLeft = e.Cycle
	if e.Reason != packet.DropHOQLifetime {
		return
	}
	q.timeouts++
	if limits := &q.Settings.Lifetimes; q.timeouts == limits.StallCount {
		q.timeouts, q.stalledUntil = 0, e.Cycle+sim.StallLifetimes*q.network.Clock.Cycles(limits.HeadOfQueue)
	}
}

// discardReason returns why the first packet must be discarded now, if it must.
func (q *egressQueue) discardReason(first *queued) packet.Drop {
	e, limits, clock := q.event, &q.Settings.Lifetimes, q.network.Clock
	switch {
	case q.Down(e.Cycle):
		return packet.DropInactive
	case e.VL == units.VL15:
	case e.Cycle < q.stalledUntil:
		return packet.DropVLStalled
	case limits.Switch > 0 && e.Cycle-clock.Cycles(limits.Switch) >= first.arrived:
		return packet.DropSwitchLifetime
	case limits.HeadOfQueue > 0 && e.Cycle >= clock.Cycles(limits.HeadOfQueue)+max(first.joins, q.lastLeft):
		return packet.DropHOQLifetime
	}
	return packet.NotDropped
}

// checkMark judges the FECN of a packet that is sent, which came in with it or not.
func (q *egressQueue) checkMark(had bool) {
	e, marking := q.event, &q.Settings.Marking
	waiting := q.requested + q.taken - q.leaving - e.Packet.Length
	switch has := e.Packet.Flags&packet.FECN != 0; {
	case has == had:
	case had:
		q.fail("it has lost its FECN")
	case marking.Threshold == 0:
		q.fail("it gets FECN at a port that does not mark")
	case e.Packet.DLID.Multicast(), e.VL == units.VL15, e.Packet.Flags&(packet.NoBTH|packet.BECN) != 0, e.Packet.Length < marking.Shortest:
		q.fail("it gets FECN, and is not eligible")
	case waiting < marking.Threshold:
		q.fail("it gets FECN with %d bytes waiting, under the threshold of %d", waiting, marking.Threshold)
	}
}
