package traffic

import (
	"slices"

	"github.com/ibchip/ibchip/bench/internal/scenario"
)

// Spread says that each host of From sends a share of its messages to the hosts of To
// but itself: evenly, or to them all if the pattern is multicast. Nobody changes the lists.
type Spread struct {
	From, To []int
	Share    float64
}

// Spreads is Share for all senders at once, in space that is linear in the hosts. It is for generated traffic.
func (p *Plan) Spreads() (all []Spread) {
	switch {
	case p.route == fixed && p.Pattern != scenario.Multicast:
		for position := range p.From {
			all = append(all, Spread{p.From[position:][:1], p.Destinations(position), 1})
		}
		return all
	case p.route != hotOrRandom:
		return []Spread{{p.From, p.To, 1}}
	}
	from := p.From
	if i := slices.IndexFunc(from, func(sender int) bool { return without(p.Hot, sender).count == 0 }); i >= 0 {
		all, from = []Spread{{from[i:][:1], p.To, 1}}, slices.Concat(from[:i], from[i+1:])
	}
	return append(all, Spread{from, p.Hot, p.HotShare}, Spread{from, p.To, 1 - p.HotShare})
}
