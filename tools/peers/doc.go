// Package peers times ibchip beside other simulators. It holds only a benchmark,
// which takes either peer or both and prints the table of docs/reference/performance.md:
//
//	go test ./tools/peers -run '^$' -bench . -booksim /path/to/booksim -cnsim /path/to/cnsim
//
// The programs take turns, because identical runs on a shared machine can differ
// twofold and only the ratio of neighbours is steady.
package peers
