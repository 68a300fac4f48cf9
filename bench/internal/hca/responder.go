package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// responder is the receiving end of a reliable connection. It numbers packets as its requester does.
type responder struct {
	rc    *reliable
	to    address
	flags packet.Flags // of what it sends

	expected int64
	beyond   int64      // the highest packet that came ahead of its turn
	messages uint32     // the MSN
	created  units.Tick // when the message of the latest request was

	reads    fifo[work] // to be answered
	next     int64      // the packet of the first of them that is to be sent
	answered int64      // the first response that was never sent

	owesNak     bool
	gapReported bool // the gap at expected has had its NAK
	queued      bool // it is among those that owe an ACK

	reorder reorderBuffer // of requests
	order   arrivalOrder
}

// newResponder returns the end that takes a connection's first request.
func newResponder(rc *reliable, p *packet.Packet) *responder {
	r := &responder{rc: rc, to: rc.entry.address(p.Source, p.QP), flags: p.Flags & (packet.Reply | packet.InOrder)}
	r.to.sl = p.SL
	return r
}

func (r *responder) receive(at units.Tick, p *packet.Packet) {
	r.created = p.Created
	if !r.rc.entry.reads() && !isHandshake(p.QP) {
		r.order.note(p, r.rc.counts)
	}
	for ; p != nil; p = r.reorder.release(r.expected, at) {
		r.execute(at, p)
	}
}

func (r *responder) execute(at units.Tick, p *packet.Packet) {
	rc, e := r.rc, r.rc.entry
	n := rc.unwrap(p, r.expected)
	switch {
	case n > r.expected && rc.OutOfOrder:
		r.reorder.hold(n, at, p, rc.Window, rc.counts)
		return
	case n > r.expected:
		rc.counts.OutOfSequence++
		r.beyond = max(r.beyond, n)
		if !r.gapReported {
			r.gapReported, r.owesNak = true, true
			r.oweAck()
		}
		return
	case n < r.expected:
		rc.counts.Duplicates++
	case e.reads():
		r.expect(n+e.plan.Packets(units.Bytes(p.Count)), true)
		if e.listener != nil {
			e.listener(rc.queue.adapter, at, p)
		}
	default:
		r.expect(n+1, endsMessage(p))
		if e.isJob() || isHandshake(p.QP) {
			rc.queue.software.receive(at, p)
		} else {
			rc.queue.adapter.accept(e, at, p, p.Source)
		}
		if !p.AckReq {
			return
		}
	}
	if e.reads() {
		r.queueRead(n, p)
	} else {
		r.oweAck()
	}
}

func (r *responder) expect(n int64, endsMessage bool) {
	r.expected, r.gapReported = n, false
	if endsMessage {
		r.messages++
	}
}

// queueRead queues the response to a request. One that is repeated cancels what was still to be sent from there on.
func (r *responder) queueRead(n int64, p *packet.Packet) {
	if r.reads.size == 0 {
		r.rc.answering.push(r)
	}
	for r.reads.size != 0 && r.reads.at(r.reads.size-1).end > n {
		r.reads.size--
	}
	if r.reads.size == 0 {
		r.next = n
	}
	size := units.Bytes(p.Count)
	r.reads.push(work{message{created: p.Created, size: size}, n, n + r.rc.entry.plan.Packets(size)})
}

// oweAck has r send an ACK or a NAK. One that is waiting covers all that arrives before it leaves.
// Responses keep their order, so a NAK waits for those of earlier reads.
func (r *responder) oweAck() {
	if !r.queued && r.reads.size == 0 {
		r.queued = true
		r.rc.acking.push(r)
	}
}

// acknowledge makes p the ACK or the NAK that r owes.
func (r *responder) acknowledge(p *packet.Packet) {
	rc := r.rc
	// Late packets may have closed the gap while the NAK waited.
	if r.owesNak && r.beyond >= r.expected {
		rc.fill(p, &r.to, r.expected, packetfmt.RCAcknowledge, 0)
		p.Syndrome, r.gapReported = packet.SequenceNak, true
		rc.counts.NAKs++
	} else {
		rc.fill(p, &r.to, r.expected-1, packetfmt.RCAcknowledge, 0)
		p.Syndrome = packet.Ack
		rc.counts.ACKs++
	}
	p.Flags, p.Created, p.Count = r.flags, r.created, r.messages&psnMask
	r.queued, r.owesNak = false, false
}

// response returns the opcode and the payload of the next read response.
func (r *responder) response() (packetfmt.Opcode, units.Bytes) {
	at, payload := r.reads.at(0).part(r.next, r.rc.entry.mtu)
	return responseOpcodes[at], payload
}

// respond makes p the next read response. If more are owed, r goes to the back of those that are answering.
func (r *responder) respond(p *packet.Packet) {
	rc, w := r.rc, r.reads.at(0)
	op, payload := r.response()
	rc.fill(p, &r.to, r.next, op, payload)
	p.Flags, p.Created = r.flags, w.created
	if op.Has(packetfmt.ExtAETH) {
		p.Syndrome, p.Count = packet.Ack, r.messages&psnMask
	}
	if r.next < r.answered {
		rc.counts.Retransmitted++
	}
	r.next++
	r.answered = max(r.answered, r.next)
	if r.next == w.end {
		p.Flags |= packet.EndOfMessage
		r.reads.pop()
		if r.reads.size != 0 {
			r.next = r.reads.at(0).first
		}
	}
	if r.reads.size != 0 {
		rc.answering.push(r)
		return
	}
	r.owesNak = r.owesNak && r.beyond >= r.expected
	if r.owesNak {
		r.oweAck()
	}
}
