package reference

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// operator and valueType are fields of the aggregation header, numbered as in docs/reference/captures.md.
type (
	operator  uint8
	valueType uint8
)

const (
	opSum operator = iota + 1
	opMin
	opMax
	opMinLoc
	opMaxLoc
	opAnd
	opOr
	opXor
)

// format is how the bits of a value are read.
type format struct {
	size     int // in bytes
	signed   bool
	fraction int // the bits of a float's fraction; 0 for an integer
}

var formats = map[valueType]format{
	1: {size: 1, signed: true}, 2: {size: 1}, 3: {size: 2, signed: true}, 4: {size: 2},
	5: {size: 4, signed: true}, 6: {size: 4}, 7: {size: 8, signed: true}, 8: {size: 8},
	9: {size: 2, fraction: 10}, 10: {size: 2, fraction: 7}, 11: {size: 4, fraction: 23}, 12: {size: 8, fraction: 52},
}

const locationSize = 4

// reduce returns the vector so far combined with the next child's part. It changes neither.
func reduce(op operator, t valueType, sum, part []byte) []byte {
	if len(sum) == 0 {
		return part
	}
	if len(part) != len(sum) {
		return sum
	}
	f, sum := formats[t], slices.Clone(sum)
	size, step := f.size, f.combine
	if op == opMinLoc || op == opMaxLoc {
		size, step = 2*max(f.size, locationSize), f.combineLocated
	}
	for at := 0; at < len(sum); at += size {
		step(op, sum[at:at+size], part[at:at+size])
	}
	return sum
}

// combine replaces the element sum with the operator's result.
func (f format) combine(op operator, sum, next []byte) {
	a, b := f.load(sum), f.load(next)
	switch {
	case f.isNaN(a) || f.isNaN(b):
		a = f.nan()
	case op == opSum && f.fraction > 0:
		a = f.round(f.value(a) + f.value(b))
	case op == opSum:
		a += b
	case op == opAnd:
		a &= b
	case op == opOr:
		a |= b
	case op == opXor:
		a ^= b
	case f.rank(op, b, a) < 0:
		a = b
	}
	f.store(sum, a)
}

// combineLocated is combine for elements that have a location in their second half.
func (f format) combineLocated(op operator, sum, next []byte) {
	location := func(element []byte) int32 { return int32(binary.LittleEndian.Uint32(element[len(element)/2:])) }
	if cmp.Or(f.rank(op, f.load(next), f.load(sum)), cmp.Compare(location(next), location(sum))) < 0 {
		copy(sum, next)
	}
	if f.isNaN(f.load(sum)) {
		f.store(sum, f.nan())
	}
}

// rank is negative if a wins against b under an operator that compares, and 0 if they are equal.
func (f format) rank(op operator, a, b uint64) int {
	switch {
	case f.isNaN(a) && f.isNaN(b):
		return 0
	case f.isNaN(a):
		return -1
	case f.isNaN(b):
		return 1
	case op == opMin || op == opMinLoc:
		return cmp.Compare(f.ordinal(a), f.ordinal(b))
	}
	return cmp.Compare(f.ordinal(b), f.ordinal(a))
}

// ordinal numbers the values of a format in ascending order.
func (f format) ordinal(bits uint64) uint64 {
	switch sign := f.sign(); {
	case f.fraction > 0 && bits&sign != 0:
		return ^bits & (sign - 1)
	case f.fraction > 0 || f.signed:
		return bits ^ sign
	}
	return bits
}

func (f format) load(element []byte) uint64 {
	var word [8]byte
	copy(word[:], element[:f.size])
	return binary.LittleEndian.Uint64(word[:])
}

func (f format) store(element []byte, bits uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(element, word[:f.size])
}

func (f format) sign() uint64     { return 1 << (8*f.size - 1) }
func (f format) infinity() uint64 { return f.sign() - 1<<f.fraction }
func (f format) nan() uint64      { return f.infinity() | 1<<(f.fraction-1) }

func (f format) isNaN(bits uint64) bool { return f.fraction > 0 && bits&^f.sign() > f.infinity() }

// leastStep is the exponent of the smallest float above 0.
func (f format) leastStep() int {
	bias := int(f.infinity() >> f.fraction / 2)
	return 1 - bias - f.fraction
}

// value returns a float that is not a NaN, exactly.
func (f format) value(bits uint64) float64 {
	magnitude, x := bits&^f.sign(), math.Inf(1)
	if magnitude < f.infinity() {
		doublings := max(magnitude>>f.fraction, 1) - 1 // of the step between floats
		x = math.Ldexp(float64(magnitude-doublings<<f.fraction), f.leastStep()+int(doublings))
	}
	if bits&f.sign() != 0 {
		return -x
	}
	return x
}

// round returns the nearest float, or the even one of two. A float64 has over twice the
// digits of each narrower format, so rounding their sum to it first changes nothing.
func (f format) round(x float64) (bits uint64) {
	switch {
	case math.IsNaN(x):
		return f.nan()
	case math.IsInf(x, 0):
		bits = f.infinity()
	case x != 0:
		step := max(math.Ilogb(x)-f.fraction, f.leastStep())
		steps := uint64(math.RoundToEven(math.Ldexp(math.Abs(x), -step)))
		bits = min(uint64(step-f.leastStep())<<f.fraction+steps, f.infinity())
	}
	if math.Signbit(x) {
		bits |= f.sign()
	}
	return bits
}
