package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// responder is the receiving end of a connection. It numbers packets as its requester does.
type responder struct {
	expected int64
	beyond   int64 // the latest packet that came too early
	messages uint32
	created  units.Tick // the message of the latest request

	reads    queue[work] // to be answered
	next     int64       // the packet of the first of them that is to be sent
	answered int64       // the first response that was never sent

	owesNak bool
	naked   bool // the gap at expected has had its NAK
	queued  bool // it is in acking

	early    early
	requests order
	qp       uint32
	dlid     units.LID
	sl       units.SL
	flags    packet.Flags
}

var responseOpcodes = [places]packetfmt.Opcode{
	0: packetfmt.RCReadResponseFirst, begun: packetfmt.RCReadResponseMiddle,
	begun | final: packetfmt.RCReadResponseLast, final: packetfmt.RCReadResponseOnly,
}

// responder returns the end that takes a request, which it makes on first use.
func (s *station) responder(from connection, p *packet.Packet) *responder {
	r := s.responders[from]
	if r == nil {
		path := p.QP
		if s.entry.listed {
			path -= s.entry.firstQP
		}
		r = &responder{qp: p.QP, dlid: s.entry.addresses[p.Source].Path(path), sl: p.SL, flags: p.Flags & (packet.Reply | packet.InOrder)}
		s.responders[from] = r
	}
	return r
}

func (s *station) takeRequest(r *responder, at units.Tick, p *packet.Packet) {
	r.created = p.Created
	if !s.reads() {
		r.requests.note(p, s.counts)
	}
	s.execute(r, at, p)
	for len(r.early) != 0 {
		next, found := r.early.release(r.expected, at)
		if !found {
			return
		}
		s.execute(r, at, &next)
	}
}

func (s *station) execute(r *responder, at units.Tick, p *packet.Packet) {
	n := s.number(p, r.expected)
	switch {
	case n > r.expected && s.OutOfOrder:
		s.hold(&r.early, n, at, p)
		return
	case n > r.expected:
		s.counts.OutOfSequence++
		r.beyond = max(r.beyond, n)
		if !r.naked {
			r.naked, r.owesNak = true, true
			s.owe(r)
		}
		return
	case n < r.expected:
		s.counts.Duplicates++
	case s.reads():
		r.expect(n+s.entry.plan.Packets(units.Bytes(p.Count)), true)
	default:
		r.expect(n+1, p.Flags&packet.EndOfMessage != 0)
		s.accept(at, p, p.Source)
		if !p.AckReq {
			return
		}
	}
	if s.reads() {
		s.takeRead(r, n, p)
	} else {
		s.owe(r)
	}
}

func (r *responder) expect(n int64, endsMessage bool) {
	r.expected, r.naked = n, false
	if endsMessage {
		r.messages++
	}
}

// takeRead queues the response to a request. One that is repeated cancels what was still to be sent from there on.
func (s *station) takeRead(r *responder, n int64, p *packet.Packet) {
	if r.reads.size == 0 {
		s.answering.push(r)
	}
	for r.reads.size != 0 && r.reads.at(r.reads.size-1).end > n {
		r.reads.size--
	}
	if r.reads.size == 0 {
		r.next = n
	}
	size := units.Bytes(p.Count)
	r.reads.push(work{created: p.Created, size: size, first: n, end: n + s.entry.plan.Packets(size)})
}

// owe has r send an ACK or a NAK. One that is waiting covers all that arrives before it leaves.
// Responses keep their order, so a NAK waits for those of earlier reads.
func (s *station) owe(r *responder) {
	if !r.queued && r.reads.size == 0 {
		r.queued = true
		s.acking.push(r)
	}
}

func (r *responder) address(p *packet.Packet) {
	p.QP, p.DLID, p.SL, p.Flags = r.qp, r.dlid, r.sl, r.flags
}

func (s *station) acknowledge(p *packet.Packet) {
	r := s.acking.pop()
	r.address(p)
	p.Created, p.Count = r.created, r.messages&psnMask
	// Late packets may have closed the gap while the NAK waited.
	if r.owesNak && r.beyond >= r.expected {
		s.fill(p, packetfmt.RCAcknowledge, 0, r.expected)
		p.Syndrome, r.naked = packet.SequenceNak, true
		s.counts.NAKs++
	} else {
		s.fill(p, packetfmt.RCAcknowledge, 0, r.expected-1)
		p.Syndrome = packet.Ack
		s.counts.ACKs++
	}
	r.queued, r.owesNak = false, false
}

// response returns the opcode and the payload of r's next read response.
func (s *station) response(r *responder) (packetfmt.Opcode, units.Bytes) {
	at, payload := r.reads.at(0).part(r.next, s.entry.mtu)
	return responseOpcodes[at], payload
}

func (s *station) sendResponse(p *packet.Packet) {
	for i := s.passed; i > 0; i-- {
		a, b := s.answering.at(i), s.answering.at(i-1)
		*a, *b = *b, *a
	}
	r := s.answering.pop()
	w := *r.reads.at(0)
	op, payload := s.response(r)
	s.fill(p, op, payload, r.next)
	r.address(p)
	p.Created = w.created
	if op.Has(packetfmt.ExtAETH) {
		p.Syndrome, p.Count = packet.Ack, r.messages&psnMask
	}
	if r.next < r.answered {
		s.counts.Retransmitted++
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
		s.answering.push(r)
	} else if r.owesNak = r.owesNak && r.beyond >= r.expected; r.owesNak {
		s.owe(r)
	}
}
