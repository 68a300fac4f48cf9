package traffic

import (
	"maps"
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// route is how the destination changes from one message to the next.
type route uint8

const (
	fixed route = iota
	random
	hotOrRandom
	inTurn
	inRounds // each destination once in a round, and each round in a new random order
)

// routes lists the patterns whose destination is not fixed.
var routes = map[scenario.Pattern]route{
	scenario.Uniform:    random,
	scenario.Registered: random, // until it is observed
	scenario.Hotspot:    hotOrRandom,
	scenario.AllToAll:   inRounds,
}

// routeOf gives all-to-all senders one order only if they are to be in step. Different starting
// points would not do: senders that meet hold each other up until they no longer meet.
func routeOf(t *plan.Traffic) route {
	if t.Pattern == scenario.AllToAll && t.InStep {
		return inTurn
	}
	return routes[t.Pattern]
}

// Group is the destination of a multicast message.
const Group = -1

// Destinations returns the hosts that the sender at a position in From may send
// to. The list may hold the sender itself, and must not be changed.
func (p *Plan) Destinations(position int) []int {
	if p.observed != nil {
		return slices.Sorted(maps.Keys(p.observed[position].bytesTo))
	}
	if p.route != fixed || p.List != nil || p.Pattern == scenario.Multicast {
		return p.To
	}
	return []int{p.fixedDestination(position)}
}

// Share returns the share of its messages that the sender at a position in From
// sends to a host, in the long run.
func (p *Plan) Share(position, host int) float64 {
	sender := p.From[position]
	among := func(hosts []int) float64 {
		if _, member := slices.BinarySearch(hosts, host); !member || host == sender {
			return 0
		}
		return 1 / float64(without(hosts, sender).count)
	}
	switch {
	case p.observed != nil:
		return float64(p.observed[position].bytesTo[host]) / float64(max(p.observed[position].bytes, 1))
	case p.List != nil:
		return p.listShare(position, host)
	case p.Pattern == scenario.Multicast:
		return math.Ceil(among(p.To))
	case p.route == fixed:
		return among(p.Destinations(position))
	case p.route == hotOrRandom && without(p.Hot, sender).count != 0:
		return p.HotShare*among(p.Hot) + (1-p.HotShare)*among(p.To)
	}
	return among(p.To)
}

// FanOut returns the number of hosts that get each message of a sender.
func (p *Plan) FanOut(sender int) int {
	if p.Pattern != scenario.Multicast {
		return 1
	}
	return int(without(p.To, sender).count)
}

func (p *Plan) fixedDestination(position int) int {
	sender := p.From[position]
	switch p.Pattern {
	case scenario.Multicast:
		return Group
	case scenario.Permutation:
		return p.permuted[position]
	case scenario.Incast:
		if sink := p.To[position%len(p.To)]; sink != sender {
			return sink
		}
		return p.To[(position+1)%len(p.To)]
	default:
		return p.Partner(sender)
	}
}

// permute gives each sender a destination of its own, other than itself. To draw
// again until that holds keeps every such mapping equally likely, and takes
// three tries at most on average. There are no more senders than destinations.
func permute(from, to []int, stream draw.Stream) []int {
	for try := uint64(0); ; try++ {
		draws, order := stream.Sub(try), slices.Clone(to)
		placed := 0
		for ; placed < len(from); placed++ {
			other := placed + draws.Below(uint64(placed), len(order)-placed)
			order[placed], order[other] = order[other], order[placed]
			if order[placed] == from[placed] {
				break
			}
		}
		if placed == len(from) {
			return order[:placed]
		}
	}
}

// others numbers the members of a shared host set, leaving out one sender.
type others struct {
	count int32
	skip  int32 // the sender's position, or count if it is no member
}

func without(hosts []int, sender int) others {
	if position, member := slices.BinarySearch(hosts, sender); member {
		return others{int32(len(hosts) - 1), int32(position)}
	}
	return others{int32(len(hosts)), int32(len(hosts))}
}

func (o others) host(hosts []int, i int) int32 {
	// Adds 1 from skip on, without a branch that a random i would defeat.
	return int32(hosts[i+int(uint32(o.skip-1-int32(i))>>31)])
}

// aim prepares a source to choose destinations.
func (s *Source) aim(position int) {
	p := s.timing.plan
	sender := p.From[position]
	s.to, s.hot = without(p.To, sender), without(p.Hot, sender)
	switch {
	case p.route == fixed:
		s.Next.Destination = int32(p.fixedDestination(position))
	case int(s.to.count) < len(p.To):
		s.turn = s.to.skip % s.to.count
	default:
		// Senders outside To start at different hosts, as under shift.
		s.turn = int32(position+1) % s.to.count
	}
}

// chooseDestination sets the destination of the next message.
func (s *Source) chooseDestination() {
	p := s.timing.plan
	switch p.route {
	case fixed:
	case hotOrRandom:
		if s.hot.count != 0 && s.hotDraws.At(s.number) < p.hotBound {
			s.Next.Destination = s.hot.host(p.Hot, s.destinationDraws.Below(s.number, int(s.hot.count)))
			return
		}
		fallthrough
	case random:
		s.Next.Destination = s.to.host(p.To, s.destinationDraws.Below(s.number, int(s.to.count)))
	case inRounds:
		n := uint64(s.to.count)
		s.Next.Destination = s.to.host(p.To, int(shuffled(s.number%n, n, s.destinationDraws.Sub(s.number/n))))
	case inTurn:
		s.Next.Destination = s.to.host(p.To, int(s.turn))
		s.turn++
		if s.turn == s.to.count {
			s.turn = 0
		}
	}
}

// Copies returns what a sender's tally is divided by. A list may mix multicast
// with unicast, so there a unicast packet is tallied that many times.
func (p *Plan) Copies(sender int) int {
	if p.List == nil {
		return p.FanOut(sender)
	}
	position, _ := slices.BinarySearch(p.From, sender)
	return p.List.Scripts[position].Copies
}

func (p *Plan) listShare(position, host int) float64 {
	s := &p.List.Scripts[position]
	var bytes units.Bytes
	for path, n := range s.Paths {
		if path.Host == host {
			bytes += n
		}
	}
	return float64(bytes) / float64(s.Bytes)
}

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
