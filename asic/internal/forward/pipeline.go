package forward

import (
	"cmp"
	"unsafe"

	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// Agent is a part of a switch that packets can be addressed to, such as its aggregation engine.
type Agent interface {
	// Wants reports whether a packet is for the agent. It is asked only of packets that fail the quick checks of Receive.
	Wants(*link.Transit) bool
	// Take hands over a packet that has left the pipeline, and whose tail is in. It is still in its input buffer.
	Take(now units.Cycle, d *link.Descriptor)
}

// Pipeline takes packets from their header's arrival to the request stage.
type Pipeline struct {
	Tables
	ports           []egress.Port
	group           *link.Group
	latency         units.Cycle // from a header to its request
	storeAndForward bool
	probing         bool
	Received        int // packets so far

	adaptive *adaptive // nil if no table offers a choice
	Agent    Agent     // nil if there is none

	inputs [256]*link.Port // by port index; nil where the quick checks are never enough
	checks [256]*Checks    // by port number; nil where there is no cable

	rereads [][16]sim.Rereads // by input and VL; nil until a multicast packet has been read
}

// Init prepares the pipeline of a switch. checks has an entry for each port, which is nil if it has no cable.
func (p *Pipeline) Init(s *sim.Switch, ports []egress.Port, checks []*Checks, tieBreaks draw.Stream) {
	*p = Pipeline{
		Tables: newTables(s), ports: ports, group: ports[0].Group,
		latency: s.HeaderToRequest(), storeAndForward: s.StoreAndForward, probing: ports[0].Group.Probing,
	}
	copy(p.checks[1:], checks)
	if adapts(s) {
		p.adaptive = newAdaptive(p, tieBreaks)
	}
	for i, c := range checks {
		if c != nil && c.keysIn == nil && p.adaptive == nil {
			p.inputs[i] = &ports[i].Port
		}
	}
}

// Adapts reports whether packets choose their outputs, which makes the order of the inputs within a cycle matter.
func (p *Pipeline) Adapts() bool { return p.adaptive != nil }

// VL returns the VL on which the switch's own data packets of an SL leave a cabled port, or VL15 if they cannot.
func (p *Pipeline) VL(port uint8, sl units.SL) units.VL {
	return p.checks[port+1].vl(units.ManagementPort, sl)
}

// unusual is the flags of the packets that fail the quick checks.
const unusual = packet.BadCRC | packet.BadEnd | packet.BadLVer | packet.BadLength | packet.Collective | link.Lost

// Receive stores, checks and routes the packets whose headers have arrived, and empties their list.
func (p *Pipeline) Receive(now units.Cycle, packets *link.Queue) {
	for next := packets.Detach(); next != nil; {
		d := next
		next = d.Next()
		t := &d.Value
		p.Received++

		// What follows is receiveAny for a sound unicast packet that no rule touches. It saves 7% of the instructions of a whole run.
		number := p.Lookup(t.DLID)
		in, out := p.inputs[t.In], p.checks[number]
		if t.Flags&unusual != 0 || in == nil || !in.DataVLs.Has(t.VL) || t.Length > in.Timing.Longest || t.DLID == 0 ||
			out == nil || uint8(number-1) == t.In || t.Length > out.longestBySL[t.SL&15] {
			p.receiveAny(now, d)
			continue
		}
		t.Out, t.OutVL, t.Drop = uint8(number-1), out.sl2vl[t.SL&15], packet.NotDropped
		t.Wire = out.wireCycles(t)
		t.Due = p.leaves(now, t)
		in.CountUnicast(t)
		if !in.Flow.Store(now, t.VL, t.Length) {
			p.refuse(now, in, d)
			continue
		}
		if p.probing {
			in.ReceiveEvent(now, t)
		}
		t.Head -= in.Timing.ReceiveLatency
		if list := p.group.Calendar.List(t.Due, link.RequestStage); list != nil {
			list.Push(d)
		} else {
			p.group.Calendar.Schedule(t.Due, link.RequestStage, d)
		}
	}
}

func (p *Pipeline) receiveAny(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	in := &p.ports[t.In].Port
	in.Count(t)
	if !in.VLs.Has(t.VL) || t.Flags&link.Lost != 0 || !in.Flow.Store(now, t.VL, t.Length) {
		p.refuse(now, in, d)
		return
	}
	if p.probing {
		in.ReceiveEvent(now, t)
	}
	t.Head -= in.Timing.ReceiveLatency
	p.plan(now, in, t)
	p.group.Calendar.Schedule(t.Due, link.RequestStage, d)
}

// refuse drops a packet that has not been stored.
func (p *Pipeline) refuse(now units.Cycle, in *link.Port, d *link.Descriptor) {
	t := &d.Value
	if p.probing {
		in.ReceiveEvent(now, t)
	}
	in.Drop(now, t, cmp.Or(link.Damage(&t.Packet), malformed(in, t), link.Overrun(t.VL)), in)
	p.group.Descriptors.Put(d)
}

// leaves returns when a routed packet leaves the pipeline. Those times never decrease on one input.
func (p *Pipeline) leaves(now units.Cycle, t *link.Transit) units.Cycle {
	if p.storeAndForward {
		return t.Tail.Edge() + p.latency
	}
	// From a slower link, it waits until it can cross at the output's rate.
	return max(now+p.latency, t.Tail.Edge()+1-units.Cycle(t.Wire))
}

// plan decides where a stored packet goes, and when it leaves the pipeline.
func (p *Pipeline) plan(now units.Cycle, in *link.Port, t *link.Transit) {
	t.Out, t.Wire, t.Drop = t.In, 0, malformed(in, t)
	if t.Drop == packet.NotDropped {
		t.Drop = p.route(now, t)
	}
	t.Due = p.leaves(now, t)

	tail := t.Tail.Edge()
	if damage := link.Damage(&t.Packet); damage != packet.NotDropped {
		if t.Drop != packet.NotDropped || t.Due >= tail {
			t.Drop, t.Out = damage, t.In
		} else {
			// It asks for the core before the damage shows, so it can only be ended as bad.
			link.CountDrop(damage, &in.Counters, &in.Counters)
			t.Flags |= packet.BadEnd
		}
	}
	if t.Drop != packet.NotDropped {
		t.Due = max(t.Due, tail+1)
	} else if p.adaptive != nil {
		p.adaptive.routed(t)
	}
}

// route sets a packet's output and its time on that wire, or returns the reason to drop it.
func (p *Pipeline) route(now units.Cycle, t *link.Transit) (reason packet.Drop) {
	switch {
	case !p.checks[t.In+1].letsIn(t):
		return packet.DropPartitionIn
	case p.Agent != nil && p.Agent.Wants(t):
		t.Out = link.Local
		return packet.NotDropped
	case t.DLID == units.PermissiveLID:
		return packet.DropManagement
	case t.DLID.Multicast():
		return p.routeMulticast(t)
	}
	number := p.Lookup(t.DLID)
	if p.adaptive != nil {
		number = p.adaptive.choose(now, t, number)
	}
	switch {
	case number == units.ManagementPort:
		return packet.DropManagement
	case int(number) > len(p.ports):
		return packet.DropNoRoute
	case uint8(number-1) == t.In:
		return packet.DropLoop
	}
	t.Out = uint8(number - 1)
	t.OutVL, reason = p.checks[number].out(t)
	if reason == packet.NotDropped {
		t.Wire = p.checks[number].wireCycles(t)
	}
	return reason
}

// Diverted reports whether a packet that leaves the pipeline is for no output.
func Diverted(t *link.Transit) bool { return t.Drop != packet.NotDropped || t.Out == link.Local }

// Divert drops a Diverted packet, or gives it to the Agent.
func (p *Pipeline) Divert(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	if t.Drop == packet.NotDropped {
		p.Agent.Take(now, d)
		return
	}
	in := &p.ports[t.In]
	in.Flow.Free(now, t.VL, t.Length)
	in.Drop(now, t, t.Drop, &p.ports[t.Out].Port)
	p.group.Descriptors.Put(d)
}

// Prefetch loads the pipeline's tables into the processor's cache.
func (p *Pipeline) Prefetch() byte {
	const entriesPerPort = 64 // of a larger forwarding table, most would be loaded for nothing
	sum := prefetch.Head(p, unsafe.Offsetof(p.inputs)+8*uintptr(len(p.ports))) + prefetch.Slice(p.checks[:len(p.ports)])
	if len(p.lft) <= entriesPerPort*len(p.ports) {
		sum += prefetch.Slice(p.lft)
	}
	return sum
}
