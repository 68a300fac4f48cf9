package shrink

import (
	"slices"
	"strconv"
)

// mostEntries is the longest packets list that a scenario may have.
const mostEntries = 1024

// list tries to replace the best's traffic by a list of the packets that it sends, or of some of them.
func (s *search) list() bool {
	sent, bare := s.best.sent, s.best.doc.withoutTraffic()
	_, idle := s.parse(bare.untilDone())
	if idle == nil {
		return false
	}
	all, timed := sent.list(), sent.withTables(bare, idle.Network())
	return s.followClues(timed.untilDone(), all) ||
		s.tryList(timed.untilDone(), fitting(all)) ||
		s.tryList(timed, fitting(all)) // the failure may come after the last delivery
}

// fitting returns as much of the start of a list as a scenario can hold.
func fitting(list []packet) []packet {
	trains := trainsOf(list)
	if len(trains) <= mostEntries {
		return list
	}
	return filtered(list, func(p packet) bool { return p.at < trains[mostEntries].at })
}

// followClues tries, smallest first, the parts of a list that the failure's message points to.
func (s *search) followClues(doc document, list []packet) bool {
	const recent = 128 // packets before the failure, which are enough for a race
	c := cluesOf(s.best.failure.Message, s.net)
	var named []packet
	sent := map[int]int{}
	for _, p := range list {
		if c.named[packetID{p.from, sent[p.from]}] {
			named = append(named, p)
		}
		sent[p.from]++
	}
	earlier := filtered(list, func(p packet) bool { return p.at <= c.by })
	parts := [][]packet{named, earlier}
	if len(earlier) > 4*recent {
		parts = append(parts, earlier[len(earlier)-recent:])
	}
	if c.host != noHost {
		reaches := func(p packet) bool { return p.keys[keyTo] == strconv.Itoa(c.host) || p.keys[keyTo] == "" }
		parts = append(parts, filtered(earlier, reaches), filtered(earlier, func(p packet) bool { return p.from == c.host }))
	}
	slices.SortStableFunc(parts, func(a, b []packet) int { return len(a) - len(b) })
	return slices.ContainsFunc(parts, func(part []packet) bool {
		return len(part) < len(list) && len(trainsOf(part)) <= mostEntries && s.tryList(doc, part)
	})
}

// shrinkList takes a list down to the fewest packets that it can, and then makes those and the settings plain.
func (s *search) shrinkList() {
	s.dropPackets()
	s.concentrate()
	s.simplify()
}

// dropPackets removes the packets that the failure does not need.
func (s *search) dropPackets() {
	const many = 16
	if !s.tryOneFlow() && s.best.packets > many {
		// A failure that needs many packets mostly needs them on one path, which cuts by time do not find.
		dropKinds(s, packet.lane)
		dropKinds(s, packet.destination)
		dropKinds(s, func(p packet) int { return p.from })
		s.dropLate()
		if !s.tryOneFlow() && s.best.packets > many {
			s.tryList(hurried(s.best.doc, s.best.list)) // so that no cut leaves a gap, in which queues would drain
		}
	}
	reduce(s.best.list, s.tryPackets)
	s.shortenFlows()
}

// tryOneFlow replaces the packets by as many full-size copies of one. If those fail, a bisection finds how many it takes.
func (s *search) tryOneFlow() bool {
	const few = 4
	if s.best.packets <= few || !s.tryList(alike(s.enlarged(s.best.doc, s.best.list))) {
		return false
	}
	doc, list := s.best.doc, s.best.list
	bisect(int64(len(list)), 0, func(n int64) bool { return s.tryList(doc, list[:n]) })
	return true
}

// dropKinds removes all the packets of one kind at a time.
func dropKinds[K comparable](s *search, kind func(packet) K) {
	const most = 64
	kinds := distinct(s.best.list, kind)
	if s.best.packets < 2*len(kinds) || len(kinds) > most {
		return
	}
	reduce(kinds, func(rest []K) bool {
		return s.tryPackets(filtered(s.best.list, func(p packet) bool { return slices.Contains(rest, kind(p)) }))
	})
}

// dropLate removes the packets that come after the failure.
func (s *search) dropLate() {
	by := cluesOf(s.best.failure.Message, s.net).by
	s.tryPackets(filtered(s.best.list, func(p packet) bool { return p.at <= by }))
}
