// Package draw makes random numbers as hashes of where they are used, so that
// skipping a cycle or changing a buffer changes no other draw.
package draw

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Purpose keeps apart the streams of one node. Traces depend on these values.
type Purpose uint8

// The purposes.
const (
	Gap Purpose = iota + 1
	Destination
	Size
	Burst
	Hot
	Permutation
	PIMGrant
	PIMAccept
	Collective
	BitError
	Mark
	Adaptive
	Timer
	Workload
	Payload
)

// Stream is a sequence of draws that can be read in any order.
type Stream uint64

// New returns the stream of a node for one purpose.
func New(seed uint64, node int, purpose Purpose) Stream {
	return Stream(mix(seed)).Sub(uint64(node)).Sub(uint64(purpose))
}

// Sub returns an independent stream for each key.
func (s Stream) Sub(key uint64) Stream { return Stream(mix(s.At(key))) }

// At returns draw number i, uniform over 64 bits.
func (s Stream) At(i uint64) uint64 { return mix(uint64(s) + (i+1)*stride) }

const stride = 0x9E3779B97F4A7C15

// Fill writes the draws from number i on to b, little-endian, each with only the
// bits of keep and with those of set. The length of b is a multiple of 8.
func (s Stream) Fill(b []byte, i, keep, set uint64) {
	state := uint64(s) + (i+1)*stride
	for ; len(b) >= 16; b, state = b[16:], state+stride+stride {
		binary.LittleEndian.PutUint64(b, mix(state)&keep|set)
		binary.LittleEndian.PutUint64(b[8:], mix(state+stride)&keep|set)
	}
	if len(b) >= 8 {
		binary.LittleEndian.PutUint64(b, mix(state)&keep|set)
	}
}

// Below returns draw number i, uniform over 0 to n-1.
func (s Stream) Below(i uint64, n int) int {
	high, _ := bits.Mul64(s.At(i), uint64(n))
	return int(high)
}

// ExpOne is 1 in the fixed-point unit of Exp.
const ExpOne = 1 << 32

// Exp returns draw number i from the exponential distribution with mean ExpOne.
// It uses integers alone, so every processor gives the same bits.
func (s Stream) Exp(i uint64) uint64 { return Exponential(s.At(i)) }

// Exponential turns a draw from At into that of Exp. Unlike Exp, it is small enough to be inlined.
func Exponential(x uint64) uint64 {
	top := bits.Len64(x|1) - 1
	fraction := (x | 1) << ((63 - top) & 63) << 1
	step := &logTable[fraction>>(64-logBits)]
	return uint64(64-top)*ln2 - uint64(step.low) - uint64(step.rise)*(fraction<<logBits>>32)>>32
}

const (
	logBits = 8
	ln2     = 2977044472 // in the unit of Exp
)

// logTable holds ln(1 + i/256), and how far the next lies above it. Interpolation errs by under 2e-6.
var logTable = func() (t [1 << logBits]struct{ low, rise uint32 }) {
	log := func(i int) uint32 { return uint32(math.Round(math.Log1p(float64(i)/(1<<logBits)) * ExpOne)) }
	for i := range t {
		t[i].low, t[i].rise = log(i), log(i+1)-log(i)
	}
	return t
}()

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}
