package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// output is the sending side of a switch port.
type output struct {
	*port
	chip   *chip
	index  int
	queues []*queue // as port.lanes

	granted  []*packetCopy // their egress time is still to come
	sending  []*packetCopy // their bytes are leaving
	vacating *packetCopy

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
	turns
	output  *output
	waiting []*packetCopy // from request to grant
	egress  []*packetCopy
	taken   units.Bytes // from grant, or admission to a shared memory, to vacate
}

func newOutput(p *port, c *chip, index int, net *sim.Network) *output {
	o := &output{port: p, chip: c, index: index}
	o.switchLifetime = edge(ticksIn(p.settings.Lifetimes.Switch, net.Clock))
	o.hoqLifetime = edge(ticksIn(p.settings.Lifetimes.HeadOfQueue, net.Clock))
	o.marks = draw.New(net.Seed, int(p.Node), draw.Mark).Sub(uint64(p.Port))
	for _, l := range p.lanes {
		o.queues = append(o.queues, &queue{lane: l, output: o})
	}
	return o
}

func (o *output) queue(vl units.VL) *queue { return o.queues[min(int(vl), o.link.VLs)] }

func (q *queue) size() units.Bytes { return q.output.settings.Egress[q.vl] }

// longest is the longest packet that the output takes on a VL.
func (o *output) longest(vl units.VL) units.Bytes {
	if vl == units.VL15 {
		return vl15MTU + overhead
	}
	return o.link.MTU + overhead
}

// served reports whether an arbiter can ever pick the VL.
func (q *queue) served() bool { return q.vl == units.VL15 || q.output.arbiter.listed[q.vl] }

func (q *queue) open() bool { return q.served() && q.output.chip.core.hasRoom(q) }

// takeOwnRoom takes room for a copy in an egress queue that borrows none.
func (q *queue) takeOwnRoom(pc *packetCopy) {
	q.taken, q.engineWasLast = q.taken+pc.packet.Length, pc.fromEngine()
	if q.taken > q.size() {
		q.output.fail(q.vl, "the egress queue overflows with %d bytes", q.taken)
	}
}

// grant notes that a copy has started its last transfer, for which it has taken room.
func (o *output) grant(pc *packetCopy, t *transfer) {
	q := pc.queue
	i := slices.Index(q.waiting, pc)
	q.waiting, o.granted = slices.Delete(q.waiting, i, i+1), append(o.granted, pc)
	pc.last, pc.egress = t, max(t.start+1, t.done+1-o.wireCycles(pc.packet.Length))
	pc.from.emit(sim.Grant, pc.packet.VL, sim.Event{Packet: pc.packet, Out: o.Port, OutVL: q.vl, Done: t.done, Level: q.taken})
}

// giveBack returns a copy's room to its egress queue.
func (o *output) giveBack(pc *packetCopy) {
	o.chip.core.free(pc)
	pc.queue.taken -= pc.packet.Length
}

func (o *output) release() {
	o.chip.core.release(o.index)
	o.vacateIfDue()
	if o.chip.core.joinsInRelease() {
		o.joinGranted()
	}
}

func (o *output) vacateIfDue() {
	if pc := o.vacating; pc != nil && pc.vacate <= o.e.now {
		o.vacating = nil
		o.giveBack(pc)
		o.emit(sim.Vacate, pc.queue.vl, sim.Event{Level: pc.queue.taken})
	}
}

func (o *output) transmitStage() {
	o.joinGranted()
	o.purge()
	o.transmit(o)
}

// joinGranted puts the copies whose egress time has come in their queues.
func (o *output) joinGranted() {
	staying := o.granted[:0]
	for _, pc := range o.granted {
		switch {
		case pc.egress != o.e.now:
			staying = append(staying, pc)
		case pc.last.void:
			o.discardGranted(pc, packet.DropSwitchLifetime)
		default:
			pc.queue.join(pc)
		}
	}
	o.granted = staying
}

func (q *queue) join(pc *packetCopy) {
	if len(q.egress) == 0 {
		q.firstSince = q.output.e.now
	}
	q.egress = append(q.egress, pc)
}

// dequeue takes the first packet from an egress queue.
func (o *output) dequeue(q *queue) *packetCopy {
	pc := q.egress[0]
	q.egress, q.firstSince = q.egress[1:], o.e.now
	return pc
}

// depart takes a packet out of the output's depth, and gives it the output's VL.
func (o *output) depart(pc *packetCopy) *packet.Packet {
	pk := pc.packet
	pk.VL, pc.departed = pc.queue.vl, &pk
	if !pk.DLID.Multicast() && !pc.fromEngine() {
		o.routed -= pk.Length
	}
	return &pk
}

// idle reports whether only a packet or credit from elsewhere can make the output act.
func (o *output) idle() bool {
	heldBack := o.nextArbitration >= o.e.now || !o.wire.takesDataIn(o.e.now-1)
	acts := func(q *queue) bool { return len(q.egress) > 0 && (o.hasLifetime() || heldBack) }
	return len(o.granted) == 0 && !slices.ContainsFunc(o.queues, acts)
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
	pc := o.dequeue(q)
	pk := o.depart(pc)
	o.mark(q, pk)
	s := o.launch(*pk)
	q.timeouts, o.lastLength, o.lastTail = 0, pk.Length, s.tail
	if !pc.fromEngine() {
		o.e.hop.Record(s.head - pc.head + pc.from.receiveLatency + o.transmitLatency)
	}
	pc.out = stream{start: s.start, size: pk.Length + o.link.Framing}
	pc.vacate = edge(s.tail) - o.chip.cross(pk.Length)
	o.nextArbitration = o.chip.core.read(pk.Length)
	o.sending, o.vacating = append(o.sending, pc), pc
	o.vacateIfDue()
}

// moveBytes does one cycle's work of the wire.
func (o *output) moveBytes() {
	for len(o.sending) > 0 {
		pc := o.sending[0]
		pc.out.advance(o.wire.pace, startOf(o.e.now+1))
		// The rules do not say where framing lies, so it may go ahead of bytes that are late.
		if gone := pc.out.passed - o.link.Framing; gone > pc.last.moved {
			o.fail(pc.queue.vl, "%d bytes have left on the wire, and only %d have crossed", gone, pc.last.moved)
		}
		if !pc.out.complete() {
			return
		}
		o.sending = o.sending[1:]
	}
}
