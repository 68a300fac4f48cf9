package plan

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/internal/units"
)

func sameTables(a, b *sim.Reroute) bool {
	return slices.Equal(a.LFT, b.LFT) && maps.EqualFunc(a.MFT, b.MFT, slices.Equal) &&
		slices.Equal(a.Adaptive.Group, b.Adaptive.Group) && slices.EqualFunc(a.Adaptive.Groups, b.Adaptive.Groups, slices.Equal)
}

// A tableStore keeps one copy of each long table, so a link that flaps costs the memory of two routings.
type tableStore struct {
	lfts   copies[units.Port]
	groups copies[uint16]
}

func newTableStore() *tableStore { return &tableStore{copies[units.Port]{}, copies[uint16]{}} }

func (ts *tableStore) share(r sim.Reroute) sim.Reroute {
	r.LFT, r.Adaptive.Group = ts.lfts.share(r.LFT), ts.groups.share(r.Adaptive.Group)
	return r
}

// copies holds tables by their hash.
type copies[T ~uint8 | ~uint16] map[uint64][]T

var tableSeed = maphash.MakeSeed()

func (c copies[T]) share(table []T) []T {
	var hash uint64
	for part := range slices.Chunk(table, 256) {
		block := struct {
			before  uint64
			entries [256]T
		}{before: hash}
		copy(block.entries[:], part)
		hash = maphash.Comparable(tableSeed, block)
	}
	if known, ok := c[hash]; ok && slices.Equal(known, table) {
		return known
	}
	c[hash] = table
	return table
}
