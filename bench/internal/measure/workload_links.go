package measure

import (
	"iter"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/critical"
	"github.com/ibchip/ibchip/bench/internal/portload"
	"github.com/ibchip/ibchip/internal/units"
)

const (
	// A stretch is judged in up to so many pieces, each of whole slices.
	mostPieces = 64
	// A link holds up a piece if it is busy, or else busy or without credit, for this share of it.
	holding = 0.8
	// Links whose shares differ by less, and by a packet, are as busy as each other.
	asBusy = 0.03
)

// linkState is what the links on a stretch's way did.
type linkState uint8

const (
	linksSlack linkState = iota
	linkFull
	linkStalled
	linksUnresolved
)

// piece is a part of a stretch, with the lane that held it up if one did.
type piece struct {
	Lane
	length units.Tick
	state  linkState
	load   float64 // of the busiest link
}

// linkJudge gives the stretches of a critical path to the links that held them up.
type linkJudge struct {
	log    *portload.Log
	ports  map[sim.End]*portload.Port
	routes *workloadRoutes
}

func newLinkJudge(c *Counts, net *Network, w *Workload) *linkJudge {
	j := &linkJudge{log: c.Loads, ports: map[sim.End]*portload.Port{}, routes: newWorkloadRoutes(net, w)}
	for i := range c.Loads.Ports {
		j.ports[c.Loads.Ports[i].End] = &c.Loads.Ports[i]
	}
	return j
}

func (j *linkJudge) pieces(s critical.Stretch) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		span := j.log.Span.Tick()
		first, end := s.From/span, (s.To+span-1)/span
		count := min(mostPieces, end-first)
		for i := range count {
			from, to := first+(end-first)*i/count, first+(end-first)*(i+1)/count
			start := max(s.From, from*span)
			if !yield(j.judge(j.routes.of(s.Ref, start.Cycle()), units.Cycle(from), units.Cycle(to), min(s.To, to*span)-start)) {
				return
			}
		}
	}
}

// judge looks at the slices from first up to end, of which a piece takes some length. Of links that are as busy it
// takes the one nearest the sender, which sets the pace. Of those that lack credit it takes the furthest, where back-pressure starts.
func (j *linkJudge) judge(way []hop, first, end units.Cycle, length units.Tick) piece {
	var full, stalled hop
	var mostBusy, mostHeld, fullShare, stalledShare float64
	cycles := float64((end - first) * j.log.Span)
	for _, h := range way { // in order of depth
		p := j.ports[h.End()]
		busy, stall := p.Busy.Sum(first, end)/cycles, 0.0
		if int(h.VL) < len(p.Stalled) {
			stall = p.Stalled[h.VL].Sum(first, end) / cycles
		}
		mostBusy, mostHeld = max(mostBusy, busy), max(mostHeld, busy+stall)
		if busy >= holding && (full.Port == nil || busy > fullShare+asBusy+j.packetCycles(full.Port)/cycles) {
			full, fullShare = h, busy
		}
		if busy+stall >= holding && stall > asBusy && (h.depth > stalled.depth || stall > stalledShare) {
			stalled, stalledShare = h, stall
		}
	}
	switch {
	// A link that is nearly full, and lacks credit for the rest of the time, is held up by that.
	case full.Port != nil && (stalled.Port == nil || fullShare > 1-2*asBusy || stalled.depth < full.depth):
		return piece{full.Lane, length, linkFull, mostBusy}
	case stalled.Port != nil:
		return piece{stalled.Lane, length, linkStalled, mostBusy}
	case j.log.Span > portload.FirstSpan && mostHeld*cycles >= holding*float64(length.Edge()):
		return piece{length: length, state: linksUnresolved}
	}
	return piece{length: length, state: linksSlack, load: mostBusy}
}

// packetCycles returns how long one of the workload's full packets takes on a link. A packet counts in the slice in which it starts.
func (j *linkJudge) packetCycles(p *Port) float64 {
	return p.WireTime(j.routes.workload.Run.MTU) / p.Net.Window.CyclesNS(1)
}
