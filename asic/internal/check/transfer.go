package check

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// read is a transfer out of an input buffer.
type read struct {
	packet      *stay
	start, done units.Cycle
}

// read judges the event as a transfer out of an input that has so many read ports. If reads fan out, the copies of
// a packet that start and end together are one transfer. It reports whether the event starts a new one.
func (x *builtIn) read(in units.Port, s *stay, readPorts int, fansOut bool) bool {
	e := x.event
	s.read, s.done = s.read+1, max(s.done, e.Done)
	this := read{s, e.Cycle, e.Done}
	if fansOut && slices.Contains(x.reads[in], this) {
		return false
	}
	x.reads[in] = append(slices.DeleteFunc(x.reads[in], func(r read) bool { return r.done <= e.Cycle }), this)
	if len(x.reads[in]) > readPorts {
		x.fail("input %d makes %d transfers with %d read ports", in, len(x.reads[in]), readPorts)
	}
	return true
}

// checkTransfer judges the length of the event's transfer, whose packet is whole at its source in a given cycle.
func (x *builtIn) checkTransfer(whole units.Cycle) {
	switch e := x.event; {
	case units.Bytes(e.Done-e.Cycle)*x.chip.Datapath < e.Packet.Length:
		x.fail("it crosses in %d cycles, faster than the datapath", e.Done-e.Cycle)
	case e.Done <= whole:
		x.fail("it has crossed in cycle %d, and its tail reaches the start of that transfer in cycle %d", e.Done, whole)
	}
}

// carry judges a grant as the one transfer that an output can take at a time, into an egress queue of a fixed size.
func (x *builtIn) carry(s *stay, whole units.Cycle) {
	e := x.event
	out, q := &x.outputs[e.Out], &x.outputs[e.Out].egress[e.OutVL]
	if out.busyUntil > e.Cycle {
		x.fail("output %d carries another packet until cycle %d", e.Out, out.busyUntil)
	}
	out.busyUntil = e.Done
	if x.isOverAge(s) {
		if e.Done != e.Cycle+1 {
			x.fail("it is over age, and its transfer lasts until cycle %d", e.Done)
		}
		x.all.overdue = append(x.all.overdue, overAge{s.id, q.port, e.OutVL, e.Cycle + 1})
	} else {
		x.checkTransfer(whole)
		q.packets.push(q.granted(s))
	}
	q.requested -= e.Packet.Length
	q.takeRoom(e.OutVL)
	x.engine.coreTookRoom(q.port, e.OutVL)
}

// overAge is a packet that was granted after its switch lifetime, and so never joins the egress queue.
type overAge struct {
	id  identity
	out *port
	vl  units.VL
	due units.Cycle
}

// isOverAge reports whether the packet of a grant is such a one.
func (x *builtIn) isOverAge(s *stay) bool {
	e := x.event
	lifetime := x.ports[e.Out].Settings.Lifetimes.Switch
	return lifetime > 0 && e.OutVL != units.VL15 && e.Cycle > s.tail.Edge() && e.Cycle >= s.head.Edge()+x.network.Clock.Cycles(lifetime)
}

// discardOverAge judges the discard of such a packet, which comes before any other of its output. It reports whether one was due.
func (x *builtIn) discardOverAge() bool {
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
