package explain

import (
	"slices"
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// outbox is the followed messages that a host has yet to send. Their waits are added up whenever
// its wire is taken, so they can be far longer than the host's history.
type outbox struct {
	sendings []*sending // in order of from
	latest   packet.Packet
	longest  [16]units.Bytes // of the packets sent on each VL
	timeline []delay         // scratch
}

// sending is a message's stay at its sender, or a read's at its responder.
type sending struct {
	message  *message
	host     *port
	vl       units.VL
	from     units.Tick
	caughtUp units.Cycle

	waits    delays // since the first packet, or until it
	unsure   delays // since its queue last moved; these may yet turn out to be a time in which it was held back
	passedBy []turnTaker

	packets int64
	first   attempt
	lasts   []attempt // each sending of the last packet, or of a read's request
}

// attempt is a packet of a message as it left, with the waits that led up to it.
type attempt struct {
	visit   *visit
	waits   delays
	packets int64 // so far, with this one
}

// turnTaker is a send queue of a traffic entry. Those of a VL send a packet each in turn.
type turnTaker struct {
	entry uint16
	reply bool
}

// carriesMessage reports whether a packet is of a traffic entry's message, and no acknowledgement or notification.
func carriesMessage(p *packet.Packet) bool {
	return p.Flags&packet.EndOfMessage != 0 || p.Flags&packet.Collective == 0 && !isACKOrCNP(p)
}

func isACKOrCNP(p *packet.Packet) bool {
	op := packetfmt.Opcode(p.Opcode)
	return op == packetfmt.RCAcknowledge || op == packetfmt.CNP
}

func newSending(m *message, host *port, vl units.VL, from units.Tick) *sending {
	s, o := &sending{message: m, host: host, vl: vl, from: from, caughtUp: from.Edge()}, &host.outbox
	o.sendings = slices.Insert(o.sendings, sort.Search(len(o.sendings), func(i int) bool { return o.sendings[i].from > from }), s)
	return s
}

func (o *outbox) remove(s *sending) {
	o.sendings = slices.DeleteFunc(o.sendings, func(other *sending) bool { return other == s })
}

// begun returns the sendings that have begun by the end of a cycle.
func (o *outbox) begun(now units.Cycle) []*sending {
	return o.sendings[:sort.Search(len(o.sendings), func(i int) bool { return o.sendings[i].from.Cycle() > now })]
}

// catchUp adds up the waits until next takes the host's wire.
func (o *outbox) catchUp(host *port, next *historyEntry) {
	var before *sending // most sendings have the same waits as the one before
	var since units.Cycle
	for _, s := range o.begun(next.from) {
		if before == nil || before.vl != s.vl || since != s.caughtUp {
			// No event tells which packet a VL has on offer, so it has credit if it has enough for any.
			blocks := max(1, units.BlocksOf(o.longest[s.vl], host.Link.CreditBlock))
			o.timeline = host.departure(next.from, s.vl).timeline(o.timeline[:0], s.caughtUp, next, s.vl, blocks, s.message.throttled(), true)
			before, since = s, s.caughtUp
		}
		for _, d := range o.timeline {
			s.note(d, &o.latest)
		}
		s.caughtUp = max(s.caughtUp, next.from)
	}
}

// note adds a wait, during which the latest packet may be on the wire.
func (s *sending) note(d delay, latest *packet.Packet) {
	m := s.message
	switch {
	case d.cause == heldBack:
		s.unsure = s.unsure.plus(d)
		s.holdBack()
	case d.cause != sim.BusyWire || d.by.role != heldWire || int(latest.Flow) != m.Entry || !carriesMessage(latest):
		s.unsure = s.unsure.plus(d)
	case s.owns(latest):
		s.waits = s.waits.plus(delay{d.cycles, d.by, ownPackets})
	case s.queuesBehind(latest):
		s.waits = s.waits.plus(delay{d.cycles, d.by, sameEntry})
	default:
		s.unsure = s.unsure.plus(delay{d.cycles, d.by, sameEntry})
	}
}

// queuesBehind reports whether the message may have to wait for another packet of its entry even while it is held
// back. Once it has begun, it is first in its queue. And a read's request does not queue behind responses.
func (s *sending) queuesBehind(p *packet.Packet) bool {
	return s.first.visit == nil && s.ofItsKind(p)
}

// holdBack is for when the entry proves to have no packet on offer. One that is on offer stays so until it is sent.
// So the message has been held back since its queue last moved, and whatever else took the wire meanwhile cost it nothing.
func (s *sending) holdBack() {
	for _, d := range s.unsure {
		s.waits = s.waits.plus(delay{d.cycles, obstacle{role: s.message.throttle()}, heldBack})
	}
	s.unsure, s.passedBy = s.unsure[:0], s.passedBy[:0]
}

// settle takes the waits so far as what they seemed to be.
func (s *sending) settle() {
	s.waits, s.unsure = s.waits.plus(s.unsure...), s.unsure[:0]
}

// sent tells the sendings, which have caught up, of a packet that leaves the host.
func (o *outbox) sent(v *visit) {
	p := &v.packet
	o.latest, o.longest[p.VL] = *p, max(o.longest[p.VL], p.Length)
	if !carriesMessage(p) {
		return
	}
	var done []*sending
	for _, s := range o.begun(v.sent.Cycle()) {
		if s.vl == p.VL && s.sent(v) {
			done = append(done, s)
		}
	}
	for _, s := range done {
		o.remove(s)
	}
}

// sent takes note of a packet on the sending's VL, and reports whether that ends it.
func (s *sending) sent(v *visit) (done bool) {
	m, p := s.message, &v.packet
	if int(p.Flow) != m.Entry {
		// Another entry has two turns running only if this one lets its own go by.
		taker := turnTaker{p.Flow, p.Flags&packet.Reply != 0}
		if m.throttled() && slices.Contains(s.passedBy, taker) {
			s.holdBack()
		}
		if !slices.Contains(s.passedBy, taker) {
			s.passedBy = append(s.passedBy, taker)
		}
		return false
	}
	s.passedBy = s.passedBy[:0]
	if s.owns(p) || s.queuesBehind(p) {
		s.settle()
	}
	if !s.owns(p) {
		return false
	}
	s.packets++
	if s.first.visit == nil {
		s.first, s.waits = attempt{v, s.waits, 1}, nil
	}
	if p.Flags&packet.EndOfMessage != 0 || s.requests() {
		s.lasts = append(s.lasts, attempt{v, slices.Clone(s.waits), s.packets})
	}
	return m.Last != nil && idOf(p) == idOf(m.Last)
}

// requests reports whether this is the sending of a read's request.
func (s *sending) requests() bool { return s.message.Read && s == s.message.atSender }

// owns reports whether a packet that the host has sent belongs to this sending.
func (s *sending) owns(p *packet.Packet) bool { return s.message.owns(p) && s.ofItsKind(p) }

// ofItsKind tells the requests of reads from their responses.
func (s *sending) ofItsKind(p *packet.Packet) bool {
	return !s.message.Read || isReadRequest(p) == s.requests()
}

// close adds up the waits until the end of the run.
func (o *outbox) close(host *port, end units.Cycle) {
	o.catchUp(host, &historyEntry{from: end, credit: host.credit()})
	for _, s := range o.sendings {
		s.settle()
	}
}
