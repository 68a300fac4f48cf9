package hca

import (
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/units"
)

// peer names the far end of a connection. Both ends have the same queue pair number.
type peer struct {
	host int32 // negative for a multicast group or an aggregation engine
	qp   uint32
}

// address is where a queue pair's packets go.
type address struct {
	peer
	dlid units.LID
	sl   units.SL
}

// message is a work request. It is open from when its transport takes it until its last packet first leaves.
type message struct {
	created units.Tick
	size    units.Bytes
	tag     uint64      // for its source
	data    *packet.Raw // the payload of a one-packet message, if that is real
	note    *note       // nil for a message of the source
	address
}

// source makes the messages of a send queue, and hears what becomes of them.
type source interface {
	// next returns the time from which a message can be opened. If that is after until, it is only the time
	// to ask again. It is Never while the source has no message or no free queue pair.
	next(until units.Tick) units.Tick
	// open returns the message that next has announced.
	open() message
	// started reports that the first packet of a message leaves.
	started(at units.Tick)
	// closed reports that p, the last packet of a message, leaves for the first time.
	// If a connection in error flushes the message, p is nil.
	closed(m *message, at units.Tick, p *packet.Packet)
	// completed reports when a message is complete, as workload.Workload defines it for Sent.
	completed(m *message, at units.Tick)

	backlog
}

// backlog is what a source tells the measurement, between the engine's runs, of the messages that it has not opened.
// A source that has to make them in order to count them makes up to effort, and estimates the rest.
type backlog interface {
	// oldest returns when the first of them is created, or Never.
	oldest() units.Tick
	// pending yields when those before end are created, and how many are.
	pending(end units.Tick, effort int, yield func(created units.Tick, messages int64))
	// offered returns the wire bytes of all messages, opened or not, created from the window's start until end.
	offered(end units.Tick, effort int) float64
	// done reports that the source has finished its work.
	done() bool
}

// noSource is the source of a send queue that only responds. Other sources embed it for the methods that they do not need.
type noSource struct{}

func (noSource) next(units.Tick) units.Tick                       { return traffic.Never }
func (noSource) open() message                                    { panic("hca: there is no message to open") }
func (noSource) started(units.Tick)                               {}
func (noSource) closed(*message, units.Tick, *packet.Packet)      {}
func (noSource) completed(*message, units.Tick)                   {}
func (noSource) oldest() units.Tick                               { return traffic.Never }
func (noSource) pending(units.Tick, int, func(units.Tick, int64)) {}
func (noSource) offered(units.Tick, int) float64                  { return 0 }
func (noSource) done() bool                                       { return true }

// transport turns the messages of a send queue into packets.
type transport interface {
	contender
	// advance opens the messages and fires the timers that are due up to a time, and then calls the queue's update.
	advance(until units.Tick)
	// oldest returns when the oldest message that it holds was created, or Never.
	oldest() units.Tick
	// pending yields each message that it holds and that has not arrived.
	pending(all []adapter, yield func(*message))
}

// sendQueue is the queue pairs with which one host sends one entry's messages on one VL.
type sendQueue struct {
	due          units.Tick // when the transport must next advance
	ready        bool       // the transport has a packet, which may be paused
	awaitsAnswer bool       // to an unreliable ping
	vl           units.VL
	flags        packet.Flags
	partition    packet.Partition

	source    source
	transport transport
	entry     *entry
	adapter   *adapter
	scheduler *scheduler
	pacing    *congestion // nil if the entry is not paced
	software  *software   // the source, if the entry is posted
	bypass    *bypass     // the source, if its later messages may pass those that are paused

	idleQPs fifo[uint32] // of a traffic pattern: the queue pairs with no open message

	created  units.Bytes // wire bytes of the messages that the source has made in the window
	packets  int64       // sent for the first time, or flushed
	messages int64       // of the source that are closed
}

// update records the state in which the transport has come to rest.
func (q *sendQueue) update(due units.Tick, ready bool) {
	q.due, q.ready = due, ready
	q.scheduler.due = min(q.scheduler.due, due)
	q.scheduler.changed |= q.vl.Mask()
}

// wake has the transport advance at a time. It is for an arrival in cycle now, which must not change the offer itself.
func (q *sendQueue) wake(due units.Tick, now units.Cycle) {
	s := q.scheduler
	q.due, s.due = min(q.due, due), min(s.due, due)
	s.offer.Next = min(s.offer.Next, max(due.Edge(), now))
}

// poll is wake for a source that an arrival in cycle now may have given a message.
func (q *sendQueue) poll(now units.Cycle) { q.wake(q.source.next((now - 1).Tick()), now) }

// paused reports whether the bus or pacing holds back the packets to an address in cycle now.
func (q *sendQueue) paused(to *address, now units.Cycle) bool {
	if bus := q.scheduler.bus; bus != nil && q.scheduler.waitsFor(bus.free.Cycle(), now, q.vl) {
		return true
	}
	return q.pacing != nil && q.scheduler.waitsFor(q.pacing.release(q.entry, to), now, q.vl)
}

// header clears p and addresses it.
func (q *sendQueue) header(p *packet.Packet, to *address) {
	*p = packet.Packet{}
	p.DLID, p.QP, p.SL = to.dlid, to.qp, to.sl
	p.SLID, p.VL, p.Partition, p.Flow, p.Flags = q.adapter.lid, q.vl, q.partition, q.entry.index, q.flags
}

// count adds a new message to the load that is offered in the window.
func (q *sendQueue) count(created units.Tick, wire units.Bytes) {
	if created >= q.entry.window {
		q.created += wire
	}
}

func (q *sendQueue) close(m *message, at units.Tick, p *packet.Packet) {
	if m.note == nil {
		q.messages++
	}
	q.source.closed(m, at, p)
}

// oldest returns when the oldest message is created that is not wholly sent, or that awaits an ACK.
func (q *sendQueue) oldest() units.Tick { return min(q.source.oldest(), q.transport.oldest()) }
