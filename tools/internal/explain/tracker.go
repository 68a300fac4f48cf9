// Package explain follows packets from hop to hop through a run's events, and
// says what each waited for and who was in its way. It keeps only the packets
// that are in flight and those that it will report.
//
// Tracker mirrors the state of each port from the events (input.go, output.go), and of each switch's
// core (core.go, and a file for each organisation), and logs why each queue was stalled (waitlog.go).
// Waits at a host are worked out afterwards (sender.go). narrate.go turns a packet's visits into a Journey.
// A message is followed at its sender (outbox.go), and then by its last packet (message.go).
package explain

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/bench"
	"github.com/ibchip/ibchip/internal/portmap"
	"github.com/ibchip/ibchip/internal/units"
)

// ID names a packet by its sender, and by how many packets that node made before it.
type ID struct {
	Host int32 // as packet.Packet's Source, so negative for a switch
	Seq  int64
}

// Options says which packets to explain.
type Options struct {
	Worst  int         // how many of the slowest
	Window units.Cycle // in which the measured window starts
	Follow []ID
	// Messages are explained too. They come from Scenario.SlowestMessages, and are nil if none were looked for.
	Messages []bench.SlowMessage
	Adapters *bench.Adapters // nil if all are ideal
}

// Tracker is the probe that gathers explanations.
type Tracker struct {
	net      *sim.Network
	options  Options
	ports    [][]*port // by node and port; nil where there is no link
	cores    []core    // by switch
	timers   timers
	worst    slowest
	followed map[ID]*visit
	messages []*message
	awaited  map[awaited][]*message
	sent     map[int32]int64 // packets, by source
}

// Check refuses a network with a switch that does not report what happens inside it.
func Check(n *sim.Network) error {
	for i := range n.Switches {
		if s := &n.Switches[i]; s.Model != "" {
			return fmt.Errorf("waits can be explained only in the built-in chip, and %s is the model %q", s.Name, s.Model)
		} else if newCore(s, nil, nil) == nil {
			return fmt.Errorf("waits cannot be explained in a %s chip, such as %s", s.Organisation, s.Name)
		}
	}
	return nil
}

// New returns a tracker for one run of a network.
func New(n *sim.Network, o Options) (*Tracker, error) {
	if err := Check(n); err != nil {
		return nil, err
	}
	t := &Tracker{net: n, options: o, worst: slowest{limit: o.Worst}, followed: map[ID]*visit{}, sent: map[int32]int64{}}
	t.ports = portmap.Wrap(n, func(p *portmap.Port) *port {
		return &port{Port: p, input: input{held: held{}}, bytesEnd: p.Wire, spaced: p.Wire, wire: p.Wire}
	})
	for i := range n.Switches {
		t.cores = append(t.cores, newCore(&n.Switches[i], t.ports[i], &t.timers))
	}
	for _, p := range slices.Concat(t.ports...) {
		if p != nil && p.Chip != nil {
			p.core = t.cores[p.At.Node]
		}
		if p != nil {
			p.peer = t.ports[p.Peer.At.Node][p.Peer.At.Port]
		}
	}
	for _, id := range o.Follow {
		t.followed[id] = nil
	}
	t.followMessages()
	return t, nil
}

// Observe implements sim.Probe.
func (t *Tracker) Observe(e *sim.Event) {
	t.fireTimers(e.Cycle)
	p, id := t.ports[e.Node][e.Port], ID{e.Packet.Source, e.Packet.Seq}
	switch e.Kind {
	case sim.Receive:
		t.receive(e, p, id)
	case sim.Request:
		t.request(e, p, p.held.subject(e, id))
	case sim.Grant:
		t.grant(e, p)
	case sim.Store, sim.Free:
		p.core.observe(e, p)
	case sim.Transmit:
		t.transmit(e, p, id)
	case sim.Emit:
		t.emit(e, p, id)
	case sim.Release, sim.Deliver, sim.Drop, sim.Absorb:
		t.remove(e, p, id)
	case sim.CreditIn:
		p.creditIn(e)
	case sim.Discard:
		t.discard(e, p, id)
	case sim.CreditOut:
		p.catchUp(e.Cycle)
		p.occupy(e, portmap.UpdateLength, obstacle{role: creditUpdate})
		p.advertise(e)
	case sim.Vacate:
		p.catchUp(e.Cycle)
		p.lane(e.VL).setLevel(e.Level)
	}
}

func (t *Tracker) fireTimers(now units.Cycle) {
	for at, due := range t.timers.Until(now.Tick()) {
		due(at.Cycle())
	}
}

func (t *Tracker) transmit(e *sim.Event, p *port, id ID) {
	v := &visit{packet: e.Packet, in: p.peer, sent: e.Head}
	if p.Chip != nil {
		p.catchUp(e.Cycle)
		v.via = p.dequeue(e)
		v.via.next = v
		p.core.observe(e, p)
	} else {
		v.departure = p.departure(e.Cycle, e.VL)
		t.begin(id, v)
		t.leaves(p, v)
	}
	v.replays = p.occupy(e, e.Packet.Length, obstacle{flowOf(&e.Packet), heldWire})
	p.depth.lastLength, p.depth.lastTail = e.Packet.Length, e.Tail
	p.flying = append(p.flying, v)
	if p.Chip == nil {
		p.outbox.sent(v)
	}
}

// leaves notes what a host's adapter makes of a packet that it sends.
func (t *Tracker) leaves(host *port, v *visit) {
	adapters := t.options.Adapters
	host.busFree, v.handshake = adapters.Sent(&v.packet), adapters.IsHandshake(&v.packet)
}

// begin notes a packet's first visit.
func (t *Tracker) begin(id ID, v *visit) {
	t.sent[id.Host]++
	if _, wanted := t.followed[id]; wanted {
		t.followed[id] = v
	}
}

func (t *Tracker) receive(e *sim.Event, p *port, id ID) {
	v := pop(&p.peer.flying)
	v.arrived, v.head, v.tail = true, e.Head, e.Tail
	p.held.add(id, v)
	v.lost = e.Packet.Flags&(packet.BadHeader|packet.Cut) != 0
	if !v.lost {
		p.hold(e, e.Packet.Length)
	}
	if p.Chip == nil {
		v.late = v.replays.Cycle()
		return
	}
	wire, pipeline := t.route(e.Cycle, v), p.Chip.HeaderToRequest()
	leaves := func(tail units.Tick) units.Cycle {
		if p.Chip.StoreAndForward {
			return tail.Edge() + pipeline
		}
		return max(e.Cycle+pipeline, tail.Edge()+1-wire)
	}
	v.routedAt = leaves(e.Tail)
	v.late = v.routedAt - leaves(e.Tail-v.replays)
	damageSeen := e.Packet.Flags&(packet.BadCRC|packet.BadEnd) != 0 && v.routedAt >= v.tail.Edge()
	v.dropping = !v.routable && !v.forEngine() || damageSeen || p.Malformed(&e.Packet) != packet.NotDropped
	v.counted = v.out != nil && !v.dropping
	if v.counted {
		v.out.depth.routed += e.Packet.Length
	}
	if p.Chip.FIFO && v.routable {
		t.timers.Push(v.routedAt.Tick(), func(now units.Cycle) {
			if !v.ended {
				p.joinFIFO(now, v)
			}
		})
	}
}

func (t *Tracker) request(e *sim.Event, p *port, v *visit) {
	l := &leg{from: v, out: t.ports[e.Node][e.Out], vl: e.OutVL, requestedAt: e.Cycle, grantedAt: units.Never, queuedAt: units.Never, crossedAt: units.Never}
	v.legs = append(v.legs, l)
	p.core.request(e.Cycle, l)
	if p.Chip.FIFO && len(v.legs) == 1 {
		p.leaveFIFO(e.Cycle, v)
		p.setHead(e.Cycle, p.buffer(e.VL), v)
	}
}

func (t *Tracker) grant(e *sim.Event, in *port) {
	out := t.ports[e.Node][e.Out]
	out.catchUp(e.Cycle)
	l := in.core.grant(e, in, out)
	leave(&l.subscriptions)
	l.grantedAt, l.queuedAt = e.Cycle, l.egressTime(e.Cycle, e.Done)

	lane := out.lane(l.vl)
	out.crossing, lane.granted = transfer{l.flow(), e.Done}, l.flow()
	if t.overAge(l) {
		l.queuedAt, out.expiring = e.Cycle+1, l
	} else {
		later := sort.Search(len(out.entering), func(i int) bool { return out.entering[i].queuedAt > l.queuedAt })
		out.entering = slices.Insert(out.entering, later, l)
	}
	lane.setLevel(e.Level)
}

// refusals are the reasons for which an output drops its own copy of a packet.
var refusals = []packet.Drop{packet.DropInactive, packet.DropVLMapping, packet.DropNeighborMTU, packet.DropPartitionOut}

// remove handles the events by which a packet leaves an input buffer.
func (t *Tracker) remove(e *sim.Event, p *port, id ID) {
	v := p.held.subject(e, id)
	if v.routable && slices.Contains(refusals, e.Reason) {
		v.refusals, v.refusedAt = append(v.refusals, e.Reason), e.Cycle
		return
	}
	p.held.remove(id, v)
	if !v.lost {
		p.hold(e, -e.Packet.Length)
	}
	switch e.Kind {
	case sim.Release:
		p.core.observe(e, p)
		if p.Chip.FIFO {
			p.setHead(e.Cycle, p.buffer(e.VL), nil)
		}
	case sim.Absorb:
		v.ended, v.absorbed, v.endAt = true, true, e.Cycle.Tick()
	case sim.Drop:
		v.uncount()
		p.leaveFIFO(e.Cycle, v)
		v.ended, v.endAt, v.drop, v.forHead = true, e.Cycle.Tick(), e.Reason, waitRecord{}
	default:
		v.ended, v.endAt = true, e.Tail
		if e.Cycle >= t.options.Window {
			t.worst.startWindow()
		}
		t.worst.add(v)
		t.delivered(v)
	}
}

// close brings the wait records of the packets that still wait up to the end of the run.
func (t *Tracker) close(end units.Cycle) {
	t.fireTimers(end - 1)
	all := slices.DeleteFunc(slices.Concat(t.ports...), func(p *port) bool { return p == nil || p.Chip == nil })
	for _, p := range all {
		p.catchUp(end)
		for _, b := range p.buffers {
			if b != nil {
				p.catchUpFIFO(end, b)
			}
		}
	}
	for _, c := range t.cores {
		for _, l := range c.close(end) {
			leave(&l.subscriptions)
		}
	}
	for _, p := range all {
		for _, v := range slices.Concat(slices.Collect(maps.Values(p.held))...) {
			leave(&v.subscriptions)
			for _, l := range v.legs {
				leave(&l.subscriptions)
			}
		}
		for vl := range p.queued.All {
			for _, l := range p.lanes[vl].egress {
				leave(&l.subscriptions)
			}
		}
	}
}

// discard ends the way of a packet at an output.
func (t *Tracker) discard(e *sim.Event, p *port, id ID) {
	if p.Chip != nil {
		p.catchUp(e.Cycle)
		l := p.expiring
		p.expiring = nil
		if l != nil {
			l.from.uncount()
		} else {
			l = p.takeFirst(e.VL)
		}
		l.discard, l.discardedAt = e.Reason, e.Cycle
		p.lane(e.VL).setLevel(e.Level)
		return
	}
	v := &visit{packet: e.Packet, in: p.peer, sent: e.Packet.Sent, departure: p.departure(e.Cycle, e.VL), ended: true, drop: e.Reason, unsent: true}
	t.begin(id, v)
	t.leaves(p, v)
	p.occupy(e, e.Packet.Length, obstacle{flowOf(&e.Packet), heldWire})
	p.outbox.sent(v)
}

// overAge reports whether a packet was granted after its switch lifetime, and so never joins the egress queue.
// In a shared memory, lifetimes apply only in that queue.
func (t *Tracker) overAge(l *leg) bool {
	v, limit := l.from, l.out.Settings.Lifetimes.Switch
	return l.out.Chip.Organisation != sim.SharedMemory && limit > 0 && l.vl != units.VL15 && l.grantedAt > v.tail.Edge() && l.grantedAt >= v.head.Edge()+t.net.Clock.Cycles(limit)
}
