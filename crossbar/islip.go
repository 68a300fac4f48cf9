package crossbar

import "github.com/ibchip/ibchip/internal/mask"

// islip grants and accepts by round robin (McKeown, 1999). Pointers move only
// for a match of the first iteration. An output has a grant pointer for each VL:
// with one, two VLs in step would each keep serving the same input.
//
// It is the usual allocator, so it has its own loop with no call through a chooser.
type islip struct {
	iterations int
	grantFrom  [][16]uint8 // by output and VL
	acceptFrom [256]uint8  // by input
	accepted   [256]uint8  // by input: the best grant so far
}

func newISLIP(c AllocatorConfig) *islip {
	return &islip{iterations: c.Iterations, grantFrom: make([][16]uint8, c.Ports)}
}

func (a *islip) match(r *round, _ Cycle) {
	for iteration := 0; iteration < a.iterations && !r.outputs.Empty(); iteration++ {
		var granted mask.Mask
		for out := range r.outputs.All {
			inputs := &r.requests[out]
			if iteration > 0 && !inputs.And(inputs, &r.free) {
				r.outputs.Clear(out)
				continue
			}
			in := uint8(inputs.From(int(a.grantFrom[out][r.vl[uint8(out)]&15])))
			// Differences in a byte go round, so the least is the first from the pointer on.
			if from := a.acceptFrom[in]; !granted.Has(int(in)) || uint8(out)-from < a.accepted[in]-from {
				a.accepted[in] = uint8(out)
			}
			granted.Set(int(in))
		}
		for in := range granted.All {
			out := a.accepted[uint8(in)]
			if iteration == 0 {
				a.grantFrom[out][r.vl[out]&15], a.acceptFrom[uint8(in)] = uint8(in+1), out+1
			}
			r.connect(in, int(out))
		}
	}
}
