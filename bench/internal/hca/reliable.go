package hca

import (
	"cmp"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// reliable is the RC transport: the requesters and the responders of a send queue's connections.
// It sends ACKs first, then requests, then read responses. docs/reference/reliable.md gives the protocol.
type reliable struct {
	*scenario.Reliable
	queue    *sendQueue
	entry    *entry
	counts   *Counts
	timeout  units.Cycle // the same for all connections, so timers stays in order of expiry
	horizon  units.Cycle // no timer fires after this
	now      units.Tick  // of the latest thing that happened
	lastSent units.Cycle

	requesters map[peer]*requester
	sending    requesterList // those with a packet to send, from the one whose turn it is
	timers     requesterList // those that wait for a response
	responders map[peer]*responder
	acking     fifo[*responder] // those that owe an ACK or a NAK
	answering  fifo[*responder] // those that owe read responses, from the one whose turn it is

	// Unless an ACK is owed, the packet on offer is that of the first of these that is set.
	passing         bool // a message that the bypass has yet to open
	pickedRequester *requester
	pickedResponder int // in answering

	flushingUntil units.Tick // no message is opened before this
	failures      []Failure
	flushed       int64 // messages
}

func newReliable(q *sendQueue, settings *scenario.Reliable, clock units.Frequency, horizon units.Cycle) *reliable {
	return &reliable{
		Reliable: settings, queue: q, entry: q.entry, counts: &q.adapter.group.counts[q.entry.index],
		timeout: cmp.Or(clock.Cycles(settings.Timeout), units.Never), horizon: horizon,
		requesters: map[peer]*requester{}, responders: map[peer]*responder{},
	}
}

// expiry returns when the next timer fires, or Never.
func (t *reliable) expiry() units.Tick {
	if n := t.timers.first; n != nil && n.owner.deadline <= t.horizon {
		return n.owner.deadline.Tick()
	}
	return traffic.Never
}

// catchUp opens the messages and fires the timers that are due up to a time, and returns when the next is.
func (t *reliable) catchUp(until units.Tick) units.Tick {
	for {
		expiry := t.expiry()
		next := min(expiry, max(t.queue.source.next(until), t.flushingUntil))
		if next > until {
			return next
		}
		t.now = max(t.now, next)
		if next == expiry {
			t.timers.first.owner.expire(next.Cycle())
		} else {
			t.open()
		}
	}
}

func (t *reliable) advance(until units.Tick) {
	due := t.catchUp(until)
	t.queue.update(due, t.acking.size != 0 || t.sending.first != nil || t.answering.size != 0)
}

// open gives the source's next message to its connection, which it makes on first use.
func (t *reliable) open() *requester {
	q := t.queue
	m := q.source.open()
	r := t.requesters[m.peer]
	if r == nil {
		r = newRequester(t, m.address)
		t.requesters[m.peer] = r
	}
	r.post(m)
	// A flush takes as long as sending would have, or a backlogged source would never stop.
	// Answers, jobs and registered workloads stop by themselves, since a flushed message never completes.
	if port := q.adapter.port; r.failed && q.flags&packet.Reply == 0 && t.entry.plan.Workload == "" && !t.entry.isJob() {
		t.flushingUntil = t.now + units.Tick(float64(t.entry.plan.WireBytes(m.size, port.wire))*port.wire.TicksPerByte)
	}
	return r
}

func (t *reliable) offer(now units.Cycle) units.Bytes {
	q := t.queue
	t.passing, t.pickedRequester = false, nil
	if t.acking.size != 0 { // pacing never holds an ACK back
		return wireLength(packetfmt.RCAcknowledge, 0)
	}
	for n := t.sending.first; n != nil; n = n.next {
		if r := n.owner; !q.paused(&r.to, now) {
			t.pickedRequester = r
			return wireLength(t.request(r.work.at(r.cursor), r.next))
		}
	}
	if q.bypass != nil && t.sending.first != nil && !q.scheduler.waitsFor(t.flushingUntil.Edge(), now, q.vl) {
		size, found := q.bypass.find(now, t.couldSendTo)
		if found {
			t.passing = true
			return wireLength(t.request(&work{message: message{size: size}, end: t.entry.plan.Packets(size)}, 0))
		}
	}
	for t.pickedResponder = range t.answering.size {
		if r := *t.answering.at(t.pickedResponder); !q.paused(&r.to, now) {
			return wireLength(r.response())
		}
	}
	return 0
}

// couldSendTo reports whether a new message's first packet would be its connection's next, and fit the window.
// It assumes the largest size, so that the answer is the same for all the messages of a connection.
func (t *reliable) couldSendTo(to peer) bool {
	r := t.requesters[to]
	return r == nil || !r.failed && r.next == r.end && r.windowHasRoom(r.end+t.entry.plan.Packets(t.queue.bypass.messages.Pace().Largest))
}

func (t *reliable) take(start units.Tick, p *packet.Packet) (usedTurn bool) {
	if t.passing {
		for range t.queue.bypass.pass() {
			t.pickedRequester = t.open()
		}
	}
	t.now, t.lastSent = max(t.now, start), start.Cycle()
	usedTurn = t.acking.size == 0
	switch {
	case !usedTurn:
		t.acking.pop().acknowledge(p)
	case t.pickedRequester != nil:
		t.pickedRequester.send(p)
	default:
		t.answering.bringForward(t.pickedResponder)
		t.answering.pop().respond(p)
	}
	t.advance(start)
	return usedTurn
}

func isRequest(p *packet.Packet) bool { return packetfmt.Opcode(p.Opcode) <= packetfmt.RCReadRequest }

func (t *reliable) receive(at units.Tick, p *packet.Packet) {
	now, from := at.Edge(), peer{p.Source, p.QP}
	t.catchUp((now - 1).Tick())
	t.now = max(t.now, at)
	t.counts.Received++
	switch {
	case isRequest(p):
		r := t.responders[from]
		if r == nil {
			r = newResponder(t, p)
			t.responders[from] = r
		}
		r.receive(at, p)
	case packetfmt.Opcode(p.Opcode) == packetfmt.RCAcknowledge:
		t.requesters[from].receiveAck(p)
	default:
		t.requesters[from].receiveResponse(at, p)
	}
	t.queue.wake(0, now)
}

// request returns the opcode and the payload of packet n of a connection, which belongs to w.
func (t *reliable) request(w *work, n int64) (packetfmt.Opcode, units.Bytes) {
	if t.entry.reads() {
		return packetfmt.RCReadRequest, 0
	}
	at, payload := w.part(n, t.entry.mtu)
	if isHandshake(w.qp) {
		return packetfmt.RCSendOnly, payload
	}
	return t.entry.opcodes[at], payload
}

func wireLength(op packetfmt.Opcode, payload units.Bytes) units.Bytes {
	return units.Bytes(packetfmt.Length(op, false, int(payload)))
}

// fill makes p packet n of a connection.
func (t *reliable) fill(p *packet.Packet, to *address, n int64, op packetfmt.Opcode, payload units.Bytes) {
	t.queue.header(p, to)
	p.Opcode, p.Length, p.Pad = uint8(op), wireLength(op, payload), uint8(-payload&3)
	p.PSN = t.psn(n)
}

// psn returns that of packet n of a connection.
func (t *reliable) psn(n int64) uint32 { return (t.FirstPSN + uint32(n)) & psnMask }

// unwrap returns which packet of its connection p is: the one with its PSN that lies nearest to a given packet.
func (t *reliable) unwrap(p *packet.Packet, near int64) int64 {
	const spareBits = 8
	return near + int64(int32((p.PSN-t.FirstPSN-uint32(near))<<spareBits)>>spareBits)
}

func (t *reliable) oldest() units.Tick {
	oldest := traffic.Never
	// A connection with work either can send, or waits for a response.
	for _, n := range [...]*node{t.sending.first, t.timers.first} {
		for ; n != nil; n = n.next {
			oldest = min(oldest, n.owner.work.at(0).created)
		}
	}
	return oldest
}

func (t *reliable) pending(all []adapter, yield func(*message)) {
	for to, r := range t.requesters {
		var arrived int64 // stays 0 for reads, which arrive here
		far := all[to.host].scheduler.reliableFor(t.entry, r.to.sl, true).responders[peer{t.queue.adapter.id, to.qp}]
		if far != nil && !t.entry.reads() {
			arrived = far.expected
		}
		for i := range r.work.size {
			if w := r.work.at(i); w.end > arrived && w.note == nil {
				yield(&w.message)
			}
		}
	}
}

// work is a message, or what is left of a read. Its packets are numbered from first up to end.
type work struct {
	message
	first, end int64
}

// part returns the place and the payload of packet n.
func (w *work) part(n int64, mtu units.Bytes) (place, units.Bytes) {
	return placeOf(n == w.first, n == w.end-1), min(w.rest(n, mtu), mtu)
}

// rest returns the payload from packet n on.
func (w *work) rest(n int64, mtu units.Bytes) units.Bytes { return w.size - units.Bytes(n-w.first)*mtu }
