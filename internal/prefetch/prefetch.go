// Package prefetch loads memory into the processor's cache ahead of its use.
//
// A large fabric does not fit the cache, and a packet's steps would each wait for
// their own lines in turn. Lines that are read in order arrive many at a time.
package prefetch

import "unsafe"

const line = 64

// Slice reads a byte of each line of s. The caller must keep the sum, or the compiler drops the loads.
func Slice[T any](s []T) (sum byte) {
	if len(s) == 0 {
		return 0
	}
	first := unsafe.Pointer(&s[0])
	for offset, size := uintptr(0), uintptr(len(s))*unsafe.Sizeof(s[0]); offset < size; offset += line {
		sum += *(*byte)(unsafe.Add(first, offset))
	}
	return sum
}
