package hca

import "github.com/ibchip/ibchip/internal/units"

// Pending yields when an entry's messages that are still at their hosts were created, and how many were.
// A reliable message counts until it is delivered. Times from end on are left out.
func (s *Set) Pending(entry int, end units.Tick, yield func(created units.Tick, messages int64)) {
	e := &s.entries[entry]
	one := func(created units.Tick) {
		if created < end {
			yield(created, 1)
		}
	}
	delivered := s.delivered(e)
	for _, f := range s.sendersOf(e) {
		if !e.listed {
			f.opens(delivered, one)
			if f.bypass != nil {
				f.bypass.pending(s.effort(), yield)
			}
			f.source.Pending(end, s.effort(), yield)
			continue
		}
		for _, part := range f.listed.flows {
			part.opens(delivered, one)
			for _, index := range part.listed.left {
				one(part.listed.created(index))
			}
		}
	}
}

// channel is one direction of a reliable connection.
type channel struct {
	requester units.LID
	responder connection
}

// delivered returns how many packets of each of an entry's connections have been delivered in order.
func (s *Set) delivered(e *entry) map[channel]int64 {
	packets := map[channel]int64{}
	for _, st := range s.stations {
		if st.entry != e || st.reads() { // a read is delivered to its requester
			continue
		}
		for from, r := range st.responders {
			packets[channel{from.lid, connection{st.host.lid, from.qp}}] = r.expected
		}
	}
	return packets
}

// opens yields when each of a flow's open messages was created.
func (f *flow) opens(delivered map[channel]int64, yield func(created units.Tick)) {
	switch {
	case f.station != nil:
		for _, r := range f.station.requesters {
			for i := range r.queue.size {
				if w := r.queue.at(i); w.end > delivered[channel{f.station.host.lid, r.peer}] {
					yield(w.created)
				}
			}
		}
	case f.listed != nil:
		for _, t := range f.listed.open {
			yield(f.listed.created(t.index))
		}
	default:
		for i := range f.count {
			yield(f.open[f.slot(i)].created)
		}
	}
}
