package sharp

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

var le = binary.LittleEndian

// Combine replaces each element of sum with the operator applied to it and to the
// same element of next. The two have the same length, a whole number of elements.
//
// Integers wrap. Floats round to nearest even after each step. A NaN wins every
// comparison, and every NaN result has the same bits; -0 is less than +0. Of two
// equal values, MinLoc and MaxLoc keep the lower location.
func Combine(o Operator, t Type, sum, next []byte) {
	next = next[:len(sum)]
	if o >= And {
		bitwise(o, sum, next)
		return
	}
	start, size, step := 0, t.Size(), ElementSize(o, t)
	if o == Sum && t == Float32 {
		start = sumFloat32(sum, next)
	}
	for i := start; i+step <= len(sum); i += step {
		a, b := load(sum[i:], size), load(next[i:], size)
		if o == Sum {
			store(sum[i:], size, t.add(a, b))
			continue
		}
		order := t.order(o == Min || o == MinLoc, a, b)
		if order == 0 && o.Located() {
			order = cmp.Compare(int32(le.Uint32(sum[i+step/2:])), int32(le.Uint32(next[i+step/2:])))
		}
		if order > 0 {
			a = b
			copy(sum[i:i+step], next[i:])
		}
		if t.Float() && math.IsNaN(t.value(a)) {
			store(sum[i:], size, t.bits(math.NaN()))
		}
	}
}

const nan32 = 0x7FC00000

// sumFloat32 is the case that large runs spend their time in. It takes four elements
// at a time until it meets a NaN or the end, and returns the bytes that it has done.
func sumFloat32(sum, next []byte) (done int) {
	add := func(a, b []byte) float32 {
		return math.Float32frombits(le.Uint32(a)) + math.Float32frombits(le.Uint32(b))
	}
	for ; done+16 <= len(sum); done += 16 {
		a, b := (*[16]byte)(sum[done:]), (*[16]byte)(next[done:])
		w, x, y, z := add(a[:], b[:]), add(a[4:], b[4:]), add(a[8:], b[8:]), add(a[12:], b[12:])
		if math.IsNaN(float64(w + x + (y + z))) {
			break
		}
		le.PutUint32(a[:], math.Float32bits(w))
		le.PutUint32(a[4:], math.Float32bits(x))
		le.PutUint32(a[8:], math.Float32bits(y))
		le.PutUint32(a[12:], math.Float32bits(z))
	}
	return done
}

func bitwise(o Operator, sum, next []byte) {
	for i, b := range next {
		switch o {
		case And:
			sum[i] &= b
		case Or:
			sum[i] |= b
		default:
			sum[i] ^= b
		}
	}
}

func load(b []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(le.Uint16(b))
	case 4:
		return uint64(le.Uint32(b))
	}
	return le.Uint64(b)
}

func store(b []byte, size int, x uint64) {
	switch size {
	case 1:
		b[0] = byte(x)
	case 2:
		le.PutUint16(b, uint16(x))
	case 4:
		le.PutUint32(b, uint32(x))
	default:
		le.PutUint64(b, x)
	}
}

func (t Type) add(a, b uint64) uint64 {
	if !t.Float() {
		return a + b
	}
	// Each wider format has over twice the digits, so rounding twice is as good as once.
	return t.bits(t.value(a) + t.value(b))
}

// order is negative if a wins, positive if b does, and 0 on a tie.
func (t Type) order(least bool, a, b uint64) (order int) {
	switch unused := 64 - 8*t.Size(); {
	case t.Float():
		x, y := t.value(a), t.value(b)
		if math.IsNaN(x) || math.IsNaN(y) {
			return cmp.Compare(x, y) // which puts a NaN first
		}
		order = cmp.Or(cmp.Compare(x, y), cmp.Compare(math.Copysign(1, x), math.Copysign(1, y)))
	case t == Int8 || t == Int16 || t == Int32 || t == Int64:
		order = cmp.Compare(int64(a<<unused), int64(b<<unused))
	default:
		order = cmp.Compare(a, b)
	}
	if least {
		return order
	}
	return -order
}

func (t Type) value(bits uint64) float64 {
	switch t {
	case Float16:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case BFloat16:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case Float32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (t Type) bits(x float64) uint64 {
	if t == Float64 {
		if math.IsNaN(x) {
			return 0x7FF8 << 48
		}
		return math.Float64bits(x)
	}
	single := math.Float32bits(float32(x))
	if math.IsNaN(x) {
		single = nan32
	}
	switch t {
	case Float16:
		return uint64(float16.Fromfloat32(math.Float32frombits(single)).Bits())
	case BFloat16:
		return uint64((single + 0x7FFF + single>>16&1) >> 16)
	}
	return uint64(single)
}
