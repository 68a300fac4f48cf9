// Package mask holds sets of ports as bits.
package mask

import "math/bits"

// Mask is a set of numbers below 256. Its fixed size spares every operation a
// loop and a bounds check, and the first word serves a chip of up to 64 ports.
type Mask [4]uint64

// None is what a search returns when it finds no member.
const None = -1

// Below returns the set of the numbers below n.
func Below(n int) (m Mask) {
	for i := range n {
		m.Set(i)
	}
	return m
}

// Set adds i.
func (m *Mask) Set(i int) { m[i>>6&3] |= 1 << (i & 63) }

// Clear removes i.
func (m *Mask) Clear(i int) { m[i>>6&3] &^= 1 << (i & 63) }

// Has reports whether i is a member.
func (m *Mask) Has(i int) bool { return m[i>>6&3]&(1<<(i&63)) != 0 }

// Empty reports whether there is no member.
func (m *Mask) Empty() bool { return m[0]|m[1]|m[2]|m[3] == 0 }

// Meets reports whether m and other share a member.
func (m *Mask) Meets(other *Mask) bool {
	return m[0]&other[0] != 0 || m[1]&other[1]|m[2]&other[2]|m[3]&other[3] != 0
}

// And makes m the members that a and b share, and reports whether there are any.
func (m *Mask) And(a, b *Mask) bool {
	m[0], m[1], m[2], m[3] = a[0]&b[0], a[1]&b[1], a[2]&b[2], a[3]&b[3]
	return !m.Empty()
}

// Add adds the members of other.
func (m *Mask) Add(other *Mask) {
	m[0], m[1], m[2], m[3] = m[0]|other[0], m[1]|other[1], m[2]|other[2], m[3]|other[3]
}

// All yields the members in ascending order. The loop may remove the one that it was given.
func (m *Mask) All(yield func(int) bool) {
	words := len(m)
	if m[1]|m[2]|m[3] == 0 {
		words = 1
	}
	for i := range words {
		for w := m[i&3]; w != 0; w &= w - 1 {
			if !yield(i<<6 | bits.TrailingZeros64(w)) {
				return
			}
		}
	}
}

// From returns the first member at or after start, going round to 0 after the last.
func (m *Mask) From(start int) int {
	first := start >> 6 & 3
	if w := m[first] >> (start & 63); w != 0 {
		return start&255 + bits.TrailingZeros64(w)
	}
	if m[0] != 0 && m[1]|m[2]|m[3] == 0 {
		return bits.TrailingZeros64(m[0])
	}
	for i := first + 1; i <= first+len(m); i++ {
		if w := m[i&3]; w != 0 {
			return i&3<<6 | bits.TrailingZeros64(w)
		}
	}
	return None
}

// Count returns the number of members.
func (m *Mask) Count() int {
	return bits.OnesCount64(m[0]) + bits.OnesCount64(m[1]) + bits.OnesCount64(m[2]) + bits.OnesCount64(m[3])
}

// Nth returns the member that has n members below it.
func (m *Mask) Nth(n int) int {
	for i := range m.All {
		if n == 0 {
			return i
		}
		n--
	}
	return None
}
