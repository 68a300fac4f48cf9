package report

import (
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// maxSlots bounds a history. When a run outgrows it, neighbouring slots merge.
const maxSlots = 512

// history records how full a set of buffers was, in slots of time. As in a Result, a level that lasts less than a cycle is not seen.
type history struct {
	levels  []units.Bytes
	changed []int // the buffers set in cycle now
	total   units.Bytes
	now     units.Cycle
	width   units.Cycle // of a slot
	slots   []slot
}

type slot struct {
	area float64     // the total, summed over the cycles
	peak units.Bytes // of any one buffer
}

func newHistory(buffers int, expected units.Cycle) *history {
	return &history{levels: make([]units.Bytes, buffers), width: expected/maxSlots + 1}
}

func (h *history) set(now units.Cycle, buffer int, level units.Bytes) {
	h.advance(now)
	h.total += level - h.levels[buffer]
	h.levels[buffer], h.changed = level, append(h.changed, buffer)
}

// advance adds the present levels to the slots, for each cycle from now up to end.
func (h *history) advance(end units.Cycle) {
	if end <= h.now {
		return
	}
	for end > maxSlots*h.width {
		h.coarsen()
	}
	fullest := units.Bytes(-1)
	for h.now < end {
		i := int(h.now / h.width)
		if i == len(h.slots) {
			if fullest < 0 {
				fullest = slices.Max(h.levels)
			}
			h.slots = append(h.slots, slot{peak: fullest})
		}
		s, until := &h.slots[i], min(end, units.Cycle(i+1)*h.width)
		for _, buffer := range h.changed {
			s.peak = max(s.peak, h.levels[buffer])
		}
		s.area += float64(h.total) * float64(until-h.now)
		h.now, h.changed = until, h.changed[:0]
	}
}

func (h *history) coarsen() {
	merged := make([]slot, (len(h.slots)+1)/2)
	for i, s := range h.slots {
		merged[i/2] = slot{merged[i/2].area + s.area, max(merged[i/2].peak, s.peak)}
	}
	h.slots, h.width = merged, 2*h.width
}

// span returns the first cycle of a slot and its length.
func (h *history) span(i int) (start, length units.Cycle) {
	start = units.Cycle(i) * h.width
	return start, min(h.width, h.now-start)
}
