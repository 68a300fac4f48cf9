// Package peers times ibchip beside other simulators. It holds only benchmarks:
//
//	go test ./tools/peers -run '^$' -bench . -booksim /path/to/booksim
//
// The programs take turns, because identical runs on a shared machine can differ
// twofold and only the ratio of neighbours is steady.
package peers
