// Package hca is the host channel adapter above its link layer. Each host has one, in these layers:
//
//	source      makes messages: a traffic pattern, a workload.Workload or a member of a collective
//	software    posts them at a real adapter's cost, and makes MPI's handshakes; a job's process sends through it
//	sendQueue   the queue pairs with which one entry sends on one VL; it joins a source to a transport
//	transport   cuts messages into packets: unreliable, reliable or verbatim
//	congestion  says when a queue pair may send, by asking a pacer, and answers marks
//	scheduler   takes turns among the send queues of each VL, at the pace of the PCIe bus, and keeps the offer to the link
//
// An arriving packet goes to its entry's transport, and from there to the meter and the entry's listener.
//
// The engine calls Advance only when it needs the offer, which may be long after something fell due.
// So each layer works off what is due in the order of its own times, and not at the time of the call.
package hca

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench/internal/meter"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/bench/internal/traffic"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/packetfmt"
)

// adapter implements sim.Endpoint and sim.Prefetcher. It fills four cache lines, the last only for high VLs.
type adapter struct {
	group      *group
	latency    units.Tick // from the arrival of a message until software has it
	sent       int64      // packets
	id         int32
	lid        units.LID
	prefetched byte // keeps the compiler from dropping the loads of Prefetch

	// Each VL has either one fast queue, or any number of send queues under the scheduler.
	fast      []fastQueue
	fastAt    [16]uint8  // by VL, the index into fast, or noFastQueue
	scheduler *scheduler // nil if there are only fast queues

	psns         psnTable // of the unreliable traffic; nil if nothing reads PSNs
	reassemblies map[origin]*reassembly
	beforeWindow *[16]int64 // by VL, the messages sent from a fast queue that were created before the window
	port         *hostPort
	offer        sim.Offer
}

// hostPort is an adapter's end of its link.
type hostPort struct {
	*scenario.Port
	wire traffic.Link
}

// group is what the adapters of one goroutine share.
type group struct {
	meter   meter.Meter
	logs    []*meter.Flow // by entry; nil where an arriving packet needs more than logging
	entries []entry
	counts  []Counts      // by entry
	notices []Notices     // by entry
	scratch packet.Packet // a copy of the arriving packet that may be changed
	_       [64]byte      // keeps the next group's meter off these cache lines
}

func (a *adapter) Offer() *sim.Offer { return &a.offer }

func (a *adapter) Prefetch() {
	a.prefetched = byte(a.offer.Length[0]) + prefetch.Slice(a.fast)
	if a.scheduler != nil {
		a.prefetched += prefetch.Slice(a.scheduler.queues)
	}
}

func (a *adapter) Advance(now units.Cycle) {
	ready, next := readyFast(a.fast, now.Tick())
	a.offer.Ready |= ready
	a.offer.Next = next.Edge()
	if a.scheduler != nil {
		a.scheduler.advance(now)
	}
}

// takeScheduled is Take for a VL without a fast queue.
func (a *adapter) takeScheduled(now units.Cycle, vl units.VL, start units.Tick, p *packet.Packet) {
	a.scheduler.take(now, vl, start, p)
	p.Seq, p.Source, p.Sent = a.sent, a.id, start
	a.sent++
}

func (a *adapter) Deliver(now units.Cycle, at units.Tick, p *packet.Packet) {
	g := a.group
	g.meter.Delivered++
	g.meter.LastDelivery = max(g.meter.LastDelivery, now)
	if m := g.logs[p.Flow]; m == nil {
		a.receive(at, p)
	} else if m.Log(p, at, at+a.latency) {
		m.Flush()
	}
}

// log is accept for an unreliable entry with no listener. The meter files such packets in batches, which is cheaper.
func (a *adapter) log(at units.Tick, p *packet.Packet) {
	m := &a.group.meter.Flows[p.Flow]
	if m.OverTime != nil {
		m.RecordOverTime(p, at, at+a.latency)
	}
	if m.Log(p, at, at+a.latency) {
		m.Flush()
	}
}

// receive hands a packet to congestion control and to its entry's transport.
func (a *adapter) receive(at units.Tick, p *packet.Packet) {
	e := &a.group.entries[p.Flow]
	if e.isJob() && p.Flags&packet.BECN == 0 {
		h := e.hosts[a.id]
		h.process.Received.Add(p.Length)
		if p.Flags&packet.Collective != 0 {
			h.receiveSegment(at, p.Segment())
			return
		}
	}
	if p.Flags&(packet.FECN|packet.BECN) != 0 && a.scheduler != nil && a.scheduler.congestion != nil {
		consumed := a.scheduler.congestion.receive(e, at, p)
		if consumed {
			return
		}
	}
	switch {
	case e.reliable:
		answering := isRequest(p) == (p.Flags&packet.Reply == 0)
		a.scheduler.reliableFor(e, p.SL, answering).receive(at, p)
	case e.arrivesWhole && e.listener == nil:
		counts := &a.group.counts[p.Flow]
		counts.Arrived++
		counts.Completed++
		a.log(at, p)
	case e.reassembles:
		a.reassemble(e, at, p)
	default:
		a.accept(e, at, p, p.Source)
	}
}

// accept takes a packet that its transport has found in order. Its payload counts for the given sender.
func (a *adapter) accept(e *entry, at units.Tick, p *packet.Packet, sender int32) {
	m := &a.group.meter.Flows[p.Flow]
	m.Record(p, at, at+a.latency)
	if p.Flags&packet.Reply == 0 {
		m.Add(sender, p, payloadOf(p), e.weight(p))
	}
	if e.listener != nil {
		e.listener(a, at, p)
	}
}

// payloadOf returns the bytes of a packet that belong to its message.
func payloadOf(p *packet.Packet) units.Bytes {
	overhead := 10 // a packet without a BTH has only an LRH and a VCRC
	if p.Flags&packet.NoBTH == 0 {
		overhead = packetfmt.Length(packetfmt.Opcode(p.Opcode), p.Flags&packet.GRH != 0, 0) + int(p.Pad)
	}
	return max(0, p.Length-units.Bytes(overhead))
}

func endsMessage(p *packet.Packet) bool { return p.Flags&packet.EndOfMessage != 0 }
