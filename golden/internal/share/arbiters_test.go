package share

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// The arbiters here are written from the specification, and share no code with the model's or with the rule.

type entry struct{ vl, weight int }

// settings is a port's tables.
type settings struct {
	high, low []entry
	limit     int
}

func (s settings) yaml() string {
	list := func(entries []entry) string {
		var pairs []string
		for _, e := range entries {
			pairs = append(pairs, fmt.Sprintf("%d:%d", e.vl, e.weight))
		}
		return strings.Join(pairs, ",")
	}
	return fmt.Sprintf(`{high: "%s", low: "%s", high_limit: %d}`, list(s.high), list(s.low), s.limit)
}

// heads is the length of each VL's next packet, or 0 if the VL is not ready.
type heads [16]int

// arbiter picks one of the ready VLs, and is charged for it.
type arbiter func(*heads) int

type accounting int

const (
	forgetful  accounting = iota // sends while weight is left, and forgets the overshoot
	surplus                      // carries the overshoot to the entry's next turn, which may be skipped
	oneAtLeast                   // carries up to a packet of overshoot, and skips no turn
	deficit                      // saves up until the packet fits
	accountings
)

// style is what the specification, or common practice, leaves open.
type style struct {
	accounting
	inBlocks   bool // a packet costs whole units of 64 bytes, in place of its PktLen
	stopAtZero bool // the high table stops when its allowance is 0, not only below
}

func (s style) cost(length int) int {
	if s.inBlocks {
		return (length + 63) / 64 * 64
	}
	return length / 4 * 4
}

// ring is one table.
type ring struct {
	style
	entries []entry
	balance []int
	at      int
}

func newRing(entries []entry, s style, r *rand.Rand) *ring {
	t := &ring{style: s, entries: slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.weight == 0 })}
	t.balance = make([]int, len(t.entries))
	if len(t.entries) > 0 {
		t.at = r.IntN(len(t.entries))
		t.balance[t.at] = r.IntN(64*t.entries[t.at].weight + 1)
	}
	return t
}

func (t *ring) wants(h *heads) bool {
	return slices.ContainsFunc(t.entries, func(e entry) bool { return h[e.vl] > 0 })
}

func (t *ring) pick(h *heads) int {
	for fresh := false; ; fresh = true {
		vl, balance := t.entries[t.at].vl, &t.balance[t.at]
		cost := t.cost(h[vl])
		may := *balance > 0 || fresh && t.accounting == oneAtLeast
		if t.accounting == deficit {
			may = *balance >= cost
		}
		if h[vl] > 0 && may {
			*balance = max(*balance-cost, -cost)
			return vl
		}
		if h[vl] == 0 {
			*balance = min(*balance, 0)
		}
		t.at = (t.at + 1) % len(t.entries)
		if t.accounting == forgetful {
			t.balance[t.at] = 0
		}
		t.balance[t.at] += 64 * t.entries[t.at].weight
	}
}

// legal returns an arbiter in a random state.
func legal(set settings, s style, r *rand.Rand) arbiter {
	high, low := newRing(set.high, s, r), newRing(set.low, s, r)
	used := r.IntN(4096*set.limit + 2)
	return func(h *heads) int {
		if h[15] > 0 {
			return 15
		}
		spent := set.limit != 255 && used > 0 && (used > 4096*set.limit || s.stopAtZero && used == 4096*set.limit)
		if spent || !high.wants(h) {
			used = 0
			if low.wants(h) {
				return low.pick(h)
			}
		}
		vl := high.pick(h)
		used += s.cost(h[vl])
		return vl
	}
}

func roundRobin() arbiter {
	vl := 0
	return func(h *heads) int {
		for vl = (vl + 1) % 16; h[vl] == 0; vl = (vl + 1) % 16 {
		}
		return vl
	}
}

func lowestFirst(h *heads) int { return slices.IndexFunc(h[:], func(n int) bool { return n > 0 }) }

func highestFirst(h *heads) (vl int) {
	for vl = 15; h[vl] == 0; vl-- {
	}
	return vl
}
