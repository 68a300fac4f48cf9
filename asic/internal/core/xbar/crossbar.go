// Package xbar is the core of an input-queued switch: packets wait in their input buffers, in virtual
// output queues or FIFOs, until the allocator gives them a turn on the crossbar.
package xbar

import (
	"math/bits"
	"unsafe"

	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/core/intake"
	"github.com/ibchip/ibchip/asic/internal/egress"
	"github.com/ibchip/ibchip/asic/internal/kernel"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/crossbar"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/prefetch"
	"github.com/ibchip/ibchip/internal/units"
)

// Crossbar implements core.Core.
type Crossbar struct {
	core.Switch
	calendar  *kernel.Calendar[link.Transit]
	outputs   []output
	lanes     []lane // the data lanes of all outputs, in one piece of memory
	datapath  uint32
	readPorts uint8
	probing   bool
	cabled    int // no port from this index on has a cable
	words     int // of a set of ports that are in use

	// An idle output whose requests all come from busy inputs is parked, so that it is
	// not looked at in every round, until one of the inputs that it awaits is readable.
	readable mask.Mask // inputs with a free read port
	idle     mask.Mask // outputs that are neither crossing nor reserving
	wanted   mask.Mask // every output with a request on an open VL is here or parked
	awaited  mask.Mask // inputs that a parked output waits for, or that are reserved
	parked   mask.Mask
	awaiting bool // awaited may have a member

	allocator *crossbar.Allocator
	guard     guard
	fifos     *intake.FIFOs // nil with virtual output queues
	copies    int           // multicast copies that have a request, if they fan out

	asked    mask.Mask      // while there are copies: the outputs that went to the allocator in this round
	crossing []link.Transit // by output: its packet, for the probe

	byIndex [256]*output // needs no bounds check
}

// output is one output of the crossbar.
type output struct {
	port  *egress.Port
	lanes *[16]lane // by data VL

	requested units.VLMask // VLs with a request
	offered   units.VLMask // to the VL arbiter, in the round that picked pickedVL
	pickedVL  units.VL
	partner   uint8 // the input that it is matched to
	reserving bool
	index     uint8
	reads     uint8 // transfers in progress from the input of this port

	bit uint64 // of its index, within a word of a set

	transfer transfer
	arbiter  crossbar.VLArbiter // a second copy of the port's VL tables
	*coldOutput
}

type coldOutput struct {
	vl15       lane
	voqs       [][]link.Queue   // by VL and input; made when a lane's two near queues are not enough
	original   *link.Descriptor // the multicast packet whose copy is crossing
	sharesRead bool             // with the transfer of another copy
}

// transfer is a packet on its way through the crossbar. It keeps no descriptor,
// since the packet's head may be at the next node before its tail has crossed.
type transfer struct {
	done   units.Cycle // Never if there is none
	length int32
	vl     units.VL // at the input
	copy   bool     // of a multicast packet
}

// lane is the virtual output queues of all inputs for one VL of an output. It fills one cache line.
type lane struct {
	requests mask.Mask // inputs whose queue is not empty
	egress   *egress.Lane
	near     [2]link.Queue // stand in for the queues of an even and an odd input, which would seldom be in the cache
	nearIn   [2]uint8
	askers   uint8 // members of requests
	watched  uint8 // the starvation guard looks at the first request from this input on
	passed   int32 // how far that request has been passed over
}

// New implements core.New.
func New(s core.Switch) (core.Core, error) {
	n, lanes := len(s.Ports), 0
	for i := range s.Ports {
		lanes += bits.OnesCount16(uint16(s.Ports[i].DataVLs))
	}
	c := &Crossbar{
		Switch: s, calendar: &s.Group.Calendar, outputs: make([]output, n), lanes: link.NewLanes[lane](lanes), words: (n + 63) / 64,
		datapath: uint32(s.Config.Datapath), readPorts: uint8(s.Config.ReadPorts), probing: s.Group.Probing,
		readable: mask.Below(n), idle: mask.Below(n), guard: newGuard(n),
	}
	for i := range c.outputs {
		p := &s.Ports[i]
		c.outputs[i] = output{
			port: p, index: p.Index, bit: 1 << (i & 63), lanes: link.TakeLanes(&c.lanes, bits.OnesCount16(uint16(p.DataVLs))),
			transfer: transfer{done: units.Never}, arbiter: p.Arbiter, coldOutput: &coldOutput{},
		}
		c.byIndex[i] = &c.outputs[i]
		for vl := range p.VLs.All {
			c.outputs[i].lane(vl).egress, c.cabled = p.Lane(vl), i+1
		}
	}
	if c.probing {
		c.crossing = make([]link.Transit, n)
	}
	if s.Config.FIFO {
		c.fifos, c.Ordered = intake.NewFIFOs(s, c.request), true
	}
	var err error
	c.allocator, err = crossbar.NewAllocator(crossbar.AllocatorConfig{
		Algorithm: s.Config.Allocator, Ports: n, Iterations: s.Config.Iterations, Seed: s.Seed, Node: int(s.Node),
		Since: func(in, out int, vl units.VL) units.Cycle { return c.outputs[out].voq(vl, uint8(in)).Front().Value.Due },
	})
	return c, err
}

func (o *output) lane(vl units.VL) *lane {
	if vl == units.VL15 {
		return &o.vl15
	}
	return &o.lanes[vl&15]
}

// voq returns the queue of an input that has a request.
func (o *output) voq(vl units.VL, in uint8) *link.Queue {
	if l := o.lane(vl); l.nearIn[in&1] == in && !l.near[in&1].Empty() {
		return &l.near[in&1]
	}
	return &o.voqs[vl][in]
}

// Visit implements core.Core.
func (c *Crossbar) Visit(visit func(*link.Transit)) {
	for i := range c.outputs {
		o := &c.outputs[i]
		for vl := range o.requested.All {
			for in := range o.lane(vl).requests.All {
				o.voq(vl, uint8(in)).Visit(visit)
			}
		}
	}
	c.fifos.Visit(visit)
}

// Waits implements core.Core.
func (c *Crossbar) Waits(in uint8, vl units.VL) (waits []sim.Lane) {
	for i := range c.outputs {
		o := &c.outputs[i]
		if o.transfer.done != units.Never && o.partner == in && o.transfer.vl == vl {
			return nil
		}
		for outVL := range o.requested.All {
			if o.lane(outVL).requests.Has(int(in)) && core.HoldsVL(o.voq(outVL, in), vl) {
				waits = append(waits, sim.Lane{End: o.port.At, VL: outVL})
			}
		}
	}
	return waits
}

// Restart implements core.Core.
func (c *Crossbar) Restart(now units.Cycle) { c.fifos.Restart(now) }

// Report implements core.Core.
func (c *Crossbar) Report(w meter.Window, ports []sim.PortStats) []sim.MemoryStats {
	c.fifos.Report(w, ports)
	return nil
}

// Prefetch implements core.Core.
func (c *Crossbar) Prefetch() byte {
	return prefetch.Head(c, unsafe.Offsetof(c.byIndex)+8*uintptr(c.cabled)) + c.allocator.Prefetch() + prefetch.Slice(c.outputs[:c.cabled]) + prefetch.Slice(c.lanes)
}
