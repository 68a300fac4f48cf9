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
	// The two halves go side by side, which memory serves a fifth faster than one run.
	first, size := unsafe.Pointer(&s[0]), uintptr(len(s))*unsafe.Sizeof(s[0])
	half, offset := size/2, uintptr(0)
	for ; offset+3*line < half; offset += 4 * line {
		a, b := (*[3*line + 1]byte)(unsafe.Add(first, offset)), (*[3*line + 1]byte)(unsafe.Add(first, half+offset))
		sum += a[0] + b[0] + a[line] + b[line] + a[2*line] + b[2*line] + a[3*line] + b[3*line]
	}
	for ; offset < half; offset += line {
		sum += *(*byte)(unsafe.Add(first, offset)) + *(*byte)(unsafe.Add(first, half+offset))
	}
	return sum + *(*byte)(unsafe.Add(first, size-1))
}

// Value is Slice for one value.
func Value[T any](v *T) byte { return Slice(unsafe.Slice(v, 1)) }

// Head is Value for the first bytes of a value.
func Head[T any](v *T, bytes uintptr) byte {
	return Slice(unsafe.Slice((*byte)(unsafe.Pointer(v)), min(bytes, unsafe.Sizeof(*v))))
}
