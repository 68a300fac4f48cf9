package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

// round is one round of allocation.
type round struct {
	*chip
	n        int
	readable []bool // by input, at the start of the round
	matched  []bool // by input
	partner  []int  // by output: its input, or none
}

// allocationRound reports whether it made a match.
func (c *chip) allocationRound() bool {
	picks := false
	each(c.outputs, func(o *output) {
		if o.crossing == nil && !o.reserving {
			o.pickVL()
		}
		picks = picks || o.picked != nil
	})
	if !picks {
		return false
	}
	n := len(c.Ports)
	r := &round{chip: c, n: n, readable: make([]bool, n), matched: make([]bool, n), partner: slices.Repeat([]int{none}, n)}
	for in := range n {
		r.readable[in] = c.canRead(in)
	}
	r.matchReservations()
	allocators[c.Allocator](r)
	for out, in := range r.partner {
		if in != none {
			r.grant(c.outputs[out], in)
		}
	}
	return slices.Contains(r.matched, true)
}

func (c *chip) canRead(in int) bool {
	return c.inputs[in] != nil && c.inputs[in].transfers < c.ReadPorts
}

func (o *output) reserves(in int) bool { return o != nil && o.reserving && o.picked.watched == in }

// overdue reports whether the input that a queue protects has been passed over so often that it gets a reservation.
func (c *chip) overdue(q *queue) bool {
	step := 3 * len(c.Ports)
	if q.passed < step {
		return false
	}
	threshold := step
	for _, o := range c.outputs {
		if o.reserves(q.watched) {
			threshold += step
		}
	}
	return q.passed >= threshold
}

func (o *output) pickVL() {
	c := o.chip
	o.offered, o.picked = vlSet{}, nil
	for _, q := range o.queues {
		if q.waiting > 0 && o.open(q) {
			readable := func(in int) bool { return q.requestedBy(in) && c.canRead(in) }
			o.offered[q.vl] = firstFrom(0, len(c.Ports), readable) != none || c.overdue(q)
		}
	}
	switch {
	case o.offered[units.VL15]:
		o.picked = o.queue(units.VL15)
	case o.offered != vlSet{}:
		o.choice = o.crossbarArbiter.pick(o.offered)
		o.picked = o.queue(o.choice.vl)
	default:
		return
	}
	o.reserving = c.overdue(o.picked)
}

func (r *round) match(in, out int) { r.matched[in], r.partner[out] = true, in }

func (r *round) matchReservations() {
	if !slices.ContainsFunc(r.outputs, func(o *output) bool { return o != nil && o.reserving }) {
		return
	}
	for in, input := range r.inputs {
		if !r.readable[in] {
			continue
		}
		if out := firstFrom(input.reservationPointer, r.n, func(out int) bool { return r.outputs[out].reserves(in) }); out != none {
			r.match(in, out)
			input.reservationPointer = (out + 1) % r.n
		}
	}
}

func (r *round) grant(o *output, in int) {
	q, now := o.picked, r.e.now
	for _, other := range o.queues {
		if other == q {
			r.guard(q, in)
		} else if !o.reserving && other.waiting > 0 && o.open(other) && !o.offered[other.vl] {
			r.guard(other, none)
		}
	}
	t := q.requests[in][0]
	q.requests[in] = q.requests[in][1:]
	q.waiting--
	length := t.packet.Length
	if q.vl != units.VL15 {
		o.crossbarArbiter.charge(o.choice, length)
	}
	q.taken += length
	if q.taken > o.settings.Egress[q.vl] {
		o.fail(q.vl, "the egress queue overflows with %d bytes", q.taken)
	}
	t.done = max(now+r.cross(length), edge(t.tail)+1)
	t.egress = max(now+1, t.done+1-o.wireCycles(length))
	t.overAge = o.overAge(t)
	if t.overAge {
		t.done, t.egress = now+1, now+1
	}
	t.from.transfers++
	o.crossing, o.granted, o.picked, o.reserving = t, append(o.granted, t), nil, false
	t.from.emit(sim.Grant, t.packet.VL, sim.Event{Packet: t.packet, Out: o.Port, OutVL: q.vl, Done: t.done, Level: q.taken})
}

// guard updates the starvation guard of q, in which the request of an input, or none, is granted.
func (r *round) guard(q *queue, granted int) {
	q.watched = firstFrom(q.watched, r.n, q.requestedBy)
	switch {
	case q.watched == granted:
		q.watched, q.passed = (granted+1)%r.n, 0
	case r.readable[q.watched] && !r.matched[q.watched]:
		q.passed++
	default:
		q.passed += r.n
	}
}
