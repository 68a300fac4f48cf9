package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// stay is a packet's time in an input buffer.
type stay struct {
	arrival          int64 // its place among the port's arrivals
	header, done     units.Cycle
	head, tail       units.Tick
	flags            packet.Flags // on arrival
	blocks           int64        // 0 if it was not stored
	vl               units.VL
	requests, grants int
	lastOut          units.Port // that it asked for
	askedAt          units.Cycle
	earlier          *stay // of the same packet in this buffer, which a forwarding loop has brought back
}

// crossbar is the books of a switch port's two sides of the crossbar.
type crossbar struct {
	reads     []units.Cycle // of the input: when its transfers are done
	busyUntil units.Cycle   // of the output, like the rest
	requests  map[path]*queue[*stay]
	egress    [16]queue[crossed]
	taken     [16]units.Bytes
	leaving   [16]units.Bytes // sent, and not yet vacated
	asked     [16]units.Bytes // requested, and not yet granted
	ageing    [16]ageing
}

// path is a way through the chip to one output. The packets of a flow share
// one, so order on every path and every wire is order from end to end.
type path uint32

func pathOf(e *sim.Event) path { return path(e.Port)<<16 | path(e.VL)<<8 | path(e.OutVL) }

type crossed struct {
	id            identity
	granted, done units.Cycle
	born          units.Cycle // from which its switch lifetime counts
	fecn          bool
}

// waiting returns the packets that have asked for this output by one path.
func (x *crossbar) waiting(way path) *queue[*stay] {
	q := x.requests[way]
	if q == nil {
		if x.requests == nil {
			x.requests = map[path]*queue[*stay]{}
		}
		q = &queue[*stay]{}
		x.requests[way] = q
	}
	return q
}

func (c *Checker) request(in *port) {
	e, chip := c.event, &c.network.Switches[c.event.Node]
	s, out := c.stay(in), c.port(e.Out)
	if s == nil || out == nil {
		return
	}
	from, dlid, vl := s.header, e.Packet.DLID, out.settings.SL2VL[e.Packet.SL]
	if chip.StoreAndForward {
		from = s.tail.Edge()
	}
	if e.VL == units.VL15 {
		vl = units.VL15
	}
	waiting := out.waiting(pathOf(e))
	switch {
	case s.blocks == 0:
		c.fail("it was never stored")
	case e.Cycle < from+chip.Pipeline:
		c.fail("it is ahead of the pipeline, which it leaves in cycle %d", from+chip.Pipeline)
	case out == in || !c.routed(in, s):
		c.fail("LID %d is not routed to port %d", dlid, e.Out)
	case e.OutVL != vl:
		c.fail("it asks for VL %d, and the table gives VL %d", e.OutVL, vl)
	case !waiting.empty() && (*waiting.back()).arrival >= s.arrival:
		c.fail("it asks for port %d twice, or out of order", e.Out)
	}
	waiting.push(s)
	s.requests, s.lastOut, s.askedAt = s.requests+1, e.Out, e.Cycle
	out.asked[vl] += e.Packet.Length
}

func (c *Checker) grant(in *port) {
	e, chip := c.event, &c.network.Switches[c.event.Node]
	s, out := c.stay(in), c.port(e.Out)
	if s == nil || out == nil {
		return
	}
	waiting := out.waiting(pathOf(e))
	if waiting.empty() || *waiting.front() != s {
		c.fail("it is granted port %d without a request, or ahead of an earlier packet of its flow", e.Out)
		return
	}
	waiting.pop()

	in.reads = append(slices.DeleteFunc(in.reads, func(done units.Cycle) bool { return done <= e.Cycle }), e.Done)
	out.taken[e.OutVL] += e.Packet.Length
	out.asked[e.OutVL] -= e.Packet.Length
	expired := c.expired(out, s)
	switch {
	case out.busyUntil > e.Cycle:
		c.fail("output %d carries another packet until cycle %d", e.Out, out.busyUntil)
	case len(in.reads) > chip.ReadPorts:
		c.fail("the input feeds %d outputs with %d read ports", len(in.reads), chip.ReadPorts)
	case expired && e.Done != e.Cycle+1:
		c.fail("it is over age, and holds the crossbar until cycle %d", e.Done)
	case !expired && units.Bytes(e.Done-e.Cycle)*chip.Datapath < e.Packet.Length:
		c.fail("it crosses in %d cycles, faster than the datapath", e.Done-e.Cycle)
	case e.Done <= s.tail.Edge():
		c.fail("it has crossed in cycle %d, and its tail is in at tick %d", e.Done, s.tail)
	case out.taken[e.OutVL] != e.Level || e.Level > out.settings.Egress[e.OutVL]:
		c.fail("the egress queue of port %d holds %d of %d bytes, and is said to hold %d",
			e.Out, out.taken[e.OutVL], out.settings.Egress[e.OutVL], e.Level)
	}
	out.busyUntil, s.done = e.Done, max(s.done, e.Done)
	s.grants++
	if expired {
		c.overdue = append(c.overdue, overAge{identify(&e.Packet), out, e.OutVL, e.Cycle + 1})
		return
	}
	out.egress[e.OutVL].push(crossed{identify(&e.Packet), e.Cycle, e.Done, s.head.Edge(), s.flags&packet.FECN != 0})
}

// first returns the event's packet at the front of its egress queue, or fails.
func (c *Checker) first(out *port) *crossed {
	egress := &out.egress[c.event.VL]
	if egress.empty() || egress.front().id != identify(&c.event.Packet) {
		c.fail("it is not at the front of the egress queue")
		return nil
	}
	return egress.front()
}

func (c *Checker) leaveEgress(out *port) {
	e, first := c.event, c.first(out)
	if first == nil {
		return
	}
	if e.Cycle <= first.granted || e.Tail <= first.done.Tick() {
		c.fail("the wire is ahead of the crossbar, which has it from cycle %d to %d", first.granted, first.done)
	}
	c.outlive(out)
	c.mark(out, first.fecn)
	out.egress[e.VL].pop()
	out.leaving[e.VL] += e.Packet.Length
}

func (c *Checker) vacate(out *port) {
	vl := c.event.VL
	out.taken[vl] -= out.leaving[vl]
	out.leaving[vl] = 0
	if out.taken[vl] != c.event.Level {
		c.fail("the egress queue holds %d bytes, and is said to hold %d", out.taken[vl], c.event.Level)
	}
}
