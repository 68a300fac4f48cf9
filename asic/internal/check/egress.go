package check

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// egressQueue is one VL of a crossbar's output: its order, room, lifetimes and FECN marking.
type egressQueue struct {
	*port     // nil where there is no link
	packets   queue[queued]
	taken     units.Bytes
	leaving   units.Bytes // of those: sent, and not yet vacated
	requested units.Bytes // in input buffers, and not yet granted

	lastLeft     units.Cycle // when a packet was last sent or discarded
	lastSent     units.Cycle
	stalledUntil units.Cycle
	timeouts     int // head-of-queue discards in a row
}

type queued struct {
	id            identity
	granted, done units.Cycle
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

// emit queues a packet of the aggregation engine.
func (q *egressQueue) emit() {
	e := q.event
	q.taken += e.Packet.Length
	if q.taken != e.Level || e.Level > q.Settings.Egress[e.VL] {
		q.fail("the egress queue holds %d of %d bytes, and is said to hold %d", q.taken, q.Settings.Egress[e.VL], e.Level)
	}
	q.packets.push(queued{identify(&e.Packet), e.Cycle - 1, e.Cycle - 1, units.Never, false})
}

func (q *egressQueue) transmit() {
	e, first := q.event, q.first()
	if first == nil {
		return
	}
	if e.Cycle <= first.granted || e.Tail <= first.done.Tick() {
		q.fail("the wire is ahead of the crossbar, which has it from cycle %d to %d", first.granted, first.done)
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
	if e.Cycle < q.joins(first) {
		q.fail("it joins the egress queue only in cycle %d", q.joins(first))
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
	case limits.HeadOfQueue > 0 && e.Cycle >= clock.Cycles(limits.HeadOfQueue)+max(q.joins(first), q.lastLeft):
		return packet.DropHOQLifetime
	}
	return packet.NotDropped
}

// joins returns the first cycle in which the event's packet can start without the wire overtaking the crossbar.
func (q *egressQueue) joins(p *queued) units.Cycle {
	return max(p.granted+1, p.done+1-q.wholeTicks(q.event.Packet.Length+q.Link.Framing).Edge())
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
