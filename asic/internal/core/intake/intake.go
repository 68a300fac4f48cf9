// Package intake is the input side that cores share: packets leave the pipeline, may wait in a FIFO,
// raise their requests, and are read out of their input buffers.
package intake

import (
	"github.com/ibchip/ibchip/asic/internal/core"
	"github.com/ibchip/ibchip/asic/internal/forward"
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Request puts a unicast packet, or a copy of a multicast one, in a core's request queue.
type Request func(now units.Cycle, d *link.Descriptor)

// Intake is the inputs of a core in which each makes one transfer at a time. It has the Enqueue and the Prefetch of a core.Core.
type Intake struct {
	core.Switch
	Idle mask.Mask // inputs with no transfer in progress

	request Request
	fifos   *FIFOs         // nil with virtual output queues
	reads   []read         // by input
	read    []link.Transit // likewise: the packet, for the probe
}

// read is a transfer out of an input buffer. It keeps no descriptor, since the packet's head may be at the next node before it is done.
type read struct {
	done     units.Cycle
	length   units.Bytes
	original *link.Descriptor // of a multicast packet
	copies   uint8            // of that packet, which this read feeds
	vl       units.VL
}

// New returns the inputs of a switch. A packet that request gets has its Crossing set, and is Due when its tail is in.
func New(s core.Switch, request Request) *Intake {
	n := len(s.Ports)
	i := &Intake{Switch: s, Idle: mask.Below(n), request: request, reads: make([]read, n)}
	if s.Config.FIFO {
		i.fifos = NewFIFOs(s, i.raise)
	}
	if s.Group.Probing {
		i.read = make([]link.Transit, n)
	}
	return i
}

// BookWaits lets a core that tells more causes apart book the packets that share the wait of a FIFO's head.
func (i *Intake) BookWaits(wait Wait) {
	if i.fifos != nil {
		i.fifos.wait = wait
	}
}

// Enqueue implements core.Core.
func (i *Intake) Enqueue(now units.Cycle, packets *link.Queue) {
	i.Group.Calendar.WakeNow(link.AllocateStage)
	switch {
	case i.fifos != nil:
		i.fifos.Enqueue(now, packets)
	case i.Ordered:
		i.Group.InPortOrder(packets, mask.Mask{}, func(_ int, packets *link.Queue) { i.raiseAll(now, packets) })
	default:
		i.raiseAll(now, packets)
	}
}

func (i *Intake) raiseAll(now units.Cycle, packets *link.Queue) {
	for !packets.Empty() {
		i.raise(now, packets.Pop())
	}
}

func (i *Intake) raise(now units.Cycle, d *link.Descriptor) {
	t := &d.Value
	if forward.Diverted(t) {
		i.Pipeline.Divert(now, d)
		return
	}
	if t.DLID.Multicast() && t.Original == nil {
		i.Pipeline.Copy(now, d, i.raise)
		return
	}
	t.Crossing, t.Due = uint16(uint32(t.Length-1)/uint32(i.Config.Datapath)+1), t.Tail.Edge()
	i.request(now, d)
	if i.Group.Probing {
		e := i.Ports[t.In].PacketEvent(now, sim.Request, t)
		e.Out, e.OutVL = units.Port(t.Out+1), t.OutVL
	}
}

// Done returns when a transfer that starts now can end. The packet is Due when its tail is in the memory that it leaves.
func Done(now units.Cycle, t *link.Transit) units.Cycle {
	return max(now+units.Cycle(t.Crossing), t.Due+1)
}

// Read starts the transfer of a packet out of an idle input, or adds another copy to the transfer that has just started.
func (i *Intake) Read(t *link.Transit, done units.Cycle) {
	r := &i.reads[t.In]
	if !i.Idle.Has(int(t.In)) {
		r.copies++
		return
	}
	i.Idle.Clear(int(t.In))
	*r = read{done: done, length: t.Length, vl: t.VL}
	if t.DLID.Multicast() {
		r.original, r.copies = t.Original, 1
	}
	i.Group.Calendar.WakePort(done, link.ReleaseStage, t.In)
	if i.read != nil {
		i.read[t.In] = *t
	}
}

// EndRead is an input's part of the release stage. It reports whether a transfer has ended.
func (i *Intake) EndRead(now units.Cycle, in uint8) bool {
	r := &i.reads[in]
	if i.Idle.Has(int(in)) {
		return false
	}
	if r.done > now {
		i.Group.Calendar.WakePort(r.done, link.ReleaseStage, in)
		return false
	}
	i.Idle.Set(int(in))
	last := true
	for n := range r.copies {
		last = i.Pipeline.CopyDone(r.original, n > 0)
	}
	if !last {
		return true
	}
	i.Ports[in].Flow.Free(now, r.vl, r.length)
	if i.fifos != nil {
		i.fifos.HeadLeft(now, in, r.vl)
	}
	if i.read != nil {
		i.Ports[in].BufferEvent(now, sim.Release, &i.read[in])
	}
	return true
}

// Reading reports whether a packet is on its way out of an input buffer.
func (i *Intake) Reading(in uint8, vl units.VL) bool {
	return !i.Idle.Has(int(in)) && i.reads[in].vl == vl
}

// Visit calls visit for each packet that has not yet raised its request.
func (i *Intake) Visit(visit func(*link.Transit)) { i.fifos.Visit(visit) }

// Restart starts the measured window.
func (i *Intake) Restart(now units.Cycle) { i.fifos.Restart(now) }

// Report adds the waits behind the heads of FIFOs to the ports' figures.
func (i *Intake) Report(w meter.Window, ports []sim.PortStats) { i.fifos.Report(w, ports) }

// Prefetch implements core.Core. A packet touches only a few of such a core's many queues, so it loads nothing.
func (*Intake) Prefetch() byte { return 0 }
