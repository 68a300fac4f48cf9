package traffic

import (
	"math"
	"slices"

	"github.com/ibchip/ibchip/bench/internal/plan"
	"github.com/ibchip/ibchip/internal/units"
)

// Due returns the time that a listed packet was given.
func (p *Plan) Due(l *plan.Listed) units.Tick { return p.Timeline.Start + p.clock.Ticks(l.At) }

// ListPace returns the sizes of the listed packets of the sender at a position in From.
func (p *Plan) ListPace(position int, rate units.Rate, framing units.Bytes) *Pace {
	pace := &Pace{Framing: framing, TicksPerByte: TicksPerByte(p.clock, rate), ShortPacket: math.MaxInt64}
	packets := p.List.Scripts[position].Packets
	var sum, squares units.Bytes
	for _, l := range packets {
		wire := l.Packet.Length + framing
		sum, squares = sum+wire, squares+wire*wire
		pace.ShortPacket, pace.LongPacket = min(pace.ShortPacket, wire), max(pace.LongPacket, wire)
	}
	n := float64(len(packets))
	pace.Mean, pace.RMS, pace.Largest = float64(sum)/n, math.Sqrt(float64(squares)/n), pace.LongPacket
	return pace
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
