package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// work is a message, or what is left of a read. Its packets are numbered from first up to end.
type work struct {
	created    units.Tick
	size       units.Bytes
	first, end int64
}

// part returns the place and the payload of the packet with number n.
func (w *work) part(n int64, mtu units.Bytes) (at place, payload units.Bytes) {
	if n != w.first {
		at = begun
	}
	if n == w.end-1 {
		at |= final
	}
	return at, min(w.from(n, mtu), mtu)
}

// from returns the payload from packet n on.
func (w *work) from(n int64, mtu units.Bytes) units.Bytes { return w.size - units.Bytes(n-w.first)*mtu }

// requester is the sending end of a connection. It numbers packets from 0 without wrapping,
// and acked <= next <= sent <= end. A read takes a number for each packet of its response.
type requester struct {
	queue  queue[work] // the messages that are not acknowledged
	cursor int         // the one that holds next

	acked int64 // the first that is not acknowledged
	next  int64 // to be sent
	sent  int64 // the first that was never sent
	end   int64 // the first that no message has
	asked int64 // an ACK is due for all before it

	turn, timer node
	deadline    units.Cycle
	retries     int  // left
	wentBack    bool // and has sent nothing since
	repairing   bool // it has asked again for a read, so gaps in the responses are no news
	shut        bool // its window holds a packet back
	failed      bool

	early     early
	responses order
	peer      connection
	dlid      units.LID
	sl        units.SL
}

var (
	sendOpcodes = [places]packetfmt.Opcode{
		0: packetfmt.RCSendFirst, begun: packetfmt.RCSendMiddle, begun | final: packetfmt.RCSendLast, final: packetfmt.RCSendOnly,
	}
	writeOpcodes = [places]packetfmt.Opcode{
		0: packetfmt.RCWriteFirst, begun: packetfmt.RCWriteMiddle, begun | final: packetfmt.RCWriteLast, final: packetfmt.RCWriteOnly,
	}
)

func (s *station) reads() bool { return s.entry.plan.Op == scenario.RDMARead }

// schedule keeps r among the ready just while it has a packet that it may send.
func (s *station) schedule(r *requester) {
	may := r.next < r.end && s.fits(r, r.queue.at(r.cursor).end)
	shut := !may && r.next < r.end
	if shut && !r.shut {
		s.counts.Shut++
	}
	r.shut = shut
	if may {
		s.ready.add(&r.turn)
	} else {
		s.ready.remove(&r.turn)
	}
}

// fits reports whether r's window has room for its next packet, whose message ends before the given one.
func (s *station) fits(r *requester, end int64) bool {
	if s.reads() {
		return r.cursor == 0 || r.cursor < s.Reads && end-r.acked <= scenario.MaxWindow
	}
	return r.next-r.acked < int64(s.Window)
}

// request returns the opcode and the payload of r's next packet.
func (s *station) request(r *requester) (packetfmt.Opcode, units.Bytes) {
	return s.requestOf(r.queue.at(r.cursor), r.next)
}

func (s *station) requestOf(w *work, n int64) (packetfmt.Opcode, units.Bytes) {
	at, payload := w.part(n, s.entry.mtu)
	switch s.entry.plan.Op {
	case scenario.RDMARead:
		return packetfmt.RCReadRequest, 0
	case scenario.RDMAWrite:
		return writeOpcodes[at], payload
	default:
		return sendOpcodes[at], payload
	}
}

func (s *station) sendRequest(r *requester, p *packet.Packet) {
	w, n := r.queue.at(r.cursor), r.next
	op, payload := s.request(r)
	s.fill(p, op, payload, n)
	p.Created, p.QP, p.DLID, p.SL, p.Flags = w.created, r.peer.qp, r.dlid, r.sl, s.flow.flags
	if op.Has(packetfmt.ExtRETH) {
		p.Count = uint32(w.from(n, s.entry.mtu))
	}
	r.next++
	if s.reads() {
		r.next = w.end
	} else if r.next == w.end {
		p.Flags |= packet.EndOfMessage
	}
	if r.next == w.end {
		r.cursor++
	}
	p.AckReq = r.next == w.end || r.wentBack || (r.next-w.first)%int64(s.AckEvery) == 0 || r.next-r.acked == int64(s.Window)
	if !r.timer.linked || p.AckReq && !r.awaitsAck() {
		s.startTimer(r, p.Sent.Cycle())
	}
	r.wentBack = false
	if p.AckReq {
		r.asked = max(r.asked, r.next)
	}
	if n < r.sent {
		s.counts.Retransmitted++
	} else {
		s.pass(r, w, r.next)
		if r.next == w.end && s.entry.answered && s.flow.answers == nil {
			s.flow.pinged = w.created
		}
	}
	s.ready.remove(&r.turn)
	s.schedule(r)
}

// pass notes that the packets of w before a given one are no longer to be sent for the first time.
func (s *station) pass(r *requester, w *work, until int64) {
	if r.sent == w.first {
		s.begin()
	}
	if l := s.flow.listed; l != nil {
		l.sent += int(until - r.sent)
	}
	r.sent = until
	if until == w.end {
		s.close(r)
	}
}

func (s *station) startTimer(r *requester, now units.Cycle) {
	s.timers.remove(&r.timer)
	r.deadline = now + s.timeout
	s.timers.add(&r.timer)
}

// progress takes the packets before a given one as acknowledged.
func (s *station) progress(r *requester, until int64, now units.Cycle) {
	if until <= r.acked {
		return
	}
	r.acked, r.next, r.retries, r.repairing = until, max(r.next, until), s.Retries, false
	for r.queue.size != 0 && r.queue.at(0).end <= until {
		r.queue.pop()
		r.cursor = max(r.cursor-1, 0)
	}
	if r.acked < r.sent {
		s.startTimer(r, now)
	} else {
		s.timers.remove(&r.timer)
	}
	s.schedule(r)
}

// goBack sends all again that is not acknowledged, if a retry is left.
func (s *station) goBack(r *requester, now units.Cycle, timedOut bool) {
	r.retries--
	if r.retries < 0 {
		r.failed = true
		s.failures = append(s.failures, Failure{Host: int(s.host.id), peer: r.peer.lid, QP: r.peer.qp, At: s.now, TimedOut: timedOut})
		s.flush(r)
		return
	}
	r.next, r.cursor, r.wentBack, r.repairing = r.acked, 0, true, !timedOut
	if r.timer.linked {
		s.startTimer(r, now)
	}
	s.schedule(r)
}

// flush ends the messages of a connection in error.
func (s *station) flush(r *requester) {
	for r.queue.size != 0 {
		if w := r.queue.pop(); r.sent < w.end {
			s.pass(r, &w, w.end)
		}
		s.flushed++
	}
	s.timers.remove(&r.timer)
	s.ready.remove(&r.turn)
	m := &s.host.group.meter
	m.LastDelivery = max(m.LastDelivery, s.now.Edge())
}

func (r *requester) awaitsAck() bool { return r.acked < r.asked }

// blocked reports whether r has had no chance to send for a time-out, other than by waiting for its turn or its pause.
func (s *station) blocked(r *requester, now units.Cycle) bool {
	since := s.lastSent
	if s.control != nil {
		since = max(since, s.control.release(s.entry, r.dlid, r.peer.qp, r.sl))
	}
	return since+s.timeout <= now
}

func (s *station) expire(r *requester, now units.Cycle) {
	// One that has yet to ask for an ACK has missed none, unless it cannot ask.
	if !r.awaitsAck() && !s.blocked(r, now) {
		s.startTimer(r, now)
		return
	}
	s.counts.Timeouts++
	s.goBack(r, now, true)
}

func (s *station) takeAck(r *requester, p *packet.Packet) {
	if r.failed {
		return
	}
	n, now := s.number(p, r.acked), s.now.Edge()
	switch {
	case p.Syndrome == packet.Ack:
		if !s.reads() { // only its responses acknowledge a read
			s.progress(r, n+1, now)
		}
	case n < r.acked: // overtaken by later news
	case !s.reads():
		s.progress(r, n, now)
		if r.acked < r.sent {
			s.goBack(r, now, false)
		}
	case !r.repairing && r.acked < r.sent:
		s.goBack(r, now, false)
	}
}

func (s *station) takeResponse(r *requester, at units.Tick, p *packet.Packet) {
	r.responses.note(p, s.counts)
	switch n := s.number(p, r.acked); {
	case r.failed:
	case n == r.acked:
		s.accept(at, p, s.host.id)
		for n++; len(r.early) != 0; n++ {
			next, found := r.early.release(n, at)
			if !found {
				break
			}
			s.accept(at, &next, s.host.id)
		}
		s.progress(r, n, s.now.Edge())
	case n < r.acked:
		s.counts.Duplicates++
	case s.OutOfOrder:
		s.hold(&r.early, n, at, p)
	default:
		s.counts.OutOfSequence++
		if !r.repairing {
			s.goBack(r, s.now.Edge(), false)
		}
	}
}
