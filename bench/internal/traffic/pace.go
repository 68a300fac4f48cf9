package traffic

import (
	"math"

	"github.com/ibchip/ibchip/asic/sim"
	"github.com/ibchip/ibchip/bench/internal/scenario"
	"github.com/ibchip/ibchip/internal/units"
)

// Link is all that the stimulus needs to know of a sender's link.
type Link struct {
	Framing, PacketSpacing units.Bytes
	TicksPerByte           float64
}

// NewLink returns what the stimulus needs of a link.
func NewLink(clock units.Frequency, l *sim.Link) Link {
	return Link{l.Framing, l.PacketSpacing, 8 * float64(units.TicksPerCycle) * float64(clock) * float64(l.Rate.Seconds) / float64(l.Rate.Bits)}
}

// WireBytes returns what a packet takes of the link's capacity.
func (l *Link) WireBytes(length units.Bytes) units.Bytes {
	return max(length+l.Framing, l.PacketSpacing)
}

// WireTime returns the least ticks from a packet's start to that of the next.
func (l *Link) WireTime(length units.Bytes) float64 {
	return float64(l.WireBytes(length)) * l.TicksPerByte
}

// TailTime returns the ticks from a packet's start to its own end.
func (l *Link) TailTime(length units.Bytes) float64 {
	return float64(length+l.Framing) * l.TicksPerByte
}

// Pace is the sizes of a sender's messages on its link.
type Pace struct {
	Link
	// Wire bytes of a message: the mean, the root of the mean square, and the most.
	Mean, RMS float64
	Largest   units.Bytes
	// Wire bytes of the shortest and the longest packet that starts a message.
	ShortPacket, LongPacket units.Bytes

	sum, squares, count float64
}

// Add takes in a message of an entry. For packets that are given one by one, size is the packet's length.
func (pace *Pace) Add(p *Plan, size units.Bytes) (wire units.Bytes) {
	wire = pace.weigh(p, size, 1)
	pace.count++
	pace.Mean, pace.RMS = pace.sum/pace.count, math.Sqrt(pace.squares/pace.count)
	return wire
}

func (pace *Pace) weigh(p *Plan, size units.Bytes, weight float64) (wire units.Bytes) {
	wire = p.WireBytes(size, pace.Link)
	first := wire
	if !p.Verbatim() {
		first = pace.WireBytes(p.PacketLength(min(size, p.MTU)))
	}
	if pace.Largest == 0 {
		pace.ShortPacket = first
	}
	pace.Largest, pace.ShortPacket, pace.LongPacket = max(pace.Largest, wire), min(pace.ShortPacket, first), max(pace.LongPacket, first)
	// The conversions forbid a fused multiply-add, which only some processors have.
	pace.sum += float64(weight * float64(wire))
	pace.squares += float64(weight * float64(wire) * float64(wire))
	return wire
}

// timing is what the senders of a pattern share if their links are alike.
type timing struct {
	plan *Plan
	// uniformGap is meanGap for Poisson messages of one size to uniform destinations, if it fits; else 0.
	uniformGap shortTime
	meanGap    fineTime // between messages, or between bursts
	sizes      []timedSize
	Pace
}

type timedSize struct {
	payload, wire units.Bytes
	gap           fineTime // its wire time over the load
}

func (p *Plan) timingOn(l Link) *timing {
	if known := p.timings[l]; known != nil {
		return known
	}
	t := &timing{plan: p, Pace: Pace{Link: l}}
	for i, s := range p.Sizes {
		wire := t.weigh(p, s.Size, p.shares[i])
		t.sizes = append(t.sizes, timedSize{s.Size, wire, newFineTime(float64(wire) * l.TicksPerByte / p.Load)})
	}
	t.Mean, t.RMS = t.sum, math.Sqrt(t.squares)
	t.meanGap = newFineTime(t.Mean * p.MeanBatch() * l.TicksPerByte / p.Load)
	if p.arrivals == poisson && p.route == random && len(p.Sizes) == 1 && !p.closedLoop {
		t.uniformGap = t.meanGap.short()
	}
	p.timings[l] = t
	return t
}

// MeanBatch returns the mean number of messages that are created at once.
func (p *Plan) MeanBatch() float64 {
	if p.Arrivals == scenario.Bursty {
		return max(p.BurstMessages, 1)
	}
	return 1
}
