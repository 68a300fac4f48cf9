// Package explain follows packets from hop to hop through a run's events, and
// says what each waited for and who was in its way. It keeps only the packets
// that are in flight and those that it will report.
package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/closedform"
	"github.com/ibchip/ibchip/internal/units"
	"github.com/ibchip/ibchip/serdes"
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
}

// visit is a packet's way over one link and its stay at the node behind it.
type visit struct {
	packet    packet.Packet
	via       *leg       // by which it left the switch before, or else
	departure *departure // how it left its sender
	in        *port
	sent      units.Tick
	emitted   bool        // it crossed no link: an engine made it, for the output in
	unsent    bool        // its host discarded it
	replays   units.Tick  // by which its tail is late
	late      units.Cycle // what they cost it

	arrived    bool
	lost       bool // it takes no buffer
	counted    bool // in the depth of out
	head, tail units.Tick
	routedAt   units.Cycle // when it leaves the pipeline
	routable   bool
	dropping   bool  // it will be dropped whole when it leaves the pipeline
	out        *port // nil unless it is unicast and routable
	forHead    account
	seats      [2]seat
	legs       []*leg
	refusals   []packet.Drop // of multicast copies
	refusedAt  units.Cycle

	ended    bool // delivered, absorbed, or dropped for the reason below
	absorbed bool
	endAt    units.Tick
	drop     packet.Drop
}

// leg is the way of a packet, or of one multicast copy, through a switch to an output.
type leg struct {
	from                             *visit
	out                              *port
	vl                               units.VL
	requestedAt, grantedAt, queuedAt units.Cycle
	crossedAt                        units.Cycle
	forGrant, forWire                account
	seats                            [2]seat
	next                             *visit
	discard                          packet.Drop
	discardedAt                      units.Cycle
}

// alarm is a change at an input that no event announces: a packet joins its FIFO, or a multicast copy has crossed.
type alarm struct {
	at    units.Cycle
	in    *port
	joins *visit
}

// Tracker is the probe that gathers explanations.
type Tracker struct {
	net      *sim.Network
	options  Options
	ports    [][]*port // by node and port; nil where there is no link
	alarms   []alarm   // in order of time
	inWindow bool
	worst    []*visit // the slowest first
	followed map[ID]*visit
	sent     map[int32]int64 // packets, by source
}

// New returns a tracker for one run of a network. It needs the crossbar's events, which only the built-in chip reports.
func New(n *sim.Network, o Options) (*Tracker, error) {
	t := &Tracker{net: n, options: o, followed: map[ID]*visit{}, sent: map[int32]int64{}}
	for i := range n.Switches {
		if s := &n.Switches[i]; s.Model != "" {
			return nil, fmt.Errorf("waits can be explained only in the built-in chip, and %s is the model %q", s.Name, s.Model)
		}
		t.ports = append(t.ports, make([]*port, len(n.Switches[i].Ports)+1))
	}
	for range n.Hosts {
		t.ports = append(t.ports, make([]*port, 2))
	}
	outages := n.OutagesByLink()
	for i := range n.Links {
		l := &n.Links[i]
		var ends [2]port
		for j, at := range l.Ends {
			ends[j] = port{at: at, link: l, settings: n.Settings(at), peer: &ends[1-j], wire: serdes.NewWire(l.Rate, n.Clock)}
			ends[j].held, ends[j].outages = held{}, outages[i]
			if n.IsSwitch(at.Node) {
				ends[j].chip = &n.Switches[at.Node]
			}
			t.ports[at.Node][at.Port] = &ends[j]
		}
	}
	for _, id := range o.Follow {
		t.followed[id] = nil
	}
	return t, nil
}

// Observe implements sim.Probe.
func (t *Tracker) Observe(e *sim.Event) {
	t.ring(e.Cycle)
	p, id := t.ports[e.Node][e.Port], ID{e.Packet.Source, e.Packet.Seq}
	switch e.Kind {
	case sim.Receive:
		t.receive(e, p, id)
	case sim.Request:
		t.request(e, p, p.held.subject(e, id))
	case sim.Grant:
		t.grant(e, p, p.held.subject(e, id))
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
		p.settle(e.Cycle)
		p.occupy(e, updateLength, obstacle{role: creditUpdate})
		p.advertise(e)
	case sim.Vacate:
		p.settle(e.Cycle)
		p.lane(e.VL).setLevel(e.Level)
	}
}

func (t *Tracker) set(a alarm) {
	i, _ := slices.BinarySearchFunc(t.alarms, a.at, func(b alarm, at units.Cycle) int {
		return cmp.Or(cmp.Compare(b.at, at), -1)
	})
	t.alarms = slices.Insert(t.alarms, i, a)
}

func (t *Tracker) ring(now units.Cycle) {
	for len(t.alarms) > 0 && t.alarms[0].at <= now {
		a := t.alarms[0]
		t.alarms[0], t.alarms = alarm{}, t.alarms[1:]
		if a.joins == nil {
			a.in.settleRequests(a.at)
		} else if !a.joins.ended {
			a.in.joinFIFO(a.at, a.joins)
		}
	}
}

func (t *Tracker) transmit(e *sim.Event, p *port, id ID) {
	v := &visit{packet: e.Packet, in: p.peer, sent: e.Head}
	if p.chip != nil {
		p.settle(e.Cycle)
		v.via = p.dequeue(e)
		v.via.next = v
	} else {
		v.departure = p.departure(e)
		t.begin(id, v)
	}
	v.replays = p.occupy(e, e.Packet.Length, obstacle{flowOf(&e.Packet), heldWire})
	p.depth.lastLength, p.depth.lastTail = e.Packet.Length, e.Tail
	p.flying = append(p.flying, v)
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
	if p.chip == nil {
		v.late = v.replays.Cycle()
		return
	}
	wire, pipeline := t.route(e.Cycle, v), closedform.ChipOf(t.net.Clock, p.chip).HeaderToGrant()
	leaves := func(tail units.Tick) units.Cycle {
		if p.chip.StoreAndForward {
			return tail.Edge() + pipeline
		}
		return max(e.Cycle+pipeline, tail.Edge()+1-wire)
	}
	v.routedAt = leaves(e.Tail)
	v.late = v.routedAt - leaves(e.Tail-v.replays)
	v.dropping = !v.routable && !v.forEngine() || v.doomed(e.Packet.Flags)
	v.counted = v.out != nil && !v.dropping
	if v.counted {
		v.out.depth.routed += e.Packet.Length
	}
	if p.chip.FIFO && v.routable {
		t.set(alarm{v.routedAt, p, v})
	}
}

func (t *Tracker) request(e *sim.Event, p *port, v *visit) {
	l := &leg{from: v, out: t.ports[e.Node][e.Out], vl: e.OutVL, requestedAt: e.Cycle, grantedAt: units.Never, queuedAt: units.Never, crossedAt: units.Never}
	v.legs = append(v.legs, l)
	p.request(e.Cycle, l.out, l.vl).seat(&l.seats, &l.forGrant)
	if p.chip.FIFO && len(v.legs) == 1 {
		p.leaveFIFO(e.Cycle, v)
		p.setHead(e.Cycle, p.buffer(e.VL), v)
	}
}

func (t *Tracker) grant(e *sim.Event, p *port, v *visit) {
	out := t.ports[e.Node][e.Out]
	l := v.legs[slices.IndexFunc(v.legs, func(l *leg) bool { return l.out == out })]
	p.settleRequests(e.Cycle)
	leave(&l.seats)
	l.grantedAt, l.crossedAt, l.queuedAt = e.Cycle, e.Done, max(e.Cycle+1, e.Done+1-out.wireCycles(e.Packet.Length))

	x, lane := transfer{flowOf(&e.Packet), e.Done}, out.lane(l.vl)
	p.reading, out.crossing, lane.granted = append(p.reading, x), x, x.flow
	if t.overAge(l) {
		l.queuedAt, out.expiring = e.Cycle+1, l
	} else {
		out.entering = l
	}
	lane.setLevel(e.Level)
	if len(v.legs) > 1 {
		t.set(alarm{at: e.Done, in: p})
	}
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
		p.settleRequests(e.Cycle)
		if p.chip.FIFO {
			p.setHead(e.Cycle, p.buffer(e.VL), nil)
		}
	case sim.Absorb:
		v.ended, v.absorbed, v.endAt = true, true, e.Cycle.Tick()
	case sim.Drop:
		v.uncount()
		p.leaveFIFO(e.Cycle, v)
		v.ended, v.endAt, v.drop, v.forHead = true, e.Cycle.Tick(), e.Reason, account{}
	default:
		v.ended, v.endAt = true, e.Tail
		if e.Cycle >= t.options.Window {
			t.startWindow()
		}
		t.rank(v)
	}
}

// startWindow forgets the warm-up, whose packets count only if the run ends within it.
func (t *Tracker) startWindow() {
	if !t.inWindow {
		t.inWindow, t.worst = true, nil
	}
}

func (v *visit) latency() units.Tick { return v.endAt - v.packet.Sent }

// rank keeps a delivered packet if it is among the slowest. Of equals, the earlier stays.
func (t *Tracker) rank(v *visit) {
	i, _ := slices.BinarySearchFunc(t.worst, v.latency(), func(w *visit, latency units.Tick) int {
		return cmp.Or(cmp.Compare(latency, w.latency()), -1)
	})
	if i < t.options.Worst {
		t.worst = slices.Insert(t.worst[:min(len(t.worst), t.options.Worst-1)], i, v)
	}
}

// close brings the accounts of the packets that still wait up to the end of the run.
func (t *Tracker) close(end units.Cycle) {
	t.ring(end - 1)
	all := slices.DeleteFunc(slices.Concat(t.ports...), func(p *port) bool { return p == nil || p.chip == nil })
	for _, p := range all {
		p.settle(end)
		p.settleRequests(end)
		for _, b := range p.buffers {
			if b != nil {
				p.settleFIFO(end, b)
			}
		}
	}
	for _, p := range all {
		for _, v := range slices.Concat(slices.Collect(maps.Values(p.held))...) {
			leave(&v.seats)
			for _, l := range v.legs {
				leave(&l.seats)
			}
		}
		for vl := range p.queued.All {
			for _, l := range p.lanes[vl].egress {
				leave(&l.seats)
			}
		}
	}
}
