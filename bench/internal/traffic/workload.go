package traffic

import (
	"math"

	"github.com/ibchip/ibchip/internal/units"
)

// FlowStart returns when a flow of the entry's workload is created.
func (p *Plan) FlowStart(index int) units.Tick {
	return p.Timeline.Start + p.clock.Ticks(p.Workload.Flows[index].Start)
}

// FlowsPace returns the sizes of the flows of the sender at a position in From.
func (p *Plan) FlowsPace(position int, rate units.Rate, framing units.Bytes) *Pace {
	pace := &Pace{Framing: framing, TicksPerByte: TicksPerByte(p.clock, rate), ShortPacket: math.MaxInt64}
	flows := p.Workload.BySender[position]
	var sum, squares float64
	for _, i := range flows {
		size := p.Workload.Flows[i].Size
		wire, first := p.WireBytes(size, framing), p.PacketLength(min(size, p.MTU))+framing
		// The conversion forbids a fused multiply-add, which only some processors have.
		sum, squares = sum+float64(wire), squares+float64(float64(wire)*float64(wire))
		pace.Largest, pace.ShortPacket, pace.LongPacket = max(pace.Largest, wire), min(pace.ShortPacket, first), max(pace.LongPacket, first)
	}
	n := float64(len(flows))
	pace.Mean, pace.RMS = sum/n, math.Sqrt(squares/n)
	return pace
}
