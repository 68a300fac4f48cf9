// Package traffic is the stimulus: for each sender of a traffic entry, the
// sequence of messages with their times, destinations and sizes. It knows
// nothing of ports or credits.
package traffic

import (
	"hash/fnv"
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

	seed, key uint64 // key stands for the name, so an entry's draws do not depend on its place in the list
	limit     uint64 // messages per sender
	process   process
	closed    bool // each message but the first waits for Release
	route     route
	permuted  []int // permutation: destinations by position in From

	// A draw below a bound chooses that size, a hot host, or the end of a burst.
	sizeBounds []uint64 // for every size but the last
	hotBound   uint64
	burstBound uint64
	shares     []float64 // of the messages, by size

	clock units.Frequency
	paces map[link]*Pace
}

// NewPlan prepares an entry for a run.
func NewPlan(t *plan.Traffic, clock units.Frequency, seed uint64) *Plan {
	name := fnv.New64a()
	_, _ = name.Write([]byte(t.Name)) // a hash never fails
	p := &Plan{
		Traffic: t, Timeline: newTimeline(t, clock),
		seed: seed, key: name.Sum64(), limit: math.MaxUint64,
		route: routeOf(t), hotBound: bound(t.HotShare), burstBound: bound(1 / max(t.BurstMessages, 1)),
		clock: clock, paces: map[link]*Pace{},
		closed: t.Load >= 1 || t.Pattern == scenario.PingPong,
	}
	if t.Load < 1 {
		p.process = processes[t.Arrivals]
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

// WireBytes returns what a message takes on a link with the given framing.
func (p *Plan) WireBytes(size, framing units.Bytes) units.Bytes {
	full := units.Bytes(p.Packets(size) - 1)
	return full*(p.PacketLength(p.MTU)+framing) + p.PacketLength(size-full*p.MTU) + framing + p.Extensions(size)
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

// link is all that an arrival process takes from the sender's link.
type link struct {
	rate    units.Rate
	framing units.Bytes
}

// Pace is an entry's messages as they are on one kind of link.
type Pace struct {
	Framing      units.Bytes
	TicksPerByte float64
	// Wire bytes of a message: the mean, the root of the mean square, and the most.
	Mean, RMS float64
	Largest   units.Bytes
	// Wire bytes of the shortest and the longest packet that starts a message.
	ShortPacket, LongPacket units.Bytes

	plan    *Plan
	sizes   []pacedSize
	meanGap span // between messages, or between bursts
	// plainGap is meanGap for Poisson messages of one size to uniform destinations, if it fits; else 0.
	plainGap shortSpan
}

type pacedSize struct {
	payload, wire units.Bytes
	gap           span // its wire time over the load
}

func (p *Plan) pace(l link) *Pace {
	if known := p.paces[l]; known != nil {
		return known
	}
	perByte := TicksPerByte(p.clock, l.rate)
	pace := &Pace{plan: p, Framing: l.framing, TicksPerByte: perByte, ShortPacket: math.MaxInt64}
	for i, s := range p.Sizes {
		wire := p.WireBytes(s.Size, l.framing)
		pace.sizes = append(pace.sizes, pacedSize{s.Size, wire, newSpan(float64(wire) * perByte / p.Load)})
		// The conversions forbid a fused multiply-add, which only some processors have.
		pace.Mean += float64(p.shares[i] * float64(wire))
		pace.RMS += float64(p.shares[i] * float64(wire) * float64(wire))
		pace.Largest = max(pace.Largest, wire)
		first := p.PacketLength(min(s.Size, p.MTU)) + l.framing
		pace.ShortPacket, pace.LongPacket = min(pace.ShortPacket, first), max(pace.LongPacket, first)
	}
	pace.RMS = math.Sqrt(pace.RMS)
	pace.meanGap = newSpan(pace.Mean * p.MeanBatch() * perByte / p.Load)
	if p.process == poisson && p.route == random && len(p.Sizes) == 1 && !p.closed {
		pace.plainGap = pace.meanGap.short()
	}
	p.paces[l] = pace
	return pace
}

// TicksPerByte returns the time of a byte on a link.
func TicksPerByte(clock units.Frequency, rate units.Rate) float64 {
	return 8 * float64(units.TicksPerCycle) * float64(clock) * float64(rate.Seconds) / float64(rate.Bits)
}

// MeanBatch returns the mean number of messages that are created at once.
func (p *Plan) MeanBatch() float64 {
	if p.Arrivals == scenario.Bursty {
		return max(p.BurstMessages, 1)
	}
	return 1
}
