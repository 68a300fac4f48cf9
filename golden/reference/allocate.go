package reference

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// round is one round of allocation.
type round struct {
	*crossbar
	n        int
	readable []bool // by input, at the start of the round
	matched  []bool // by input
	partner  []int  // by output: its input, or none
}

// allocationRound reports whether it made a match.
func (x *crossbar) allocationRound() bool {
	picks := false
	each(x.columns, func(o *column) {
		if o.crossing == nil && !o.reserving {
			x.pickVL(o)
		}
		picks = picks || o.picked != nil
	})
	if !picks {
		return false
	}
	n := len(x.Ports)
	r := &round{crossbar: x, n: n, readable: make([]bool, n), matched: make([]bool, n), partner: slices.Repeat([]int{none}, n)}
	for in := range n {
		r.readable[in] = x.canRead(in)
	}
	r.matchReservations()
	allocators[x.Allocator](r)
	if x.FanOut {
		r.fanOut()
	}
	for out, in := range r.partner {
		if in != none {
			r.grant(x.columns[out], in)
		}
	}
	return slices.Contains(r.matched, true)
}

func (x *crossbar) canRead(in int) bool {
	return x.inputs[in] != nil && len(x.rows[in].reads) < x.ReadPorts
}

func (o *column) reserves(in int) bool { return o != nil && o.reserving && o.picked.watched == in }

// overdue reports whether the input that a queue protects has been passed over so often that it gets a reservation.
func (x *crossbar) overdue(q *contest) bool {
	step := 3 * len(x.Ports)
	if q.passed < step {
		return false
	}
	threshold := step
	for _, o := range x.columns {
		if o.reserves(q.watched) {
			threshold += step
		}
	}
	return q.passed >= threshold
}

func (x *crossbar) pickVL(o *column) {
	o.offered, o.picked = vlSet{}, nil
	for _, q := range o.contests {
		if len(q.waiting) > 0 && q.openToCore() {
			readable := func(in int) bool { return q.requests.has(in) && x.canRead(in) }
			o.offered[q.vl] = firstFrom(0, len(x.Ports), readable) != none || x.overdue(q)
		}
	}
	switch {
	case o.offered[units.VL15]:
		o.picked = o.contest(units.VL15)
	case o.offered != vlSet{}:
		o.choice = o.crossbarArbiter.pick(o.offered)
		o.picked = o.contest(o.choice.vl)
	default:
		return
	}
	o.reserving = x.overdue(o.picked)
}

func (r *round) match(in, out int) { r.matched[in], r.partner[out] = true, in }

func (r *round) matchReservations() {
	if !slices.ContainsFunc(r.columns, func(o *column) bool { return o != nil && o.reserving }) {
		return
	}
	for in := range r.n {
		input := &r.rows[in]
		if !r.readable[in] {
			continue
		}
		if out := firstFrom(input.reservationPointer, r.n, func(out int) bool { return r.columns[out].reserves(in) }); out != none {
			r.match(in, out)
			input.reservationPointer = (out + 1) % r.n
		}
	}
}

func (r *round) grant(o *column, in int) {
	q := o.picked
	for _, other := range o.contests {
		if other == q {
			r.guard(q, in)
		} else if !o.reserving && len(other.waiting) > 0 && other.openToCore() && !o.offered[other.vl] {
			r.guard(other, none)
		}
	}
	pc := q.requests.pop(in)
	if q.vl != units.VL15 {
		o.crossbarArbiter.charge(o.choice, pc.packet.Length)
	}
	if lowest := slices.Index(r.partner, in); lowest != o.index {
		o.crossing = r.columns[lowest].crossing // the packet fans out
	} else {
		o.crossing = r.startTransfer(pc.resident, nil)
		r.rows[in].reads = append(r.rows[in].reads, o.crossing)
	}
	if o.overAge(pc) {
		o.crossing.cancel()
	}
	o.picked, o.reserving = nil, false
	q.takeOwnRoom(pc)
	o.grant(pc, o.crossing)
}

// guard updates the starvation guard of q, in which the request of an input, or none, is granted.
func (r *round) guard(q *contest, granted int) {
	q.watched = firstFrom(q.watched, r.n, q.requests.has)
	switch {
	case q.watched == granted:
		q.watched, q.passed = (granted+1)%r.n, 0
	case r.readable[q.watched] && !r.matched[q.watched]:
		q.passed++
	default:
		q.passed += r.n
	}
}
