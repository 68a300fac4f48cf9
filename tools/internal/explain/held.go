package explain

import (
	"cmp"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/asic/sim/packet"
	"github.com/ibchip/ibchip/internal/units"
)

// held is the packets in an input's buffers. A name nearly always has one visit. But while a
// multicast tree is replaced, a packet may come by the old tree and again by the new one.
type held map[ID][]*visit // in order of arrival

func (h held) add(id ID, v *visit) { h[id] = append(h[id], v) }

func (h held) remove(id ID, v *visit) {
	h[id] = slices.DeleteFunc(h[id], func(other *visit) bool { return other == v })
	if len(h[id]) == 0 {
		delete(h, id)
	}
}

// subject returns the visit that an event at this input is about.
func (h held) subject(e *sim.Event, id ID) *visit {
	visits := h[id]
	first, last := visits[0], visits[len(visits)-1]
	if first == last {
		return first
	}
	var fits func(v *visit) bool
	switch {
	case e.Kind == sim.Release:
		return slices.MinFunc(visits, func(a, b *visit) int { return cmp.Compare(a.crossedAt(), b.crossedAt()) })
	case e.Kind == sim.Drop && (last.in.Chip == nil || last.lost || slices.Contains(noRoom, e.Reason)):
		return last // it is dropped as it arrives
	case e.Kind == sim.Grant:
		fits = func(v *visit) bool {
			return slices.ContainsFunc(v.legs, func(l *leg) bool { return l.out.At.Port == e.Out && l.grantedAt == units.Never })
		}
	case e.Kind == sim.Drop && slices.ContainsFunc(visits, dueToDrop(e.Cycle)):
		fits = dueToDrop(e.Cycle)
	default: // the copies of one visit are requested, or refused, in one cycle
		fits = func(v *visit) bool { return !v.dropping && (len(v.legs) == 0 || v.legs[0].requestedAt == e.Cycle) }
	}
	return visits[slices.IndexFunc(visits, fits)]
}

var noRoom = []packet.Drop{packet.DropOverrun, packet.DropVL15Full}

func dueToDrop(now units.Cycle) func(*visit) bool {
	return func(v *visit) bool { return v.dropping && max(v.routedAt, v.tail.Edge()+1) <= now }
}
