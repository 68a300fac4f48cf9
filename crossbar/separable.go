package crossbar

// chooser is what sets one request-grant-accept allocator apart from another.
type chooser interface {
	// grant returns one of the inputs that ask for out.
	grant(r *Round, iteration, out int, inputs *Inputs) int
	// accept returns one of the outputs that granted in. The two are then matched.
	accept(r *Round, iteration, in int, outputs *Outputs) int
}

// separable lets each unmatched output grant one unmatched input, and each input
// accept one grant, for a number of iterations.
type separable struct {
	chooser    chooser
	iterations int
	grants     []Outputs // by input; empty between iterations
}

func newSeparable(c AllocatorConfig, ch chooser) Policy {
	return &separable{chooser: ch, iterations: c.Iterations, grants: make([]Outputs, c.Ports)}
}

func (s *separable) Match(r *Round) {
	for iteration := 0; iteration < s.iterations && !r.outputs.Empty(); iteration++ {
		var granted Inputs
		for out := range r.outputs.All {
			inputs := &r.requests[out]
			if !inputs.And(inputs, &r.free) {
				r.outputs.Clear(out)
				continue
			}
			in := s.chooser.grant(r, iteration, out, inputs)
			granted.Set(in)
			s.grants[in].Set(out)
		}
		for in := range granted.All {
			r.connect(in, s.chooser.accept(r, iteration, in, &s.grants[in]))
			s.grants[in] = Outputs{}
		}
	}
}
