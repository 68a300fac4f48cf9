package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// unreliable is the sending side of UC and UD. Its open messages send a packet each in turn.
type unreliable struct {
	queue   *sendQueue
	open    fifo[transfer] // from the one whose turn it is
	picked  int            // the open message whose packet is on offer
	passing bool           // the packet on offer is of a message that the bypass has yet to open
	psns    psnTable       // nil if nothing reads PSNs
}

// transfer is an open message.
type transfer struct {
	message
	left units.Bytes
	psns *sequence // of its connection, once it has begun, if PSNs are read
}

func (t *unreliable) advance(until units.Tick) {
	q := t.queue
	due := q.source.next(until)
	for ; due <= until; due = q.source.next(until) {
		m := q.source.open()
		t.open.push(transfer{message: m, left: m.size})
	}
	q.update(due, t.open.size != 0)
}

func (t *unreliable) offer(now units.Cycle) units.Bytes {
	q, e := t.queue, t.queue.entry
	t.passing = false
	for t.picked = 0; t.picked < t.open.size; t.picked++ {
		if m := t.open.at(t.picked); !q.paused(&m.address, now) {
			return e.length(min(m.left, e.mtu))
		}
	}
	if q.bypass == nil || t.open.size == 0 {
		return 0
	}
	size, found := q.bypass.find(now, func(peer) bool { return true })
	if !found {
		return 0
	}
	t.passing = true
	return e.length(min(size, e.mtu))
}

func (t *unreliable) take(start units.Tick, p *packet.Packet) bool {
	q, e := t.queue, t.queue.entry
	if t.passing {
		t.picked = t.open.size + q.bypass.pass() - 1
		t.advance(start)
	}
	t.open.bringForward(t.picked)
	m := t.open.at(0)
	payload, begins, ends := min(m.left, e.mtu), m.left == m.size, m.left <= e.mtu
	m.left -= payload
	q.header(p, &m.address)
	p.Length, p.Pad, p.Opcode = e.length(payload), uint8(-payload&3), uint8(e.opcodes[placeOf(begins, ends)&3])
	p.Created, p.Raw = m.created, m.data
	if ends && !e.isJob() { // a segment is part of a vector, whose end only its job knows
		p.Flags |= packet.EndOfMessage
	}
	if t.psns != nil {
		if begins {
			m.psns = t.psns.of(p.DLID, p.QP)
		}
		m.psns.number(e, p)
	}

	q.packets++
	if begins {
		q.source.started(start)
	}
	if ends {
		q.close(&m.message, start, p)
		q.source.completed(&m.message, start+units.Tick(q.adapter.port.wire.TailTime(p.Length)))
		t.open.pop()
		t.advance(start)
		return true
	}
	// Messages that have come meanwhile go before this one's next packet. The turn passes the idle queue pairs too.
	if begins || q.due <= start {
		t.advance(start)
	}
	t.open.rotate()
	q.idleQPs.rotate()
	return true
}

func (t *unreliable) oldest() units.Tick {
	oldest := traffic.Never
	t.pending(nil, func(m *message) { oldest = min(oldest, m.created) })
	return oldest
}

func (t *unreliable) pending(_ []adapter, yield func(*message)) {
	for i := range t.open.size {
		yield(&t.open.at(i).message)
	}
}

const psnMask = 1<<24 - 1

// psnTable numbers the packets of unreliable connections.
type psnTable map[connection]*sequence

// connection names an unreliable connection at its sender.
type connection struct {
	dlid uint32 // widened, because a key without padding hashes faster
	qp   uint32
}

type sequence struct {
	next      uint32
	continues uint32 // the Count of the next packet: 1 if it continues a datagram message
}

func (t psnTable) of(dlid units.LID, qp uint32) *sequence {
	c := connection{uint32(dlid), qp}
	s := t[c]
	if s == nil {
		s = new(sequence)
		t[c] = s
	}
	return s
}

// number gives p the next PSN of its connection.
func (s *sequence) number(e *entry, p *packet.Packet) {
	p.PSN, p.Count = s.next, s.continues
	*s = sequence{next: (s.next + 1) & psnMask}
	// A datagram's opcode does not say where in its message it lies.
	if !endsMessage(p) && e.reassembles && e.plan.Op == scenario.UDSend {
		s.continues = 1
	}
}
