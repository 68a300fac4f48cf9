package hca

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// contender is anything that takes turns on a VL: a transport, the congestion notifications, or a group of contenders.
type contender interface {
	// offer picks the packet that it would send in a cycle, and returns its length, or 0 if it has none.
	// It moves no turn, so the choice does not depend on how often it is made.
	offer(now units.Cycle) units.Bytes
	// take sets p to the packet that offer picked last, which leaves at start. The adapter adds Seq, Source and Sent.
	take(start units.Tick, p *packet.Packet) (usedTurn bool)
}

// roundRobin is a group of contenders that send a packet each in turn.
type roundRobin struct {
	urgent  contender // if not nil, it goes before the members and uses nobody's turn
	members []contender
	turn    int // the first member to be asked
	picked  int // the member whose packet is on offer, or -1 for urgent
}

func (r *roundRobin) offer(now units.Cycle) units.Bytes {
	if r.urgent != nil {
		r.picked = -1
		length := r.urgent.offer(now)
		if length != 0 {
			return length
		}
	}
	r.picked = r.turn
	for range r.members {
		length := r.members[r.picked].offer(now)
		if length != 0 {
			return length
		}
		r.picked = r.after(r.picked)
	}
	return 0
}

func (r *roundRobin) take(start units.Tick, p *packet.Packet) bool {
	if r.picked < 0 {
		r.urgent.take(start, p)
		return true
	}
	usedTurn := r.members[r.picked].take(start, p)
	if usedTurn {
		r.turn = r.after(r.picked)
	}
	return true
}

func (r *roundRobin) after(i int) int {
	if i+1 == len(r.members) {
		return 0
	}
	return i + 1
}

// newLane returns the order of turns on one VL, or nil if nothing sends there. Each rank of a collective has
// a turn, and then the traffic entries share one. Within theirs, congestion notifications go first.
func newLane(ranks, entries []contender, notifications contender) contender {
	switch members := slices.Concat(ranks, entries); {
	case notifications == nil && len(members) == 0:
		return nil
	case notifications == nil && len(members) == 1:
		return members[0]
	}
	shared := &roundRobin{urgent: notifications, members: entries}
	if len(ranks) == 0 {
		return shared
	}
	return &roundRobin{members: append(ranks, shared)}
}

// scheduler decides which packet an adapter offers on each VL. The link's arbiter then chooses among the VLs.
type scheduler struct {
	offer      *sim.Offer
	port       *hostPort
	queues     []sendQueue
	congestion *congestion // nil without congestion control
	bus        *pcie       // nil if it has no limit

	due     units.Tick   // no send queue is due before this
	changed units.VLMask // VLs whose offer is out of date
	paused  units.VLMask // VLs on which pacing held a packet back when the offer was made
	resume  units.Cycle  // when the first of those pauses ends

	lanes [16]contender
}

// advance brings the send queues and the offer up to a cycle.
func (s *scheduler) advance(now units.Cycle) {
	for again := true; again; again = s.due <= now.Tick() { // a process may have given another of its queues work
		s.due = traffic.Never
		for i := range s.queues {
			q := &s.queues[i]
			if q.due <= now.Tick() {
				q.transport.advance(now.Tick())
			}
			s.due = min(s.due, q.due)
		}
	}
	s.renewOffer(now)
}

func (s *scheduler) take(now units.Cycle, vl units.VL, start units.Tick, p *packet.Packet) {
	s.lanes[vl&15].take(start, p)
	s.changed |= vl.Mask()
	if s.congestion != nil {
		s.congestion.sent(now, start, p)
		s.changed |= s.offer.Ready // entries on different VLs share a pause if they multicast to one group
	}
	if s.bus != nil {
		s.bus.sent(start, p)
		s.changed |= s.offer.Ready
	}
	s.renewOffer(now)
}

// renewOffer picks a packet again on each VL where the choice may have changed.
func (s *scheduler) renewOffer(now units.Cycle) {
	o, stale := s.offer, s.changed|s.paused
	s.changed, s.paused, s.resume = 0, 0, units.Never
	o.Ready &^= stale
	o.Forced &^= stale
	for vl := range stale.All {
		o.Length[vl] = s.lanes[vl].offer(now)
		if o.Length[vl] != 0 {
			o.Ready |= vl.Mask()
		}
	}
	// Next may now be earlier than it need be, which costs only a needless call of Advance.
	o.Next = min(o.Next, s.due.Edge(), s.resume)
}

// waitsFor reports whether a cycle is still to come. If so, the VL's packet is picked again then.
func (s *scheduler) waitsFor(cycle, now units.Cycle, vl units.VL) bool {
	if cycle <= now {
		return false
	}
	s.paused, s.resume = s.paused|vl.Mask(), min(s.resume, cycle)
	return true
}

// hasTraffic reports whether a traffic entry has a packet to send, paused or not.
func (s *scheduler) hasTraffic() bool {
	for i := range s.queues {
		if q := &s.queues[i]; q.ready && !q.entry.isJob() {
			return true
		}
	}
	return false
}

// nextActivity returns the first cycle in which a send queue may send. It may be in the past.
func (s *scheduler) nextActivity() units.Cycle {
	if slices.ContainsFunc(s.queues, func(q sendQueue) bool { return q.ready || q.awaitsAnswer }) {
		return 0
	}
	return s.due.Edge()
}

// reliableFor returns the transport that has an entry's connections of an SL. Under ping-pong a host may have
// two: answering picks the one that takes pings and sends answers.
func (s *scheduler) reliableFor(e *entry, sl units.SL, answering bool) *reliable {
	vl, answering := s.port.SendingVL(sl), answering && e.pingPong
	for i := range s.queues {
		if q := &s.queues[i]; q.entry == e && q.vl == vl && (q.flags&packet.Reply != 0) == answering {
			return q.transport.(*reliable)
		}
	}
	panic("hca: a reliable packet reached a host that has no end of its connection")
}
