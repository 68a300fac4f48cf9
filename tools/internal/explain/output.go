package explain

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/buffers"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
)

// port is the state of one end of a link, rebuilt from its events and the rules of docs/timing.md.
type port struct {
	*portmap.Port
	peer *port
	core core // nil at a host
	input

	// Copies of Wire, which follow the packets sent. They are busy until the last one ends, until its spacing does, and until both have.
	bytesEnd, spaced, wire serdes.Wire

	flying   []*visit // on the wire to the peer, in order
	lanes    [16]*lane
	caughtUp units.Cycle // the waits of earlier cycles are logged

	waited    units.VLMask // VLs whose logs may have a subscriber
	queued    units.VLMask // VLs with a packet in the egress queue
	stalled   units.VLMask // VLs whose first packet lacks credit
	lastVL    units.VL
	onWire    obstacle
	crossing  transfer
	entering  []*leg      // granted, and not yet in their egress queues; in the order in which they join
	readUntil units.Cycle // a shared memory's banks put the next arbitration off until then
	expiring  *leg        // granted over age, so it is the next to be discarded

	depth depth

	// Of a host.
	sends, credits history
	outbox         outbox
	busFree        units.Cycle // see historyEntry
}

// lane is one VL of an output.
type lane struct {
	credit  buffers.Credit
	room    buffers.Egress
	served  bool // it has a weight in an arbitration table
	granted flow // the latest
	egress  []*leg

	atEgress waitLog
	// Both outlooks have the waits while the queue has no room. That of the packets which
	// can cross to the output next also has those in which another packet does.
	next, upstream outlook
}

func (p *port) lane(vl units.VL) *lane {
	if p.lanes[vl] == nil {
		p.lanes[vl] = &lane{
			room: buffers.NewEgress(p.Settings.Egress[vl], p.Longest(vl)), served: p.Serves(vl),
			credit: buffers.Credit{FCCL: buffers.Counter(p.Peer.FirstCredit(vl))},
		}
	}
	return p.lanes[vl]
}

// catchUp logs the waits at a switch's output up to now, and queues a granted packet whose time has come.
// Call it before any change to the state from which causes and obstacles are found.
func (p *port) catchUp(now units.Cycle) {
	for p.Chip != nil {
		for len(p.entering) > 0 && p.entering[0].queuedAt <= p.caughtUp {
			p.enqueue(p.entering[0])
			p.entering = slices.Delete(p.entering, 0, 1)
		}
		if p.caughtUp >= now {
			return
		}
		until := now
		if free := p.wire.Free().Cycle(); free > p.caughtUp {
			until = min(until, free)
		} else if p.readUntil > p.caughtUp {
			until = min(until, p.readUntil)
		} else {
			// The wire was left free, so no queued packet had credit.
			p.stalled = p.queued
		}
		if outage := sim.Upcoming(p.Outages, p.caughtUp); outage.From > p.caughtUp {
			until = min(until, outage.From)
		} else {
			p.stalled = 0
		}
		if len(p.entering) > 0 {
			until = min(until, p.entering[0].queuedAt)
		}
		if p.crossing.done > p.caughtUp {
			until = min(until, p.crossing.done)
		}
		for vl := range p.waited.All {
			p.logWaits(vl, until-p.caughtUp)
		}
		p.caughtUp = until
	}
}

// enqueue puts a packet in the egress queue of an output that has caught up.
func (p *port) enqueue(l *leg) {
	lane := p.lane(l.vl)
	lane.egress = append(lane.egress, l)
	lane.atEgress.join(&l.subscriptions[0], &l.forWire)
	p.queued, p.waited = p.queued|l.vl.Mask(), p.waited|l.vl.Mask()
}

// subscribe gives a packet the waits of an outlook, at an output that has caught up.
func (p *port) subscribe(vl units.VL, o *outlook, s *subscription, a *waitRecord) {
	o.join(s, a)
	p.waited |= vl.Mask()
}

// logWaits logs why the packets for a VL waited in some cycles.
func (p *port) logWaits(vl units.VL, cycles units.Cycle) {
	l := p.lanes[vl]
	if len(l.atEgress.subscriptions)+len(l.next.subscriptions)+len(l.upstream.subscriptions) == 0 {
		p.waited &^= vl.Mask()
		return
	}
	s := delay{cycles, p.onWire, sim.BusyWire}
	if p.lastVL != vl {
		s.cause = sim.VLArbitration
	}
	switch {
	case p.stalled.Has(vl):
		s.cause, s.by = sim.NoCredit, p.peer.buffer(vl).obstacle
	case !l.served:
		s.by = obstacle{role: noTableEntry}
	case p.wire.Free().Cycle() > p.caughtUp:
	case p.readUntil > p.caughtUp:
		s.by = obstacle{role: busyBanks}
	default:
		s.by = obstacle{l.granted, heldOutput}
	}
	l.atEgress.note(s)
	if !l.served || !p.core.hasRoom(p, vl) {
		l.next.note(s)
		l.upstream.note(s)
		return
	}
	l.upstream.rest += cycles
	if p.crossing.done > p.caughtUp {
		l.next.note(delay{cycles, obstacle{p.crossing.flow, heldOutput}, sim.Crossbar})
	} else {
		l.next.rest += cycles
	}
}

// findStalled finds the VLs that lack credit, just before a data packet is sent.
func (p *port) findStalled() {
	p.stalled = 0
	for vl := range p.queued.All {
		l := p.lanes[vl]
		if !l.credit.Covers(units.BlocksOf(l.egress[0].from.packet.Length, p.Link.CreditBlock)) {
			p.stalled |= vl.Mask()
		}
	}
}

// occupy puts a packet on the wire. The event's Tail is rounded, so the exact time is kept here.
// It returns the time that replays added.
func (p *port) occupy(e *sim.Event, length units.Bytes, by obstacle) (replays units.Tick) {
	if e.Kind != sim.CreditOut {
		p.bytesEnd, p.spaced = p.wire, p.wire
		p.spaced.Send(e.Cycle.Tick(), p.Link.PacketSpacing)
	}
	_, tail := p.bytesEnd.Send(e.Cycle.Tick(), length+p.Link.Framing)
	if e.Tail > tail {
		replays = e.Tail - tail
		p.bytesEnd.Hold(replays)
	}
	p.wire = p.bytesEnd
	p.wire.WaitFor(p.spaced)
	if e.Kind == sim.CreditOut && p.wire != p.bytesEnd {
		return replays // an update in the idles holds nothing up
	}
	p.onWire = by
	if p.Chip == nil {
		p.remember(e)
	}
	return replays
}

// dequeue takes the packet that a switch sends from its egress queue.
func (p *port) dequeue(e *sim.Event) *leg {
	lane := p.lane(e.VL)
	if e.VL != units.VL15 {
		p.findStalled()
		lane.credit.FCTBS = buffers.Counter(e.FCTBS)
	}
	p.lastVL = e.VL
	return p.takeFirst(e.VL)
}

func (p *port) takeFirst(vl units.VL) *leg {
	lane := p.lane(vl)
	l := pop(&lane.egress)
	if len(lane.egress) == 0 {
		p.queued &^= vl.Mask()
	}
	l.subscriptions[0].leave()
	l.from.uncount()
	return l
}

func (l *lane) setLevel(level units.Bytes) {
	l.room.Vacate(l.room.Used())
	l.room.Take(level)
}

func pop[T any](queue *[]*T) *T {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return first
}

// creditIn applies an update, unless it is damaged.
func (p *port) creditIn(e *sim.Event) {
	if e.Reason != packet.NotDropped {
		return
	}
	p.noteCredit(e)
	p.lane(e.VL).credit.FCCL = buffers.Counter(e.FCCL)
	if e.Level > 0 {
		p.buffer(e.VL).credit.Spend(units.Blocks(e.Level / p.Link.CreditBlock))
		p.findObstacle(e)
	}
}
