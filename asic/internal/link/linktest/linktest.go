// Package linktest sets up links for the tests of the engine's blocks.
package linktest

import (
	"slices"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/units"
)

// Clock makes a cycle a nanosecond.
const Clock = units.GHz

// Link returns a link with round numbers: a byte takes a cycle and the cable 10. It has two
// VLs and blocks of 64 bytes. An update is due for 4 blocks, or after 50 cycles for fewer.
func Link() sim.Link {
	return sim.Link{
		Rate: units.Rate{Bits: 8e9, Seconds: 1}, Cable: 10 * units.Nanosecond, VLs: 2, MTU: 256,
		CreditBlock: 64, UpdateBlocks: 4, UpdateTimeout: 50 * units.Nanosecond,
	}
}

// Settings returns a port's settings: input buffers of 512 bytes, egress queues of 1024, SL 1 on VL1, and equal shares.
func Settings() *sim.PortSettings {
	s := &sim.PortSettings{SL2VL: [16]units.VL{1: 1}, VLArb: sim.VLArb{Low: []sim.VLWeight{{VL: 0, Weight: 1}, {VL: 1, Weight: 1}}}}
	for vl := range s.Input {
		s.Input[vl], s.Egress[vl] = 512, 1024
	}
	return s
}

// Events collects what a group records.
type Events struct {
	recorders meter.Recorders
	list      []sim.Event
}

// Observe implements sim.Probe.
func (es *Events) Observe(e *sim.Event) { es.list = append(es.list, *e) }

// Of returns the events of one kind so far.
func (es *Events) Of(kind sim.Kind) []sim.Event {
	es.recorders.FlushEvents(es)
	return slices.DeleteFunc(slices.Clone(es.list), func(e sim.Event) bool { return e.Kind != kind })
}

// Cycles returns when the events of one kind have happened.
func (es *Events) Cycles(kind sim.Kind) (cycles []units.Cycle) {
	for _, e := range es.Of(kind) {
		cycles = append(cycles, e.Cycle)
	}
	return cycles
}

// NewGroup returns a group for a switch of so many ports, with room for a host on each.
func NewGroup(ports int, probing bool) (*link.Group, *Events) {
	g, events := new(link.Group), &Events{recorders: meter.NewRecorders(1)}
	g.Init(ports, 2*ports, 2*ports*sim.MaxDataVLs, &events.recorders.ByWorker[0], probing)
	return g, events
}

// Ends returns both ends of a link from a port of switch 0 to a host.
func Ends(l sim.Link, port units.Port) (atSwitch, atHost link.Config) {
	here, far := sim.End{Port: port}, sim.End{Node: sim.NodeID(port), Port: 1}
	atSwitch = link.Config{At: here, Far: far, Timing: link.NewTiming(l, Clock), Arbiter: crossbar.NewVLArbiter(Settings().VLArb)}
	atHost = atSwitch
	atHost.At, atHost.Far, atHost.IsHost = far, here, true
	return atSwitch, atHost
}

// Packet returns a sound unicast packet for LID 2.
func Packet(g *link.Group, vl units.VL, length units.Bytes) *link.Descriptor {
	d := g.Descriptors.Get()
	d.Value = link.Transit{OutVL: vl, Packet: packet.Packet{DLID: 2, VL: vl, SL: units.SL(vl), Length: length}}
	return d
}
