package forward

import (
	"cmp"
	"iter"
	"math"

	"github.com/ibchip/ibchip/asic/internal/link"
	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// members yields the ports of a multicast packet's group, less its input: each port's index and checks.
func (p *Pipeline) members(t *link.Transit) iter.Seq2[uint8, *Checks] {
	return func(yield func(uint8, *Checks) bool) {
		for _, number := range p.mfts[t.Tables][t.DLID] {
			if index := uint8(number - 1); index != t.In && !yield(index, p.checks[number]) {
				return
			}
		}
	}
}

// routeMulticast times a packet by its fastest output. If no member takes it, it returns the first refusal.
func (p *Pipeline) routeMulticast(t *link.Transit) packet.Drop {
	t.Tables, t.Original = uint16(len(p.mfts)-1), nil
	wire, refusal := int32(math.MaxInt32), packet.NotDropped
	for index, checks := range p.members(t) {
		if _, reason := checks.out(t); reason == packet.NotDropped {
			wire = min(wire, checks.wireCycles(t))
		} else if refusal == packet.NotDropped {
			refusal, t.Out = reason, index
		}
	}
	if wire == math.MaxInt32 {
		return cmp.Or(refusal, packet.DropNoRoute)
	}
	t.Wire = wire
	return packet.NotDropped
}

// Copy makes a copy of a multicast packet for each member that takes it, and drops it for each that refuses.
// The original stays in its input buffer, and counts its Copies. There is at least one.
func (p *Pipeline) Copy(now units.Cycle, original *link.Descriptor, take func(units.Cycle, *link.Descriptor)) {
	t := &original.Value
	t.Copies = 0
	for index, checks := range p.members(t) {
		vl, reason := checks.out(t)
		if reason != packet.NotDropped {
			p.ports[t.In].Drop(now, t, reason, &p.ports[index].Port)
			continue
		}
		t.Copies++
		d := p.group.Descriptors.Get()
		c := &d.Value
		*c = *t
		c.Original, c.Out, c.OutVL, c.Wire = original, index, vl, checks.wireCycles(t)
		take(now, d)
	}
}

// CopyDone notes that a copy of a multicast packet has been read out of the input buffer. If one read feeds several
// copies, all but one of them have shared it. It reports whether that was the last copy, so that the buffer can be freed.
func (p *Pipeline) CopyDone(original *link.Descriptor, shared bool) bool {
	t := &original.Value
	if !shared {
		p.countReread(t, 1)
	}
	t.Copies--
	if t.Copies > 0 {
		return false
	}
	p.countReread(t, -1) // every packet needs one read
	p.group.Descriptors.Put(original)
	return true
}

func (p *Pipeline) countReread(t *link.Transit, n int64) {
	if p.rereads == nil {
		p.rereads = make([][16]sim.Rereads, len(p.ports))
	}
	r := &p.rereads[t.In][t.VL&15]
	r.Count, r.Bytes = r.Count+n, r.Bytes+units.Bytes(n)*t.Length
}

// Restart starts the measured window.
func (p *Pipeline) Restart() { clear(p.rereads) }

// Report adds the rereads of multicast packets to the ports' figures.
func (p *Pipeline) Report(ports []sim.PortStats) {
	for in, rereads := range p.rereads {
		for i := range ports[in].Lanes {
			lane := &ports[in].Lanes[i]
			lane.Rereads = rereads[lane.VL]
		}
	}
}
