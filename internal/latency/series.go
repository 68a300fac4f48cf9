package latency

import (
	"maps"
	"slices"

	"github.com/ibchip/ibchip/internal/units"
)

// maxSlots bounds a Series. When its times span more, neighbouring slots merge.
const maxSlots = 512

// Series holds latencies by the time at which they ended, in slots whose width is a power of two.
// The slots depend on what was recorded, and not on its order. The zero value is empty.
type Series struct {
	shift       int // a slot lasts 1<<shift ticks
	first, last units.Tick
	slots       map[units.Tick]Slot // by start
}

// Slot sums up the latencies that ended from Start on, for the width of its Series.
type Slot struct {
	Start, Max units.Tick
	total      Total
}

// Count returns the number of latencies.
func (s Slot) Count() int64 { return s.total.Count }

// Mean returns their mean in ticks.
func (s Slot) Mean() float64 { return s.total.MeanSince(Total{}) }

// Width returns how long a slot lasts.
func (s *Series) Width() units.Tick { return 1 << s.shift }

// Slots returns those that are not empty, in order of time.
func (s *Series) Slots() (slots []Slot) {
	for _, start := range slices.Sorted(maps.Keys(s.slots)) {
		slots = append(slots, s.slots[start])
	}
	return slots
}

// Record adds a latency that ended at a time.
func (s *Series) Record(at, latency units.Tick) {
	s.add(Slot{at, latency, Total{1, sum{low: uint64(latency)}}})
}

// Merge adds the latencies of another series.
func (s *Series) Merge(other *Series) {
	s.widen(other.shift)
	for _, slot := range other.slots {
		s.add(slot)
	}
}

func (s *Series) add(slot Slot) {
	if len(s.slots) == 0 {
		s.first, s.last, s.slots = slot.Start, slot.Start, map[units.Tick]Slot{}
	}
	s.first, s.last = min(s.first, slot.Start), max(s.last, slot.Start)
	for s.last>>s.shift-s.first>>s.shift >= maxSlots {
		s.widen(s.shift + 1)
	}
	start := slot.Start &^ (s.Width() - 1)
	held := s.slots[start]
	s.slots[start] = Slot{start, max(held.Max, slot.Max), Total{held.Count() + slot.Count(), held.total.sum.plus(slot.total.sum)}}
}

// widen makes a slot last at least 1<<shift ticks.
func (s *Series) widen(shift int) {
	if shift <= s.shift {
		return
	}
	wider := Series{shift: shift}
	wider.Merge(s)
	s.shift, s.slots = wider.shift, wider.slots
}
