package check

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// builtIn is the rules that all organisations of the built-in chip share: requests and their routes (route.go),
// transfers (transfer.go), the egress queues (egress.go) and aggregation (aggregation.go).
// Each organisation embeds it, and judges the events between a request and the egress queue itself.
type builtIn struct {
	*node
	chip    *sim.Switch
	all     *chips
	reads   [][]read // by input: its transfers that may be in progress
	outputs []output // by port
	engine  aggregator
}

// output is the core's side of an output port.
type output struct {
	busyUntil units.Cycle
	requests  map[path]*queue[*stay] // until their grants, which may come after they have left the input buffer
	egress    [16]egressQueue
}

// copies is how far the core has got with a stored packet. Only a multicast has more than one.
type copies struct {
	requests, read int
	lastOut        units.Port  // of the latest request
	askedAt        units.Cycle // of the latest request
	done           units.Cycle // when the copies that have been read are out of the input buffer
}

// path is an input, its VL and an output VL. The packets of a flow share one,
// so order on every path and every wire is order from end to end.
type path uint32

// chips is the state that spans the built-in chips of a network. It sees the events of all nodes.
type chips struct {
	*run
	lossyTrees map[uint16]bool // aggregation trees that have lost a segment
	overdue    []overAge       // in the order of their grants
}

func (c *chips) observe() {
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

func newBuiltIn(n *node, chip *sim.Switch, all *chips) *builtIn {
	x := &builtIn{node: n, chip: chip, all: all, reads: make([][]read, len(n.ports)), outputs: make([]output, len(n.ports))}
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
func (x *builtIn) egress() *egressQueue { return &x.outputs[x.event.Port].egress[x.event.VL] }

func (x *builtIn) observe(p *port) {
	switch e := x.event; e.Kind {
	case sim.Request:
		x.request(p)
	case sim.Vacate:
		x.egress().vacate()
	case sim.Emit:
		x.engine.emit(p)
		x.egress().takeRoom(e.VL)
		x.egress().packets.push(x.egress().emitted())
	case sim.Reset:
		x.engine.reset()
	case sim.Discard:
		if !x.discardOverAge() {
			x.egress().discard()
		}
	default:
		x.fail("organisation %s has no event %s", x.chip.Organisation, e.Kind)
	}
}

func (x *builtIn) transmit(*port) { x.egress().transmit() }

func (x *builtIn) leave(_ *port, s *stay) {
	switch e := x.event; {
	case e.Kind == sim.Drop && s.requests > 0:
		x.fail("it is dropped after asking for an output")
	case e.Kind == sim.Release && !x.fits(s):
		x.fail("it leaves the buffer with %d of %d copies read, the last done in cycle %d", s.read, s.requests, s.done)
	case e.Kind == sim.Absorb && s.requests > 0:
		x.fail("it also asked for an output")
	case e.Kind == sim.Absorb:
		x.engine.absorb()
	}
}

func (x *builtIn) fits(s *stay) bool {
	switch e := x.event; e.Kind {
	case sim.Request:
		return s.requests == 0 || e.Packet.DLID.Multicast() && s.askedAt == e.Cycle && s.lastOut < e.Out
	case sim.Release:
		return s.requests > 0 && s.read == s.requests && s.done == e.Cycle
	default:
		return s.requests == 0
	}
}

// waiting returns the packets that have asked for the event's output by the event's path.
func (x *builtIn) waiting() *queue[*stay] {
	e := x.event
	return entry(x.outputs[e.Out].requests, path(e.Port)<<16|path(e.VL)<<8|path(e.OutVL))
}

// entry returns a map's value for a key, which it makes if there is none.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	v := m[key]
	if v == nil {
		v = new(V)
		m[key] = v
	}
	return v
}

// request judges a request, and returns the stay of its packet, or nil after a failure.
func (x *builtIn) request(in *port) *stay {
	e := x.event
	s, out := in.stay(), x.port(e.Out)
	if s == nil || out == nil {
		return nil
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
	return s
}

// granted ends the request that a grant answers, and returns the stay of its packet, or fails.
func (x *builtIn) granted() *stay {
	e := x.event
	if x.port(e.Out) == nil {
		return nil
	}
	waiting := x.waiting()
	if waiting.empty() || (*waiting.front()).id != identify(&e.Packet) {
		x.fail("it is granted port %d without a request, or ahead of an earlier packet of its flow", e.Out)
		return nil
	}
	s := *waiting.front()
	waiting.pop()
	return s
}
