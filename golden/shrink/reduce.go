package shrink

import "slices"

// reduce is delta debugging. It removes halves of the items, then quarters and so on, the last first,
// wherever fails accepts the rest. It never tries none. Where many items are needed it would take
// a run for each, so it stops once fine cuts gain little.
func reduce[T any](items []T, fails func(rest []T) bool) {
	const coarse, worthwhile = 16, 8 // so many cuts are always tried; more, if the last round removed 1 item in so many
	for size := len(items); size > 1 && len(items) > 1; {
		size = (min(size, len(items)) + 1) / 2
		before := len(items)
		for end := len(items); end > 0; end -= size {
			rest := slices.Concat(items[:max(end-size, 0)], items[end:])
			if len(rest) > 0 && fails(rest) {
				items = rest
			}
		}
		if 2*len(items) > coarse*size && (before-len(items))*worthwhile < before {
			return
		}
	}
}

// bisect looks for the least number from 1 to n-1 that fails accepts, as n is known to be. It stops within a tolerance of it.
func bisect(n int64, tolerance float64, fails func(int64) bool) {
	for passes := int64(0); n-passes > 1 && float64(n-passes) > tolerance*float64(n); {
		middle := passes + (n-passes)/2
		if fails(middle) {
			n = middle
		} else {
			passes = middle
		}
	}
}

// distinct returns the values that items have, in order of appearance.
func distinct[T any, V comparable](items []T, value func(T) V) (values []V) {
	seen := map[V]bool{}
	for _, item := range items {
		if v := value(item); !seen[v] {
			seen[v], values = true, append(values, v)
		}
	}
	return values
}
