package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// output is the sending side of a switch port, with its column of the crossbar.
type output struct {
	*port
	chip   *chip
	index  int
	queues []*queue // as port.lanes

	crossbarArbiter arbiter
	offered         vlSet  // at the last pick
	picked          *queue // in this round, or for the reservation
	choice          choice
	reserving       bool // it waits for the starved input of the picked VL

	crossing *transfer
	granted  []*transfer // their egress time is still to come
	sending  []*transfer // their bytes are leaving
	vacating *transfer

	switchLifetime, hoqLifetime units.Cycle // 0 for none

	routed     units.Bytes // of unicast packets, until they are sent or discarded
	lastLength units.Bytes // of the last data packet sent
	lastTail   units.Tick  // likewise

	marks    draw.Stream
	eligible uint64 // packets so far that could have been marked
}

// queue is an output VL.
type queue struct {
	*lane
	ageing
	requests [][]*transfer // by input
	waiting  int           // in all of requests
	egress   []*transfer
	taken    units.Bytes // from grant to vacate

	pointer int // of the allocator
	watched int // the input that the starvation guard protects
	passed  int // counts how often that input has been passed over
}

// transfer is one copy of a packet on its way through an output.
type transfer struct {
	*resident
	queue                *queue
	done, egress, vacate units.Cycle
	overAge              bool // when it was granted, so none of its bytes need cross
	crossed              units.Bytes
	out                  stream
}

func newOutput(p *port, c *chip, index int, net *sim.Network) *output {
	o := &output{port: p, chip: c, index: index, crossbarArbiter: newArbiter(p.settings.VLArb, p.link.VLs)}
	o.switchLifetime = edge(ticksIn(p.settings.Lifetimes.Switch, net.Clock))
	o.hoqLifetime = edge(ticksIn(p.settings.Lifetimes.HeadOfQueue, net.Clock))
	o.marks = draw.New(net.Seed, int(p.Node), draw.Mark).Sub(uint64(p.Port))
	for _, l := range p.lanes {
		o.queues = append(o.queues, &queue{lane: l, requests: make([][]*transfer, len(c.Ports))})
	}
	return o
}

func (o *output) queue(vl units.VL) *queue { return o.queues[min(int(vl), o.link.VLs)] }

func (q *queue) requestedBy(in int) bool { return len(q.requests[in]) > 0 }

// longest is the longest packet that the output takes on a VL.
func (o *output) longest(vl units.VL) units.Bytes {
	if vl == units.VL15 {
		return vl15MTU + overhead
	}
	return o.link.MTU + overhead
}

// open reports whether an output VL can be granted a packet: it is served, and has room for the longest.
func (o *output) open(q *queue) bool {
	served := q.vl == units.VL15 || o.arbiter.listed[q.vl]
	return served && (q.taken == 0 || q.taken+o.longest(q.vl) <= o.settings.Egress[q.vl])
}

// release ends a transfer when its bytes are across, which must be when the grant said.
func (o *output) release() {
	if t := o.crossing; t != nil {
		across := t.overAge || t.crossed == t.packet.Length
		if across != (t.done == o.e.now) {
			o.fail(t.queue.vl, "a transfer due in cycle %d has moved %d of %d bytes", t.done, t.crossed, t.packet.Length)
		}
		if across {
			o.crossing = nil
			t.from.finish(t.resident)
		}
	}
	o.vacateIfDue()
}

func (o *output) vacateIfDue() {
	if t := o.vacating; t != nil && t.vacate <= o.e.now {
		o.vacating = nil
		t.queue.taken -= t.packet.Length
		o.emit(sim.Vacate, t.queue.vl, sim.Event{Level: t.queue.taken})
	}
}

func (o *output) transmitStage() {
	staying := o.granted[:0]
	for _, t := range o.granted {
		switch {
		case t.egress != o.e.now:
			staying = append(staying, t)
		case t.overAge:
			o.discardGranted(t, packet.DropSwitchLifetime)
		default:
			if len(t.queue.egress) == 0 {
				t.queue.firstSince = o.e.now
			}
			t.queue.egress = append(t.queue.egress, t)
		}
	}
	o.granted = staying
	o.purge()
	o.transmit(o)
}

// dequeue takes the first packet from an egress queue.
func (o *output) dequeue(q *queue) *transfer {
	t := q.egress[0]
	q.egress, q.firstSince = q.egress[1:], o.e.now
	return t
}

// depart takes a packet out of the output's depth, and gives it the output's VL.
func (o *output) depart(t *transfer) packet.Packet {
	pk := t.packet
	pk.VL = t.queue.vl
	if !pk.DLID.Multicast() {
		o.routed -= pk.Length
	}
	return pk
}

// idle reports whether only a packet or credit from elsewhere can make the output act.
func (o *output) idle() bool {
	ages := func(q *queue) bool { return len(q.egress) > 0 && o.hasLifetime() }
	return o.crossing == nil && len(o.granted) == 0 && !slices.ContainsFunc(o.queues, ages)
}

func (o *output) next(vl units.VL) (units.Bytes, bool) {
	if q := o.queue(vl); len(q.egress) > 0 {
		return q.egress[0].packet.Length, true
	}
	return 0, false
}

func (o *output) forced() (units.VL, bool) { return 0, false }

func (o *output) send(vl units.VL) {
	if o.vacating != nil {
		o.fail(vl, "a packet starts before the last one gave its room back")
	}
	q := o.queue(vl)
	t := o.dequeue(q)
	pk := o.depart(t)
	o.mark(q, &pk)
	s := o.launch(pk)
	q.timeouts, o.lastLength, o.lastTail = 0, pk.Length, s.tail
	o.e.hop.Record(s.head - t.head + t.from.receiveLatency + o.transmitLatency)
	t.out = stream{start: s.start, size: pk.Length + o.link.Framing}
	t.vacate = edge(s.tail) - o.chip.cross(pk.Length)
	o.sending, o.vacating = append(o.sending, t), t
	o.vacateIfDue()
}

// moveBytes does one cycle's work of the crossbar and of the wire.
func (o *output) moveBytes() {
	if t := o.crossing; t != nil {
		t.crossed = min(t.crossed+o.chip.Datapath, t.usable())
	}
	for len(o.sending) > 0 {
		t := o.sending[0]
		t.out.advance(o.wire.pace, startOf(o.e.now+1))
		// The rules do not say where framing lies, so it may go ahead of bytes that are late.
		if gone := t.out.passed - o.link.Framing; gone > t.crossed {
			o.fail(t.queue.vl, "%d bytes have left on the wire, and only %d have crossed", gone, t.crossed)
		}
		if !t.out.complete() {
			return
		}
		o.sending = o.sending[1:]
	}
}
