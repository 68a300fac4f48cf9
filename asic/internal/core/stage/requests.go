package stage

import (
	"math/bits"

	"github.com/ibchip/ibchip/internal/mask"
	"github.com/ibchip/ibchip/internal/units"
)

// Requests is who asks for something on each VL, with a round robin for each VL. The zero value has no request.
type Requests struct {
	VLs      units.VLMask // that have a request
	wide     bool         // a source from 64 on has asked
	pointers [16]uint8
	// sources is a mask.Mask for each VL, word by word. With few sources and VLs, all that is used shares a cache line.
	sources [4][16]uint64
}

// Raise adds a request.
func (r *Requests) Raise(vl units.VL, source int) {
	r.sources[source>>6&3][vl&15] |= 1 << (source & 63)
	r.VLs |= vl.Mask()
	r.wide = r.wide || source >= 64
}

// Withdraw removes a request, if it is there.
func (r *Requests) Withdraw(vl units.VL, source int) {
	s, i := &r.sources, vl&15
	s[source>>6&3][i] &^= 1 << (source & 63)
	if s[0][i] == 0 && (!r.wide || s[1][i]|s[2][i]|s[3][i] == 0) {
		r.VLs &^= vl.Mask()
	}
}

// Sources returns those that ask on a VL.
func (r *Requests) Sources(vl units.VL) *mask.Mask {
	s, i := &r.sources, vl&15
	return &mask.Mask{s[0][i], s[1][i], s[2][i], s[3][i]}
}

// Candidate returns the source whose turn it is, on a VL that has a request.
func (r *Requests) Candidate(vl units.VL) int {
	if r.wide {
		return r.Sources(vl).From(int(r.pointers[vl&15]))
	}
	from := int(r.pointers[vl&15])
	return (from + bits.TrailingZeros64(bits.RotateLeft64(r.sources[0][vl&15], -from))) & 63
}

// Take returns the Candidate, and moves the pointer past it.
func (r *Requests) Take(vl units.VL) int {
	source := r.Candidate(vl)
	r.pointers[vl&15] = uint8(source + 1)
	return source
}

// Serve removes the Candidate's request, and moves the pointer past it.
func (r *Requests) Serve(vl units.VL, candidate int) {
	r.pointers[vl&15] = uint8(candidate + 1)
	r.Withdraw(vl, candidate)
}

// Hold moves the pointer to the Candidate, so that no later request takes its turn.
func (r *Requests) Hold(vl units.VL) { r.pointers[vl&15] = uint8(r.Candidate(vl)) }

// Held reports whether the pointer is at a request.
func (r *Requests) Held(vl units.VL) bool { return r.Sources(vl).Has(int(r.pointers[vl&15])) }
