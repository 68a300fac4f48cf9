package hca

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/ibchip/ibchip/internal/units"
)

// slab returns an empty slice with room for n elements, which starts on a cache line:
// the runtime gives whole pages to anything this large.
func slab[T any](n int) []T {
	const large = 32 << 10
	var element T
	return make([]T, 0, max(n, large/int(unsafe.Sizeof(element))+1))
}

// layOut moves the flows into slabs in the order of their hosts, as short flows where they
// may be. They do not move after that.
func (s *Set) layOut(shorten bool) {
	isShort := func(flows []flow, i int) bool {
		alone := (i == 0 || flows[i-1].vl != flows[i].vl) && (i == len(flows)-1 || flows[i+1].vl != flows[i].vl)
		return shorten && alone && flows[i].entry.fitsShort()
	}
	var short, general, slots int
	for id := range s.hosts {
		flows := s.hosts[id].flows
		slices.SortStableFunc(flows, func(a, b flow) int { return cmp.Compare(a.vl, b.vl) })
		for i := range flows {
			if isShort(flows, i) {
				short++
			} else {
				general, slots = general+1, slots+len(flows[i].open)
			}
		}
	}
	s.short, s.flows = slab[shortFlow](short), slab[flow](general)
	open := slab[message](slots)
	for id := range s.hosts {
		h := &s.hosts[id]
		firstShort, first := len(s.short), len(s.flows)
		for i, f := range h.flows {
			if isShort(h.flows, i) {
				s.short = append(s.short, f.shorten())
				continue
			}
			open = append(open, f.open...)
			f.open = open[len(open)-len(f.open):]
			s.flows = append(s.flows, f)
			if f.station != nil {
				s.stations = append(s.stations, f.station)
			}
		}
		h.short, h.flows = s.short[firstShort:], s.flows[first:]
		h.arrange()
	}
}

// arrange gives each VL its flows, and makes the first offer.
func (h *host) arrange() {
	h.offer.Next = units.Never
	for vl := range h.shortAt {
		h.shortAt[vl] = noShort
	}
	for i := range h.short {
		f := &h.short[i]
		vl := f.mask.First()
		h.shortAt[vl], h.offer.Length[vl] = uint8(i), f.entry.template.Length
		h.offer.Next = min(h.offer.Next, f.source.Next.Created.Edge())
	}
	for i := range h.flows {
		f := &h.flows[i]
		l := &h.cold.lanes[f.vl]
		if l.end == 0 {
			l.first, l.turn = int32(i), int32(i)
		}
		l.end, f.diverted = int32(i+1), f.special || f.answers != nil
		h.offer.Next = min(h.offer.Next, f.due.Edge())
		if f.listed != nil {
			f.listed.flows = append(f.listed.flows, f)
		}
		if f.station != nil {
			f.station.attach(f)
		}
		if f.answers == nil {
			position, _ := slices.BinarySearch(f.entry.plan.From, int(h.id))
			f.entry.senders[position] = f
		}
	}
}
