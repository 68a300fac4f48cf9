package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// crossbar is the core of the built-in chip: requests and grants, then the egress
// queues (egress.go), with routing (route.go) and aggregation (aggregation.go).
type crossbar struct {
	*node
	chip    *sim.Switch
	all     *crossbars
	reads   [][]units.Cycle // by input: when its transfers are done
	outputs []output        // by port
	engine  aggregator
}

// output is the crossbar's side of an output port.
type output struct {
	busyUntil units.Cycle
	requests  map[path]*queue[*stay]
	egress    [16]egressQueue
}

// copies is how far the crossbar has got with a stored packet. Only a multicast has more than one.
type copies struct {
	requests, grants int
	lastOut          units.Port  // of the latest request
	askedAt          units.Cycle // of the latest request
	done             units.Cycle // when all granted copies have crossed
}

// path is an input, its VL and an output VL. The packets of a flow share one,
// so order on every path and every wire is order from end to end.
type path uint32

// crossbars is the state that spans the crossbar cores of a network. It sees the events of all nodes.
type crossbars struct {
	*run
	lossyTrees map[uint16]bool // aggregation trees that have lost a segment
	overdue    []overAge       // in the order of their grants
}

func (c *crossbars) observe() {
	e := c.event
	if len(c.overdue) > 0 && c.overdue[0].due < e.Cycle {
		x := c.overdue[0]
		c.fail("packet %s:%d was granted over age, and not discarded in cycle %d", c.network.SourceName(int32(x.id.source)), x.id.seq, x.due)
	}
	if e.Kind == sim.Drop || e.Kind == sim.Discard {
		if s := e.Packet.Segment(); s != nil && s.Way != packet.Across {
			c.lossyTrees[s.Tree] = true
		}
	}
}

func newCrossbar(n *node, chip *sim.Switch, all *crossbars) *crossbar {
	x := &crossbar{node: n, chip: chip, all: all, reads: make([][]units.Cycle, len(n.ports)), outputs: make([]output, len(n.ports))}
	x.engine = aggregator{run: n.run, config: chip.Aggregator, lossy: all.lossyTrees, trees: map[uint16]*tree{}}
	for number, p := range n.ports {
		out := &x.outputs[number]
		out.requests = map[path]*queue[*stay]{}
		for vl := range out.egress {
			out.egress[vl].port = p
		}
	}
	return x
}

// egress returns the egress queue at which an event of an output happened.
func (x *crossbar) egress() *egressQueue { return &x.outputs[x.event.Port].egress[x.event.VL] }

func (x *crossbar) observe(p *port) {
	switch x.event.Kind {
	case sim.Request:
		x.request(p)
	case sim.Grant:
		x.grant(p)
	case sim.Vacate:
		x.egress().vacate()
	case sim.Emit:
		x.engine.emit(p)
		x.egress().emit()
	default:
		if !x.discardOverAge() {
			x.egress().discard()
		}
	}
}

func (x *crossbar) transmit(*port) { x.egress().transmit() }

func (x *crossbar) leave(_ *port, s *stay) {
	switch e := x.event; {
	case e.Kind == sim.Drop && s.requests > 0:
		x.fail("it is dropped after asking for the crossbar")
	case e.Kind == sim.Release && !x.fits(s):
		x.fail("it leaves the buffer with %d of %d copies granted, the last done in cycle %d", s.grants, s.requests, s.done)
	case e.Kind == sim.Absorb && s.requests > 0:
		x.fail("it also asked for the crossbar")
	case e.Kind == sim.Absorb:
		x.engine.absorb()
	}
}

func (x *crossbar) fits(s *stay) bool {
	switch e := x.event; e.Kind {
	case sim.Request:
		return s.requests == 0 || e.Packet.DLID.Multicast() && s.askedAt == e.Cycle && s.lastOut < e.Out
	case sim.Grant:
		return x.port(e.Out) != nil && !x.waiting().empty() && *x.waiting().front() == s
	case sim.Release:
		return s.requests > 0 && s.grants == s.requests && s.done == e.Cycle
	default:
		return s.requests == 0
	}
}

// waiting returns the packets that have asked for the event's output by the event's path.
func (x *crossbar) waiting() *queue[*stay] {
	e := x.event
	requests, way := x.outputs[e.Out].requests, path(e.Port)<<16|path(e.VL)<<8|path(e.OutVL)
	q := requests[way]
	if q == nil {
		q = &queue[*stay]{}
		requests[way] = q
	}
	return q
}

func (x *crossbar) request(in *port) {
	e := x.event
	s, out := in.stay(), x.port(e.Out)
	if s == nil || out == nil {
		return
	}
	ready, vl := s.header+x.chip.Pipeline, out.Settings.VL(in.At.Port, e.Packet.SL)
	if x.chip.StoreAndForward {
		ready = s.tail.Edge() + x.chip.Pipeline
	}
	if e.VL == units.VL15 {
		vl = units.VL15
	}
	waiting := x.waiting()
	switch {
	case s.blocks == 0:
		x.fail("it was never stored")
	case e.Cycle < ready:
		x.fail("it is ahead of the pipeline, which it leaves in cycle %d", ready)
	case out == in || !x.routed(in, s):
		x.fail("LID %d is not routed to port %d", e.Packet.DLID, e.Out)
	case e.OutVL != vl:
		x.fail("it asks for VL %d, and the table gives VL %d", e.OutVL, vl)
	case !waiting.empty() && (*waiting.back()).arrival >= s.arrival:
		x.fail("it asks for port %d twice, or out of order", e.Out)
	}
	waiting.push(s)
	s.requests, s.lastOut, s.askedAt = s.requests+1, e.Out, e.Cycle
	x.outputs[e.Out].egress[vl].requested += e.Packet.Length
}

func (x *crossbar) grant(in *port) {
	e := x.event
	s := in.stay()
	if s == nil || x.port(e.Out) == nil {
		return
	}
	if !x.fits(s) {
		x.fail("it is granted port %d without a request, or ahead of an earlier packet of its flow", e.Out)
		return
	}
	x.waiting().pop()

	out, q := &x.outputs[e.Out], &x.outputs[e.Out].egress[e.OutVL]
	x.reads[e.Port] = append(slices.DeleteFunc(x.reads[e.Port], func(done units.Cycle) bool { return done <= e.Cycle }), e.Done)
	q.taken += e.Packet.Length
	q.requested -= e.Packet.Length
	lifetime := q.Settings.Lifetimes.Switch
	expired := lifetime > 0 && e.OutVL != units.VL15 && e.Cycle > s.tail.Edge() && e.Cycle >= s.head.Edge()+x.network.Clock.Cycles(lifetime)
	switch {
	case out.busyUntil > e.Cycle:
		x.fail("output %d carries another packet until cycle %d", e.Out, out.busyUntil)
	case len(x.reads[e.Port]) > x.chip.ReadPorts:
		x.fail("the input feeds %d outputs with %d read ports", len(x.reads[e.Port]), x.chip.ReadPorts)
	case expired && e.Done != e.Cycle+1:
		x.fail("it is over age, and holds the crossbar until cycle %d", e.Done)
	case !expired && units.Bytes(e.Done-e.Cycle)*x.chip.Datapath < e.Packet.Length:
		x.fail("it crosses in %d cycles, faster than the datapath", e.Done-e.Cycle)
	case e.Done <= s.tail.Edge():
		x.fail("it has crossed in cycle %d, and its tail is in at tick %d", e.Done, s.tail)
	case q.taken != e.Level || e.Level > q.Settings.Egress[e.OutVL]:
		x.fail("the egress queue of port %d holds %d of %d bytes, and is said to hold %d", e.Out, q.taken, q.Settings.Egress[e.OutVL], e.Level)
	}
	out.busyUntil, s.done = e.Done, max(s.done, e.Done)
	s.grants++
	if expired {
		x.all.overdue = append(x.all.overdue, overAge{identify(&e.Packet), q.port, e.OutVL, e.Cycle + 1})
		return
	}
	q.packets.push(queued{identify(&e.Packet), e.Cycle, e.Done, s.head.Edge(), s.flags&packet.FECN != 0})
}

// overAge is a packet that was granted after its switch lifetime, and so never joins the egress queue.
type overAge struct {
	id  identity
	out *port
	vl  units.VL
	due units.Cycle
}

// discardOverAge judges the discard of such a packet, which comes before any other of its output. It reports whether one was due.
func (x *crossbar) discardOverAge() bool {
	e, q := x.event, x.egress()
	i := slices.IndexFunc(x.all.overdue, func(o overAge) bool { return o.out == q.port && o.due == e.Cycle })
	if i < 0 {
		return false
	}
	if o := x.all.overdue[i]; o.id != identify(&e.Packet) || o.vl != e.VL {
		x.fail("it is not the packet that was granted over age")
	} else if e.Reason != packet.DropSwitchLifetime {
		x.fail("it is discarded for %s, and was granted over age", e.Reason)
	}
	q.free(e.Packet.Length)
	x.all.overdue = slices.Delete(x.all.overdue, i, i+1)
	return true
}
