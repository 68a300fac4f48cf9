package subnet

import (
	"github.com/ibchip/ibchip/bench/internal/topology"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// Nearly all of the gain comes in the first rounds, so a large fabric gets only as many as visit entryBudget entries.
	minRounds, maxRounds = 2, 12
	entryBudget          = 8 << 20
	// A move must gain more than one part in leastGain, so that main paths are not broken up for a trifle.
	leastGain = 128
)

// A reliever moves table entries off cables that uniform traffic loads more than it must.
type reliever struct {
	*loads
	lfts   topology.LFTs
	enough pairs // a load that is not worth lowering

	lid  units.LID
	busy []int32 // the switches that have traffic for that LID, farthest first
	peak []pairs // by switch: the highest load on its path to the LID, or unknown
}

const unknown pairs = -1

// relieve lowers the busiest cables' loads in place. It moves nothing in a tree that is balanced already.
func (w *paths) relieve(lfts topology.LFTs) {
	rounds := min(max(entryBudget/(len(lfts)*len(lfts[0])), minRounds), maxRounds)
	perHost := w.g.lidsPerHost()
	r := reliever{loads: newLoads(w), lfts: lfts, enough: pairs(perHost) * w.g.enough(), peak: make([]pairs, len(lfts))}
	r.addAll(lfts)
	for round, moved := 0, true; moved && round < rounds && r.most() > r.enough; round++ {
		moved = false
		for _, d := range w.g.edges {
			w.find(d)
			for path := range perHost {
				for _, r.lid = range w.g.lidsOn(d, path) {
					moved = r.relieve() || moved
				}
			}
		}
	}
}

// enough returns the load of a host's own cable, or less if the switch with most hosts for its cables allows less.
func (g *graph) enough() (least pairs) {
	all := pairs(len(g.Hosts))
	for _, s := range g.edges {
		if own, cables := pairs(len(g.hosts[s])), pairs(len(g.links[s])); cables > 0 {
			least = max(least, (own*(all-own)+cables-1)/cables)
		}
	}
	return min(least, all-1)
}

// relieve moves what it can of the traffic to the current LID, and reports whether it moved any.
func (r *reliever) relieve() (moved bool) {
	r.busy = r.busy[:0]
	r.follow(r.lfts, r.lid, func(s int32, _ pairs) { r.busy = append(r.busy, s) })
	for s := range r.peak {
		r.peak[s] = unknown
	}
	for _, s := range r.busy {
		if r.flow[s] == 0 || r.peakFrom(s) <= r.enough {
			continue
		}
		if l, _ := r.coolest(s); r.gains(s, l) {
			r.shift(s, -r.flow[s])
			r.lfts[s][r.lid], moved = l.port, true
			r.shift(s, r.flow[s])
		}
	}
	return moved
}

// hop returns the load of the cable by which s forwards the LID, and the switch at its other end.
func (r *reliever) hop(s int32) (load *pairs, next int32) {
	port := r.lfts[s][r.lid]
	return &r.on[s][port], r.g.next[s][port]
}

// peakFrom returns the highest load on the path from s. A switch that has no traffic for the LID is first given its coolest path.
func (r *reliever) peakFrom(s int32) pairs {
	switch {
	case s == r.destination():
		return 0
	case r.peak[s] != unknown:
	case r.flow[s] == 0:
		l, peak := r.coolest(s)
		r.lfts[s][r.lid], r.peak[s] = l.port, peak
	default:
		load, next := r.hop(s)
		r.peak[s] = max(*load, r.peakFrom(next))
	}
	return r.peak[s]
}

// coolest returns the link that starts the path with the lowest peak from s, and among equals the least loaded.
func (r *reliever) coolest(s int32) (best link, least pairs) {
	on := r.on[s]
	for i, l := range r.choices[s] {
		if peak := max(on[l.port], r.peakFrom(l.to)); i == 0 || peak < least || peak == least && on[l.port] < on[best.port] {
			best, least = l, peak
		}
	}
	return best, least
}

// gains reports whether the busiest cable, of those where the two paths differ, would have less to carry if s took another link.
func (r *reliever) gains(s int32, l link) bool {
	load, old := r.hop(s)
	before, after := *load, r.on[s][l.port]
	for other := l.to; old != other; {
		load, old = r.hop(old)
		before = max(before, *load)
		load, other = r.hop(other)
		after = max(after, *load)
	}
	return before > r.enough && before-after-r.flow[s] > before/leastGain
}

// shift adds to the load along the path from s.
func (r *reliever) shift(s int32, by pairs) {
	for s != r.destination() {
		load, next := r.hop(s)
		*load += by
		r.flow[next] += by
		r.peak[s], s = unknown, next
	}
}
