// Package traffic describes the stimulus of a traffic entry, and generates that of a pattern: for each
// sender, the sequence of messages with their times, destinations and sizes. It knows nothing of ports or credits.
package traffic

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/draw"
	"github.com/ibchip/ibchip/internal/units"
)

// Never is the creation time of a message that is not due.
const Never = units.Tick(units.Never) * units.TicksPerCycle

// Plan is what the senders of one entry share. Nothing changes it during a run.
type Plan struct {
	*plan.Traffic
	Timeline Timeline
	Horizon  units.Tick // the end of the longest run: a warm-up and a window of the greatest length

	seed, key  uint64
	limit      uint64 // messages per sender
	arrivals   process
	closedLoop bool // each message but the first waits for Release
	route      route
	permuted   []int // permutation: destinations by position in From

	// A draw below a bound chooses that size, a hot host, or the end of a burst.
	sizeBounds []uint64 // for every size but the last
	hotBound   uint64
	burstBound uint64
	shares     []float64 // of the messages, by size

	observed []*Observed // see AsObserved

	clock   units.Frequency
	timings map[Link]*timing
}

// NewPlan prepares an entry for a run.
func NewPlan(t *plan.Traffic, clock units.Frequency, seed uint64) *Plan {
	p := &Plan{
		Traffic: t, Timeline: newTimeline(t, clock), Horizon: clock.Ticks(2 * scenario.MaxTime),
		seed: seed, key: t.DrawKey(), limit: math.MaxUint64,
		route: routeOf(t), hotBound: bound(t.HotShare), burstBound: bound(1 / max(t.BurstMessages, 1)),
		clock: clock, timings: map[Link]*timing{},
		closedLoop: t.Load >= 1 || t.Pattern == scenario.PingPong,
	}
	if t.Load < 1 {
		p.arrivals = processes[t.Arrivals]
	}
	if t.Messages != 0 {
		p.limit = uint64(t.Messages)
	}
	if t.Pattern == scenario.Permutation {
		// More senders than destinations are dealt out in rounds.
		for round := range slices.Chunk(t.From, len(t.To)) {
			p.permuted = append(p.permuted, permute(round, t.To, p.stream(round[0], draw.Permutation))...)
		}
	}
	var total, sum float64
	for _, s := range t.Sizes {
		total += s.Weight
	}
	for i, s := range t.Sizes {
		p.shares = append(p.shares, s.Weight/total)
		sum += s.Weight
		if i < len(t.Sizes)-1 {
			p.sizeBounds = append(p.sizeBounds, bound(sum/total))
		}
	}
	return p
}

// Backlogged reports whether each message is created when its predecessor starts.
func (p *Plan) Backlogged() bool { return p.Load >= 1 && p.Pattern != scenario.PingPong }

// Packets returns the number of packets into which a message is cut.
func (p *Plan) Packets(size units.Bytes) int64 { return max(1, int64((size+p.MTU-1)/p.MTU)) }

// Verbatim reports whether the entry's packets are given one by one. Each is then a message, whose size is its length.
func (p *Plan) Verbatim() bool { return p.List != nil && p.FlowFile == nil }

// FlowStart returns when a flow of the entry's flows file is created.
func (p *Plan) FlowStart(row int) units.Tick {
	return p.Timeline.Start + p.clock.Ticks(p.FlowFile.Flows[row].Start)
}

// WireBytes returns what a message takes of a link's capacity.
func (p *Plan) WireBytes(size units.Bytes, l Link) units.Bytes {
	if p.Verbatim() {
		return l.WireBytes(size)
	}
	return p.MessageWireBytes(size, l.Framing, l.PacketSpacing)
}

// ShortestPacket returns a length that none of the entry's packets is below. It is 0 if its sizes are not known beforehand.
func (p *Plan) ShortestPacket() (shortest units.Bytes) {
	if p.List != nil || p.Workload != "" {
		return 0
	}
	for i, s := range p.Sizes {
		if length := p.LastPacket(s.Size); i == 0 || length < shortest {
			shortest = length
		}
	}
	return shortest
}

func (p *Plan) stream(host int, purpose draw.Purpose) draw.Stream {
	return draw.New(p.seed, host, purpose).Sub(p.key)
}

// bound returns the number below which a share of all draws fall.
func bound(share float64) uint64 {
	if share >= 1 {
		return math.MaxUint64
	}
	return uint64(math.Ldexp(share, 64))
}
