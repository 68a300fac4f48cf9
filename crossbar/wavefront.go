package crossbar

import "github.com/ibchip/ibchip/internal/mask"

// wavefront sweeps the wrapped diagonals of the request matrix and grants every
// request whose ports are both unmatched (Tamir and Chi, 1993).
//
// The sweep starts at the diagonal through one lead request, chosen by round
// robin over the outputs and then over that output's inputs. A start that merely
// rotated would favour some inputs for ever when ports come free one at a time.
type wavefront struct {
	leadFrom  int
	inputFrom [][16]uint8 // by output and VL
	diagonals []mask.Mask // by distance from the first: the outputs with a request there
	used      mask.Mask   // the diagonals that are not empty
}

func newWavefront(c AllocatorConfig) policy {
	return &wavefront{inputFrom: make([][16]uint8, c.Ports), diagonals: make([]mask.Mask, c.Ports)}
}

func (w *wavefront) match(r *round, _ Cycle) {
	lead := r.outputs.From(w.leadFrom)
	if lead == mask.None {
		return
	}
	pointer := &w.inputFrom[lead][r.vl[lead]&15]
	leadInput := r.requests[lead].From(int(*pointer))
	w.leadFrom, *pointer = lead+1, uint8(leadInput+1)

	first := leadInput - lead + r.ports
	for out := range r.outputs.All {
		for in := range r.requests[out].All {
			d := (in - out - first + 3*r.ports) % r.ports
			w.diagonals[d].Set(out)
			w.used.Set(d)
		}
	}
	for d := range w.used.All {
		for out := range w.diagonals[d].All {
			if in := (out + first + d) % r.ports; r.free.Has(in) && r.outputs.Has(out) {
				r.connect(in, out)
			}
		}
		w.diagonals[d] = mask.Mask{}
	}
	w.used = mask.Mask{}
}
