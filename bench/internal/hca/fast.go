package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// fastQueue sends just what a generator and the unreliable transport would, for the commonest traffic: one-packet
// messages of one size, alone on their VL and not paced. There is then no turn to take and nothing to open: the
// pattern's next message is the packet on offer as soon as it is created.
//
// It is a second path because it pays: without it, a run of 36-byte messages takes 29% more instructions.
type fastQueue struct {
	messages  traffic.Source
	entry     *entry
	qp        uint32
	partition packet.Partition
	mask      units.VLMask
}

const noFastQueue = 255

// fitsFastQueue reports whether the entry's messages are single packets of one size on one queue pair,
// each to one host that does nothing but count it.
func (e *entry) fitsFastQueue() bool {
	p := e.plan
	return e.listener == nil && !e.posted && !e.reliable && p.Pattern != scenario.Multicast && p.QPs == 1 && len(p.Sizes) == 1 && !e.segmented()
}

// newFastQueue gives a VL of the adapter to the sender at a position in an entry's From.
func (a *adapter) newFastQueue(e *entry, position int, vl units.VL, partition packet.Partition) fastQueue {
	size := e.plan.Sizes[0].Size
	e.template = packet.Packet{
		Length: e.length(size), Pad: uint8(-size & 3), Opcode: uint8(e.opcodes[only]),
		Flags: e.flags | packet.EndOfMessage, Flow: e.index, SL: e.plan.SL,
	}
	a.offer.Length[vl] = e.template.Length
	return fastQueue{messages: e.newPattern(position, vl, a.port), entry: e, qp: e.qp(position, 0), partition: partition, mask: vl.Mask()}
}

// readyFast returns the VLs whose queues have a message by the given time, and when the first of the others will.
func readyFast(queues []fastQueue, until units.Tick) (ready units.VLMask, next units.Tick) {
	next = traffic.Never
	for i := range queues {
		q := &queues[i]
		// Written so that it compiles without a branch, which arrivals would defeat.
		due, with := q.messages.Next.Created, ready|q.mask
		if due <= until {
			due, ready = traffic.Never, with
		}
		next = min(next, due)
	}
	return ready, next
}

// Take serves a fast queue itself, to save a call.
func (a *adapter) Take(now units.Cycle, vl units.VL, start units.Tick, p *packet.Packet) {
	i := int(a.fastAt[vl&15])
	if i >= len(a.fast) {
		a.takeScheduled(now, vl, start, p)
		return
	}
	q := &a.fast[i]
	e, m := q.entry, &q.messages.Next
	*p = e.template
	to, created := e.addresses[m.Destination], m.Created
	p.Created, p.Sent, p.QP, p.DLID = created, start, q.qp, to.Path(q.qp)
	p.Seq, p.Source, p.SLID, p.VL, p.Partition = a.sent, a.id, a.lid, vl, q.partition
	a.sent++
	if created < e.window {
		a.beforeWindow[vl&15]++
	}

	q.messages.Pop()
	if e.backlogged {
		q.messages.Release(start)
	}
	due, emptied := q.messages.Next.Created, q.mask
	if due <= start {
		due, emptied = traffic.Never, 0
	}
	a.offer.Ready &^= emptied
	a.offer.Next = min(a.offer.Next, due.Edge())
	if a.psns != nil {
		a.psns.of(p.DLID, p.QP).number(q.entry, p)
	}
}

// standIn shows a fast queue to the measurement as the send queue that it stands for. It can be used again and again.
type standIn struct {
	queue     sendQueue
	generator generator
	transport unreliable
	list      [1]*sendQueue
}

func (s *standIn) show(a *adapter, vl units.VL) []*sendQueue {
	f, q := &a.fast[a.fastAt[vl]], &s.queue
	s.generator, s.list[0] = generator{queue: q, messages: f.messages}, q
	q.entry, q.source, q.transport, q.messages = f.entry, &s.generator, &s.transport, f.messages.Popped()
	q.created = units.Bytes(q.messages-a.beforeWindow[vl]) * f.messages.WireBytes()
	s.transport.open.size = 0
	if a.offer.Ready.Has(vl) {
		q.idleQPs.push(f.qp)
		s.transport.open.push(transfer{message: s.generator.open()})
	}
	return s.list[:]
}
