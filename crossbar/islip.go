package crossbar

import "math/bits"

// islip grants and accepts by round robin (McKeown, 1999). Pointers move only
// for a match of the first iteration. An output has a grant pointer for each VL:
// with one, two VLs in step would each keep serving the same input.
type islip struct {
	grantFrom  [][16]uint8 // by output and VL
	acceptFrom [256]uint8  // by input
}

func newISLIP(c AllocatorConfig) Policy {
	if c.Ports <= 64 {
		return &oneWordISLIP{iterations: c.Iterations}
	}
	return newSeparable(c, &islip{grantFrom: make([][16]uint8, c.Ports)})
}

func (a *islip) grant(r *Round, _, out int, inputs *Inputs) int {
	return inputs.From(int(a.grantFrom[out][r.VL(out)&15]))
}

func (a *islip) accept(r *Round, iteration, in int, outputs *Outputs) int {
	out := outputs.From(int(a.acceptFrom[in]))
	if iteration == 0 {
		a.grantFrom[out][r.VL(out)&15], a.acceptFrom[in] = uint8(in+1), uint8(out+1)
	}
	return out
}

// oneWordISLIP is islip for up to 64 ports, where a set of ports is one machine word.
// Every preset uses it, and it saves about a tenth of the instructions of a whole run.
type oneWordISLIP struct {
	iterations int
	acceptFrom [64]uint8     // by input
	grants     [64]uint64    // by input; 0 between iterations
	grantFrom  [16][64]uint8 // by VL and output
}

func (a *oneWordISLIP) Match(r *Round) {
	outputs, free := r.outputs[0], r.free[0]
	if outputs&(outputs-1) == 0 && outputs != 0 {
		// With one output, as in most rounds of a switch in a fabric, its grant is accepted at once.
		out := uint8(bits.TrailingZeros64(outputs)) & 63
		if inputs := r.requests[out][0] & free; inputs != 0 {
			pointer := &a.grantFrom[r.vl[out]&15][out]
			in := firstFrom(inputs, *pointer)
			*pointer, a.acceptFrom[in], r.partner[out] = in+1, out+1, in
			r.matched[0], r.free[0] = outputs, free&^(1<<in)
		}
		return
	}
	for iteration := 0; iteration < a.iterations && outputs != 0; iteration++ {
		var granted uint64
		for b := outputs; b != 0; b &= b - 1 {
			out := bits.TrailingZeros64(b) & 63
			if inputs := r.requests[out][0] & free; inputs != 0 {
				in := firstFrom(inputs, a.grantFrom[r.vl[out]&15][out])
				a.grants[in] |= b & -b
				granted |= 1 << in
			}
		}
		free &^= granted
		for ; granted != 0; granted &= granted - 1 {
			in := uint8(bits.TrailingZeros64(granted)) & 63
			out := firstFrom(a.grants[in], a.acceptFrom[in])
			a.grants[in], r.partner[out] = 0, in
			outputs &^= 1 << out
			if iteration == 0 {
				a.grantFrom[r.vl[out]&15][out], a.acceptFrom[in] = in+1, out+1
			}
		}
	}
	r.matched[0], r.free[0] = r.outputs[0]&^outputs, free
}

// firstFrom returns the first member of a set that is not empty, going round from a pointer.
func firstFrom(set uint64, pointer uint8) uint8 {
	return (uint8(bits.TrailingZeros64(bits.RotateLeft64(set, -int(pointer))|1<<63)) + pointer) & 63
}
