package crossbar

import "github.com/ibchip/ibchip/internal/mask"

// chooser is what sets one request-grant-accept allocator apart from another.
type chooser interface {
	// grant returns one of the inputs that ask for out.
	grant(step step, out int, inputs *mask.Mask) int
	// accept returns one of the outputs that granted in. The two are then matched.
	accept(step step, in int, outputs *mask.Mask) int
}

// step says which iteration of which round a choice is for.
type step struct {
	*round
	now       Cycle
	iteration int
}

// separable lets each unmatched output grant one unmatched input, and each input
// accept one grant, for a number of iterations.
type separable struct {
	chooser    chooser
	iterations int
	granted    mask.Mask   // inputs with a grant
	grants     []mask.Mask // by input; empty between iterations
}

func newSeparable(c AllocatorConfig, ch chooser) *separable {
	return &separable{chooser: ch, iterations: c.Iterations, grants: make([]mask.Mask, c.Ports)}
}

func (s *separable) match(r *round, now Cycle) {
	for iteration := 0; iteration < s.iterations && !r.outputs.Empty(); iteration++ {
		at := step{r, now, iteration}
		for out := range r.outputs.All {
			inputs := &r.requests[out]
			if !inputs.And(inputs, &r.free) {
				r.outputs.Clear(out)
				continue
			}
			in := s.chooser.grant(at, out, inputs)
			s.granted.Set(in)
			s.grants[in].Set(out)
		}
		for in := range s.granted.All {
			r.connect(in, s.chooser.accept(at, in, &s.grants[in]))
			s.grants[in] = mask.Mask{}
		}
		s.granted = mask.Mask{}
	}
}
