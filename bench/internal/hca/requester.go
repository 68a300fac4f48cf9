package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// requester is the sending end of a reliable connection. It numbers packets from 0 without wrapping,
// and acked <= next <= sent <= end. A read takes a number for each packet of its response.
type requester struct {
	rc     *reliable
	to     address
	work   fifo[work] // the messages that are not acknowledged
	cursor int        // the one that holds next

	acked int64 // the first that is not acknowledged
	next  int64 // to be sent
	sent  int64 // the first that was never sent
	end   int64 // the first that no message has
	asked int64 // an ACK is due for all before it

	turn, timer node
	deadline    units.Cycle
	retries     int  // left
	wentBack    bool // and has sent nothing since
	rereading   bool // it has asked again for a read, so it expects gaps in the responses
	windowFull  bool // and holds a packet back
	failed      bool

	reorder reorderBuffer // of read responses
	order   arrivalOrder
}

func newRequester(rc *reliable, to address) *requester {
	r := &requester{rc: rc, to: to, retries: rc.Retries}
	r.turn.owner, r.timer.owner = r, r
	return r
}

func (r *requester) post(m message) {
	first := r.end
	r.end += r.rc.entry.plan.Packets(m.size)
	r.work.push(work{m, first, r.end})
	if r.failed {
		r.flush()
	} else {
		r.schedule()
	}
}

// schedule keeps r among those that are sending just while it has a packet that fits its window.
func (r *requester) schedule() {
	maySend := r.next < r.end && r.windowHasRoom(r.work.at(r.cursor).end)
	full := !maySend && r.next < r.end
	if full && !r.windowFull {
		r.rc.counts.Shut++
	}
	r.windowFull = full
	if maySend {
		r.rc.sending.add(&r.turn)
	} else {
		r.rc.sending.remove(&r.turn)
	}
}

// windowHasRoom reports whether the next packet may be sent, if its message ends before the given packet.
func (r *requester) windowHasRoom(end int64) bool {
	if r.rc.entry.reads() {
		return r.cursor == 0 || r.cursor < r.rc.Reads && end-r.acked <= scenario.MaxWindow
	}
	return r.next-r.acked < int64(r.rc.Window)
}

// send makes p the next request. The requester then goes to the back of those that are sending.
func (r *requester) send(p *packet.Packet) {
	rc, w, n := r.rc, r.work.at(r.cursor), r.next
	op, payload := rc.request(w, n)
	rc.fill(p, &r.to, n, op, payload)
	p.Created, p.Raw = w.created, w.data
	if op.Has(packetfmt.ExtRETH) {
		rest := w.rest(n, rc.entry.mtu)
		p.Count = uint32(rest)
		if n != w.first { // the rest of a read
			p.Raw = &packet.Raw{Address: packet.MessageAddress(rc.psn(w.first)) + uint64(w.size-rest)}
		}
	}
	if rc.entry.showsData && w.note.data != nil {
		p.Raw = &packet.Raw{Payload: w.note.data[w.size-w.rest(n, rc.entry.mtu):][:payload]}
	}
	r.next++
	if rc.entry.reads() {
		r.next = w.end
	} else if r.next == w.end {
		p.Flags |= packet.EndOfMessage
	}
	if r.next == w.end {
		r.cursor++
	}
	p.AckReq = r.next == w.end || r.wentBack || (r.next-w.first)%int64(rc.AckEvery) == 0 || r.next-r.acked == int64(rc.Window)
	if !r.timer.linked || p.AckReq && !r.awaitsAck() {
		r.startTimer(rc.lastSent)
	}
	r.wentBack = false
	if p.AckReq {
		r.asked = max(r.asked, r.next)
	}
	if n < r.sent {
		rc.counts.Retransmitted++
	} else {
		r.markSent(w, r.next, p)
	}
	rc.sending.remove(&r.turn)
	r.schedule()
}

// markSent tells the source that the packets of w before a given one have left, the last as p, or are flushed.
func (r *requester) markSent(w *work, until int64, p *packet.Packet) {
	q := r.rc.queue
	if r.sent == w.first {
		q.source.started(r.rc.now)
	}
	q.packets, r.sent = q.packets+until-r.sent, until
	if until == w.end {
		q.close(&w.message, r.rc.now, p)
	}
}

func (r *requester) startTimer(now units.Cycle) {
	r.rc.timers.remove(&r.timer)
	r.deadline = now + r.rc.timeout
	r.rc.timers.add(&r.timer)
}

// acknowledged takes the packets before a given one as having arrived. Their messages complete at the given time.
func (r *requester) acknowledged(until int64, at units.Tick) {
	if until <= r.acked {
		return
	}
	rc := r.rc
	r.acked, r.next, r.retries, r.rereading = until, max(r.next, until), rc.Retries, false
	for r.work.size != 0 && r.work.at(0).end <= until {
		rc.queue.source.completed(&r.work.at(0).message, at)
		r.work.pop()
		r.cursor = max(r.cursor-1, 0)
	}
	if r.acked < r.sent {
		r.startTimer(rc.now.Edge())
	} else {
		rc.timers.remove(&r.timer)
	}
	r.schedule()
}

// goBack sends all again that is not acknowledged, if a retry is left.
func (r *requester) goBack(now units.Cycle, timedOut bool) {
	rc := r.rc
	r.retries--
	if r.retries < 0 {
		r.failed = true
		rc.failures = append(rc.failures, Failure{Host: int(rc.queue.adapter.id), Peer: int(r.to.host), QP: r.to.qp, At: rc.now, TimedOut: timedOut})
		r.flush()
		return
	}
	r.next, r.cursor, r.wentBack, r.rereading = r.acked, 0, true, !timedOut
	if r.timer.linked {
		r.startTimer(now)
	}
	r.schedule()
}

// flush gives up the messages of a connection in error.
func (r *requester) flush() {
	rc := r.rc
	for ; r.work.size != 0; r.work.pop() {
		if w := r.work.at(0); r.sent < w.end {
			r.markSent(w, w.end, nil)
		}
		rc.flushed++
	}
	rc.timers.remove(&r.timer)
	rc.sending.remove(&r.turn)
	m := &rc.queue.adapter.group.meter
	m.LastDelivery = max(m.LastDelivery, rc.now.Edge())
}

func (r *requester) awaitsAck() bool { return r.acked < r.asked }

// blocked reports whether r has had no chance to send for a time-out, other than by waiting for its turn or its pause.
func (r *requester) blocked(now units.Cycle) bool {
	since := r.rc.lastSent
	if pacing := r.rc.queue.pacing; pacing != nil {
		since = max(since, pacing.release(r.rc.entry, &r.to))
	}
	return since+r.rc.timeout <= now
}

func (r *requester) expire(now units.Cycle) {
	// One that has yet to ask for an ACK has missed none, unless it cannot ask.
	if !r.awaitsAck() && !r.blocked(now) {
		r.startTimer(now)
		return
	}
	r.rc.counts.Timeouts++
	r.goBack(now, true)
}

func (r *requester) receiveAck(p *packet.Packet) {
	rc := r.rc
	n, reads := rc.unwrap(p, r.acked), rc.entry.reads()
	switch {
	case r.failed:
	case p.Syndrome == packet.Ack:
		if !reads { // only its responses acknowledge a read
			r.acknowledged(n+1, rc.now)
		}
	case n < r.acked: // a NAK that later news has overtaken
	case !reads:
		r.acknowledged(n, rc.now)
		if r.acked < r.sent {
			r.goBack(rc.now.Edge(), false)
		}
	case !r.rereading && r.acked < r.sent:
		r.goBack(rc.now.Edge(), false)
	}
}

func (r *requester) receiveResponse(at units.Tick, p *packet.Packet) {
	rc, a := r.rc, r.rc.queue.adapter
	r.order.note(p, rc.counts)
	switch n := rc.unwrap(p, r.acked); {
	case r.failed:
	case n == r.acked:
		for ; p != nil; p = r.reorder.release(n, at) {
			a.accept(rc.entry, at, p, a.id)
			n++
		}
		r.acknowledged(n, at+a.latency)
	case n < r.acked:
		rc.counts.Duplicates++
	case rc.OutOfOrder:
		r.reorder.hold(n, at, p, rc.Window, rc.counts)
	default:
		rc.counts.OutOfSequence++
		if !r.rereading {
			r.goBack(rc.now.Edge(), false)
		}
	}
}
