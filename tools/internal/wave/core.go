package wave

import (
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// A core draws what is particular to the organisation of one switch.
type core interface {
	// These add signals to the scope that is open.
	declareChip()
	declareInput(p *port)
	declareOutput(p *port)
	declareOutputLane(p *port, vl units.VL)
	// observe takes every event of the switch, whether or not its ports are drawn.
	observe(e *sim.Event)
}

// newCore returns nil for a switch of which only the links are known.
func (r *Recorder) newCore(node sim.NodeID, s *sim.Switch) core {
	b := buses{r, node}
	switch {
	case s.Model != "":
	case s.Organisation == sim.FlatCrossbar:
		return crossbar{b}
	case s.Organisation == sim.Tiled || s.Organisation == sim.BufferedCrosspoints:
		return newBuffered(b, s)
	case s.Organisation == sim.SharedMemory:
		return newSharedMemory(b, s)
	}
	return nil
}

// buses draws the signals that all cores have. It leaves out the ports that are not drawn.
type buses struct {
	*Recorder
	node sim.NodeID
}

// move is a packet's way through a switch.
type move struct {
	in, out     units.Port
	inVL, outVL units.VL
}

// moveOf returns that of a Request, Grant, Store or Free.
func moveOf(e *sim.Event) move {
	if e.Kind == sim.Store || e.Kind == sim.Free {
		return move{e.In, e.Port, e.Packet.VL, e.VL}
	}
	return move{e.Port, e.Out, e.VL, e.OutVL}
}

func (b buses) port(number units.Port) *port { return b.ports[sim.End{Node: b.node, Port: number}] }

// request raises a request, with 1, or takes it back, with -1.
func (b buses) request(m move, step int32) {
	if p := b.port(m.in); p != nil {
		b.count(p.lanes[m.inVL].asksFor, m.out, step)
	}
	if p := b.port(m.out); p != nil {
		b.count(p.lanes[m.outVL].askedBy, m.in, step)
	}
}

// read draws a transfer out of an input buffer.
func (b buses) read(m move, done units.Cycle) {
	if p := b.port(m.in); p != nil {
		b.countUntil(p.reads, m.out, done)
	}
}

// grant draws a Grant at an output that takes one packet at a time.
func (b buses) grant(e *sim.Event) {
	if p := b.port(e.Out); p != nil {
		b.vcd.set(p.lanes[e.OutVL].egress, number(e.Level))
		b.pulse(p.grant, e.Cycle)
		b.vcd.set(p.source, number(e.Port))
		b.pending.Push(e.Done.Tick(), change{signal: p.source})
	}
}

// egress draws the events other than Grant that give an egress queue's level in bytes.
func (b buses) egress(e *sim.Event) {
	if e.Kind != sim.Vacate && e.Kind != sim.Emit && e.Kind != sim.Discard {
		return
	}
	if p := b.port(e.Port); p != nil {
		b.vcd.set(p.lanes[e.VL].egress, number(e.Level))
	}
}

func (b buses) pulse(s *signal, now units.Cycle) {
	b.vcd.set(s, mask.Mask{1})
	b.pending.Push((now + 1).Tick(), change{signal: s})
}

// crossbar is the core in which a grant moves a packet all the way.
type crossbar struct{ buses }

func (crossbar) declareChip()                      {}
func (x crossbar) declareOutput(p *port)           { p.source = x.vcd.number("crossing_from") }
func (crossbar) declareInput(*port)                {}
func (crossbar) declareOutputLane(*port, units.VL) {}

func (x crossbar) observe(e *sim.Event) {
	switch e.Kind {
	case sim.Request:
		x.request(moveOf(e), 1)
	case sim.Grant:
		x.request(moveOf(e), -1)
		x.read(moveOf(e), e.Done)
		x.grant(e)
	default:
		x.egress(e)
	}
}
