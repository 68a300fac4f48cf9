package testenv

import "os"

// Full reports whether IBCHIP_FULL asks for every case, where tests otherwise take a sample.
// It is a variable, as go test ./... fails on a flag that some package lacks.
func Full() bool { return os.Getenv("IBCHIP_FULL") != "" }

// Pick returns the value for a plain run, or for a full one.
func Pick[T any](sample, full T) T {
	if Full() {
		return full
	}
	return sample
}

// OneIn returns a function that is true on its first call and every nth after it, and always in a full run.
// To meet every value of nested loops, choose an n that shares no factor with their lengths.
func OneIn(n int) func() bool {
	calls := -1
	return func() bool {
		calls++
		return calls%n == 0 || Full()
	}
}
