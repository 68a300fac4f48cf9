// Package mask holds sets of ports as bits. Up to 64 ports take one word.
package mask

import "math/bits"

// Mask is a set of small numbers. Masks that meet in one operation have the same length.
type Mask []uint64

// None is what a search returns when it finds no member.
const None = -1

// Words returns the length of a mask for the numbers below n.
func Words(n int) int { return (n + 63) / 64 }

// New returns an empty mask for the numbers below n.
func New(n int) Mask { return make(Mask, Words(n)) }

// NewTable returns count empty masks that lie next to each other in memory.
func NewTable(count, n int) []Mask {
	words := Words(n)
	flat := make(Mask, count*words)
	table := make([]Mask, count)
	for i := range table {
		table[i] = flat[i*words : (i+1)*words : (i+1)*words]
	}
	return table
}

// Set adds i.
func (m Mask) Set(i int) { m[i>>6] |= 1 << (i & 63) }

// Clear removes i.
func (m Mask) Clear(i int) { m[i>>6] &^= 1 << (i & 63) }

// Has reports whether i is a member.
func (m Mask) Has(i int) bool { return m[i>>6]&(1<<(i&63)) != 0 }

// Empty reports whether there is no member.
func (m Mask) Empty() bool {
	for _, w := range m {
		if w != 0 {
			return false
		}
	}
	return true
}

// Meets reports whether m and other share a member.
func (m Mask) Meets(other Mask) bool {
	for i, w := range m {
		if w&other[i] != 0 {
			return true
		}
	}
	return false
}

// Reset removes every member.
func (m Mask) Reset() {
	if len(m) == 1 {
		m[0] = 0
		return
	}
	clear(m)
}

// And makes m the members that a and b share, and reports whether there are any.
func (m Mask) And(a, b Mask) bool {
	var union uint64
	for i := range m {
		m[i] = a[i] & b[i]
		union |= m[i]
	}
	return union != 0
}

// All yields the members in ascending order. The loop may remove the one that it was given.
func (m Mask) All(yield func(int) bool) {
	for i, w := range m {
		for ; w != 0; w &= w - 1 {
			if !yield(i<<6 | bits.TrailingZeros64(w)) {
				return
			}
		}
	}
}

// From returns the first member at or after start, going round to 0 after the last.
func (m Mask) From(start int) int {
	if len(m) == 1 && m[0] != 0 {
		return (bits.TrailingZeros64(bits.RotateLeft64(m[0], -start)) + start) & 63
	}
	return m.fromWide(start)
}

func (m Mask) fromWide(start int) int {
	first := start >> 6
	if first < len(m) {
		if w := m[first] >> (start & 63); w != 0 {
			return start + bits.TrailingZeros64(w)
		}
	}
	for step := 1; step <= len(m); step++ {
		i := (min(first, len(m)-1) + step) % len(m)
		if m[i] != 0 {
			return i<<6 | bits.TrailingZeros64(m[i])
		}
	}
	return None
}

// Count returns the number of members.
func (m Mask) Count() int {
	n := 0
	for _, w := range m {
		n += bits.OnesCount64(w)
	}
	return n
}

// Nth returns the member that has n members below it.
func (m Mask) Nth(n int) int {
	for i := range m.All {
		if n == 0 {
			return i
		}
		n--
	}
	return None
}
