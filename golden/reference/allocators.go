package reference

import (
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

var allocators = map[sim.Allocator]func(*round){
	sim.ISLIP:       (*round).islip,
	sim.PIM:         (*round).pim,
	sim.OldestFirst: (*round).oldestFirst,
	sim.Wavefront:   (*round).wavefront,
}

// available reports whether the allocator can still match an output.
func (r *round) available(out int) bool {
	o := r.columns[out]
	return o != nil && o.picked != nil && !o.reserving && r.partner[out] == none
}

// requests reports whether an unmatched input requests an unmatched output.
func (r *round) requests(in, out int) bool {
	return r.available(out) && r.readable[in] && !r.matched[in] && r.columns[out].picked.requests.has(in)
}

// requesters lists the inputs that request an output, in ascending order.
func (r *round) requesters(out int) (inputs []int) {
	if !r.available(out) {
		return nil
	}
	for in := range r.n {
		if r.requests(in, out) {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// chooser picks, for one port, among partners that are in ascending order.
type chooser func(iteration, port int, partners []int) int

func (r *round) iterate(grant, accept chooser) {
	for iteration := range r.Iterations {
		grants := make([][]int, r.n)
		for out := range r.n {
			if inputs := r.requesters(out); len(inputs) > 0 {
				in := grant(iteration, out, inputs)
				grants[in] = append(grants[in], out)
			}
		}
		for in, outputs := range grants {
			if len(outputs) > 0 {
				r.match(in, accept(iteration, in, outputs))
			}
		}
	}
}

func (r *round) from(pointer int, ports []int) int {
	return firstFrom(pointer, r.n, func(p int) bool { return slices.Contains(ports, p) })
}

func (r *round) islip() {
	r.iterate(
		func(_, out int, inputs []int) int { return r.from(r.columns[out].picked.pointer, inputs) },
		func(iteration, in int, outputs []int) int {
			out := r.from(r.rows[in].acceptPointer, outputs)
			if iteration == 0 {
				r.rows[in].acceptPointer, r.columns[out].picked.pointer = (out+1)%r.n, (in+1)%r.n
			}
			return out
		})
}

func (r *round) pim() {
	random := func(s draw.Stream) chooser {
		return func(iteration, port int, partners []int) int {
			return partners[s.Below(4096*uint64(r.e.now)+uint64(256*iteration+port), len(partners))]
		}
	}
	r.iterate(random(r.pimGrant), random(r.pimAccept))
}

func (r *round) oldestFirst() {
	since := func(in, out int) units.Cycle { return r.columns[out].picked.requests[in][0].leaves }
	r.iterate(
		func(_, out int, inputs []int) int {
			return slices.MinFunc(inputs, func(a, b int) int { return int(since(a, out) - since(b, out)) })
		},
		func(_, in int, outputs []int) int {
			return slices.MinFunc(outputs, func(a, b int) int { return int(since(in, a) - since(in, b)) })
		})
}

func (r *round) wavefront() {
	leadOut := firstFrom(r.leadPointer, r.n, func(out int) bool { return len(r.requesters(out)) > 0 })
	if leadOut == none {
		return
	}
	q := r.columns[leadOut].picked
	leadIn := r.from(q.pointer, r.requesters(leadOut))
	r.leadPointer, q.pointer = (leadOut+1)%r.n, (leadIn+1)%r.n
	for step := range r.n {
		diagonal := (leadIn - leadOut + r.n + step) % r.n
		for out := range r.n {
			if r.available(out) {
				if in := (out + diagonal) % r.n; r.requests(in, out) {
					r.match(in, out)
				}
			}
		}
	}
}
