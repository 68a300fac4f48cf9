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
}

func newWavefront(c AllocatorConfig) Policy {
	return &wavefront{inputFrom: make([][16]uint8, c.Ports), diagonals: make([]mask.Mask, c.Ports)}
}

func (w *wavefront) Match(r *Round) {
	outputs, ports := r.Outputs(), len(w.diagonals)
	lead := outputs.From(w.leadFrom)
	if lead == mask.None {
		return
	}
	pointer, inputs := &w.inputFrom[lead][r.VL(lead)&15], r.Requests(lead)
	leadInput := inputs.From(int(*pointer))
	w.leadFrom, *pointer = lead+1, uint8(leadInput+1)

	first := leadInput - lead + ports
	var used mask.Mask // the diagonals that are not empty
	for out := range outputs.All {
		inputs = r.Requests(out)
		for in := range inputs.All {
			d := (in - out - first + 3*ports) % ports
			w.diagonals[d].Set(out)
			used.Set(d)
		}
	}
	for d := range used.All {
		for out := range w.diagonals[d].All {
			if in := (out + first + d) % ports; r.asks(in, out) {
				r.connect(in, out)
			}
		}
		w.diagonals[d] = Outputs{}
	}
}
