// Package islip is the iSLIP allocator for up to 64 ports, where a set of ports is
// one word. It makes the matches of the general one in package crossbar, which a test holds it to.
package islip

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/units"
)

// MaxPorts is the most ports that an Allocator serves.
const MaxPorts = 64

// Allocator has every pointer at 0 when it is made.
type Allocator struct {
	Iterations int
	// Partner is the input of each output that Match returned.
	Partner [MaxPorts]uint8

	acceptFrom [MaxPorts]uint8     // by input
	vl         [MaxPorts]units.VL  // by output
	requests   [MaxPorts]uint64    // by output
	grants     [MaxPorts]uint64    // by input; 0 between iterations
	grantFrom  [16][MaxPorts]uint8 // by VL and output
}

// Request notes the inputs that ask for an output.
func (a *Allocator) Request(out int, vl units.VL, inputs uint64) {
	a.requests[out&63], a.vl[out&63] = inputs, vl
}

// Match runs a round among these requested outputs and free inputs. It returns
// the outputs that it matched, and the inputs that are still free.
func (a *Allocator) Match(outputs, free uint64) (matched, left uint64) {
	for iteration := 0; iteration < a.Iterations && outputs != matched; iteration++ {
		var granted uint64
		for b := outputs &^ matched; b != 0; b &= b - 1 {
			out := bits.TrailingZeros64(b)
			if inputs := a.requests[out&63] & free; inputs != 0 {
				in := from(inputs, a.grantFrom[a.vl[out&63]&15][out&63])
				a.grants[in] |= b & -b
				granted |= 1 << in
			}
		}
		free &^= granted
		for ; granted != 0; granted &= granted - 1 {
			in := uint8(bits.TrailingZeros64(granted)) & 63
			out := from(a.grants[in], a.acceptFrom[in])
			a.grants[in], a.Partner[out] = 0, in
			matched |= 1 << out
			if iteration == 0 {
				a.grantFrom[a.vl[out]&15][out], a.acceptFrom[in] = in+1, out+1
			}
		}
	}
	return matched, free
}

// from returns the first member of a set that is not empty, going round from a pointer.
func from(set uint64, pointer uint8) uint8 {
	return (uint8(bits.TrailingZeros64(bits.RotateLeft64(set, -int(pointer))|1<<63)) + pointer) & 63
}
