// Package egress is the output side of a switch's ports: an egress queue for each VL, and the transmitter
// that empties them into the link. A core feeds the queues. Lifetimes and congestion marking are parts that a port may have.
package egress

import (
	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/internal/meter"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// Port is a port of a switch. Its input side is all in the link.Port.
type Port struct {
	link.Port
	lanes *[16]Lane // by data VL

	Open                            units.VLMask // VLs that the tables serve and whose queue has room for any packet
	Promised                        units.VLMask // VLs whose next room the core has set aside for a packet
	claimed                         units.VLMask // VLs whose next room is for the aggregation engine
	queued                          units.VLMask // VLs with a packet in the queue
	lastVL                          units.VL     // of the last data packet sent
	direct                          bool         // a lone packet with credit may pass its queue by
	watchesEntering, watchesLeaving bool         // it has hooks of that kind
	watchesVacating                 bool         // a probe or a Memory must hear of each vacate

	leaving  leaving
	entering *link.Descriptor // it has room, and joins its queue when it is due

	Lifetimes *Lifetimes // nil if packets may wait for ever

	*coldPort
}

type coldPort struct {
	ports     *Ports
	memory    Memory          // nil if the queues have their own
	readUntil units.Cycle     // that memory is still reading the last packet before this cycle
	distant   [16]units.Bytes // by VL: see AddDistant
	vl15      Lane
	onEnter   []func(now units.Cycle, t *link.Transit)
	onLeave   []func(now units.Cycle, t *link.Transit, sent bool)
	areas     [16]float64 // by VL: the egress queue's bytes, summed over the cycles up to the last rebase
}

// leaving is the room that the last packet sent still holds in its queue. Giving it
// back takes no step of its own, unless the VL is closed or a probe looks on.
type leaving struct {
	until   units.Cycle
	tail    units.Tick
	bytes   int32
	awaited bool // the release stage will give it back
}

// OnEnter has a function called for each packet that Accept gives room.
func (p *Port) OnEnter(f func(now units.Cycle, t *link.Transit)) {
	p.onEnter, p.watchesEntering = append(p.onEnter, f), true
}

// OnLeave has a function called for each packet that has left its queue, and is about to be sent or discarded. It still has its room.
func (p *Port) OnLeave(f func(now units.Cycle, t *link.Transit, sent bool)) {
	p.onLeave, p.watchesLeaving = append(p.onLeave, f), true
}

// Lane returns the lane of an operational VL.
func (p *Port) Lane(vl units.VL) *Lane {
	if vl == units.VL15 {
		return &p.vl15
	}
	return &p.lanes[vl&15]
}

// leavingBytes returns what the packet on the wire holds in a VL's queue at the end of a cycle.
func (p *Port) leavingBytes(now units.Cycle, vl units.VL) units.Bytes {
	return units.Bytes(p.leaving.bytes & -meter.OneIf[int32](p.leaving.until > now) & -meter.OneIf[int32](p.lastVL == vl))
}

// Level returns the bytes that are taken in a VL's queue.
func (p *Port) Level(now units.Cycle, vl units.VL) units.Bytes {
	return p.Lane(vl).room.Used() + p.leavingBytes(now, vl)
}

// OnWire returns the length of the data packet that is on the wire when a cycle starts, or 0.
func (p *Port) OnWire(now units.Cycle) units.Bytes {
	return units.Bytes(p.leaving.bytes & -meter.OneIf[int32](p.leaving.tail > now.Tick()))
}

// Entering returns the packet that Accept has given room, until it joins its queue. It is nil if there is none.
func (p *Port) Entering() *link.Transit {
	if p.entering == nil {
		return nil
	}
	return &p.entering.Value
}

// Accept gives a packet room in the queue of its OutVL, which must be OpenToCore. The packet joins the queue in
// cycle Due, which is after now, or is then discarded if it has a Drop. No other may be Entering.
func (p *Port) Accept(now units.Cycle, l *Lane, d *link.Descriptor) {
	t := &d.Value
	p.entering = d
	p.Group.Calendar.WakePort(t.Due, link.TransmitStage, p.Index)
	l.take(now, t.Length)
	leaving := p.leavingBytes(now, t.OutVL)
	l.peak = max(l.peak, int32(l.room.Used()+leaving))
	if !l.room.OpenBeside(leaving) || p.watchesEntering {
		p.accepted(now, t)
	}
}

func (p *Port) accepted(now units.Cycle, t *link.Transit) {
	p.closeIfFull(now, t.OutVL)
	for _, f := range p.onEnter {
		f(now, t)
	}
}

// Push puts a packet in the queue of its OutVL at once, before this cycle's transmit stage. The VL must be Open.
func (p *Port) Push(now units.Cycle, d *link.Descriptor) {
	p.Lane(d.Value.OutVL).take(now, d.Value.Length)
	if p.memory != nil {
		p.memory.Take(now, &d.Value)
	} else {
		p.closeIfFull(now, d.Value.OutVL)
	}
	p.Join(now, d)
	p.ports.pushed = append(p.ports.pushed, pushedLane{p, d.Value.OutVL})
	p.Group.Calendar.WakeNow(link.AllocateStage)
	p.EndClaim(now, d.Value.OutVL)
}

func (p *Port) join(now units.Cycle, d *link.Descriptor) {
	vl := d.Value.OutVL
	l := p.Lane(vl)
	if l.inQueue == 0 {
		l.queueCause = p.cause(vl)
	}
	l.addInQueue(now, 1)
	l.queue.Push(d)
	p.queued |= vl.Mask()
	if p.Lifetimes != nil {
		p.Lifetimes.joined(now, &d.Value)
	}
}

func (p *Port) first(vl units.VL) *link.Transit { return &p.Lane(vl).queue.Front().Value }

func (p *Port) dequeue(now units.Cycle, vl units.VL) *link.Descriptor {
	l := p.Lane(vl)
	l.addInQueue(now, -1)
	p.queued &^= units.VLMask(meter.OneIf[uint64](l.inQueue == 0) << (vl & 15))
	return l.queue.Pop()
}

// Release is the port's part of the release stage: the packet on the wire gives its room back, if that is due.
func (p *Port) Release(now units.Cycle) {
	if p.leaving.awaited {
		p.vacateWhenDue(now)
	}
}

func (p *Port) vacateWhenDue(now units.Cycle) {
	p.leaving.awaited = p.leaving.until > now
	if p.leaving.awaited {
		p.Group.Calendar.WakePort(p.leaving.until, link.ReleaseStage, p.Index)
		return
	}
	if p.memory != nil {
		p.memory.Vacate(now, p.Index)
	}
	p.reopenIfRoom(now, p.lastVL)
	if p.Group.Probing {
		p.Event(now, sim.Vacate, p.lastVL).Level = p.Level(now, p.lastVL)
	}
}

// Blocked reports whether a VL cannot send again until a packet leaves the input buffer at the far end.
// docs/timing.md gives the rule, under Deadlock. The cycles before now have been simulated.
func (p *Port) Blocked(now units.Cycle, vl units.VL, far *link.Port) bool {
	freedInTime := p.leavingBytes(now-1, vl) != 0 || p.Lifetimes != nil || p.NextOutage() != units.Never
	full := !p.Open.Has(vl) || p.memory != nil // there, a packet that waits has been refused
	return p.Stalled.Has(vl) && full && !freedInTime && p.Flow.Starved(vl, p.first(vl).Length, far.Flow)
}
