package measure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/critical"
	"github.com/ibchip/ibchip/bench/result"
	"github.com/ibchip/ibchip/internal/units"
)

// listedOfPath is how many stretches and links of a critical path a result has.
const listedOfPath = 10

// Path is the critical path of a workload.
type Path struct {
	result.CriticalPath
	Holders []*Holder // all links that held it up, the longest first
	// SlackLoad is how busy the busiest link on the way was during LatencyNS, on average.
	SlackLoad float64

	stretches []stretch
}

// Holder is a link that held up a critical path. Its VL is the last on which it did.
type Holder struct {
	Lane
	BusyNS, StalledNS float64
}

type stretch struct {
	critical.Stretch
	link *Port // that held it up longest, or nil
}

func newPath(w *Workload, judge *linkJudge) *Path {
	p, ns := &Path{}, w.window.TicksNS
	byMedium, byLabel, byState := map[result.Medium]units.Tick{}, map[string]units.Tick{}, map[linkState]units.Tick{}
	holders := map[*Port]*Holder{}
	for _, s := range w.Run.Path() {
		medium := w.Run.Medium(s.Ref)
		byMedium[medium] += s.To - s.From
		byLabel[w.labelOf(w.Run.Op(s.Ref))] += s.To - s.From
		p.stretches = append(p.stretches, stretch{Stretch: s})
		if medium != result.MediumFabric {
			continue
		}
		held, longest := map[*Port]units.Tick{}, &p.stretches[len(p.stretches)-1].link
		for piece := range judge.pieces(s) {
			byState[piece.state] += piece.length
			if piece.state == linksSlack {
				p.SlackLoad += piece.load * ns(piece.length)
			}
			if piece.Port == nil {
				continue
			}
			holders[piece.Port] = cmp.Or(holders[piece.Port], &Holder{})
			holders[piece.Port].add(piece, ns(piece.length))
			if held[piece.Port] += piece.length; held[piece.Port] > held[*longest] {
				*longest = piece.Port
			}
		}
	}
	for label, time := range byLabel {
		w.labels[label].CriticalNS = ns(time)
	}
	p.CriticalPath = result.CriticalPath{
		ComputeNS: ns(byMedium[result.MediumCompute]), ServerNS: ns(byMedium[result.MediumServer]), FabricNS: ns(byMedium[result.MediumFabric]),
		BusyNS: ns(byState[linkFull]), StalledNS: ns(byState[linkStalled]), LatencyNS: ns(byState[linksSlack]), UnresolvedNS: ns(byState[linksUnresolved]),
		SliceNS: w.window.CyclesNS(judge.log.Span), Links: []result.CriticalLink{},
	}
	p.SlackLoad = Ratio(p.SlackLoad, p.LatencyNS)
	p.Holders = slices.SortedFunc(maps.Values(holders), func(a, b *Holder) int {
		return cmp.Or(cmp.Compare(b.BusyNS+b.StalledNS, a.BusyNS+a.StalledNS), a.Compare(b.Port))
	})
	for _, h := range p.Holders[:min(len(p.Holders), listedOfPath)] {
		p.Links = append(p.Links, result.CriticalLink{
			From: h.Node.Name, FromPort: h.Number, To: h.Peer.Node.Name, ToPort: h.Peer.Number, BusyNS: h.BusyNS, StalledNS: h.StalledNS,
		})
	}
	longest := slices.SortedStableFunc(slices.Values(p.stretches), func(a, b stretch) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
	p.Longest = w.listed(longest[:min(len(longest), listedOfPath)])
	return p
}

func (h *Holder) add(p piece, ns float64) {
	if h.Lane = p.Lane; p.state == linkFull {
		h.BusyNS += ns
	} else {
		h.StalledNS += ns
	}
}

func (w *Workload) listed(stretches []stretch) []result.Stretch {
	all := []result.Stretch{}
	for _, s := range stretches {
		one := result.Stretch{Operation: w.operation(s.Ref, s.From, s.To), Medium: w.Run.Medium(s.Ref), FromRank: int(s.Cause.Rank)}
		if p := s.link; p != nil {
			one.Link = fmt.Sprintf("%s/%d → %s/%d", p.Node.Name, p.Number, p.Peer.Node.Name, p.Peer.Number)
		}
		all = append(all, one)
	}
	return all
}
