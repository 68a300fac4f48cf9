package crossbar

import "fmt"

// Round is the requests of one allocation, and the matches made so far. Its ports count from 0.
type Round struct {
	now      Cycle
	outputs  Outputs // those with requests, less the matched ones
	matched  Outputs
	free     Inputs   // those that can still be matched
	requests []Inputs // by output
	since    func(in, out int, vl VL) Cycle
	vl       [256]VL    // by output: the VL of its requests
	partner  [256]uint8 // by matched output: its input
}

// Now returns the cycle of the round.
func (r *Round) Now() Cycle { return r.now }

// Outputs returns the unmatched outputs that an unmatched input asks for.
func (r *Round) Outputs() Outputs {
	for out := range r.outputs.All {
		if !r.requests[out].Meets(&r.free) {
			r.outputs.Clear(out)
		}
	}
	return r.outputs
}

// Requests returns the unmatched inputs that ask for an output. There are none once the output is matched.
func (r *Round) Requests(out int) (inputs Inputs) {
	if r.outputs.Has(out) {
		inputs.And(&r.requests[out], &r.free)
	}
	return inputs
}

// VL returns the VL of an output's requests. The output's VL arbiter has picked it before the round.
func (r *Round) VL(out int) VL { return r.vl[uint8(out)] }

// Since returns the cycle from which a request has waited.
func (r *Round) Since(in, out int) Cycle { return r.since(in, out, r.VL(out)) }

// Connect matches an input to an output. It panics unless the input is among the output's Requests.
func (r *Round) Connect(in, out int) {
	if uint(in|out) > 255 || !r.asks(in, out) {
		panic(fmt.Sprintf("crossbar: input %d does not ask for output %d in cycle %d, or one of them is matched already", in, out, r.now))
	}
	r.connect(in, out)
}

func (r *Round) asks(in, out int) bool {
	return r.outputs.Has(out) && r.free.Has(in) && r.requests[out].Has(in)
}

func (r *Round) connect(in, out int) {
	r.free.Clear(in)
	r.outputs.Clear(out)
	r.matched.Set(out)
	r.partner[uint8(out)] = uint8(in)
}
